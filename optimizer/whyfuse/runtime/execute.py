"""Running a result."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from whyfuse.errors import ModelError, RunError
from whyfuse.runtime.feeds import checked_feeds
from whyfuse.runtime.piece import Value
from whyfuse.runtime.program import Pass

if TYPE_CHECKING:
    from whyfuse.result import Result


def run(result: "Result", feeds: Mapping[str, Any]) -> dict[str, Value]:
    """The model's outputs by name, computed step by step on each backend's runner."""
    check_runnable(result)
    graph = result.graph
    return Pass(graph, result.model.source, result.options, checked_feeds(graph, feeds)).finish()


def check_runnable(result: "Result") -> None:
    if result.errors:
        raise RunError(str(result.errors[0]))
    for problem in result.model.source.weights.problems():
        raise ModelError(problem)

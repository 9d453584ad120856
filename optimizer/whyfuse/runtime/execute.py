"""Running a result once."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from whyfuse.errors import ModelError, OptionError, RunError, suggest
from whyfuse.graph.dtypes import Array
from whyfuse.runtime.piece import Value
from whyfuse.runtime.progress import Progress, ignore
from whyfuse.runtime.runner import on_host
from whyfuse.runtime.seeded import Inputs, inputs_for
from whyfuse.runtime.subject import Subject
from whyfuse.stages.copies import TO_NCHW

if TYPE_CHECKING:
    from whyfuse.result import Result


def run(result: "Result", feeds: Mapping[str, Any] | None = None) -> dict[str, Value]:
    """The model's outputs by name, computed step by step. Without feeds, on seeded inputs."""
    subject, inputs = subject_of(result, feeds)
    with inputs.in_use():
        return subject.start().finish()


def tensor_value(
    result: "Result",
    name: str,
    feeds: Mapping[str, Any] | None = None,
    progress: Progress = ignore,
) -> Array:
    """One tensor as a debug layer sees it: rounded after each layer, and in the model's layout."""
    subject, inputs = subject_of(result, feeds)
    graph = result.graph
    name = next((x.inputs[0] for x in graph.of_kind("output") if x.name == name), name)
    if name not in graph.producer_ids:
        if name in result.stages["Import"].graph.producer_ids:
            raise OptionError(f"The tensor {name!r} was fused or folded away, so no run has it.")
        raise OptionError(f"No layer makes a tensor {name!r}{suggest(name, graph.producer_ids)}")
    value = subject.feeds.get(name)
    if value is None:
        run = subject.start(by_layer=True)
        made = (run.values[name] for step in run.reporting(progress) if name in step.outputs)
        with inputs.in_use():
            value = on_host(next(made, None))
    if not isinstance(value, np.ndarray):
        raise OptionError(f"{name!r} is not a plain tensor, so it cannot be saved.")
    return (value.transpose(TO_NCHW) if name in graph.channels_last else value).copy()


def subject_of(result: "Result", feeds: Mapping[str, Any] | None) -> tuple[Subject, Inputs]:
    """Raises if the result cannot run, or not on these feeds."""
    if result.errors:
        raise RunError(str(result.errors[0]))
    for problem in result.model.source.weights.problems():
        raise ModelError(problem)
    inputs = inputs_for(result.stages["Import"].graph, feeds)
    return Subject(result.model, result.options, result.stages, inputs.feeds), inputs

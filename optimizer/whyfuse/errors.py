"""The errors that a user can cause. Each message is one sentence that names the cause."""

import difflib
from collections.abc import Iterable


class WhyfuseError(Exception):
    """Base of every error that a user can cause."""


class ModelError(WhyfuseError):
    """The file is not a usable ONNX model, or its weights cannot be read."""


class OptionError(WhyfuseError):
    """An option or argument names something that does not exist, or has a wrong value."""


class BackendError(WhyfuseError):
    """A backend's profile, or its answer to a subgraph, is invalid."""


class RunError(WhyfuseError):
    """The optimized graph cannot be run, or not with these inputs."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of a sentence that refuses `word`: the nearest valid words, or else all of a few."""
    by_folded = {choice.casefold(): choice for choice in choices}
    near = difflib.get_close_matches(word.casefold(), by_folded, n=3)
    if near:
        return f"; did you mean {' or '.join(repr(by_folded[each]) for each in near)}?"
    if 0 < len(by_folded) <= 12:
        return f"; choose from {', '.join(by_folded.values())}."
    return "."

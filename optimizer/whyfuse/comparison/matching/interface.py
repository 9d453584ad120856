"""What changed at a model's inputs and outputs, which are no nodes and so lie in no region."""

from collections.abc import Iterator

from whyfuse.comparison.matching.leftovers import Groups
from whyfuse.comparison.matching.steps import Sides, Step
from whyfuse.graph import dtypes
from whyfuse.text import format_shape


def interface_changes(sides: Sides, groups: Groups) -> Iterator[str]:
    for word, ends in (
        ("input", [side.inputs for side in sides]),
        ("output", [side.outputs for side in sides]),
    ):
        for old in ends[0]:
            subject = f"The {word} `{old.layer.name}`"
            if not old.link:
                yield f"{subject} is gone."
                continue
            new = old.link.steps[1][0]
            if new.layer.name != old.layer.name:
                yield f"{subject} is now named `{new.layer.name}`."
            # An output's shape follows from the nodes, and is often not known.
            was, now = (_described(step, word == "input") for step in (old, new))
            if was != now and old.tensor.dtype and new.tensor.dtype:
                yield f"{subject} was {was} and is {now}."
            if any(groups.rewired(old, new)) or _constant(old) != _constant(new):
                yield f"{subject} now gives another tensor."
        yield from (f"The {word} `{new.layer.name}` is new." for new in ends[1] if not new.link)


def have_same_interface(sides: Sides) -> bool:
    """Whether all inputs and outputs correspond, with no rank or fixed size against that."""
    for side in sides:
        for step in (*side.inputs, *side.outputs):
            if not step.link:
                return False
            a, b = (steps[0].tensor.shape for steps in step.link.steps)
            if a is None or b is None:
                continue
            sizes = zip(a[1:], b[1:], strict=False)
            if len(a) != len(b) or any(x != y and type(x) is type(y) is int for x, y in sizes):
                return False
    return True


def _described(end: Step, with_shape: bool) -> str:
    return dtypes.name_of(end.tensor.dtype) + f" {format_shape(end.tensor.shape)}" * with_shape


def _constant(end: Step) -> object:
    """The value of an output that is known without a run."""
    is_known = end.constants or (end.inputs and end.tensor.value)
    return end.side.prints.of(end.inputs[0]) if is_known else None

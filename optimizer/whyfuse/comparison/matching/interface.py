"""What changed at a model's inputs and outputs, which are no nodes and so lie in no region."""

from collections.abc import Iterator

from whyfuse.comparison.matching.leftovers import Groups
from whyfuse.comparison.matching.steps import Sides, Step
from whyfuse.graph import dtypes
from whyfuse.text import Name, Text, format_shape


def interface_changes(sides: Sides, groups: Groups) -> Iterator[Text]:
    for word, ends in (
        ("input", [side.inputs for side in sides]),
        ("output", [side.outputs for side in sides]),
    ):
        for old in ends[0]:
            for change in _changes(old, word == "input", groups):
                name = Name(old.layer.name)
                yield Text("The {word} {name} {change}.", word=word, name=name, change=change)
        for new in ends[1]:
            if not new.link:
                yield Text("The {word} {name} is new.", word=word, name=Name(new.layer.name))


def _changes(old: Step, is_input: bool, groups: Groups) -> Iterator[Text | str]:
    if not old.link:
        yield "is gone"
        return
    new = old.link.steps[1][0]
    if new.layer.name != old.layer.name:
        yield Text("is now named {name}", name=Name(new.layer.name))
    # An output's shape follows from the nodes, and is often not known.
    was, now = (_described(step, with_shape=is_input) for step in (old, new))
    if was != now and old.tensor.dtype and new.tensor.dtype:
        yield f"was {was} and is {now}"
    if any(groups.rewired(old, new)) or (
        old.constants and new.constants not in ({}, old.constants)
    ):
        yield "now gives another tensor"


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

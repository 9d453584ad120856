"""How two steps that are the same layer differ."""

from collections.abc import Hashable, Iterator

import numpy as np

from whyfuse.comparison.matching.steps import Step
from whyfuse.comparison.matching.weights import BodyPrint, Print
from whyfuse.comparison.region import Difference
from whyfuse.graph import dtypes
from whyfuse.graph.snapshot import peek
from whyfuse.text import format_shape

_MOST_SHOWN = 8  # elements of a constant


def differences(before: Step, after: Step) -> Iterator[Difference]:
    types = [step.tensor.dtype for step in (before, after)]
    if all(types) and types[0] != types[1]:
        yield Difference("types", "output", *map(dtypes.name_of, types))
    if before.signature == after.signature:
        return
    if before.op != after.op:
        yield Difference("attributes", "op", before.op, after.op)
    for name in sorted(before.attributes.keys() | after.attributes.keys()):
        old, new = before.attributes.get(name), after.attributes.get(name)
        if old != new:
            yield Difference("attributes", name, *_told_apart(_shown(old), _shown(new)))
    orders = [_slots(step) for step in (before, after)]
    for place in range(max(map(len, orders))):
        slots = [order[place] if place < len(order) else -1 for order in orders]
        a, b = _operand(before, slots[0]), _operand(after, slots[1])
        is_unread = any(isinstance(each, Print) and each.digest is None for each in (a, b))
        if a[:2] != b[:2] if is_unread else a != b:
            texts = _described(before, slots[0], a), _described(after, slots[1], b)
            yield Difference(_aspect(a, b), f"input {max(slots)}", *_told_apart(*texts))


def _slots(step: Step) -> list[int]:
    slots = range(len(step.inputs))
    return sorted(slots, key=step.constants.__contains__) if step.commutes else list(slots)


def _operand(step: Step, slot: int) -> Print | str:
    name = step.inputs[slot] if slot >= 0 else ""
    if not name:
        return "none"
    # Sizes that one model computes and the other stores are the same operand.
    tensor = step.side.graph.tensors.get(name)
    is_known = slot in step.constants or (tensor and peek(tensor.value) is not None)
    return step.side.prints.of(name) if is_known else "computed"


def _aspect(before: Print | str, after: Print | str) -> str:
    known = [each for each in (before, after) if isinstance(each, Print)]
    if "computed" in (before, after):
        return "inputs"
    if len({each.dtype for each in known}) == 2:
        return "types"
    return "attributes" if known[0].dtype in dtypes.INDICES else "weights"


def _described(step: Step, slot: int, operand: Print | str) -> str:
    if isinstance(operand, str):
        return operand
    value = peek(step.side.graph.tensors[step.inputs[slot]].value)
    kind = dtypes.name_of(operand.dtype)
    if value is None or value.size > _MOST_SHOWN or value.dtype.kind not in "fiub":
        return f"{kind} {format_shape(operand.shape)}"
    return f"{kind} {np.array2string(value, separator=', ', precision=6).replace(chr(10), '')}"


def _shown(value: Hashable) -> str:
    match value:
        case None:
            return "default"
        case BodyPrint():
            return "a graph"
        case Print():
            return f"{dtypes.name_of(value.dtype)} {format_shape(value.shape)}"
        case tuple():
            return f"[{', '.join(map(_shown, value))}]"
        case float():
            return str(np.float32(value))
    return str(value)


def _told_apart(before: str, after: str) -> tuple[str, str]:
    return before, "other values" if before == after else after

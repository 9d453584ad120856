"""What a layer that changed can have taken in, judged by the way in which it changed."""

import numpy as np

from whyfuse.comparison.matching import families
from whyfuse.comparison.matching.steps import Link, Step
from whyfuse.graph import dtypes, ops


def takes(link: Link, step: Step, is_behind: bool) -> bool:
    """Whether the difference between a link's steps could come from this neighbour."""
    own, other = link.steps[step.side.number][0], link.steps[1 - step.side.number][0]
    if not own.is_node:
        return False
    new_attributes = own.attributes != other.attributes
    if step.family in families.AFFINE and len(step.flow) == 1:
        return own.family in families.SCALABLE and (new_attributes or _new_values(own, other))
    if step.op == "Pad":
        return not is_behind and own.attributes.get("pads") != other.attributes.get("pads")
    if step.family in families.MOVERS:
        if own.family in families.MOVERS:
            return own.signature != other.signature or (not is_behind and _new_input(own, other))
        new_op = own.layer.op_type != other.layer.op_type
        return own.family == "MatMul" and (new_op or (new_attributes and not is_behind))
    if step.op in families.CONVERTERS and step.family != own.family:
        return own.op != other.op
    if step.family == own.family or {step.family, own.family} <= {"Relu", "Clip"}:
        is_chained = len(step.flow) == 1 or len(own.flow) != len(other.flow)
        is_chained = is_chained or step.is_size or step.op == "Concat"
        return (
            is_chained and own.family not in families.WEIGHTED and own.signature != other.signature
        )
    # A variant that is not taken apart into steps may end in anything.
    return is_behind and own.op != other.op and step.family in ops.ACTIVATIONS | ops.ARITHMETIC


def folds_backward(link: Link, step: Step) -> bool:
    """Whether this is one of the folds that optimizers make into the layer before, not after."""
    own = link.steps[step.side.number][0]
    if step.family in families.AFFINE:
        return step.has_weights and (own.family in families.WEIGHTED or own.op == "Add")
    return step.op == "QuantizeLinear"


def _new_values(own: Step, other: Step) -> bool:
    """Whether the constants differ by more than rounding to another floating type."""
    if len(own.constants) != len(other.constants):
        return True
    for (slot, a), (other_slot, b) in zip(
        own.constants.items(), other.constants.items(), strict=True
    ):
        if a == b:
            continue
        if a.dtype == b.dtype or a.shape != b.shape or not {a.dtype, b.dtype} <= dtypes.FLOATS:
            return True
        first = own.side.prints.array(own.inputs[slot])
        second = other.side.prints.array(other.inputs[other_slot])
        if first is None or second is None or not np.allclose(first, second, 2e-3, 1e-7):
            return True
    return False


def _new_input(own: Step, other: Step) -> bool:
    a, b = (step.side.graph.tensors[step.layer.input(0)].shape for step in (own, other))
    if a is None or b is None:
        return False
    sizes = zip(a, b, strict=False)
    return len(a) != len(b) or any(x != y and int in (type(x), type(y)) for x, y in sizes)

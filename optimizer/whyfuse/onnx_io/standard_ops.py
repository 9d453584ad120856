"""The standard ONNX ops that an export writes for fused layers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from whyfuse.graph import Constant, Layer, Shape, Tensor, dtypes
from whyfuse.graph.dtypes import Array
from whyfuse.graph.parameters import permutation
from whyfuse.onnx_io.lowering import Lowering

# The opset from which each has a standard op.
SINCE = {
    "HardSwish": 14,
    "LayerNormalization": 17,
    "Gelu": 20,
    "RMSNormalization": 23,
    "Attention": 23,
    "Swish": 24,
}
_SWAMPS = -1e30  # adding a fill this low to a score gives the fill, as choosing it does


def standard_op(lowering: Lowering, layer: Layer, ceiling: int) -> Sequence[Layer] | None:
    """A composite as one standard op, if there is one up to the opset `ceiling` that fits it."""
    assert layer.body
    if layer.body.kind != "composite" or SINCE.get(layer.op, ceiling + 1) > ceiling:
        return None
    if layer.op == "Swish" and ceiling > SINCE["Swish"]:  # ONNX Runtime has it in that opset only
        return None
    # Runtimes have kernels for these types.
    if lowering.draft.tensors[layer.outputs[0]].dtype not in (dtypes.FLOAT, dtypes.FLOAT16):
        return None
    return _attention(lowering, layer) if layer.op == "Attention" else [layer._replace(body=None)]


def _attention(lowering: Lowering, layer: Layer) -> Sequence[Layer] | None:
    """The standard op has four axes, one mask, and no broadcasting among its operands."""
    draft, parts = lowering.draft, layer.parts()
    shapes = [draft.tensors[name].shape or () for name in (*layer.inputs[:3], layer.outputs[0])]
    maskings = sum(part.op in ("Add", "Where") for part in parts) - sum(
        part.op == "IsNaN" for part in parts
    )
    if (
        maskings > 1
        or len(layer.inputs) != 3 + maskings
        or not 0 < layer.attrs["scale"] < float("inf")
    ):
        return None
    if any(len(shape) != 4 or shape[:2] != shapes[0][:2] for shape in shapes):
        return None
    if shapes[0][2] != shapes[3][2] or shapes[1][3] != shapes[2][2]:
        return None
    queries, transposed_keys, values, *masks = layer.inputs
    wheres = [part for part in parts if part.op == "Where"]
    choice = next((where for where in wheres if where.inputs[0] in masks), None)
    # The op zeroes a row that is masked whole, as PyTorch's IsNaN and Where do.
    if any(draft.scalar(where.inputs[1]) != 0 for where in wheres if where is not choice):
        return None
    if choice and not any((draft.scalar(name) or 0) <= _SWAMPS for name in choice.inputs[1:]):
        return None
    nodes = [_keys(lowering, transposed_keys)]
    keys = nodes[0].outputs[0]
    if masks:
        nodes += _full_mask(lowering, layer, choice, (shapes[0][2], shapes[1][3]), keys)
        masks = [nodes[-1].outputs[0]]
    return [*nodes, layer._replace(body=None, inputs=(queries, keys, values, *masks))]


def _full_mask(
    lowering: Lowering, layer: Layer, choice: Layer | None, sizes: Shape, keys: str
) -> list[Layer]:
    """The layers that make the mask as ONNX Runtime needs it. `choice` is a Where that masks."""
    draft, mask, nodes = lowering.draft, layer.inputs[3], list[Layer]()
    dtype = draft.tensors[layer.outputs[0]].dtype

    def add(op: str, *inputs: str | Array, result: int = dtypes.INT64, **parameters: Any) -> str:
        hint = f"{layer.name}:mask:{op}"
        names = [
            x if isinstance(x, str) else draft.new_constant(hint, Constant.of(x)) for x in inputs
        ]
        name = draft.new_tensor(hint, Tensor(result))
        nodes.append(draft.new_layer(name, op, names, name, **parameters)._replace(half=layer.half))
        return name

    kind, full = dtypes.NUMPY[dtype].type, mask
    if choice:
        fills = (name if draft.constant(name) else np.array(kind(0)) for name in choice.inputs[1:])
        full = add("Where", mask, *fills, result=dtype)
    # It takes the lowest float for minus infinity, and would zero a row of those, where Softmax
    # gives equal weights. One step nearer to zero, they count as numbers.
    full = add("Mul", full, np.array(np.nextafter(kind(1), kind(0))), result=dtype)
    # It wants a row for each query and a column for each key.
    if (draft.tensors[mask].shape or ())[-2:] != sizes:
        target: str | Array = np.array(sizes)
        if str in map(type, sizes):
            lengths = [
                add("Gather", add("Shape", x), np.array([2])) for x in (layer.inputs[0], keys)
            ]
            target = add("Concat", *lengths, axis=0)
        add("Expand", full, target, result=dtype)
    return nodes


def _keys(lowering: Lowering, transposed: str) -> Layer:
    """The keys untransposed, straight from what their Transpose reads if they have one."""
    draft = lowering.draft
    source, order = transposed, tuple(range(4))
    if transpose := draft.plain_producer(transposed, {"Transpose"}):
        source, order = transpose.inputs[0], permutation(draft, transpose) or (3, 2, 1, 0)
    keys = draft.new_tensor(f"{transposed}:keys", Tensor(draft.tensors[transposed].dtype))
    return draft.new_layer(keys, "Transpose", [source], keys, perm=(*order[:2], order[3], order[2]))

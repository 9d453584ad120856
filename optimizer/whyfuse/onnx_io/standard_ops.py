"""The standard ONNX ops that an export writes for fused layers."""

from collections.abc import Sequence

import numpy as np

from whyfuse.graph import Constant, Layer, Tensor, dtypes, ops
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
_PLAIN_ATTENTION = ops.named("MatMul Mul Div Add Softmax")


def standard_op(lowering: Lowering, layer: Layer, ceiling: int) -> Sequence[Layer] | None:
    """A composite as one standard op, if there is one up to the opset `ceiling` that fits it."""
    assert layer.body
    if layer.body.kind != "composite" or SINCE.get(layer.op, ceiling + 1) > ceiling:
        return None
    # Runtimes have kernels for these types.
    if lowering.draft.tensors[layer.outputs[0]].dtype not in (dtypes.FLOAT, dtypes.FLOAT16):
        return None
    return _attention(lowering, layer) if layer.op == "Attention" else [layer._replace(body=None)]


def _attention(lowering: Lowering, layer: Layer) -> Sequence[Layer] | None:
    """The standard op has four axes, one added mask, and no broadcasting among its operands."""
    assert layer.body
    draft = lowering.draft
    if len(layer.inputs) > 4 or not {part.op for part in layer.body.layers} <= _PLAIN_ATTENTION:
        return None
    shapes = [draft.tensors[name].shape or () for name in (*layer.inputs[:3], layer.outputs[0])]
    if any(len(shape) != 4 or shape[:2] != shapes[0][:2] for shape in shapes):
        return None
    if not 0 < layer.attrs["scale"] < float("inf"):
        return None
    queries, transposed_keys, values, *masks = layer.inputs
    nodes = [_keys(lowering, transposed_keys)]
    if masks:
        # Runtimes want a row for each query and a column for each key.
        rows_and_columns = (shapes[0][2], shapes[1][3])
        mask = draft.tensors[masks[0]]
        if mask.shape is None or str in map(type, rows_and_columns):
            return None
        if mask.shape[-2:] != rows_and_columns:
            masks = [draft.new_tensor(f"{masks[0]}:expanded", Tensor(mask.dtype))]
            sizes = draft.new_constant(
                f"{layer.name}:mask_shape", Constant.of(np.array(rows_and_columns))
            )
            expand = draft.new_layer(masks[0], "Expand", [layer.inputs[3], sizes], masks[0])
            nodes.append(expand._replace(half=layer.half))
    inputs = (queries, nodes[0].outputs[0], values, *masks)
    return [*nodes, layer._replace(body=None, inputs=inputs)]


def _keys(lowering: Lowering, transposed: str) -> Layer:
    """The keys untransposed, straight from what their Transpose reads if they have one."""
    draft = lowering.draft
    source, order = transposed, tuple(range(4))
    if transpose := draft.plain_producer(transposed, {"Transpose"}):
        source, order = transpose.inputs[0], permutation(draft, transpose) or (3, 2, 1, 0)
    keys = draft.new_tensor(f"{transposed}:keys", Tensor(draft.tensors[transposed].dtype))
    return draft.new_layer(keys, "Transpose", [source], keys, perm=(*order[:2], order[3], order[2]))

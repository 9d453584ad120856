"""Where ONNX's shape inference and a real run can disagree.

A wrong size would be folded into the model, so a size in doubt is treated as not known.
"""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from onnx import helper

from whyfuse.graph import Dim, Layer, Shape, Tensor, dtypes, ops
from whyfuse.graph.snapshot import peek
from whyfuse.graph.tensor import UNNAMED

_TO_THE_END = (2**31 - 1, 2**63 - 1)


def without_doubtful_sizes(layer: Layer, inputs: Sequence[Tensor], output: Tensor) -> Tensor:
    if layer.op == "SplitToSequence" and layer.input(1) and not layer.attrs.get("keepdims", 1):
        item = helper.make_tensor_type_proto(inputs[0].dtype, None)
        return Tensor(container=helper.make_sequence_type_proto(item))
    if output.shape is None or layer.op not in _CORRECTIONS:
        return output
    return Tensor(output.dtype, _CORRECTIONS[layer.op](layer, inputs, output.shape))


def _unknown(shape: Shape, axes: Iterable[int]) -> Shape:
    doubted = {axis % len(shape) for axis in axes if shape}
    return tuple(UNNAMED if axis in doubted else size for axis, size in enumerate(shape))


def _values(inputs: Sequence[Tensor], slot: int) -> list[float]:
    value = peek(inputs[slot].value) if slot < len(inputs) else None
    return [] if value is None else list(value.ravel().tolist())


def _pads_itself(layer: Layer) -> bool:
    return layer.attrs.get("auto_pad", "NOTSET") not in ("NOTSET", "VALID")


def _control_flow(_: Layer, __: Sequence[Tensor], shape: Shape) -> Shape:
    """The sizes that a body declares can be stale."""
    return (UNNAMED,) * len(shape)


def _pool(layer: Layer, inputs: Sequence[Tensor], shape: Shape) -> Shape:
    if _pads_itself(layer) and set(layer.attrs.get("dilations", ())) - {1}:
        return _unknown(shape, range(2, len(shape)))  # ONNX Runtime pads too little
    if not layer.attrs.get("ceil_mode"):
        return shape
    # Runtimes drop a window that starts in the padding, which ONNX counts before opset 22.
    sizes = list(shape)
    for axis, (size, read) in enumerate(zip(shape[2:], (inputs[0].shape or ())[2:], strict=False)):
        stride = layer.attrs.get("strides", (1,) * len(shape))[axis]
        before = layer.attrs.get("pads", (0,) * len(shape))[axis]
        if isinstance(size, int) and isinstance(read, int) and (size - 1) * stride >= read + before:
            sizes[axis + 2] = UNNAMED if _pads_itself(layer) else size - 1
    return tuple(sizes)


def _conv_transpose(layer: Layer, inputs: Sequence[Tensor], shape: Shape) -> Shape:
    """ONNX gives up half-way on a small `output_shape`, and adds `output_padding` to SAME."""
    rank = inputs[0].rank or len(shape)
    if len(shape) != rank or (_pads_itself(layer) and any(layer.attrs.get("output_padding", ()))):
        return (*shape[:2], *[UNNAMED] * (rank - 2))
    return shape


def _resize(layer: Layer, inputs: Sequence[Tensor], shape: Shape) -> Shape:
    """Runtimes scale a size in fp32 and ONNX in fp64, so 10 × 0.7 is 7 or 6."""
    axes = layer.attrs.get("axes", range(len(shape)))
    if "keep_aspect_ratio_policy" in layer.attrs and min(axes, default=0) < 0:
        return _unknown(shape, axes)
    scales = layer.attrs.get("scales") or _values(inputs, min(2, len(inputs) - 1))
    given = inputs[0].shape or ()
    with np.errstate(all="ignore"):
        differing = [
            axis
            for axis, scale in zip(axes if given else (), scales, strict=False)
            if isinstance(size := given[axis], int)
            and np.floor(np.float32(size) * np.float32(scale)) != shape[axis]
        ]
    return _unknown(shape, differing)


def _range(_: Layer, inputs: Sequence[Tensor], shape: Shape) -> Shape:
    """ONNX rounds the distance before it divides, and runtimes do not."""
    given = [value for slot in range(3) for value in _values(inputs, slot)]
    if inputs[0].dtype not in dtypes.FLOATS or len(given) != 3 or not given[2]:
        return shape
    steps = (given[1] - given[0]) / given[2]
    return shape if math.isfinite(steps) and shape == (max(0, math.ceil(steps)),) else (UNNAMED,)


def _slice(_: Layer, inputs: Sequence[Tensor], shape: Shape) -> Shape:
    """Going backwards, ONNX Runtime takes the largest end for the start of the axis."""
    backwards = zip(_values(inputs, 2), _values(inputs, 4), strict=False)
    doubtful = any(end in _TO_THE_END and step < 0 for end, step in backwards)
    return (UNNAMED,) * len(shape) if doubtful else shape


def _squeeze(_: Layer, inputs: Sequence[Tensor], shape: Shape) -> Shape | None:
    """No axes are none to ONNX, and all of size 1 to ONNX Runtime."""
    return None if shape == inputs[0].shape else shape


def _attention(layer: Layer, inputs: Sequence[Tensor], shape: Shape) -> Shape:
    """ONNX counts an open size as 0, also in the sum of the past and the new length."""
    given = (tensor for name, tensor in zip(layer.inputs, inputs, strict=True) if name)
    if all(tensor.static_shape is not None for tensor in given):
        return shape
    has_sums = len(layer.outputs) > 1
    numbers = (axis for axis, size in enumerate(shape) if isinstance(size, int))
    return _unknown(shape, (axis for axis in numbers if not shape[axis] or (has_sums and axis > 1)))


def _einsum(layer: Layer, inputs: Sequence[Tensor], shape: Shape) -> Shape:
    """ONNX takes each letter's first size, though runtimes broadcast a 1 against the others."""
    sizes: dict[str, set[Dim]] = {}
    terms = layer.attrs["equation"].replace(" ", "").partition("->")[0].split(",")
    for term, tensor in zip(terms, inputs, strict=False):
        head, _, tail = term.partition("...")
        given = tensor.shape or ()
        dotted = map(str, range(len(given) - len(head + tail), 0, -1))
        for letter, size in zip((*head, *dotted, *tail), given, strict=False):
            sizes.setdefault(letter, set()).add(size)
    stretched = {size for each in sizes.values() if len(each) > 1 for size in each}
    return tuple(
        UNNAMED if size in stretched and (size == 1 or isinstance(size, str)) else size
        for size in shape
    )


_CORRECTIONS: dict[str, Callable[[Layer, Sequence[Tensor], Shape], Shape | None]] = {
    **dict.fromkeys(ops.CONTROL_FLOW, _control_flow),
    **dict.fromkeys(ops.POOLS, _pool),
    "ConvTranspose": _conv_transpose,
    "Resize": _resize,
    "Upsample": _resize,
    "Range": _range,
    "Slice": _slice,
    "Squeeze": _squeeze,
    "Attention": _attention,
    "Einsum": _einsum,
}

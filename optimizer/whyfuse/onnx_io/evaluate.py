"""The values of layers whose inputs are all known.

Shape arithmetic is done in NumPy, because loading needs it for every shape and because the same
code then moves symbols about. Any other op is computed by ONNX Runtime, and only when needed.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from whyfuse import limits
from whyfuse.errors import ModelError
from whyfuse.graph import Constant, Layer, Tensor, dtypes, ops
from whyfuse.graph.constant import SMALL
from whyfuse.graph.dtypes import Array
from whyfuse.onnx_io import ort

# Takes the layer, its output's shape, and its inputs with None for one that is left out.
Kernel = Callable[[Layer, tuple[int, ...], Sequence[Any]], Array]


def _slice(layer: Layer, _: tuple[int, ...], inputs: Sequence[Any]) -> Array:
    data: Array = inputs[0]
    given: Sequence[Any] = inputs[1:] or [
        layer.attrs.get(key) for key in ("starts", "ends", "axes")
    ]
    starts, ends = given[:2]
    axes, steps = (*given, None, None)[2:4]
    index = [slice(None)] * data.ndim
    for i, (start, end) in enumerate(zip(starts, ends, strict=True)):
        axis, step = i if axes is None else int(axes[i]), 1 if steps is None else int(steps[i])
        # Going backwards from before the first element, ONNX starts at it; Python takes nothing.
        index[axis] = slice(max(int(start), -data.shape[axis]), int(end), step)
    return data[tuple(index)]


def _fill(layer: Layer, shape: tuple[int, ...], _: Sequence[Any]) -> Array:
    value = layer.attrs.get("value")
    return np.broadcast_to(0 if value is None else numpy_helper.to_array(value).reshape(()), shape)


def _divide(_: Layer, __: tuple[int, ...], inputs: Sequence[Any]) -> Array:
    a, b = inputs
    quotient: Array = a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b  # toward zero
    return quotient


def _elementwise(function: Callable[..., Any]) -> Kernel:
    return lambda _, __, inputs: function(*inputs)


# These only move elements, so they work on arrays of symbols too.
MOVERS: dict[str, Kernel] = {
    **dict.fromkeys((*ops.RESHAPES, "Identity"), lambda _, shape, x: x[0].reshape(shape)),
    "Transpose": lambda layer, _, x: x[0].transpose(layer.attrs.get("perm")),
    "Concat": lambda layer, _, x: np.concatenate(x, layer.attrs.get("axis", 1)),
    "Gather": lambda layer, _, x: np.take(x[0], x[1], layer.attrs.get("axis", 0)),
    "Expand": lambda _, shape, x: np.broadcast_to(x[0], shape),
    "Slice": _slice,
}
_COMPUTERS: dict[str, Kernel] = {
    "ConstantOfShape": _fill,
    "Cast": lambda _, __, x: x[0],  # a Constant converts its value to its own type
    "Div": _divide,
    "Add": _elementwise(np.add),
    "Sub": _elementwise(np.subtract),
    "Mul": _elementwise(np.multiply),
    "Neg": _elementwise(np.negative),
    "Sqrt": _elementwise(np.sqrt),
    "Floor": _elementwise(np.floor),
    "Equal": _elementwise(np.equal),
    "Where": _elementwise(np.where),
}
# Types in which NumPy's arithmetic and conversions are ONNX's.
_NATIVE = frozenset({*dtypes.FLOATS, *dtypes.INDICES, dtypes.BOOL})


def bytes_past_limit(inputs: Iterable[Tensor], outputs: Iterable[Tensor]) -> int:
    """The size of a layer's outputs if they are too large to fold, or else 0."""
    size = 0
    for tensor in outputs:
        size += tensor.nbytes or 0
    grows = size > limits.FOLDED_BYTES and size > sum(tensor.nbytes or 0 for tensor in inputs)
    return size if grows else 0


def lazy_value(
    layer: Layer,
    opset: int,
    inputs: Sequence[Constant],
    output: int,
    dtype: int,
    shape: tuple[int, ...],
) -> Constant:
    """One output of a layer. `inputs` are the values of those inputs that are not left out."""
    kernel = MOVERS.get(layer.op)
    if kernel is None and dtype in _NATIVE and all(each.dtype in _NATIVE for each in inputs):
        kernel = _COMPUTERS.get(layer.op)
    return Constant(
        dtype, shape, partial(_compute, layer, opset, kernel, output, dtype, shape), inputs
    )


def eager_values(layer: Layer, opset: int, inputs: Sequence[Constant]) -> list[Constant] | None:
    """The outputs of a layer whose shapes depend on its data, if its inputs are small."""
    try:
        if all(each.size <= SMALL for each in inputs):
            return list(map(Constant.of, _run_alone(layer, opset, [x.array() for x in inputs])))
    except Exception:  # a run will report it
        pass
    return None


def _compute(
    layer: Layer,
    opset: int,
    kernel: Kernel | None,
    output: int,
    dtype: int,
    shape: tuple[int, ...],
    *arrays: Array,
) -> Array:
    try:
        if kernel:
            given = iter(arrays)
            value = kernel(layer, shape, [next(given) if name else None for name in layer.inputs])
        else:
            value = _run_alone(layer, opset, arrays)[output]
            if value.dtype == np.uint8:  # which is also how ONNX Runtime hands over 8-bit floats
                value = value.view(dtypes.NUMPY[dtype])
        if np.shape(value) != shape:
            raise ValueError(f"it gives the shape {np.shape(value)}, not {shape}")
    except Exception as error:  # ONNX Runtime's errors have no common base
        raise ModelError(f"Layer {layer.name!r} fails on its constant inputs: {error}") from None
    return value


def _run_alone(layer: Layer, opset: int, arrays: Sequence[Array]) -> list[Array]:
    node = onnx.NodeProto(
        op_type=layer.op, input=layer.inputs, output=layer.outputs, attribute=layer.attrs.protos
    )
    named = dict(zip(filter(None, layer.inputs), arrays, strict=True))
    graph = helper.make_graph(
        [node],
        "fold",
        [],
        [onnx.ValueInfoProto(name=name) for name in layer.outputs if name],
        [numpy_helper.from_array(array, name) for name, array in named.items()],
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", opset)])
    model.ir_version = max(model.ir_version, 4)
    try:
        values: list[Any] = ort.cpu_session(model).run(None, {})
    except Exception:  # it has no kernel for this type or opset, or NumPy cannot hold the result
        from onnx.reference import ReferenceEvaluator

        values = list(ReferenceEvaluator(model).run(None, {}))
    results = iter(values)
    return [next(results) if name else np.empty(0) for name in layer.outputs]

"""Shape arithmetic over sizes that are not known, which ONNX's inference leaves out.

An array of elements holds numbers, the symbols of sizes, and None where nothing is known.
"""

import math
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from whyfuse.graph import Dim, Layer, Shape, Tensor, dtypes, ops
from whyfuse.graph.dtypes import Array
from whyfuse.graph.snapshot import peek
from whyfuse.graph.tensor import UNNAMED
from whyfuse.onnx_io.evaluate import MOVERS

MOST_ELEMENTS = 64
_SIZE_TYPES = frozenset({*dtypes.INDICES, dtypes.BOOL})
Element = Dim | None


def elements_of(tensor: Tensor) -> Array | None:
    """What is known of each element of a small integer tensor."""
    if tensor.elements is not None:
        return tensor.elements
    shape = tensor.static_shape
    if tensor.dtype not in _SIZE_TYPES or shape is None or math.prod(shape) > MOST_ELEMENTS:
        return None
    value = peek(tensor.value)
    return np.full(shape, None) if value is None else value.astype(object)


def output_elements(layer: Layer, inputs: Sequence[Tensor], output: Tensor) -> Array | None:
    """The elements of a layer's first output, if the layer is shape arithmetic."""
    if layer.op in ("Shape", "Size"):
        shape = inputs[0].shape
        if shape is None:
            return None
        if layer.op == "Size":
            static = inputs[0].static_shape
            return np.array(None if static is None else math.prod(static), object)
        return np.array(shape[layer.attrs.get("start", 0) : layer.attrs.get("end")], object)
    given = [tensor for tensor, name in zip(inputs, layer.inputs, strict=True) if name]
    if not any(tensor.elements is not None for tensor in given):
        return None
    unknown = elements_of(output)
    if unknown is None or any(t.elements is None and t.value is None for t in given):
        return None
    try:
        known = _propagate(layer, inputs, output, unknown.shape)
    except (ValueError, IndexError, TypeError, ZeroDivisionError):  # a run will report it
        return unknown
    return unknown if known is None else np.asarray(known, object).reshape(unknown.shape)


def _propagate(
    layer: Layer, inputs: Sequence[Tensor], output: Tensor, shape: tuple[int, ...]
) -> Any:
    elements = [elements_of(tensor) for tensor in inputs]
    if layer.op == "Cast":
        # A size fits in 32 bits, but the "to the end" of a Slice does not.
        fits = elements[0] is not None and all(
            not isinstance(each, int) or abs(each) < 2**31 for each in elements[0].flat
        )
        return elements[0] if output.dtype in dtypes.INDICES and fits else None
    if layer.op in _ARITHMETIC and all(each is not None for each in elements):
        return np.frompyfunc(_ARITHMETIC[layer.op], len(elements), 1)(*elements)
    if layer.op == "Concat" and all(each is not None for each in elements):
        return MOVERS["Concat"](layer, shape, elements)
    if layer.op in MOVERS and layer.op != "Concat" and elements[0] is not None:
        rest = [peek(tensor.value) for tensor in inputs[1:]]
        if all(v is not None or not name for v, name in zip(rest, layer.inputs[1:], strict=True)):
            return MOVERS[layer.op](layer, shape, [elements[0], *rest])
    return None


def _binary(
    function: Callable[[int, int], int], neutral: int, commutes: bool
) -> Callable[..., Element]:
    def apply(a: Element, b: Element) -> Element:
        if isinstance(a, int) and isinstance(b, int):
            result = function(a, b)
            return result if abs(result) < 2**31 else None
        return a if b == neutral else b if commutes and a == neutral else None

    return apply


def _equal(a: Element, b: Element) -> Element:
    if a is None or b is None:
        return None
    if a == b or (isinstance(a, int) and isinstance(b, int)):
        return a == b
    # A size is never negative, which decides the "is it -1?" that exporters put before Expand.
    return False if any(isinstance(each, int) and each < 0 for each in (a, b)) else None


def _where(condition: Element, a: Element, b: Element) -> Element:
    return None if condition is None else a if condition else b


_ARITHMETIC: dict[str, Callable[..., Element]] = {
    "Add": _binary(operator.add, 0, True),
    "Sub": _binary(operator.sub, 0, False),
    "Mul": _binary(operator.mul, 1, True),
    "Div": _binary(lambda a, b: abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1), 1, False),
    "Equal": _equal,
    "Where": _where,
}


def broadcast(*shapes: Sequence[Element]) -> Shape:
    """The shape that these broadcast to, with UNNAMED where that is not certain."""
    rank = max(map(len, shapes))
    result: list[Dim] = []
    for sizes in zip(*((*[1] * (rank - len(shape)), *shape) for shape in shapes), strict=True):
        wide = {UNNAMED if size is None else size for size in sizes} - {1}
        numbers = [size for size in wide if isinstance(size, int)]
        result.append(numbers[0] if numbers else UNNAMED if len(wide) > 1 else next(iter(wide), 1))
    return tuple(result)


def refined_shape(layer: Layer, inputs: Sequence[Tensor], opset: int) -> Shape | None:
    """The output shape of a layer that takes sizes as an input, where those are partly known;
    or of one whose input has no known rank."""
    data = inputs[0].shape if inputs else None
    if layer.op == "Slice" and len(inputs) > 2 and data is not None:
        starts = _listed(inputs[1])
        axes = _listed(inputs[3]) if layer.input(3) else starts and list(range(len(starts)))
        if not axes or not all(isinstance(axis, int) for axis in axes):
            return (UNNAMED,) * len(data)
        return tuple(
            UNNAMED if i in axes or i - len(data) in axes else d for i, d in enumerate(data)
        )
    # After a layer of unknown rank, these tell it again.
    if layer.op == "Transpose" and data is None and "perm" in layer.attrs:
        return (UNNAMED,) * len(layer.attrs["perm"])
    if layer.op in ("Conv", "ConvTranspose") and data is None and (weight := inputs[1].shape):
        return UNNAMED, weight[0] if layer.op == "Conv" else UNNAMED, *[UNNAMED] * len(weight[2:])
    if layer.op == "Range":
        start, limit, step = (None if (e := elements_of(t)) is None else e.flat[0] for t in inputs)
        return (limit,) if (start, step) == (0, 1) and isinstance(limit, str) else None
    if not _takes_sizes(layer, opset):
        return None
    sizes = _listed(inputs[0 if layer.op == "ConstantOfShape" else 1])
    if sizes is None:
        return None
    if layer.op == "Reshape":
        return _reshaped(data, sizes, copies_zero=not layer.attrs.get("allowzero"))
    if layer.op == "ConstantOfShape":
        return broadcast(sizes)
    if data is None:
        return None
    if layer.op == "Expand":
        return broadcast(data, sizes)
    if len(sizes) != 2 * len(data) or layer.input(3):
        return None
    return tuple(
        d if sizes[i] == sizes[i + len(data)] == 0 else UNNAMED for i, d in enumerate(data)
    )


def _takes_sizes(layer: Layer, opset: int) -> bool:
    if layer.op in ("Reshape", "Pad"):
        return bool(ops.parameter_slots(layer.op, opset))
    return layer.op in ("ConstantOfShape", "Expand")


def _listed(tensor: Tensor) -> list[Any] | None:
    elements = elements_of(tensor)
    return None if elements is None or elements.ndim != 1 else list(elements)


def _reshaped(data: Shape | None, target: Sequence[Element], copies_zero: bool) -> Shape:
    sizes = [
        (data[axis] if data and axis < len(data) else None) if size == 0 and copies_zero else size
        for axis, size in enumerate(target)
    ]
    if -1 in sizes:
        others = [size for size in sizes if size != -1]
        sizes[sizes.index(-1)] = None if data is None or None in others else _quotient(data, others)
    return tuple(UNNAMED if s is None or (isinstance(s, int) and s < 0) else s for s in sizes)


def _quotient(whole: Shape, part: Sequence[Element]) -> Element:
    left = Counter(size for size in whole if isinstance(size, str))
    left.subtract(size for size in part if isinstance(size, str))
    above, below = (math.prod(s for s in sizes if isinstance(s, int)) for sizes in (whole, part))
    symbols = list(left.elements())
    if not below or above % below or min(left.values(), default=0) < 0:
        return None
    if not symbols:
        return above // below
    return symbols[0] if len(symbols) == 1 and above == below else None

"""Comparing how two tensors are quantized."""

import numpy as np

from whyfuse.graph import Graph, Layer, Quantization
from whyfuse.graph.snapshot import peek
from whyfuse.rewrite.rule import Reason
from whyfuse.text import Text

_Values = tuple[list[float], list[float]]


def scales_and_zero_points(quantization: Quantization) -> _Values | None:
    scale, zero_point = peek(quantization.scale), peek(quantization.zero_point)
    if scale is None or not scale.size or (zero_point is None and quantization.zero_point):
        return None
    zero_point = np.zeros_like(scale) if zero_point is None else zero_point
    return scale.astype(float).ravel().tolist(), zero_point.astype(float).ravel().tolist()


def _in_words(values: _Values | None) -> str:
    if values is None:
        return "a scale that cannot be read"
    scales, zero_points = values
    more = " (in its first channel)" if len(scales) > 1 else ""
    return f"scale {np.float32(scales[0])!s} and zero point {zero_points[0]:g}{more}"


def quantization_by(graph: Graph, layer: Layer) -> Quantization:
    """What a QuantizeLinear or DequantizeLinear inside a quantized layer applies."""
    scale, zero_point = graph.value(layer.inputs[1]), graph.constant(layer.input(2))
    return Quantization(scale, zero_point, layer.attrs.get("axis", 1))


def unless_same_quantization(
    host: Layer, guest: Layer, given: Quantization | None, result: Quantization | None
) -> Reason | None:
    """Fails if the values that the guest reads and those that it writes are quantized apart."""
    if given is None or result is None:
        return None
    before, after = scales_and_zero_points(given), scales_and_zero_points(result)
    if before is not None and before == after:
        return None
    return Reason(
        "quantization-mismatch",
        Text(
            "{guest} reads values with {before}, but writes them with {after}. Inside {host} "
            "they would not be rounded again.",
            host=host,
            guest=guest,
            before=_in_words(before),
            after=_in_words(after),
        ),
        fix=Text(
            "Quantize the input and the output of {guest} with one scale and zero point. That "
            "changes the results by rounding.",
            guest=guest,
        ),
        culprits=[guest],
        tensor=guest.inputs[0],
        cause=Text("the scales or zero points differ"),
    )

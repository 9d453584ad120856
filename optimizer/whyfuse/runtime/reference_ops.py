"""Ops that onnx.reference computes too slowly, or wrongly at old opsets."""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from typing import Any

import numpy as np
from onnx.reference.op_run import OpRun
from onnx.reference.ops import op_average_pool, op_erf, op_loop, op_max_pool

from whyfuse.graph.dtypes import Array

# Abramowitz and Stegun's formula 7.1.26, which is within 1.5e-7 of erf.
_ERF_P = 0.3275911
_ERF_POLYNOMIAL = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592, 0.0)


class Erf(op_erf.Erf):
    def _run(self, x: Array) -> tuple[Array]:
        if x.dtype == np.float64:
            return (np.vectorize(math.erf, otypes=["d"])(x),)
        size = np.abs(x, dtype=np.float64)
        far = 1 - np.polyval(_ERF_POLYNOMIAL, 1 / (1 + _ERF_P * size)) * np.exp(-size * size)
        near = 2 / math.sqrt(math.pi) * size * (1 - size**2 / 3 + size**4 / 10)  # Taylor's series
        return (np.copysign(np.where(size < 0.1, near, far), x).astype(x.dtype),)


def _windows(padded: Array, kernel: Sequence[int], attrs: dict[str, Any]) -> Iterator[Array]:
    """For each place in the kernel, what it sees at every position of the output."""
    ones = [1] * len(kernel)
    strides, dilations = attrs.get("strides") or ones, attrs.get("dilations") or ones
    for place in itertools.product(*map(range, kernel)):
        axes = zip(place, kernel, padded.shape[2:], strides, dilations, strict=True)
        index = (slice(i * d, size - (k - 1 - i) * d, step) for i, k, size, step, d in axes)
        yield padded[(slice(None), slice(None), *index)]


def _padded(x: Array, attrs: dict[str, Any], fill: float) -> Array:
    pads = attrs.get("pads") or [0] * (2 * x.ndim - 4)
    widths = zip(pads[: x.ndim - 2], pads[x.ndim - 2 :], strict=True)
    return np.pad(x, [(0, 0), (0, 0), *widths], constant_values=fill)


def _is_plain_pool(x: Array, attrs: dict[str, Any]) -> bool:
    return x.dtype.kind == "f" and attrs["auto_pad"] == "NOTSET" and not attrs.get("ceil_mode")


class MaxPool(op_max_pool.MaxPool):
    def _run(self, x: Array, **attrs: Any) -> Any:  # type: ignore[override]
        if len(self.onnx_node.output) > 1 or not _is_plain_pool(x, attrs):
            return super()._run(x, **attrs)  # type: ignore[no-untyped-call]
        windows = _windows(_padded(x, attrs, -np.inf), attrs["kernel_shape"], attrs)
        return (reduce(np.maximum, windows),)


class AveragePool(op_average_pool.AveragePool_19):
    def _run(self, x: Array, **attrs: Any) -> Any:  # type: ignore[override]
        if not _is_plain_pool(x, attrs):
            return super()._run(x, **attrs)  # type: ignore[no-untyped-call]
        counted = _padded(np.ones_like(x[:1, :1]), attrs, attrs.get("count_include_pad") or 0)
        sums, counts = (
            reduce(np.add, _windows(each, attrs["kernel_shape"], attrs))
            for each in (_padded(x, attrs, 0), counted)
        )
        return (sums / counts,)


class Loop(op_loop.Loop):
    """The reference's skips a loop with no condition, and joins scan outputs on a wrong axis."""

    def _run(self, most: Any, going: Any, *carried: Any, context: Any, **given: Any) -> Any:  # type: ignore[override]
        names = given["body"].input_names
        going = np.array(True) if going is None else going
        scans: list[list[Array]] = []
        while going and (most is None or len(scans) < most):
            state = dict(zip(names, (np.array(len(scans)), going, *carried), strict=True))
            going, *results = self._run_body(context | state)  # type: ignore[attr-defined]
            carried = tuple(results[: len(carried)])
            scans.append(results[len(carried) :])
        if not scans and len(self.onnx_node.output) > len(carried):
            raise NotImplementedError("it cannot tell the shape of a scan over no steps")
        return (*carried, *map(np.stack, zip(*scans, strict=True)))


class Optional(OpRun):
    """The reference's wraps the value in a list, which its other ops do not expect."""

    def _run(self, x: Any = None, **_: Any) -> tuple[Any]:
        return (x,)


class _OverTrailingAxes(OpRun):
    """Before opset 13, the axis and all those after it count as one."""

    def _run(self, x: Array, axis: int) -> tuple[Array]:
        given = {attribute.name: attribute.i for attribute in self.onnx_node.attribute}
        axis = given.get("axis", 1)  # `axis` has the default of the newest opset
        rows = x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))
        return (self._rows(rows).reshape(x.shape).astype(x.dtype) if x.size else x,)

    def _rows(self, rows: Array) -> Array:
        shifted = rows - rows.max(axis=1, keepdims=True)
        logs: Array = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
        return logs


class LogSoftmax(_OverTrailingAxes):
    pass


class Softmax(_OverTrailingAxes):
    def _rows(self, rows: Array) -> Array:
        return np.exp(super()._rows(rows))


class Hardmax(_OverTrailingAxes):
    def _rows(self, rows: Array) -> Array:
        first: Array = np.arange(rows.shape[1]) == rows.argmax(axis=1, keepdims=True)
        return first


class BatchNormalization(OpRun):
    """Before opset 14, one output means inference, with no statistics of the batch."""

    def _run(self, x: Array, *stored: Array, epsilon: float, **_: Any) -> tuple[Array]:
        if any(self.onnx_node.output[1:]):
            raise NotImplementedError("it has no training mode at this opset")
        # With spatial=0 they have a value for each element of a sample, not for each channel.
        scale, bias, mean, variance = (
            each.reshape(each.shape + (1,) * (x.ndim - 1 - each.ndim)) for each in stored
        )
        return (((x - mean) * (scale / np.sqrt(variance + epsilon)) + bias).astype(x.dtype),)


@cache
def replacements(opset: int) -> list[type[OpRun]]:
    classes: list[type[OpRun]] = [Erf, MaxPool, AveragePool, Loop, Optional]
    if opset < 13:
        classes += [Softmax, LogSoftmax, Hardmax]
    if opset < 14:
        classes.append(BatchNormalization)
    return classes

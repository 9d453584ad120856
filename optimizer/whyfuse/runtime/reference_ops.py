"""Ops that onnx.reference computes too slowly, or wrongly at old opsets."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import onnx
from onnx.reference.op_run import OpRun
from onnx.reference.ops import op_conv_transpose, op_dequantize_linear, op_erf, op_loop

from whyfuse.graph import Attributes, Layer
from whyfuse.graph.dtypes import Array
from whyfuse.onnx_io.evaluate import MOVERS
from whyfuse.runtime.reference_pools import AveragePool, LpPool, MaxPool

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


class Squeeze(OpRun):
    """Before opset 13. The reference's takes the axes one by one, which needs them in order."""

    def _run(self, x: Array, axes: Sequence[int] | None = None) -> tuple[Array]:
        return (np.squeeze(x, tuple(axes) if axes else None),)


class Unsqueeze(OpRun):
    """As Squeeze."""

    def _run(self, x: Array, axes: Sequence[int]) -> tuple[Array]:
        return (np.expand_dims(x, tuple(axes)),)


class DequantizeLinear(op_dequantize_linear.DequantizeLinear_19):
    """The reference has none before opset 19, which only added types."""

    def _run(self, x: Array, scale: Array, zero: Any = None, *, axis: int, **_: Any) -> Any:  # type: ignore[override]
        return super()._run(x, scale, zero, axis)


class ConvTranspose(op_conv_transpose.ConvTranspose):
    """The reference's takes groups only of one channel each, and adds a wrong bias to them."""

    def _run(self, x: Array, w: Array, bias: Any = None, *, group: int, **attrs: Any) -> Any:  # type: ignore[override]
        biases = [None] * group if bias is None else np.split(bias, group)
        parts = zip(np.split(x, group, axis=1), np.split(w, group), biases, strict=True)
        run: Any = super()._run
        return (np.concatenate([run(*part, group=1, **attrs)[0] for part in parts], axis=1),)


class Slice(OpRun):
    """The reference's takes nothing when it steps backwards from before the first element."""

    def _run(self, *inputs: Any, **_: Any) -> tuple[Array]:
        node = self.onnx_node
        layer = Layer(0, node.name, "Slice", (), (), Attributes(node.attribute))
        return (MOVERS["Slice"](layer, (), inputs),)


def comes_out_wrong(node: onnx.NodeProto, opset: int) -> bool:
    """The forms that are left to ONNX Runtime, since the reference passes over a part of them."""
    attrs = Attributes(node.attribute)
    if node.op_type in ("RNN", "GRU", "LSTM"):
        has_lengths = any(node.input[4:5])
        return has_lengths or any(map(attrs.get, ("activations", "clip", "input_forget")))
    if node.op_type == "Resize":
        crops = attrs.get("coordinate_transformation_mode") == "tf_crop_and_resize"
        return crops and attrs.get("mode", "nearest") == "nearest"
    return node.op_type == "RoiAlign" and opset < 16


@cache
def replacements(opset: int) -> list[type[OpRun]]:
    classes: list[type[OpRun]] = [
        Erf,
        ConvTranspose,
        MaxPool,
        AveragePool,
        LpPool,
        Loop,
        Optional,
        Slice,
    ]
    if opset < 13:
        classes += [Softmax, LogSoftmax, Hardmax, Squeeze, Unsqueeze]
    if opset < 14:
        classes.append(BatchNormalization)
    if opset < 19:
        classes.append(DequantizeLinear)
    return classes

"""Pooling for the reference runner. onnx.reference's is slow, and wrong with ceil_mode and pads."""

import itertools
from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np
from onnx.reference.op_run import OpRun

from whyfuse.graph.dtypes import Array


def _windows(x: Array, attrs: dict[str, Any], pad: float, beyond: float) -> Iterator[Array]:
    """For each place in the kernel, what it sees at every position of the output.

    It sees `pad` in the padding, and `beyond` where ceil_mode lets a window reach past that.
    """
    kernel, auto_pad = attrs["kernel_shape"], attrs["auto_pad"]
    rank = len(kernel)
    strides, dilations = (attrs.get(key) or [1] * rank for key in ("strides", "dilations"))
    pads = (auto_pad == "NOTSET" and attrs.get("pads")) or [0] * 2 * rank
    padding, overhang, places = [(0, 0)] * 2, [(0, 0)] * 2, []
    for axis, size in enumerate(x.shape[2:]):
        step, span = strides[axis], (kernel[axis] - 1) * dilations[axis] + 1
        before, after = pads[axis], pads[axis + rank]
        if auto_pad.startswith("SAME"):
            total = max(0, (size - 1) // step * step + span - size)
            before = (total + (auto_pad == "SAME_LOWER")) // 2
            after = total - before
        room = size + before + after - span
        last = room // step * step  # where the last window starts
        if attrs.get("ceil_mode") and last < room and last + step < size + before:
            last += step
        padding.append((before, after))
        overhang.append((0, max(0, last - room)))
        places.append([slice(at, at + last + 1, step) for at in range(0, span, dilations[axis])])
    padded = np.pad(np.pad(x, padding, constant_values=pad), overhang, constant_values=beyond)
    return (padded[(slice(None), slice(None), *place)] for place in itertools.product(*places))


class MaxPool(OpRun):
    def _run(self, x: Array, **attrs: Any) -> tuple[Array]:
        if any(self.onnx_node.output[1:]):
            raise NotImplementedError("it gives no indices")
        least = np.iinfo(x.dtype).min if x.dtype.kind in "iu" else -np.inf
        return (reduce(np.maximum, _windows(x, attrs, least, least)),)


class AveragePool(OpRun):
    def _run(self, x: Array, **attrs: Any) -> tuple[Array]:
        counted = _windows(np.ones_like(x[:1, :1]), attrs, attrs["count_include_pad"], 0)
        return (reduce(np.add, _windows(x, attrs, 0, 0)) / reduce(np.add, counted),)


class LpPool(OpRun):
    def _run(self, x: Array, p: float, **attrs: Any) -> tuple[Array]:
        return (reduce(np.add, _windows(np.abs(x) ** p, attrs, 0, 0)) ** (1 / p),)

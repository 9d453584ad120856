"""Weights and folded values, held by reference and computed only when somebody needs the bytes."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from onnx import TensorProto

from whyfuse.errors import ModelError
from whyfuse.graph import dtypes
from whyfuse.graph.dtypes import Array

# Values up to this many elements are kept once computed, and rules may look at them.
SMALL = 4096


class Constant:
    """A value of known type and shape: `compute` applied to the arrays of `inputs`."""

    __slots__ = ("_array", "_compute", "_inputs", "dtype", "proto", "shape", "size")

    def __init__(
        self,
        dtype: int,
        shape: tuple[int, ...],
        compute: Callable[..., Array],
        inputs: Sequence["Constant"] = (),
        proto: TensorProto | None = None,
    ) -> None:
        self.dtype = dtype
        self.shape = shape
        self.size = math.prod(shape)
        self.proto = proto  # the value as the file stores it, which an export can copy undecoded
        self._compute = compute
        self._inputs = inputs
        self._array: Array | None = None

    @classmethod
    def of(cls, array: Array) -> "Constant":
        return cls(dtypes.of_array(array), array.shape, lambda: array)

    def array(self) -> Array:
        """The value, not to be written to. Raises ModelError if the weights cannot be read."""
        return self._resolved() if self._array is None else self._array

    @np.errstate(all="ignore")
    def _resolved(self) -> Array:
        # Folded values can chain as deep as the graph, so this walks with a stack of its own.
        done: dict[Constant, Array] = {}
        stack = [self]
        while stack:
            top = stack[-1]
            if top._array is not None:
                done[top] = top._array
            elif top not in done:
                if waiting := [each for each in top._inputs if each not in done]:
                    stack += waiting
                    continue
                done[top] = top._computed([done[each] for each in top._inputs])
                if top.size <= SMALL:
                    top._array = done[top]
            stack.pop()
        return done[self]

    def _computed(self, arrays: Sequence[Array]) -> Array:
        try:
            return np.asarray(self._compute(*arrays), dtypes.NUMPY[self.dtype])
        except (ValueError, MemoryError) as error:
            raise ModelError(
                f"A constant of the shape {list(self.shape)} cannot be computed from the model's "
                f"weights: {error}"
            ) from None

    def transposed(self, perm: Sequence[int]) -> "Constant":
        shape = tuple(self.shape[axis] for axis in perm)
        return Constant(self.dtype, shape, lambda array: array.transpose(perm), [self])

    def reshaped(self, shape: tuple[int, ...]) -> "Constant":
        return Constant(self.dtype, shape, lambda array: array.reshape(shape), [self])

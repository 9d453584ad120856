"""What is known about one tensor."""

import math
from typing import NamedTuple, cast

from onnx import TypeProto

from whyfuse.graph import dtypes
from whyfuse.graph.constant import Constant
from whyfuse.graph.dtypes import Array

# A size is a number or a symbol, and equal symbols are equal sizes. A symbol that begins with "?"
# stands for a size that has no name in the model.
Dim = int | str
Shape = tuple[Dim, ...]
UNNAMED = "?"


class Quantization(NamedTuple):
    scale: Constant
    zero_point: Constant | None
    axis: int


class Tensor(NamedTuple):
    dtype: int = dtypes.UNKNOWN
    shape: Shape | None = None  # None when not even the rank is known
    # The value, where it is known before a run. It is a constant once no layer computes it.
    value: Constant | None = None
    # For shape arithmetic: its elements as numbers, symbols, or None where nothing is known.
    elements: Array | None = None
    default: Constant | None = None  # a stored weight that the caller may override
    quantization: Quantization | None = None
    container: TypeProto | None = None  # the type of a sequence, optional or map

    @classmethod
    def holding(cls, value: Constant) -> "Tensor":
        return cls(value.dtype, value.shape, value)

    @property
    def is_stored(self) -> bool:
        """Whether the model gives it a value, though a caller may override that."""
        return self.value is not None or self.default is not None

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @property
    def static_shape(self) -> tuple[int, ...] | None:
        if self.shape is None or str in map(type, self.shape):
            return None
        return cast(tuple[int, ...], self.shape)

    @property
    def nbytes(self) -> int | None:
        shape = self.static_shape if self.value is None else self.value.shape
        if shape is None or self.dtype not in dtypes.NUMPY:
            return None
        return math.prod(shape) * dtypes.NUMPY[self.dtype].itemsize

    def retyped(self, dtype: int) -> "Tensor":
        """A computed tensor of this one's shape."""
        return Tensor(dtype, self.shape)


def is_named(dim: Dim) -> bool:
    """Whether this is an open size that the user can set."""
    return isinstance(dim, str) and not dim.startswith(UNNAMED)

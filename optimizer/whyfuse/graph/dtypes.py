"""Element types, as ONNX numbers them and as people write them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper

Array = NDArray[Any]

UNKNOWN: int = TensorProto.UNDEFINED
FLOAT: int = TensorProto.FLOAT
FLOAT16: int = TensorProto.FLOAT16
DOUBLE: int = TensorProto.DOUBLE
INT32: int = TensorProto.INT32
INT64: int = TensorProto.INT64
BOOL: int = TensorProto.BOOL

FLOATS = frozenset({FLOAT, FLOAT16, DOUBLE})
INDICES = frozenset({INT32, INT64})
FP16_MAX = float(np.finfo(np.float16).max)

NUMPY: dict[int, np.dtype[Any]] = {
    dtype: helper.tensor_dtype_to_np_dtype(dtype) for dtype in helper.get_all_tensor_dtypes()
}
NAMES = {dtype: kind.name for dtype, kind in NUMPY.items()} | {TensorProto.STRING: "string"}
BY_NAME = {name: dtype for dtype, name in NAMES.items()}
_BY_NUMPY = {kind: dtype for dtype, kind in NUMPY.items()}


def name_of(dtype: int) -> str:
    return NAMES.get(dtype, "unknown")


def saturated_to_fp16(array: Array) -> Array:
    """Finite values stay finite: those beyond fp16's range become its largest."""
    return np.where(np.isinf(array), array, array.clip(-FP16_MAX, FP16_MAX)).astype(np.float16)


def of_array(array: Array) -> int:
    return _BY_NUMPY[array.dtype]

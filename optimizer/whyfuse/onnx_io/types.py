"""Between ONNX's TypeProto and what the graph knows about a tensor."""

import onnx
from onnx import helper

from whyfuse.graph import Dim, Tensor, dtypes
from whyfuse.graph.tensor import UNNAMED, is_named

# What exporters write for a size that has no name. Two of these need not be equal.
_NO_NAME = frozenset({"", "?", "None", "-1", "*"})


def tensor_of(proto: onnx.TypeProto) -> Tensor:
    """A size that has neither a value nor a name comes back as UNNAMED."""
    kind = proto.WhichOneof("value")
    if kind != "tensor_type":
        return Tensor(container=proto if kind else None)
    described = proto.tensor_type
    dtype = described.elem_type if described.elem_type in dtypes.NUMPY else dtypes.UNKNOWN
    if not described.HasField("shape"):
        return Tensor(dtype)
    return Tensor(dtype, tuple([_size(dim) for dim in described.shape.dim]))


def _size(dim: onnx.TensorShapeProto.Dimension) -> Dim:
    if dim.HasField("dim_value"):
        return dim.dim_value if dim.dim_value >= 0 else UNNAMED
    name = str(dim.dim_param)
    return UNNAMED if name in _NO_NAME else name


def type_of(tensor: Tensor, *, all_symbols: bool = False) -> onnx.TypeProto:
    """The symbols of unnamed sizes are written only with `all_symbols`."""
    if tensor.container is not None:
        return tensor.container
    shape: list[Dim | None] | None = None
    if tensor.shape is not None:
        shape = [
            d if all_symbols or isinstance(d, int) or is_named(d) else None for d in tensor.shape
        ]
    return helper.make_tensor_type_proto(tensor.dtype, shape)

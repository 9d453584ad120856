"""Output types that an op's signature alone decides, for where ONNX cannot infer them."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from onnx import TensorProto

from whyfuse.graph import Layer, Tensor, dtypes, ops
from whyfuse.onnx_io import ort

_BY_SPELLING = {f"tensor({name.lower()})": dtype for name, dtype in TensorProto.DataType.items()}


def output_types(layer: Layer, opset: int, inputs: Sequence[Tensor]) -> list[int]:
    """Each output has the one type that it may have, or that of an input with its type variable."""
    schema = ops.schema_of(layer.op_type, opset, layer.domain)
    if schema is None and (not layer.domain or layer.domain.startswith("com.microsoft")):
        schema = _runtime_schemas().get((layer.domain, layer.op_type))
    if schema is None or layer.op in ops.CONTROL_FLOW:
        return [dtypes.UNKNOWN] * len(layer.outputs)
    known = _BY_SPELLING.copy()
    for constraint in schema.type_constraints:
        if len(allowed := constraint.allowed_type_strs) == 1 and allowed[0] in known:
            known[constraint.type_param_str] = known[allowed[0]]
    for formal, tensor in zip(schema.inputs, inputs, strict=False):
        if tensor.dtype:
            known[_variable(formal)] = tensor.dtype
    types = [known.get(_variable(formal), dtypes.UNKNOWN) for formal in schema.outputs]
    return (types + [dtypes.UNKNOWN] * len(layer.outputs))[: len(layer.outputs)]


def _variable(formal: Any) -> str:
    return str(formal.type_str if hasattr(formal, "type_str") else formal.typeStr)


@cache
def _runtime_schemas() -> dict[tuple[str, str], Any]:
    """ONNX Runtime's own ops, which its optimizer and quantizer write."""
    schemas = ort.onnxruntime().capi.onnxruntime_pybind11_state.get_all_operator_schema()
    standard = ops.standard_ops() - {"LayerNormalization"}  # which it had before ONNX did
    return {(x.domain, x.name): x for x in schemas if x.domain or x.name not in standard}

"""Whether a profile takes a layer."""

from typing import NamedTuple

from whyfuse.backends.profile import OpSupport, Profile
from whyfuse.graph import Graph, Layer, dtypes, ops
from whyfuse.graph.parameters import support_name
from whyfuse.onnx_io import ort
from whyfuse.onnx_io.bodies import nodes_within
from whyfuse.text import Name, Text

_CHANGE_TYPE = ops.named("Cast QuantizeLinear DequantizeLinear")


class Refusal(NamedTuple):
    backend: str
    constraint: str  # "op", "type", "subgraph-failed", or the name of one of the profile's
    why: Text  # continues the backend's name: "has no CumSum"

    @property
    def message(self) -> Text:
        return Text("{backend} {why}", backend=self.backend, why=self.why)


def refusal(profile: Profile, graph: Graph, layer: Layer) -> Refusal | None:
    if profile.all_ops:
        if unknown := _unknown_op(graph, layer):
            return Refusal(profile.name, "op", Text("has no implementation of {op}", op=unknown))
        return None
    if profile.shape_arithmetic and is_shape_arithmetic(graph, layer):
        return None
    op = "Cast" if layer.kind == "convert" else support_name(graph, layer)
    cases = profile.ops.get(op) or profile.ops.get(layer.op)
    if cases is None:
        return Refusal(profile.name, "op", Text("has no {op}", op=_op_in_words(layer.op)))
    types = {graph.data_type(layer)}
    if op in _CHANGE_TYPE:
        types.add(graph.tensors[layer.outputs[0]].dtype)
    unmet = None
    for case in cases:
        if not case.types or types <= case.types:
            unmet = _unmet_constraint(profile, case, graph, layer)
            if unmet is None:
                return None
    if unmet:
        return unmet
    allowed = {dtype for case in cases for dtype in case.types}
    why = Text(
        "takes {op} in {allowed:or}, not {types}",
        op=op,
        allowed=sorted(map(dtypes.name_of, allowed)),
        types=[
            dtypes.NAMES.get(dtype, "a type that is not known")
            for dtype in types - allowed or types
        ],
    )
    return Refusal(profile.name, "type", why)


def is_shape_arithmetic(graph: Graph, layer: Layer) -> bool:
    """Whether the layer only works out sizes, which a converter does on the host."""
    return layer.op in ("Shape", "Size") or (
        bool(layer.outputs) and graph.tensors[layer.outputs[0]].elements is not None
    )


def _unmet_constraint(
    profile: Profile, case: OpSupport, graph: Graph, layer: Layer
) -> Refusal | None:
    for constraint in case.constraints:
        if why := constraint.check(graph, layer):
            return Refusal(profile.name, constraint.name, why)
    return None


def _op_in_words(op: str) -> Text:
    domain, _, op_type = op.rpartition("::")
    if not domain:
        return Text("{op}", op=op)
    if domain == "ai.onnx":
        return Text("{op} in this form", op=Name(op_type))
    return Text("{op} from the domain {domain}", op=Name(op_type), domain=Name(domain))


def _unknown_op(graph: Graph, layer: Layer) -> Text | None:
    """The first op, in the layer or its bodies, that neither ONNX nor ONNX Runtime defines."""
    if "::" not in layer.op and layer.op not in ops.CONTROL_FLOW:
        return None
    inner = ((node.domain, node.op_type) for node in nodes_within(layer.attrs.protos))
    for domain, op_type in ((layer.domain, layer.op_type), *inner):
        domain = "" if domain == "ai.onnx" else str(domain)
        defined = ops.schema_of(str(op_type), 2**30 if domain else graph.opset, domain)
        if not defined and (domain, op_type) not in ort.own_ops():
            return _op_in_words(f"{domain or 'ai.onnx'}::{op_type}")
    return None

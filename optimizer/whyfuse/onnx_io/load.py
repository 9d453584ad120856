"""From a ModelProto to a graph whose computed tensors have no types yet."""

from collections.abc import Mapping
from dataclasses import dataclass

import onnx

from whyfuse.errors import ModelError
from whyfuse.graph import Attributes, Draft, Graph, Layer, Tensor, ops
from whyfuse.graph.attributes import NO_ATTRIBUTES
from whyfuse.graph.tensor import UNNAMED
from whyfuse.onnx_io.bodies import captured_names, inner_names, refuse_deep_nesting
from whyfuse.onnx_io.functions import expand_functions
from whyfuse.onnx_io.types import tensor_of
from whyfuse.onnx_io.weights import Weights


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    """A model as its file has it."""

    proto: onnx.ModelProto
    raw_data: Mapping[int, bytes]  # what large initializers lack in `proto`, by position
    weights: Weights
    opsets: dict[str, int]
    graph: Graph
    declared: dict[str, onnx.TypeProto]  # what the file says of computed tensors; may be stale

    def node_name(self, position: int) -> str:
        return _layer_name(self.proto.graph.node[position], position)

    def whole_proto(self) -> onnx.ModelProto:
        """A copy, with all the weights that the file holds."""
        proto = onnx.ModelProto()
        proto.CopyFrom(self.proto)
        for position, data in self.raw_data.items():
            proto.graph.initializer[position].raw_data = data
        return proto


def read_source(
    proto: onnx.ModelProto, weights: Weights, raw_data: Mapping[int, bytes] = {}
) -> Source:
    nodes, opsets = expand_functions(proto)
    if not opsets:
        if proto.ir_version >= 3:
            raise ModelError("The model names no opset; the file may be cut short.")
        opsets = {"": 1}
    if not proto.graph.output:
        raise ModelError("The model has no outputs, so there is nothing to optimize.")
    draft = Draft(Graph(opsets.setdefault("", 13)))
    _add_inputs(draft, proto, weights, raw_data)
    _add_nodes(draft, nodes, weights)
    for value in proto.graph.output:
        draft.add(Layer(draft.new_id(), value.name, "Output", (value.name,), (), kind="output"))
    _check_names(draft)
    for layer in draft.layers.values():
        if layer.attrs:  # reserve the names inside bodies, which new tensors must not shadow
            for name in inner_names(layer.attrs.protos):
                draft.tensors.setdefault(name, Tensor())
    declared = {value.name: value.type for value in (*proto.graph.value_info, *proto.graph.output)}
    return Source(proto, raw_data, weights, opsets, draft.snapshot(), declared)


def _add_inputs(
    draft: Draft, proto: onnx.ModelProto, weights: Weights, raw_data: Mapping[int, bytes]
) -> None:
    initializers = enumerate(proto.graph.initializer)
    stored = {each.name: weights.stored(each, raw_data.get(at)) for at, each in initializers}
    stored |= {each.values.name: weights.sparse(each) for each in proto.graph.sparse_initializer}
    stored.pop("", None)
    draft.tensors |= {name: Tensor.holding(value) for name, value in stored.items()}
    for value in proto.graph.input:
        name = value.name
        if name not in stored:
            tensor = tensor_of(value.type)
            if tensor.shape:
                shape = (
                    f"{name}_dim{i}" if d == UNNAMED else d for i, d in enumerate(tensor.shape)
                )
                tensor = tensor._replace(shape=tuple(shape))
            _define(draft, name, tensor)
            draft.add(Layer(draft.new_id(), name, "Input", (), (name,), kind="input"))
        elif proto.ir_version >= 4:  # before IR 4 every weight had to be listed as an input
            shape_given = tensor_of(value.type).static_shape
            draft.tensors[name] = Tensor(stored[name].dtype, shape_given, default=stored[name])


def _add_nodes(draft: Draft, nodes: list[tuple[int, onnx.NodeProto]], weights: Weights) -> None:
    blank = Tensor()
    shared: dict[bytes, tuple[Attributes, tuple[str, ...]]] = {b"": (NO_ATTRIBUTES, ())}
    for position, node in nodes:
        op, domain, outputs = node.op_type, node.domain, tuple(node.output)
        if domain and domain != "ai.onnx":
            op = f"{domain}::{op}"
        elif op == "Constant" and len(outputs) == 1:
            _define(draft, outputs[0], Tensor.holding(weights.of_constant_node(node)))
            continue
        elif not isinstance(op, str) or not ops.schema_of(op, draft.opset):
            op = f"ai.onnx::{op}"
        # Repeated blocks repeat their attributes; shared, they also key the cache of shapes.
        protos = node.attribute
        key = b"".join([each.SerializeToString() for each in protos])
        if key not in shared:
            refuse_deep_nesting([node])
            weights.note_files(node)
            try:
                shared[key] = Attributes(protos), tuple(captured_names(protos))
            except ValueError:
                raise ModelError(f"Node {position} ({op}) has a damaged attribute.") from None
        attrs, captures = shared[key]
        for name in outputs:
            if name:
                _define(draft, name, blank)
        inputs = (*node.input, *captures)
        name = _layer_name(node, position)
        draft.add(
            Layer(draft.new_id(), name, op, inputs, outputs, attrs, (position,), captures=captures)
        )


def _layer_name(node: onnx.NodeProto, position: int) -> str:
    return node.name or f"{node.op_type}_{position}"


def _define(draft: Draft, name: str, tensor: Tensor) -> None:
    if name in draft.tensors:
        raise ModelError(f"The tensor {name!r} is defined twice; each needs a name of its own.")
    draft.tensors[name] = tensor


def _check_names(draft: Draft) -> None:
    # Protobuf hands over a name that is not UTF-8 as bytes.
    if bytes in map(type, (*draft.tensors, *(layer.name for layer in draft.layers.values()))):
        raise ModelError("The model is damaged: one of its names is not valid UTF-8.")
    for name in draft.reader_ids:
        if name not in draft.tensors:
            reader = draft.readers(name)[0]
            who = (
                "The model's output is"
                if reader.kind == "output"
                else f"Layer {reader.name!r} reads"
            )
            raise ModelError(f"{who} the tensor {name!r}, which nothing in the model produces.")

"""Layers that run as one step, as the ONNX nodes that compute them."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper

from whyfuse.graph import Graph, Layer, dtypes, ops
from whyfuse.onnx_io.lowering import Lowering, write_constant
from whyfuse.stages.copies import TO_NCHW, TO_NHWC

# An array, a tensor in a device's memory, a list for a sequence, a dict for a map, or None for an
# empty optional.
Value = Any

_NO_ARITHMETIC = ops.RESHAPES | ops.named("Cast Identity Transpose")


class Piece:
    """What a runner compiles: a subgraph, or some of its layers.

    Its kernel takes the values of `inputs` and gives those of `outputs`, in these orders.
    """

    def __init__(
        self, graph: Graph, lowering: Lowering, layers: Sequence[Layer], values: Mapping[str, Value]
    ) -> None:
        self.layers = layers
        self.lowering = lowering
        self.nodes = [lowering.nodes(layer) for layer in layers]  # a list for each layer
        # The fused layers that the runner has no single kernel for.
        self.as_parts = [
            layer.id
            for layer, nodes in zip(layers, self.nodes, strict=True)
            if layer.body and sum(node.op not in _NO_ARITHMETIC for node in nodes) > 1
        ]
        made = {name for nodes in self.nodes for node in nodes for name in node.outputs}
        read = {name: None for nodes in self.nodes for node in nodes for name in node.inputs}
        outer = [name for name in read if name and name not in made]
        # Layers whose results nobody reads still run, and a kernel must give something.
        self.outputs = graph.boundary(layers)[1] or [name for name in layers[-1].outputs if name]
        self.inputs = [name for name in outer if name in values]
        self.constants = lowering.constants_of(name for name in outer if name not in values)
        self.types = [_type_of(values[name], graph.tensors[name].container) for name in self.inputs]
        # The elements that it is known to read and write: a rough measure of its work.
        self.size = sum(constant.size for constant in self.constants.values())
        self.size += sum(int(np.prod(getattr(values[name], "shape", 1))) for name in self.inputs)
        self.transposes_back = layers[0].kind != "permute" and self._work_in_nchw(graph)

    def to_onnx(self, outside: Container[str] = ()) -> onnx.ModelProto:
        """A standard model. The constants named in `outside` are declared but not stored."""
        nodes = [node for each in self.nodes for node in each]
        model = self.lowering.new_model(nodes, self.lowering.draft.opset)
        graph = model.graph
        graph.name = "piece"
        self.lowering.write_nodes(graph, nodes)
        graph.input.extend(map(helper.make_value_info, self.inputs, self.types))
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in self.outputs)
        for name, value in self.constants.items():
            tensor = graph.initializer.add(name=name)
            if name in outside:
                tensor.data_type, tensor.data_location = value.dtype, onnx.TensorProto.EXTERNAL
                tensor.dims.extend(value.shape)
                tensor.external_data.add(key="location", value="memory")
            else:
                write_constant(tensor, name, value)
        return model

    def _work_in_nchw(self, graph: Graph) -> bool:
        """ONNX's ops are NCHW, so transpose the NHWC tensors at the edges, if there are any."""
        draft = self.lowering.draft
        inner = {
            name: draft.new_tensor(f"{name}:NCHW", draft.tensors[name])
            for name in (*self.inputs, *self.outputs)
            if name in graph.channels_last
        }
        if not inner:
            return False
        entering = [
            draft.new_layer(name, "Transpose", [name], inner[name], perm=TO_NCHW)
            for name in self.inputs
            if name in inner
        ]
        leaving = [
            draft.new_layer(name, "Transpose", [inner[name]], name, perm=TO_NHWC)
            for name in self.outputs
            if name in inner
        ]
        renamed = [
            [
                node.reading(inner)._replace(outputs=tuple(inner.get(n, n) for n in node.outputs))
                for node in nodes
            ]
            for nodes in self.nodes
        ]
        self.nodes = [entering, *renamed, leaving]
        return True


def _type_of(value: Value, container: onnx.TypeProto | None) -> onnx.TypeProto:
    """From the value itself and without sizes, so that no wrong inference can reject it."""
    if container is not None:
        return _without_shapes(container)
    if isinstance(value, list):
        dtype = dtypes.of_array(value[0]) if value else dtypes.FLOAT
        return helper.make_sequence_type_proto(helper.make_tensor_type_proto(dtype, None))
    return helper.make_tensor_type_proto(dtypes.of_array(value), [None] * len(value.shape))


def _without_shapes(container: onnx.TypeProto) -> onnx.TypeProto:
    bare = inner = onnx.TypeProto()
    bare.CopyFrom(container)
    while (kind := inner.WhichOneof("value")) in ("sequence_type", "optional_type"):
        inner = getattr(inner, kind).elem_type
    if kind == "tensor_type":
        inner.tensor_type.ClearField("shape")
    return bare

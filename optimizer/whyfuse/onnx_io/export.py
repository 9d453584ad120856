"""An optimized graph as a standard ONNX model, with the source's inputs, outputs and metadata."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import onnx

from whyfuse.files import replacing
from whyfuse.graph import Constant, Graph, Layer, Tensor
from whyfuse.onnx_io.file import format_of
from whyfuse.onnx_io.load import Source
from whyfuse.onnx_io.lowering import Lowering, write_constant
from whyfuse.onnx_io.saving import write_model
from whyfuse.onnx_io.standard_ops import SINCE, standard_op
from whyfuse.onnx_io.upgrade import highest_opset, upgraded

_KEPT_FIELDS = ("producer_name", "producer_version", "domain", "model_version", "doc_string")


def to_onnx(graph: Graph, source: Source, dims: Mapping[str, int]) -> onnx.ModelProto:
    model, constants = _without_weights(graph, source, dims)
    for name, value in constants.items():
        write_constant(model.graph.initializer.add(), name, value)
    return model


def save(
    graph: Graph, source: Source, dims: Mapping[str, int], path: Path, inputs: Sequence[Path]
) -> None:
    form = format_of(path)
    if form in (None, "protobuf"):
        write_model(*_without_weights(graph, source, dims), path, inputs)
    else:
        with replacing(path, inputs) as file:
            onnx.save(to_onnx(graph, source, dims), file, form)


def _without_weights(
    graph: Graph, source: Source, dims: Mapping[str, int]
) -> tuple[onnx.ModelProto, dict[str, Constant]]:
    layers = [layer for layer in graph.order if layer.kind not in ("input", "output")]
    has_composites = any(layer.holds("composite") for layer in layers)
    ceiling = highest_opset(graph, layers) if has_composites else graph.opset
    lowering = Lowering(graph, source, partial(standard_op, ceiling=ceiling))
    nodes = [node for layer in layers for node in lowering.nodes(layer)]
    outputs = graph.of_kind("output")
    nodes = list(_needed(nodes, {layer.inputs[0] for layer in outputs}))[::-1]
    opset = max([graph.opset, *(SINCE.get(node.op, 0) for node in nodes)])
    if opset > graph.opset:
        nodes = [upgraded(lowering.draft, node, opset) for node in nodes]

    given = {layer.name for layer in graph.of_kind("input")}
    given |= {v.name for v in source.proto.graph.input if graph.tensors[v.name].default}
    renames, identities = _output_names(lowering, outputs, nodes, given)
    model = lowering.new_model(nodes, opset)
    lowering.write_nodes(model.graph, nodes, renames)
    model.graph.node.extend(identities)
    _copy_interface(source, model, given, dims)
    for value, layer in zip(model.graph.output, outputs, strict=True):
        _set_output_sizes(value, graph.tensors[layer.inputs[0]], dims)
    # Only the file knows the types that another domain's ops give.
    foreign = (name for node in nodes if "::" in node.op for name in node.outputs)
    for name in (set(foreign) & source.declared.keys()) - {layer.name for layer in outputs}:
        model.graph.value_info.add(name=renames.get(name, name), type=source.declared[name])
    read = (*sorted(given), *(n for x in (*nodes, *outputs) for n in x.inputs))
    constants = lowering.constants_of(read)
    return model, {renames.get(name, name): value for name, value in constants.items()}


def _needed(nodes: Sequence[Layer], wanted: set[str]) -> Iterator[Layer]:
    """From last to first. A standard op may have made the node before it needless."""
    for node in reversed(nodes):
        if not wanted.isdisjoint(filter(None, node.outputs)):
            wanted.update(node.inputs)
            yield node


def _output_names(
    lowering: Lowering, outputs: Sequence[Layer], nodes: Sequence[Layer], given: set[str]
) -> tuple[dict[str, str], list[onnx.NodeProto]]:
    """Rewrites can leave an output reading a tensor of another name. That tensor takes the
    output's name, or, if it has a part to play under its own, goes through an Identity."""
    draft = lowering.draft
    made = {name for node in nodes for name in node.outputs}
    fixed = given | {layer.name for layer in outputs if layer.inputs[0] == layer.name}
    moved = {layer.name: layer.inputs[0] for layer in outputs if layer.name not in fixed}
    renames = {name: draft.new_tensor(f"{name}:inner", Tensor()) for name in moved}
    identities = []
    for name, tensor in moved.items():
        if tensor in made and tensor not in fixed:
            renames[tensor] = name
            fixed.add(tensor)
        else:
            identities.append((tensor, name))
    make = onnx.helper.make_node
    return renames, [make("Identity", [renames.get(t, t)], [name]) for t, name in identities]


def _copy_interface(
    source: Source, model: onnx.ModelProto, given: set[str], dims: Mapping[str, int]
) -> None:
    old, new = source.proto, model.graph
    for field in _KEPT_FIELDS:
        # Protobuf hands over damaged text as bytes, and does not take it back.
        if old.HasField(field) and not isinstance(getattr(old, field), bytes):
            setattr(model, field, getattr(old, field))
    model.ir_version = max(model.ir_version, min(old.ir_version, onnx.IR_VERSION))
    model.metadata_props.extend(old.metadata_props)
    new.name = str(old.graph.name) or "optimized"
    new.metadata_props.extend(old.graph.metadata_props)
    if old.graph.doc_string:
        new.doc_string = str(old.graph.doc_string)
    new.input.extend(value for value in old.graph.input if value.name in given)
    new.output.extend(old.graph.output)
    # The graph was optimized for the sizes that were set, so the model must ask for them.
    for value in new.input:
        described = source.graph.tensors[value.name].shape or ()
        for dim, size in zip(value.type.tensor_type.shape.dim, described, strict=False):
            if size in dims:
                dim.dim_value = dims[str(size)]


def _set_output_sizes(value: onnx.ValueInfoProto, tensor: Tensor, dims: Mapping[str, int]) -> None:
    """From what is computed: an upscaler may call its output's height by its input's name."""
    for dim, size in zip(value.type.tensor_type.shape.dim, tensor.shape or (), strict=False):
        if dim.dim_param in dims and isinstance(size, int):
            dim.dim_value = size

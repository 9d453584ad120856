"""One subgraph as a model of its own, in the form that `export` writes."""

from dataclasses import replace

import onnx
from onnx import helper

from whyfuse.errors import ModelError, OptionError
from whyfuse.graph import Draft, Graph, Layer, Subgraph, Tensor, dtypes
from whyfuse.onnx_io.load import Source
from whyfuse.onnx_io.types import type_of

_MOST_SUGGESTED = 6


def find_subgraph(graph: Graph, which: int | str) -> Subgraph:
    """By its id, or by its backend and split id, as in "GpuAcc:2"."""
    names = {f"{each.backend}:{each.split_id}": each for each in graph.members}
    found = names.get(str(which)) or {str(each.id): each for each in graph.members}.get(str(which))
    if found is None:
        some = [*names][:_MOST_SUGGESTED] + ["…"] * (len(names) > _MOST_SUGGESTED)
        raise OptionError(f"There is no subgraph {which!r}; there are {', '.join(some) or 'none'}.")
    return found


def extract(graph: Graph, source: Source, subgraph: Subgraph) -> tuple[Graph, Source]:
    """The subgraph's layers, and a source whose inputs and outputs are the tensors at its edge."""
    layers = graph.members[subgraph]
    inputs, outputs = graph.boundary(layers)
    # Nobody reads the results of some subgraphs, and a model must give something.
    outputs = outputs or [name for name in layers[-1].outputs if name]
    draft = Draft(Graph(graph.opset, tensors=graph.tensors, next_id=graph.next_id))
    for name in inputs:
        draft.add(Layer(draft.new_id(), name, "Input", (), (name,), kind="input"))
    for layer in layers:
        draft.add(layer)
    for name in outputs:
        draft.add(Layer(draft.new_id(), name, "Output", (name,), (), kind="output"))

    proto = onnx.ModelProto(ir_version=source.proto.ir_version)
    proto.graph.name = f"{subgraph.backend}_split_{subgraph.split_id}"
    for name in inputs:
        if not _has_type(graph.tensors[name]):
            raise ModelError(
                f"{subgraph.label} cannot stand alone: the type of its input {name!r} is unknown."
            )
    proto.graph.input.extend(_described(name, graph.tensors[name]) for name in inputs)
    proto.graph.output.extend(_described(name, graph.tensors[name]) for name in outputs)
    read = {name for layer in layers for part in layer.nested() for name in part.inputs}
    proto.graph.input.extend(
        value
        for value in source.proto.graph.input
        if value.name in read and graph.tensors[value.name].default
    )
    alone = draft.snapshot()
    return alone, replace(source, proto=proto, graph=alone)


def _has_type(tensor: Tensor) -> bool:
    return tensor.container is not None or tensor.dtype != dtypes.UNKNOWN


def _described(name: str, tensor: Tensor) -> onnx.ValueInfoProto:
    if not _has_type(tensor):
        return onnx.ValueInfoProto(name=name)
    return helper.make_value_info(name, type_of(tensor))

"""What is inside a layer, as a graph: a fused layer's parts, or a body of If, Loop or Scan."""

import onnx

from whyfuse.graph import Draft, Graph, Layer
from whyfuse.onnx_io.bodies import bodies_of, captured_names
from whyfuse.onnx_io.load import Source, read_source
from whyfuse.onnx_io.shapes import infer
from whyfuse.onnx_io.types import type_of


def insides(layer: Layer) -> list[str]:
    """A name for each graph that `graph_inside` can give."""
    if layer.body:
        return ["parts"]
    names = [each.name for each in layer.attrs.protos for _ in bodies_of([each])]
    return sorted(names, key=_then_first)


def graph_inside(source: Source, graph: Graph, layer: Layer, which: int) -> Graph:
    """Its layers have ids of their own. What comes from outside is drawn as its inputs."""
    if layer.body:
        return _parts(graph, layer)
    attributes = sorted(layer.attrs.protos, key=lambda each: _then_first(each.name))
    body = list(bodies_of(attributes))[which]
    whole = source.proto
    model = onnx.ModelProto(ir_version=whole.ir_version, graph=body, functions=whole.functions)
    model.opset_import.extend(onnx.helper.make_opsetid(*each) for each in source.opsets.items())
    outer = dict(zip(reversed(layer.captures), reversed(layer.inputs), strict=False))
    for name in captured_names([onnx.helper.make_attribute("body", body)]):
        model.graph.input.add(name=name, type=type_of(graph.tensors[outer.get(name, "")]))
    return infer(read_source(model, source.weights), {}, freeze_weights=False)[0]


def _then_first(name: str) -> bool:
    return name != "then_branch"


def _parts(graph: Graph, layer: Layer) -> Graph:
    draft = Draft(Graph(graph.opset, tensors=graph.tensors))
    for name in dict.fromkeys(layer.inputs):
        if name in graph.producer_ids:
            draft.add(Layer(draft.new_id(), name, "Input", (), (name,), kind="input"))
    for part in layer.parts():
        draft.add(part._replace(id=draft.new_id()))
    for name in filter(None, layer.outputs):
        draft.add(Layer(draft.new_id(), name, "Output", (name,), (), kind="output"))
    return draft.snapshot()

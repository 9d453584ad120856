"""Edits that several builders make."""

from collections.abc import Sequence

from whyfuse.graph import Edit, Graph, Layer, ops
from whyfuse.graph.layer import BodyKind


def bypass(layer: Layer, source: str = "", also: Sequence[Layer] = ()) -> Edit:
    """Remove a layer. Its readers read `source` instead, by default its first input."""
    return Edit([*also, layer], redirect={layer.outputs[0]: source or layer.inputs[0]})


def only_feeding(graph: Graph, layer: Layer, reader: Layer) -> list[Layer]:
    """`layer` if it is of no use once `reader` stops reading it; else nothing."""
    useless = graph.reader_count(layer.outputs[0]) == 1 and graph.readers_of(layer) == [reader.id]
    return [layer] if useless else []


def fuse(
    graph: Graph, layers: Sequence[Layer], op: str, name: str = "", kind: BodyKind = "fusion"
) -> Edit:
    """Make one layer of several, given in an order in which they can run. They become its body."""
    _, outputs = graph.boundary(layers)
    made = {tensor for layer in layers for tensor in layer.outputs}
    inputs = {tensor: None for layer in layers for tensor in layer.inputs if tensor not in made}
    inputs.pop("", None)
    first = layers[0]
    fused = Layer(
        first.id,
        name or first.name,
        op,
        tuple(inputs),
        tuple(reversed(outputs)) or layers[-1].outputs[:1],  # the last layer's comes first
        half=first.half,
        absorbed=tuple(each for layer in layers for each in (layer.op, *layer.absorbed)),
    )
    return Edit(layers, [fused.made_of(kind, layers)])


def deletion(graph: Graph, layer: Layer) -> Edit:
    """Remove a layer with one computed input: its readers take that input in their shape."""
    source, result = layer.inputs[0], layer.outputs[0]
    producer = graph.producer(source)
    given, wanted = graph.tensors[source], graph.tensors[result]
    # Two shapes that are not known are not known to be equal.
    is_alike = given[:2] == wanted[:2] and (given.shape is not None or layer.op not in ops.RESHAPES)
    if producer is None or is_alike:
        return bypass(layer)
    kept = () if graph.reader_count(source) == 1 else (source,)
    outputs = tuple(result if name == source else name for name in producer.outputs) + kept
    viewed = producer._replace(outputs=outputs, absorbed=(*producer.absorbed, layer.op))
    return Edit([producer, layer], [viewed.made_of("view", [producer, layer])])

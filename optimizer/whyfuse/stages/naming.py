"""Which layers a word in the options means: a layer's name, a source node's, or an op type."""

from collections.abc import Collection

from whyfuse.errors import suggest
from whyfuse.graph import Graph
from whyfuse.graph.parameters import support_name
from whyfuse.onnx_io.load import Source
from whyfuse.text import Name, Text


def layers_named(
    graph: Graph, source: Source, words: Collection[str], option: str
) -> tuple[dict[int, str], list[Text]]:
    """The word that means each layer, names before ops; and a warning for each idle word."""
    if not words:
        return {}, []
    meant: dict[int, str] = {}
    known: set[str] = set()
    for layer in graph.layers.values():
        if layer.kind == "compute":
            sources = map(source.node_name, layer.sources)
            names = (layer.name, *sources, support_name(graph, layer), layer.op, layer.op_type)
            known.update(names)
            if word := next((name for name in names if name in words), None):
                meant[layer.id] = word
    warnings = [
        Text(
            "The {option} for {word} has no effect: after Simplify no layer has that name "
            "or op{near}",
            option=option,
            word=Name(word),
            near=suggest(word, known),
        )
        for word in sorted(words)
        if word not in known
    ]
    return meant, warnings

"""From a graph of layers to a drawing."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from whyfuse.graph import Dim, Graph, Layer, Subgraph, dtypes
from whyfuse.stages.copies import moved_bytes
from whyfuse.text import count, format_bytes, format_shape
from whyfuse.view.colours import Colouring
from whyfuse.view.drawing import (
    NO_GROUP,
    Badge,
    Cluster,
    Colours,
    Drawing,
    Edge,
    Group,
    Node,
    Shape,
)

_LONGEST_SIZE_NAME = 7


@lru_cache(maxsize=4096)
def shape_label(shape: tuple[Dim, ...]) -> str:
    """For an edge. Long names of sizes are cut, so that every axis still shows."""
    return "×".join(
        size if len(size) <= _LONGEST_SIZE_NAME or isinstance(dim, int) else f"{size[:5]}…"
        for dim in shape
        for size in [format_shape((dim,))]
    )


def draw_graph(
    graph: Graph,
    colouring: Colouring | None = None,
    *,
    colours: Callable[[Layer], Colours] | None = None,
    badges: Mapping[int, Badge] = {},
    counterparts: Mapping[int, tuple[int, ...]] = {},
    clusters: Sequence[Cluster] = (),
) -> Drawing:
    """Nodes have their layers' ids, and groups their subgraphs'."""
    colouring = colouring or Colouring(graph)
    colours = colours or colouring.of_layer
    position = {subgraph: index for index, subgraph in enumerate(graph.members)}
    group_of = {id_: position[subgraph] for id_, subgraph in _outlined(graph).items()}
    nodes = [
        draw_layer(
            graph,
            layer,
            colours(layer),
            group_of.get(layer.id, NO_GROUP),
            badges.get(layer.id, Badge.NONE),
            counterparts.get(layer.id, ()),
        )
        for layer in graph.order
    ]
    groups = [Group(each.id, each.label, colouring.of_subgraph(each)) for each in graph.members]
    return Drawing(nodes, _edges(graph), groups, clusters)


def draw_layer(
    graph: Graph,
    layer: Layer,
    colours: Colours,
    group: int = NO_GROUP,
    badge: Badge = Badge.NONE,
    counterparts: tuple[int, ...] = (),
) -> Node:
    chips = tuple(map(short_op, layer.absorbed)) if layer.absorbed else ()
    return Node(layer.id, *_words(graph, layer), chips, colours, group, badge, counterparts)


def _edges(graph: Graph) -> list[Edge]:
    """An edge shows its shape only where that is new: a label on each would drown the graph."""
    producers, tensors, layers = graph.producer_ids, graph.tensors, graph.layers
    edges: dict[tuple[int, int], Edge] = {}
    for layer in graph.order:
        for name in layer.inputs:
            if (source := producers.get(name)) is not None:
                shape = tensors[name].shape
                is_new = shape != tensors[layers[source].input(0)].shape
                label = shape_label(shape) if shape and is_new else ""
                edges[source, layer.id] = Edge(source, layer.id, label)
    return list(edges.values())


def short_op(op: str) -> str:
    return op.rpartition("::")[2].replace("Normalization", "Norm")


def link_title(graph: Graph, layer: Layer) -> str:
    """A copy, permute, convert or debug layer in a few words."""
    if layer.kind == "debug":
        return "debug"
    if layer.op == "MemImport":
        return "import"
    if layer.kind == "convert":
        return f"to fp{'16' if graph.tensors[layer.outputs[0]].dtype == dtypes.FLOAT16 else '32'}"
    nbytes = moved_bytes(graph, layer)
    return layer.kind if nbytes is None else f"{layer.kind} {format_bytes(nbytes)}"


def _words(graph: Graph, layer: Layer) -> tuple[Shape, str, str]:
    if layer.kind in ("input", "output"):
        return Shape.TERMINAL, layer.name, f"Model {layer.kind}"
    if layer.kind != "compute":
        return Shape.PILL, link_title(graph, layer), layer.name
    if layer.body and layer.body.kind == "precompiled":
        return Shape.LAYER, layer.op_type, count(len(layer.body.layers), "layer")
    weight = graph.tensors[layer.input(1)]
    if weight.is_stored and (weight.rank or 0) > 1:
        return Shape.LAYER, short_op(layer.op), f"{layer.name} · {format_shape(weight.shape)}"
    return Shape.LAYER, short_op(layer.op), layer.name


def _outlined(graph: Graph) -> dict[int, Subgraph]:
    """The outline that each layer is drawn in.

    Debug layers and their copies belong to no subgraph, but lie between the layers of one.
    """
    outlined = dict(graph.subgraph_of)
    links = [layer for layer in graph.order if layer.kind in ("copy", "permute", "debug")]
    origin = dict(outlined)
    for link in links:
        for id_ in graph.producers_of(link):
            if id_ in origin:
                origin[link.id] = origin[id_]
    for link in reversed(links):
        home = origin.get(link.id)
        if home and (link.kind == "debug" or home in map(outlined.get, graph.readers_of(link))):
            outlined[link.id] = home
    return outlined

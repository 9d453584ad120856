"""Parts of a graph to look at on their own: round a layer, or all that feeds it."""

from collections.abc import Collection, Iterable

from whyfuse.graph import Graph
from whyfuse.view.drawing import Cluster, Drawing

_MOST_NEAR = 150  # a mask or an input can have thousands of readers


def neighbourhood(graph: Graph, ids: Iterable[int], reach: int) -> set[int]:
    """The layers up to `reach` steps away. A copy, convert or debug layer is not a step."""
    found = set(ids)
    edge = sorted(found)
    for _ in range(reach):
        reached: list[int] = []
        for id_ in edge:  # grows as it is walked
            layer = graph.layers[id_]
            for other in graph.producers_of(layer) + graph.readers_of(layer):
                if other not in found and len(found) < _MOST_NEAR:
                    found.add(other)
                    is_step = graph.layers[other].kind in ("compute", "input", "output")
                    (reached if is_step else edge).append(other)
        edge = reached
    return found


def all_that_feeds(graph: Graph, id_: int) -> set[int]:
    found = {id_}
    for layer in reversed(graph.order):
        if layer.id in found:
            found.update(graph.producers_of(layer))
    return found


def excerpt(drawing: Drawing, ids: Collection[int]) -> Drawing:
    return Drawing(
        [node for node in drawing.nodes if node.id in ids],
        [edge for edge in drawing.edges if edge.source in ids and edge.target in ids],
        drawing.groups,
        [
            Cluster(label, kept)
            for label, nodes in drawing.clusters
            if (kept := [id_ for id_ in nodes if id_ in ids])
        ],
    )

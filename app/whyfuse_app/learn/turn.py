"""One backend's turn at selection: the graph that its selector is given."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from whyfuse import Result
from whyfuse.backends import LAST_RESORT
from whyfuse.graph import Graph, Layer
from whyfuse.stages.collapse import collapse
from whyfuse.text import count
from whyfuse.view import Drawing, Edge, Node, Shape, StageView
from whyfuse.view.colours import Colouring

NEIGHBOURS = 30


class Turn(NamedTuple):
    graph: Graph  # in which only the subgraphs of earlier backends exist
    backend: str
    nodes: list[list[Layer]]  # each is one layer, or a whole subgraph of an earlier backend
    producers: list[list[int]]
    selected: list[bool]

    @classmethod
    def of(cls, result: Result, backend: str) -> Turn:
        final = result.stages["Select"].graph
        order = backends_in_turn(result)
        earlier = order[: order.index(backend)]
        made = {i: each for i, each in final.subgraph_of.items() if each.backend in earlier}
        graph = replace(final, subgraph_of=made)
        nodes, producers = collapse(graph)
        own = {i for i, each in final.subgraph_of.items() if each.backend == backend}
        return cls(graph, backend, nodes, producers, [layers[0].id in own for layers in nodes])

    def name(self, node: int) -> str:
        first = self.nodes[node][0]
        subgraph = self.graph.subgraph_of.get(first.id)
        return subgraph.label if subgraph else first.name

    def node_of(self, layer_id: int) -> int:
        return next(
            n for n, layers in enumerate(self.nodes) if any(x.id == layer_id for x in layers)
        )

    def first_exit(self) -> int:
        """The first node at which the graph leaves the backend, or else the backend's first."""
        selected = self.selected
        exits = (
            node
            for node, sources in enumerate(self.producers)
            if not selected[node] and any(selected[source] for source in sources)
            if self.nodes[node][0].kind != "output"
        )
        return next(exits, selected.index(True))

    def near(self, centre: int) -> list[int]:
        """The nodes that the fewest edges, in either direction, part from `centre`."""
        neighbours = [list(sources) for sources in self.producers]
        for node, sources in enumerate(self.producers):
            for source in sources:
                neighbours[source].append(node)
        found = [centre]
        for node in found:
            new = [each for each in dict.fromkeys(neighbours[node]) if each not in found]
            found += new[: NEIGHBOURS - len(found)]
        return sorted(found)

    def only(self, kept: Sequence[int]) -> Turn:
        """These nodes and the edges between them, numbered anew."""
        number = {node: place for place, node in enumerate(kept)}
        return self._replace(
            nodes=[self.nodes[node] for node in kept],
            producers=[[number[s] for s in self.producers[node] if s in number] for node in kept],
            selected=[self.selected[node] for node in kept],
        )

    def drawing(self) -> Drawing:
        """Nodes have their numbers for ids. Without outlines, none moves from step to step."""
        graph, colouring = self.graph, Colouring(self.graph)
        nodes = []
        for node, layers in enumerate(self.nodes):
            first = layers[0]
            backend = graph.backend_of[first.id]
            if first.kind in ("input", "output"):
                shape, about = Shape.TERMINAL, f"Model {first.kind}"
            elif first.id in graph.subgraph_of:
                shape, about = Shape.SUMMARY, f"{count(len(layers), 'layer')}, already grouped"
            else:
                shape, about = Shape.LAYER, f"{first.op_type} · {backend}"
            nodes.append(Node(node, shape, self.name(node), about, (), colouring.of_layer(first)))
        edges = [
            Edge(source, node)
            for node, sources in enumerate(self.producers)
            for source in dict.fromkeys(sources)
        ]
        return Drawing(nodes, edges)


def backends_in_turn(result: Result) -> list[str]:
    """Those that have subgraphs, in the order in which they select."""
    used = {subgraph.backend for subgraph in result.stages["Select"].graph.members}
    names = dict.fromkeys([*(backend.name for backend in result.options.backends), LAST_RESORT])
    return [name for name in names if name in used]


def as_selected(result: Result, layer_id: int) -> int | None:
    """What stands for a layer of any stage when subgraphs are selected; a copy has its source."""
    view = StageView(result, "Select")
    for stage in reversed(result.stages.values()):
        layer = stage.graph.layers.get(layer_id)
        while layer:
            if ids := view.standing_for(layer):
                return ids[0]
            layer = stage.graph.producer(layer.input(0))
    return None

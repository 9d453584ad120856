"""The graph with each subgraph as one node, as selectors and the run order need it."""

from collections.abc import Hashable
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from whyfuse.graph import Graph, Layer


class Collapsed(NamedTuple):
    nodes: list[list[Layer]]  # in a topological order; each is a subgraph or one other layer
    producers: list[list[int]]


def collapse(graph: Graph) -> Collapsed:
    subgraph_of = graph.subgraph_of
    index: dict[Hashable, int] = {}
    node_of: dict[int, int] = {}
    nodes: list[list[Layer]] = []
    producers: list[list[int]] = []
    in_order = True
    for layer in graph.sorted_layers():
        node = node_of[layer.id] = index.setdefault(subgraph_of.get(layer.id, layer.id), len(nodes))
        if node == len(nodes):
            nodes.append([])
            producers.append([])
        nodes[node].append(layer)
        for id_ in graph.producers_of(layer):
            if (other := node_of[id_]) != node:
                producers[node].append(other)
                in_order = in_order and other < node
    if in_order:
        return Collapsed(nodes, producers)
    order = _topological(producers)
    position = {node: place for place, node in enumerate(order)}
    return Collapsed(
        [nodes[node] for node in order],
        [[position[other] for other in producers[node]] for node in order],
    )


def _topological(producers: list[list[int]]) -> list[int]:
    """The order that stays closest to the numbering."""
    waiting = [len(each) for each in producers]
    readers: list[list[int]] = [[] for _ in producers]
    for node, each in enumerate(producers):
        for other in each:
            readers[other].append(node)
    ready = [node for node, count in enumerate(waiting) if not count]
    heapify(ready)
    order = []
    while ready:
        order.append(node := heappop(ready))
        for reader in readers[node]:
            waiting[reader] -= 1
            if not waiting[reader]:
                heappush(ready, reader)
    assert len(order) == len(producers), "the subgraphs form a cycle"
    return order

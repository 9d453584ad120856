"""Subgraph selection: group the selected nodes of a graph so that the groups form no cycle."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar

from whyfuse.errors import OptionError, suggest
from whyfuse.select.connected import select_connected
from whyfuse.select.per_layer import select_per_layer
from whyfuse.select.sequence import select_sequences
from whyfuse.select.split_id import select_by_split_id

if TYPE_CHECKING:
    import networkx as nx

__all__ = ["SELECTORS", "Selector", "find_selector", "select_subgraphs"]

Node = TypeVar("Node", bound=Hashable)

Selector = Callable[[Sequence[Sequence[int]], Sequence[bool]], list[list[int]]]
"""Called as `selector(producers, selected)`, on nodes numbered from 0 in a topological order.

`producers[node]` has one entry for each input slot, so it may repeat a node. The result lists
the groups in an order in which they can run, each with its nodes ascending.

All but per-layer take a third argument, `record`, and call it with each step (steps.py).
"""

SELECTORS: dict[str, Selector] = {
    "split-id": select_by_split_id,
    "connected": select_connected,
    "sequence": select_sequences,
    "per-layer": select_per_layer,
}


def find_selector(name: str) -> Selector:
    if name not in SELECTORS:
        raise OptionError(f"There is no selector {name!r}{suggest(str(name), SELECTORS)}")
    return SELECTORS[name]


def select_subgraphs(
    digraph: nx.DiGraph[Node], selected: Iterable[Node], selector: str = "split-id"
) -> list[set[Node]]:
    """Group the `selected` nodes of a networkx graph, in an order in which the groups can run."""
    select = find_selector(selector)
    nodes = _sort_topologically(digraph)
    number = {node: position for position, node in enumerate(nodes)}
    flags = [False] * len(nodes)
    for node in selected:
        if node not in digraph:
            names = (each for each in nodes if isinstance(each, str))
            raise OptionError(f"The graph has no node {node!r}{suggest(str(node), names)}")
        flags[number[node]] = True
    producers = [[number[source] for source, _ in digraph.in_edges(node)] for node in nodes]
    return [{nodes[position] for position in group} for group in select(producers, flags)]


def _sort_topologically(digraph: nx.DiGraph[Node]) -> list[Node]:
    """The nodes in the order in which they were added, as far as the edges allow."""
    import networkx as nx

    if not isinstance(digraph, nx.DiGraph):
        raise OptionError(f"The graph must be a networkx DiGraph, not a {type(digraph).__name__}.")
    added = {node: position for position, node in enumerate(digraph)}
    try:
        return list(nx.lexicographical_topological_sort(digraph, key=added.__getitem__))
    except nx.NetworkXUnfeasible:
        knots = (each for each in nx.strongly_connected_components(digraph) if len(each) > 1)
        culprit = min(next(knots, nx.nodes_with_selfloops(digraph)), key=added.__getitem__)
        raise OptionError(f"The graph has a cycle through node {culprit!r}.") from None

"""The counts by which two results of one model are told apart."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from whyfuse.result import Result


class Counts(NamedTuple):
    layers: int  # that compute
    subgraphs: int
    copies: int  # with imports and permutes
    converts: int
    missed: int  # sites of fusions

    @classmethod
    def of(cls, result: Result) -> Counts:
        graph = result.graph
        kinds = Counter([layer.kind for layer in graph.layers.values()])
        return cls(
            kinds["compute"],
            len(set(graph.subgraph_of.values())),
            kinds["copy"] + kinds["permute"],
            kinds["convert"],
            sum(miss.rule.joins is not None for miss in result.misses),
        )

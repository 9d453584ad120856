"""The ops that break the partition, ranked by rerunning as if the first backend took them."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

from whyfuse.backends import Backend, Offer, Refusal, Views
from whyfuse.graph import Graph, Layer, Subgraph
from whyfuse.text import Name, Text, count

if TYPE_CHECKING:
    from whyfuse.result import Result

_MOST_TRIED = 12
_NOT_THE_OPS_FAULT = ("subgraph-failed", "static-shapes")


class _AsIf(Backend):
    """A backend, but for taking some ops that it refuses."""

    def __init__(self, backend: Backend, ops: Collection[str]) -> None:
        super().__init__(backend.profile)
        self._backend, self._ops = backend, ops

    def refusal(self, graph: Graph, layer: Layer) -> Refusal | None:
        return None if layer.op in self._ops else self._backend.refusal(graph, layer)

    def optimize(self, offer: Offer) -> Views:
        return self._backend.optimize(offer)


@dataclass(frozen=True)
class Blocker:
    op: str
    layers: int  # of that op, which the backend refused
    backend: str
    subgraphs: int  # of that backend, now
    subgraphs_with_it: int
    copies_saved: int  # may be negative: the op may sit among others that are refused
    # Where the op alone joins no subgraphs: the same for it and the refused ops beside it.
    together: Blocker | None = None
    companions: tuple[str, ...] = ()

    @property
    def message(self) -> Text:
        if self.subgraphs_with_it == self.subgraphs:
            subgraphs = f"still have {count(self.subgraphs, 'subgraph')},"
        else:
            subgraphs = f"have {count(self.subgraphs_with_it, 'subgraph')}, not {self.subgraphs:,},"
        more = "fewer" if self.copies_saved > 0 else "more"
        copies = count(abs(self.copies_saved), f"{more} copy", f"{more} copies")
        return Text(
            "With {ops:all}, {backend} would {subgraphs} and {copies}.{together}",
            ops=[Name(op) if "::" in op else op for op in (self.op, *self.companions)],
            backend=self.backend,
            subgraphs=subgraphs,
            copies=copies if self.copies_saved else "the same number of copies",
            together=Text(" {x.message}", x=self.together) if self.together else "",
        )

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "message": str(self.message)}


def rank_blockers(result: Result, ops: Collection[str] | None = None) -> list[Blocker]:
    """The worst first. Without `ops`, the commonest of those that the first backend refused."""
    first, *others = result.options.backends
    places = _places_of_refused_ops(result)

    @cache
    def measure(taken: frozenset[str]) -> tuple[int, int]:
        backend = _AsIf(first, taken) if taken else first
        rerun = result.rerun(backends=[backend, *others], debug=False)
        return len(rerun.lineage.splits.get(first.name, ())), rerun.counts.copies

    def taking(op: str, *companions: str) -> Blocker:
        subgraphs, copies = measure(frozenset())
        then, copies_then = measure(frozenset((op, *companions)))
        layers = len(places.get(op, ()))
        return Blocker(
            op, layers, first.name, subgraphs, then, copies - copies_then, None, companions
        )

    commonest = sorted(places, key=lambda op: -len(places[op]))[:_MOST_TRIED]
    blockers = []
    for op in commonest if ops is None else ops:
        alone, own = taking(op), set(places.get(op, ()))
        beside = [other for other in places if other != op and not own.isdisjoint(places[other])]
        if beside and alone.subgraphs_with_it >= alone.subgraphs:
            alone = replace(alone, together=taking(op, *beside))
        blockers.append(alone)
    return sorted(blockers, key=lambda each: (-each.copies_saved, each.subgraphs_with_it))


def _places_of_refused_ops(result: Result) -> dict[str, list[Subgraph | None]]:
    """For each op that the first backend refused, the subgraph that each such layer went to."""
    first, places = result.options.backends[0].name, dict[str, list[Subgraph | None]]()
    for placement in result.placements.values():
        layer, refusals = placement.layer, placement.refusals
        if layer.kind == "compute" and any(
            each.backend == first and each.constraint not in _NOT_THE_OPS_FAULT for each in refusals
        ):
            ids = result.lineage.final_ids([layer])[:1]
            places.setdefault(layer.op, []).extend(map(result.graph.subgraph_of.get, ids))
    return places

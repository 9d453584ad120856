"""The ops that break the partition, ranked by rerunning as if the first backend took them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from whyfuse.backends import Backend, Offer, Refusal, Views
from whyfuse.graph import Graph, Layer
from whyfuse.text import Name, Text, count

if TYPE_CHECKING:
    from whyfuse.result import Result

_MOST_TRIED = 12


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

    @property
    def message(self) -> Text:
        if self.subgraphs_with_it == self.subgraphs:
            subgraphs = f"still have {count(self.subgraphs, 'subgraph')},"
        else:
            subgraphs = f"have {count(self.subgraphs_with_it, 'subgraph')}, not {self.subgraphs:,},"
        more = "fewer" if self.copies_saved > 0 else "more"
        copies = count(abs(self.copies_saved), f"{more} copy", f"{more} copies")
        return Text(
            "With {op}, {backend} would {subgraphs} and {copies}.",
            op=Name(self.op) if "::" in self.op else self.op,
            backend=self.backend,
            subgraphs=subgraphs,
            copies=copies if self.copies_saved else "as many copies",
        )

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "message": str(self.message)}


def rank_blockers(result: Result, ops: Collection[str] | None = None) -> list[Blocker]:
    """The worst first. Without `ops`, the commonest of those that the first backend refused."""
    first, *others = result.options.backends
    refused = Counter(
        placement.layer.op
        for placement in result.placements.values()
        if placement.layer.kind == "compute"
        and any(
            r.backend == first.name and r.constraint != "subgraph-failed"
            for r in placement.refusals
        )
    )

    def measure(each: Result) -> tuple[int, int]:
        subgraphs = {x for x in each.graph.subgraph_of.values() if x.backend == first.name}
        return len(subgraphs), each.counts.copies

    subgraphs, copies = measure(result.rerun(debug=False))
    blockers = []
    for op in [op for op, _ in refused.most_common(_MOST_TRIED)] if ops is None else ops:
        with_it, copies_with_it = measure(
            result.rerun(backends=[_AsIf(first, {op}), *others], debug=False)
        )
        blockers.append(
            Blocker(op, refused[op], first.name, subgraphs, with_it, copies - copies_with_it)
        )
    return sorted(blockers, key=lambda each: (-each.copies_saved, each.subgraphs_with_it))

"""A model's findings: sites grouped by cause, and ranked by what they cost."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from whyfuse.backends.support import is_shape_arithmetic
from whyfuse.explain.finding import Cost, Finding, Kind
from whyfuse.explain.placement import in_one_breath
from whyfuse.explain.rewrites import advice_for
from whyfuse.graph import UNASSIGNED, Graph, Layer, dtypes
from whyfuse.rewrite import Miss
from whyfuse.rewrite.patterns import Match
from whyfuse.stages.copies import add_copies, moved_bytes
from whyfuse.text import Name, Text, count
from whyfuse.trace import Placement

if TYPE_CHECKING:
    from whyfuse.result import Result

# A miss for one of these reasons is how a backend works, and no fault of the model.
_BY_DESIGN = frozenset({"backend-lacks-rule", "unsupported-activation", "already-fused"})
_STATIC = "static-shapes"
_INTEGER_OPS = re.compile(r"QLinear\w+|QGemm|\w+Integer|DynamicQuantize\w+")


def find(result: Result) -> list[Finding]:
    finder = _Finder(result)
    findings = [
        *finder.missed_fusions(),
        *finder.displaced(),
        *finder.open_sizes(),
        *finder.kept_in_fp32(),
    ]
    return sorted(findings, key=lambda f: (f.kind != "error", not f.changeable, -f.cost.weight))


def _causes(miss: Miss) -> dict[str, Text | str]:
    """By their words, since two guards can fail for one cause."""
    causes = (reason.cause or reason.code for reason in miss.reasons)
    return {str(cause): cause for cause in causes}


def _at_fault(miss: Miss) -> Layer:
    """Where to send somebody who wants to see a miss. In a long pattern, that is its flaw."""
    site, reason = miss.site, miss.reasons[0]
    if not isinstance(site, Match):
        return site.host
    flawed = (x for x in site.layers if reason.tensor in x.outputs or x in reason.culprits)
    return next(flawed, site.last)


class _Finder:
    def __init__(self, result: Result) -> None:
        self._result = result
        self._graph = result.stages["Substitute"].graph
        self._first = result.options.backends[0]
        self._ids = result.lineage.final_ids
        # The layers that are not on the first backend, until a finding accounts for them.
        self._displaced: dict[int, Placement] = {
            id_: placement
            for id_, placement in result.placements.items()
            if placement.layer.kind == "compute"
            and (placement.refusals or placement.pinned)
            and any(
                self._graph.backend_of[each] != self._first.name
                for each in self._ids([placement.layer])
            )
        }

    def missed_fusions(self) -> Iterator[Finding]:
        by_cause: dict[tuple[str, ...], list[Miss]] = {}
        for miss in self._result.misses:
            if miss.rule.joins or [reason.code for reason in miss.reasons] == ["rule-disabled"]:
                by_cause.setdefault((miss.rule.name, *_causes(miss)), []).append(miss)
        for misses in by_cause.values():
            misses.sort(key=lambda miss: miss.site.host.id)
            first, reasons = misses[0], misses[0].reasons
            stranded = [layer for miss in misses for layer in self._stranded(miss)]
            lines = [
                Text("{headline}.", headline=first.site.headline),
                *(r.message for r in reasons),
            ]
            if stranded:
                lines.append(
                    Text(
                        "Unfused, {ops} cannot run on {first.name}, which splits the graph.",
                        ops=list(dict.fromkeys(layer.op for layer in stranded)),
                        first=self._first,
                    )
                )
            saved = sum(max(1, len(miss.site.inner)) for miss in misses)
            yield Finding(
                kind="missed",
                title=Text(
                    "{rule.title}: {causes}",
                    rule=first.rule,
                    causes=list(_causes(first).values()),
                ),
                lines=lines,
                advice=advice_for(first),
                layers=[id_ for miss in misses for id_ in self._ids([_at_fault(miss)])],
                cost=self._cost_of_leaving(stranded)._replace(layers=saved),
                changeable=_BY_DESIGN.isdisjoint(reason.code for reason in reasons),
                misses=misses,
            )

    def _stranded(self, miss: Miss) -> list[Layer]:
        """The parts of a missed pattern that left the first backend, which would take the whole."""
        site = miss.site
        if (
            not isinstance(site, Match)
            or site.expected
            or site.pattern.op not in self._first.profile.ops
        ):
            return []
        placements = (self._displaced.get(layer.id) for layer in site.layers)
        refused = [each.layer for each in placements if each and not each.pinned]
        refused = [layer for layer in refused if self._graph.backend_of.get(layer.id) != UNASSIGNED]
        for layer in refused:
            del self._displaced[layer.id]
        return refused

    def displaced(self) -> Iterator[Finding]:
        by_cause: dict[tuple[Kind, str, str], list[Placement]] = {}
        for placement in self._displaced.values():
            layer = placement.layer
            backend = self._graph.backend_of[self._ids([layer])[0]]
            if placement.pinned:
                key: tuple[Kind, str, str] = ("pinned", backend, "")
            elif backend == UNASSIGNED:
                key = ("error", layer.op, "")
            elif failure := next(
                (r for r in placement.refusals if r.constraint == "subgraph-failed"), None
            ):
                key = ("failed", failure.backend, "")
            elif placement.refusals[0].constraint == _STATIC:
                key = ("refused", "", _STATIC)  # one cause, whatever the op
            else:
                key = ("refused", layer.op, placement.refusals[0].constraint)
            by_cause.setdefault(key, []).append(placement)
        for (kind, what, constraint), placements in by_cause.items():
            layers, refusals = [each.layer for each in placements], placements[0].refusals
            ids = self._ids(layers)
            facts = {
                "op": Name(layers[0].op_type) if "::" in what else what,
                "first": self._first.name,
                "layers": layers,
                "backend": self._graph.backend_of[ids[0]],
                "refusals": in_one_breath(refusals),
                "go": "goes" if len(layers) == 1 else "go",
            }
            splits = kind == "refused" and not self._between_first.isdisjoint(ids)
            title, line, advice = _DISPLACED["splits" if splits else kind]
            if constraint == "type" and what != "Cast":  # of whose two types either may be at fault
                graph = self._result.stages["Assign"].graph
                types = dict.fromkeys(dtypes.name_of(graph.data_type(layer)) for layer in layers)
                facts["op"] = Text("{op} in {types:or}", op=what, types=list(types))
                advice = "Use a type that {first} takes. If the values fit, the results stay."
            elif kind == "refused" and _INTEGER_OPS.fullmatch(what.rpartition("::")[2]):
                advice = (
                    "Quantize the model statically, in the QuantizeLinear and DequantizeLinear "
                    "(QDQ) form, which backends take as quantized layers. Results change by "
                    "rounding."
                )
            elif constraint == _STATIC:
                title = "{first} needs every size to be known"
                advice = "Set the input sizes. The result then holds for those sizes only."
            yield Finding(
                kind=kind,
                title=Text(title, **facts),
                lines=[Text(line, **facts)],
                advice=[Text(advice, **facts)],
                layers=ids,
                cost=self._cost_of_leaving(layers),
                op=what if kind == "refused" else "",
                constraint=constraint,
            )

    @cached_property
    def _between_first(self) -> set[int]:
        """The layers that have a layer of the first backend both upstream and downstream."""
        graph = self._graph
        on_first = {i for i, each in graph.subgraph_of.items() if each.backend == self._first.name}
        below, above = set(on_first), set(on_first)
        for layer in graph.order:
            if not below.isdisjoint(graph.producers_of(layer)):
                below.add(layer.id)
        for layer in reversed(graph.order):
            if layer.id in above:
                above.update(graph.producers_of(layer))
        return below & above

    def _cost_of_leaving(self, layers: Iterable[Layer]) -> Cost:
        graph, ids = self._without_debug, self._ids(layers)
        near = {
            i
            for id_ in ids
            for i in graph.producers_of(graph.layers[id_]) + graph.readers_of(graph.layers[id_])
        }
        copies = [x for x in map(graph.layers.__getitem__, near) if x.kind in ("copy", "permute")]
        subgraphs = {graph.subgraph_of.get(id_) for id_ in ids}
        sizes = [moved_bytes(graph, copy) for copy in copies]
        return Cost(
            len(ids), len(subgraphs), len(copies), sum(filter(None, sizes)), sizes.count(None)
        )

    @cached_property
    def _without_debug(self) -> Graph:
        """Debug layers put copies on every edge, which would drown those that findings cause."""
        result = self._result
        return (
            add_copies(self._graph, result.options).graph if result.options.debug else result.graph
        )

    def open_sizes(self) -> Iterator[Finding]:
        result, graph = self._result, self._result.stages["Simplify"].graph
        misses = [
            miss
            for miss in result.stages["Simplify"].misses
            if not miss.rule.joins
            and any(reason.code == "unknown-shape" for reason in miss.reasons)
        ]
        layers = [x for x in graph.order if x.kind == "compute" and is_shape_arithmetic(graph, x)]
        if not misses or not layers:
            return
        unset = [Name(name) for name in result.model.open_dims if name not in result.options.dims]
        if unset:
            title = Text("Open input sizes keep shape arithmetic in the graph")
            cause = Text(
                "{unset} {are} not set", unset=unset, are="is" if len(unset) == 1 else "are"
            )
            advice = Text("Set {unset}. The result then holds for those sizes only.", unset=unset)
        else:
            title = Text("Sizes that are only known in a run keep shape arithmetic in the graph")
            cause = Text("these sizes do not follow from those of the inputs")
            advice = Text(
                "Where a size depends on the data, as after NonZero, only a model that masks "
                "values instead of selecting them avoids this."
            )
        line = Text(
            "{count}, from {first} on, only {work} out sizes, and cannot be folded "
            "because {cause}.",
            count=count(len(layers), "layer"),
            work="works" if len(layers) == 1 else "work",
            first=layers[0],
            cause=cause,
        )
        yield Finding(
            kind="sizes",
            title=title,
            lines=[line],
            advice=[advice],
            layers=self._ids(layers),
            cost=Cost(len(layers)),
            changeable=bool(unset),
        )

    def kept_in_fp32(self) -> Iterator[Finding]:
        stage, placements = self._result.stages["fp16"], self._result.placements.values()
        by_cause: dict[str, tuple[Text, Text, list[Layer]]] = {}
        for id_, why in stage.kept_wide.items():
            layer = stage.graph.layers[id_]
            origin: Layer = why.facts.get("layer", layer)
            if not origin.holds("quantized"):
                title = Text("{origin.op_type} keeps layers in fp32", origin=origin)
                by_cause.setdefault(str(title), (title, why, []))[2].append(layer)
        for placement in placements:
            if refusal := placement.widened:
                title = Text(
                    "{r.backend} runs {layer.op_type} in fp32 only",
                    r=refusal,
                    layer=placement.layer,
                )
                by_cause.setdefault(str(title), (title, refusal.message, []))[2].append(
                    placement.layer
                )
        for title, why, layers in by_cause.values():
            line = Text(
                "{layers} {stay} in fp32{first} because {why}.",
                layers=layers,
                stay="stays" if len(layers) == 1 else "stay",
                first="," if len(layers) == 1 else ", the first",
                why=why,
            )
            yield Finding(
                kind="fp32",
                title=title,
                lines=[line],
                layers=self._ids(layers),
                cost=Cost(len(layers)),
                changeable=False,
            )


# Title, what happened, and advice.
_REFUSED = (
    "{refusals}, so {layers} {go} to {backend}.",
    "Express {op} in the model by ops that {first} takes, or move it out of the model. Done "
    "exactly, neither changes the results.",
)
_DISPLACED = {
    "splits": ("{op} splits {first}", *_REFUSED),
    "refused": ("{op} does not run on {first}", *_REFUSED),
    "error": (
        "No backend takes {op}",
        "{refusals}, so {layers} cannot run.",
        "Add a backend that takes {op}, or export the model without it.",
    ),
    "failed": (
        "{op} failed a subgraph",
        "{refusals}. So {layers} {go} to {backend}.",
        "Smaller subgraphs may fit: pin a layer in the middle elsewhere, or change the selector.",
    ),
    "pinned": (
        "Pins move layers to {op}",
        "Because of a pin, {layers} {go} to {backend}.",
        "Remove the pin, unless {backend} is wanted.",
    ),
}

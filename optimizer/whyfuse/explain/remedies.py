"""The settings that might help with a miss or a finding. Whether they do is found by trying."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import TYPE_CHECKING, NamedTuple

from whyfuse.explain.finding import Finding
from whyfuse.graph import Layer
from whyfuse.options import Settings
from whyfuse.rewrite import Miss, Reason
from whyfuse.sizes import assumed_sizes
from whyfuse.text import Name, Text

if TYPE_CHECKING:
    from whyfuse.result import Result

_MOST_TRIED = 6
_MOST_NAMED = 64  # with more layers than this, a pin goes by op type


class Remedy(NamedTuple):
    action: Text  # "Put CpuAcc first"
    settings: Settings  # the new values of the settings that change, with backends by name


def for_misses(result: Result, misses: Sequence[Miss]) -> Iterator[Remedy]:
    """Each remedy answers every failing guard of these sites, which have one cause."""
    by_action = (
        {str(remedy.action): remedy for remedy in _for_reason(result, misses, reason)}
        for reason in misses[0].reasons
    )
    choices = list({tuple(each): list(each.values()) for each in by_action}.values())
    # Moving layers can answer several guards at once, so each remedy is also tried alone.
    yield from islice((remedy for each in choices for remedy in each), _MOST_TRIED)
    if len(choices) > 1:
        for together in islice(product(*choices), _MOST_TRIED):
            settings: Settings = {}
            for remedy in together:
                settings.update(remedy.settings)
            if len(settings) == sum(len(remedy.settings) for remedy in together):
                yield Remedy(
                    Text("{actions:all}", actions=[each.action for each in together]), settings
                )


def for_finding(result: Result, finding: Finding) -> Iterator[Remedy]:
    options = result.options
    if finding.kind == "sizes" or finding.constraint == "static-shapes":
        yield from _set_sizes(result)
    if finding.kind in ("refused", "failed"):
        yield from _reorder(result)
    if finding.kind == "failed" and options.selector != "per-layer":
        yield from (_select(name) for name in ("sequence", "per-layer") if name != options.selector)
    if finding.kind == "pinned":
        yield from _unpin(result, result.graph.backend_of[finding.layers[0]])
    names = [backend.name for backend in options.backends]
    if finding.kind == "error" and "CpuRef" not in names:
        yield Remedy(Text("Switch CpuRef on"), {"backends": [*names, "CpuRef"]})


def _for_reason(result: Result, misses: Sequence[Miss], reason: Reason) -> Iterator[Remedy]:
    options, miss, graph = result.options, misses[0], misses[0].site.graph
    match reason.code:
        case "rule-disabled":
            yield _enable(result, miss.rule.name)
        case "unknown-shape":
            yield from _set_sizes(result)
        case "not-constant":
            if graph.tensors[reason.tensor].default or _has_overridable_weights(result):
                yield Remedy(
                    Text("Treat overridable weights as constants"), {"freeze_weights": True}
                )
            if "fold-constants" in options.disable:
                yield _enable(result, "fold-constants")
            if graph.tensors[reason.tensor].elements is not None:
                yield from _set_sizes(result)
        case "different-subgraph" if options.selector != "split-id":
            yield _select("split-id")
        case "type-mismatch" if options.fp16:
            half = [x for each in misses for x in each.site.layers if x.half]
            if words := _words_for(half):
                action = Text("Keep {words} in fp32", words=list(map(Name, words)))
                yield Remedy(action, {"keep_fp32": sorted({*options.keep_fp32, *words})})
            yield Remedy(Text("Switch fp16 off"), {"fp16": False})
        case "different-backend" | "backend-lacks-rule" | "unsupported-activation":
            for layer in miss.site.layers:
                if (placement := result.placements.get(layer.id)) and placement.pinned:
                    for id_ in result.lineage.final_ids([layer]):
                        yield from _unpin(result, result.graph.backend_of[id_])
            yield from _pin_together(result, misses)
            yield from _reorder(result)
        case "layer-in-between":
            for name in sorted(options.disable & {"remove-identity", "cancel-transposes"}):
                yield _enable(result, name)


def _has_overridable_weights(result: Result) -> bool:
    return any(tensor.default for tensor in result.stages["Import"].graph.tensors.values())


def _enable(result: Result, rule: str) -> Remedy:
    return Remedy(
        Text("Switch {rule} on", rule=rule), {"disable": sorted(result.options.disable - {rule})}
    )


def _select(selector: str) -> Remedy:
    return Remedy(Text("Use the {selector} selector", selector=selector), {"selector": selector})


def _set_sizes(result: Result) -> Iterator[Remedy]:
    dims = result.options.dims
    if unset := assumed_sizes(result.stages["Import"].graph):
        values = [
            Text("{name} to {size}", name=Name(name), size=size) for name, size in unset.items()
        ]
        yield Remedy(Text("Set {values}", values=values), {"dims": {**dims, **unset}})


def _reorder(result: Result) -> Iterator[Remedy]:
    """Never the backend that takes everything: with it first all is one subgraph, and slow."""
    first, *others = result.options.backends
    for backend in others:
        if not backend.profile.all_ops:
            order = [backend.name, first.name, *(x.name for x in others if x is not backend)]
            yield Remedy(Text("Put {backend.name} first", backend=backend), {"backends": order})


def _unpin(result: Result, backend: str) -> Iterator[Remedy]:
    pins = result.options.pin
    if words := [word for word, to in pins.items() if to == backend]:
        kept = {word: to for word, to in pins.items() if to != backend}
        yield Remedy(Text("Unpin {words}", words=list(map(Name, words))), {"pin": kept})


def _pin_together(result: Result, misses: Sequence[Miss]) -> Iterator[Remedy]:
    graph, rule = misses[0].site.graph, misses[0].rule.name
    layers = [x for miss in misses for x in miss.site.layers if x.kind == "compute"]
    for backend in result.options.backends:
        words = _words_for([x for x in layers if graph.backend_of.get(x.id) != backend.name])
        if words and rule in backend.profile.rules:
            action = Text(
                "Pin {words} to {backend.name}", words=list(map(Name, words)), backend=backend
            )
            yield Remedy(
                action, {"pin": {**result.options.pin, **dict.fromkeys(words, backend.name)}}
            )


def _words_for(layers: Sequence[Layer]) -> list[str]:
    return list(dict.fromkeys(x.name if len(layers) <= _MOST_NAMED else x.op for x in layers))

"""Where ONNX Runtime and whyfuse decided differently, and what whyfuse can say of the rest."""

from collections.abc import Iterable, Iterator

from whyfuse.comparison.comparison import Comparison
from whyfuse.comparison.facts import Contrast
from whyfuse.comparison.matching.families import REORDERS
from whyfuse.graph import Layer, ops
from whyfuse.result import Result
from whyfuse.rewrite import Miss
from whyfuse.view.layers import short_op

# These follow from whyfuse's backends and options, so they say nothing about ONNX Runtime.
_OWN_REASONS = ops.named(
    "different-backend different-subgraph backend-lacks-rule unsupported-activation"
    " already-fused rule-disabled"
)


def contrasts(result: Result, comparison: Comparison) -> Iterator[Contrast]:
    regions, before = comparison.regions, comparison.before
    theirs = {at: index for index, each in enumerate(regions) if each.after for at in each.before}
    layers = [part for layer in result.graph.order for part in _unpacked(layer)]
    ours = {source: layer.id for layer in layers for source in layer.sources}
    misses = [miss for miss in result.misses if miss.rule.joins]
    misses_at: dict[int, list[Miss]] = {}
    for miss in misses:
        for source in miss.sources:
            misses_at.setdefault(source, []).append(miss)

    for region in regions:
        kernels = sum(comparison.after.items[at].op not in REORDERS for at in region.after)
        if not region.note and _spread(region.before, ours) > kernels > 0:
            inside = set(region.before)
            near = (miss for at in region.before for miss in misses_at.get(at, ()))
            reasons = next((miss.reasons for miss in near if inside.issuperset(miss.sources)), [])
            why = " ".join(str(reason.message) for reason in reasons)
            yield Contrast("onnxruntime", comparison.title_of(region), region.before, why)
    for layer in layers:
        if _spread(layer.sources, theirs) > 1:
            title = f"{before.ops_of(layer.sources)} → {short_op(layer.op)}"
            yield Contrast("whyfuse", title, layer.sources)
    for miss in misses:
        # Only the nodes that meet at the site count; each may have taken in others already.
        homes = [{theirs[s] for s in x.sources if s in theirs} for x in miss.site.layers]
        is_apart = len(homes) > 1 and all(homes) and not set.intersection(*homes)
        if is_apart and (reasons := [r for r in miss.reasons if r.code not in _OWN_REASONS]):
            title = " + ".join(short_op(layer.op) for layer in miss.site.layers)
            why = " ".join(str(reason.message) for reason in reasons)
            yield Contrast("neither", title, tuple(miss.sources), why)


def _unpacked(layer: Layer) -> list[Layer]:
    """A precompiled subgraph is a placement, not a fusion."""
    return layer.parts() if layer.body and layer.body.kind == "precompiled" else [layer]


def _spread(sources: Iterable[int], holder: dict[int, int]) -> int:
    return len({holder[source] for source in sources if source in holder})

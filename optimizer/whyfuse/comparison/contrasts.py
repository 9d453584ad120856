"""Where ONNX Runtime and whyfuse decided differently, and what whyfuse can say of the rest."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from whyfuse.comparison.comparison import Comparison
from whyfuse.comparison.facts import Contrast
from whyfuse.comparison.matching.families import REORDERS
from whyfuse.graph import Layer, ops
from whyfuse.result import Result
from whyfuse.rewrite import Miss
from whyfuse.rewrite.rule import Reason
from whyfuse.text import Name, Text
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
    misses_at: dict[int, list[Miss]] = defaultdict(list)
    for miss in misses:
        for source in miss.sources:
            misses_at[source].append(miss)

    for index, region in enumerate(regions):
        kernels = sum(comparison.after.items[at].op not in REORDERS for at in region.after)
        if not region.note and len(_homes(region.before, ours)) > kernels > 0:
            inside = set(region.before)
            near = (miss for at in region.before for miss in misses_at[at])
            reasons = next((miss.reasons for miss in near if inside.issuperset(miss.sources)), [])
            fused = before.ops_of(region.before)
            yield Contrast("onnxruntime", fused, region.before, (index,), _diagnosis(reasons))
    for layer in layers:
        if len(homes := _homes(layer.sources, theirs)) > 1:
            yield Contrast("whyfuse", before.ops_of(layer.sources), layer.sources, homes)
    for miss in misses:
        # Each layer of the site may have taken in other nodes already.
        apart = [set(_homes(layer.sources, theirs)) for layer in miss.site.layers]
        is_unfused = len(apart) > 1 and all(apart) and not set.intersection(*apart)
        if is_unfused and (reasons := [r for r in miss.reasons if r.code not in _OWN_REASONS]):
            site = " + ".join(short_op(layer.op) for layer in miss.site.layers)
            sources = tuple(miss.sources)
            yield Contrast("neither", site, sources, _homes(sources, theirs), _diagnosis(reasons))


def _unpacked(layer: Layer) -> list[Layer]:
    """A precompiled subgraph is a placement, not a fusion."""
    return layer.parts() if layer.body and layer.body.kind == "precompiled" else [layer]


def _homes(sources: Iterable[int], holder: Mapping[int, int]) -> tuple[int, ...]:
    return tuple(sorted({holder[source] for source in sources if source in holder}))


def _diagnosis(reasons: Sequence[Reason]) -> Text | None:
    """The reasons as words and names alone, without the layers that they refer to."""
    pieces = [piece for reason in reasons for piece in (" ", *reason.message.pieces())][1:]
    plain = [Name(piece.text) if isinstance(piece, Name) else piece for piece in pieces]
    return Text("".join(f"{{of[{n}]}}" for n in range(len(plain))), of=plain) if plain else None

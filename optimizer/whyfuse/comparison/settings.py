"""One model under two settings. Both results know their source nodes, so nothing is matched."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import fields
from operator import itemgetter
from typing import Any

from whyfuse.comparison.comparison import Comparison
from whyfuse.comparison.facts import Move, RuleChange, SettingsFacts
from whyfuse.comparison.matching.disjoint import DisjointSets
from whyfuse.comparison.outline import Item, Outline
from whyfuse.comparison.region import Difference, Region
from whyfuse.errors import WhyfuseError
from whyfuse.graph import Graph, Layer, dtypes
from whyfuse.result import Result
from whyfuse.rules import RULES
from whyfuse.runtime.progress import Progress
from whyfuse.runtime.records import Comparison as Timing
from whyfuse.view.layers import draw_graph, short_op

_SECONDS = 2.0
_NAMES = ("Baseline", "Current")


def compare_results(
    before: Result, after: Result, run: bool, feeds: Mapping[str, Any] | None, progress: Progress
) -> Comparison:
    graphs = before.graph, after.graph
    regions = [_region(graphs, layers) for layers in _groups(graphs)]
    region_of = {
        source: index
        for index, region in enumerate(regions)
        for graph, ids in zip(graphs, (region.before, region.after), strict=True)
        for id_ in ids
        for source in graph.layers[id_].sources
    }
    timing, warnings = None, []
    try:
        timing = _timing(before, after, feeds, progress) if run else None
    except WhyfuseError as error:
        warnings.append(f"The two were not timed. {error}")
    facts = SettingsFacts(
        changed=dict(_changed_options(before, after)),
        counts=(before.counts, after.counts),
        moves=list(_moves(graphs, region_of)),
        rules=list(_rule_changes(before, after, region_of)),
        timing=timing,
    )
    outlines = [_outline(name, graph) for name, graph in zip(_NAMES, graphs, strict=True)]
    return Comparison(
        title=after.model.name,
        before=outlines[0],
        after=outlines[1],
        regions=regions,
        settings=facts,
        warnings=warnings,
    )


def _op(layer: Layer) -> str:
    if layer.kind != "compute":
        return layer.kind.capitalize()
    is_plain = not layer.absorbed or (layer.body and layer.body.kind == "precompiled")
    inside = "" if is_plain else f"({', '.join(map(short_op, layer.absorbed))})"
    return short_op(layer.op) + inside


def _outline(name: str, graph: Graph) -> Outline:
    items = {
        layer.id: Item(layer.name, _op(layer), (layer.id,), graph.backend_of[layer.id])
        for layer in graph.order
        if layer.kind not in ("input", "output")
    }
    return Outline(name, items, draw_graph(graph))


def _groups(graphs: Sequence[Graph]) -> list[tuple[list[Layer], list[Layer]]]:
    """The layers that share a source node, or that were inserted alike, in the model's order."""
    sets = DisjointSets[Hashable]()
    placed = [
        (place, side, layer, keys)
        for side, graph in enumerate(graphs)
        for place, layer, keys in _identified(graph)
    ]
    for _, _, _, keys in placed:
        for key in keys:
            sets.join(keys[0], key)
    groups: dict[Hashable, tuple[list[Layer], list[Layer]]] = defaultdict(lambda: ([], []))
    for _, side, layer, keys in sorted(placed, key=itemgetter(0)):
        groups[sets.find(keys[0])][side].append(layer)
    return list(groups.values())


def _identified(graph: Graph) -> Iterator[tuple[float, Layer, Sequence[Hashable]]]:
    """Each layer's place and keys. One without source nodes is known by what it is and follows."""
    places: dict[int, float] = {}
    origins: dict[str, Hashable] = {}
    for layer in graph.order:
        keys: Sequence[Hashable] = layer.sources
        if layer.kind in ("input", "output"):
            keys = [layer.name]
        elif not keys:
            read = map(origins.get, layer.inputs)
            keys = [hex(hash((layer.op, graph.backend_of[layer.id], *read)))]
        origins |= {name: (keys[-1], slot) for slot, name in enumerate(layer.outputs)}
        if layer.kind in ("convert", "debug"):  # a copy is the same copy with or without these
            origins[layer.outputs[0]] = origins.get(layer.inputs[0])
        read_places = [places[id_] for id_ in graph.producers_of(layer)]
        places[layer.id] = max(layer.sources or [int(max(read_places, default=-1)) + 0.5])
        if layer.kind not in ("input", "output"):
            yield places[layer.id], layer, keys


def _region(graphs: Sequence[Graph], layers: tuple[list[Layer], list[Layer]]) -> Region:
    before, after = (tuple(layer.id for layer in each) for each in layers)
    if not before or not after:
        return Region("removed" if before else "added", before, after)
    if [(_op(x), x.sources) for x in layers[0]] != [(_op(x), x.sources) for x in layers[1]]:
        return Region("replaced", before, after)
    found: dict[Difference, None] = {}
    for pair in zip(*layers, strict=True):
        old, new = map(_placement, graphs, pair)
        found |= {Difference(k, k, old[k], new[k]): None for k in old if old[k] != new[k]}
    return Region("changed" if found else "same", before, after, tuple(found))


def _placement(graph: Graph, layer: Layer) -> dict[str, str]:
    return {
        "backend": graph.backend_of[layer.id],
        "type": dtypes.name_of(graph.data_type(layer)),
        "layout": "NCHW" if graph.channels_last.isdisjoint(layer.outputs) else "NHWC",
    }


def _moves(graphs: Sequence[Graph], region_of: Mapping[int, int]) -> Iterator[Move]:
    old, new = (
        {source: graph.backend_of[layer.id] for layer in graph.order for source in layer.sources}
        for graph in graphs
    )
    moved: dict[tuple[str, str], list[int]] = defaultdict(list)
    for source in sorted(old.keys() & new.keys()):
        if old[source] != new[source]:
            moved[old[source], new[source]].append(source)
    for backends, sources in moved.items():
        yield Move(*backends, tuple(sources), _regions_of(sources, region_of))


def _rule_changes(
    before: Result, after: Result, region_of: Mapping[int, int]
) -> Iterator[RuleChange]:
    old, new = (
        Counter(
            (each.rule, tuple(each.sources))
            for stage in result.stages.values()
            for each in stage.rewrites
            if each.edit.old and each.rule in RULES
        )
        for result in (before, after)
    )
    for came, only in ((True, new - old), (False, old - new)):
        sites: dict[str, list[tuple[int, ...]]] = defaultdict(list)
        for rule, sources in only:
            sites[rule].append(sources)
        for rule, each in sites.items():
            regions = _regions_of([source for site in each for source in site], region_of)
            yield RuleChange(rule, came, tuple(each), regions)


def _regions_of(sources: Sequence[int], region_of: Mapping[int, int]) -> tuple[int, ...]:
    return tuple(sorted({region_of[source] for source in sources if source in region_of}))


def _changed_options(before: Result, after: Result) -> Iterator[tuple[str, tuple[str, str]]]:
    for field in fields(before.options):
        old, new = (_spelled(getattr(each.options, field.name)) for each in (before, after))
        if old != new:
            yield field.name, (old, new)


def _spelled(value: Any) -> str:
    match value:
        case bool():
            return "on" if value else "off"
        case tuple():  # the backends
            return ", ".join(f"{x.name} {_pairs(x.profile.options)}".strip() for x in value)
        case frozenset():
            return ", ".join(sorted(value)) or "none"
        case dict():
            return _pairs(value) or "none"
    return str(value)


def _pairs(values: Mapping[str, Any]) -> str:
    return " ".join(f"{key}={value}" for key, value in sorted(values.items()))


def _timing(
    before: Result, after: Result, feeds: Mapping[str, Any] | None, progress: Progress
) -> Timing:
    from whyfuse.runtime.comparisons import whole_runs
    from whyfuse.runtime.execute import subject_of

    results = zip(_NAMES, (before, after), strict=True)
    runs = {name: subject_of(result, feeds)[0].start() for name, result in results}
    return whole_runs("settings", "Whole run", runs, _SECONDS, progress)

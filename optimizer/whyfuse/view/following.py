"""From one result to the next: which layer is the same one, and what differs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from whyfuse.graph import Graph, Layer
from whyfuse.text import count

if TYPE_CHECKING:
    from whyfuse.result import Result

_COUNTED = ("layers", "subgraphs", "copies", "converts", "missed fusions")


def same_layer(layer: Layer, old: Graph, new: Graph, is_same_file: bool = True) -> Layer | None:
    """The layer of `new` that best stands for one of `old`. Inserted layers' ids mean nothing.

    A copy or convert that is no longer needed gives way to the layer whose output it took.
    """
    origin = _origin(old, layer)
    if origin is not layer:
        home = same_layer(origin, old, new, is_same_file)
        kinds = ("copy", "permute") if layer.kind in ("copy", "permute") else (layer.kind,)
        links = [x for x in new.order if x.kind in kinds and _origin(new, x) is home]
        return next((x for x in links if x.name == layer.name), links[0] if links else home)
    alike = [x for x in new.order if x.kind == layer.kind]
    if layer.sources and is_same_file:
        alike = [x for x in alike if not set(layer.sources).isdisjoint(x.sources)]
        return next((x for x in alike if x.name == layer.name), alike[0] if alike else None)
    return next((x for x in alike if x.name == layer.name), None)


def _origin(graph: Graph, layer: Layer) -> Layer:
    while layer.kind not in ("compute", "input", "output"):
        if (producer := graph.producer(layer.inputs[0])) is None:
            break
        layer = producer
    return layer


def differences(old: Result, new: Result) -> list[str]:
    """A few words for each way in which two results of one model differ."""
    found = [
        f"{then:,} → {now:,} {name}"
        for name, then, now in zip(_COUNTED, old.counts, new.counts, strict=True)
        if then != now
    ]
    before, after = old.stages["Select"].graph, new.stages["Select"].graph
    imported = new.stages["Import"].graph.layers
    kept = [
        (before.layers[id_], layer)
        for id_, layer in after.layers.items()
        if layer.kind == "compute" and id_ in imported and id_ in before.layers
    ]
    if old.model is new.model:
        moved = [x for _, x in kept if before.backend_of[x.id] != after.backend_of[x.id]]
        if moved:
            homes = " and ".join(sorted({after.backend_of[x.id] for x in moved}))
            found.append(f"{_layers(new, moved)} moved to {homes}")
        for half, name in ((True, "fp16"), (False, "fp32")):
            if changed := [now for then, now in kept if now.half == half != then.half]:
                found.append(f"{_layers(new, changed)} now in {name}")
    debug = [len(each.stages["Debug"].rewrites) for each in (old, new)]
    return found + [f"{debug[0]:,} → {debug[1]:,} debug layers"] * (debug[0] != debug[1])


def _layers(result: Result, layers: list[Layer]) -> str:
    """Counted as they are drawn, after fusion."""
    return count(len(result.lineage.final_ids(layers)), "layer")

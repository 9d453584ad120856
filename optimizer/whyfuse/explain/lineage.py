"""Where a layer of any stage ended up, and what the final layers were made from."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from whyfuse.graph import Graph, Layer, Subgraph
from whyfuse.graph.draft import Rewrite
from whyfuse.rewrite import Miss
from whyfuse.trace import Stage


class Lineage:
    def __init__(self, stages: Sequence[Stage]) -> None:
        self._stages = stages
        self._final: Graph = stages[-1].graph

    def final_ids(self, layers: Iterable[Layer]) -> list[int]:
        """The final layers that these became or are inside, each once. A removed one has none."""
        found: dict[int, None] = {}
        for layer in layers:
            id_: int | None = layer.id
            while id_ is not None and id_ not in self._final.layers:
                id_ = self._successors.get(id_)
            if id_ is not None:
                found[id_] = None
        return list(found)

    def holders(self, source: int) -> list[Layer]:
        """The final layers that compute a source node."""
        return self._by_source.get(source, [])

    def history(self, layer: Layer) -> list[Rewrite]:
        """The rewrites that changed a layer or any of its source nodes, in order."""
        places = {place for source in layer.sources for place in self._rewrites_of.get(source, ())}
        return [self._rewrites[place] for place in sorted(places)]

    def misses_at(self, id_: int) -> list[Miss]:
        """The misses whose site includes a final layer."""
        return self._misses.get(id_, [])

    @cached_property
    def splits(self) -> dict[str, list[Subgraph]]:
        """Each backend's subgraphs, by split id."""
        splits: dict[str, list[Subgraph]] = {}
        for subgraph in self._final.members:
            splits.setdefault(subgraph.backend, []).append(subgraph)
        return splits

    @cached_property
    def names(self) -> dict[str, list[Layer]]:
        """The final layers and source nodes of each name, and the source nodes by "#position"."""
        named: dict[str, dict[int, Layer]] = {}
        source = self._stages[0].graph
        for layer in (*self._final.order, *source.order):
            if layer.kind != "output":  # it has the name of a tensor, whose producer is meant
                named.setdefault(layer.name, {}).setdefault(layer.id, layer)
        for layer in source.order:
            for position in layer.sources:
                named.setdefault(f"#{position}", {})[layer.id] = layer
        return {name: list(layers.values()) for name, layers in named.items()}

    @cached_property
    def _rewrites(self) -> list[Rewrite]:
        return [each for stage in self._stages for each in stage.rewrites if each.edit.old]

    @cached_property
    def _successors(self) -> dict[int, int]:
        successors: dict[int, int] = {}
        for _, edit in self._rewrites:
            for layer in edit.new:  # an id comes back when a fused layer is taken apart
                successors.pop(layer.id, None)
            if edit.new:
                kept = {layer.id for layer in edit.new}
                heir = {source: layer.id for layer in edit.new for source in layer.sources}
                for layer in edit.old:
                    if layer.id not in kept:
                        source = layer.sources[0] if layer.sources else -1
                        successors[layer.id] = heir.get(source, edit.new[0].id)
        return successors

    @cached_property
    def _by_source(self) -> dict[int, list[Layer]]:
        by_source: dict[int, list[Layer]] = {}
        for layer in self._final.order:
            for source in layer.sources:
                by_source.setdefault(source, []).append(layer)
        return by_source

    @cached_property
    def _rewrites_of(self) -> dict[int, list[int]]:
        places: dict[int, list[int]] = {}
        for place, rewrite in enumerate(self._rewrites):
            for source in rewrite.sources:
                places.setdefault(source, []).append(place)
        return places

    @cached_property
    def _misses(self) -> dict[int, list[Miss]]:
        misses: dict[int, list[Miss]] = {}
        for stage in self._stages:
            for miss in stage.misses:
                for id_ in self.final_ids(miss.site.layers):
                    misses.setdefault(id_, []).append(miss)
        return misses

"""From a result to a scene: the graph after one stage, alone or beside the model as imported."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from whyfuse.gc_pause import gc_paused
from whyfuse.graph import UNASSIGNED, Graph, Layer
from whyfuse.rewrite import Miss
from whyfuse.trace import STAGES
from whyfuse.view.colours import Colouring, Measured
from whyfuse.view.drawing import UNCOLOURED, Badge, Cluster, Colours, Drawing
from whyfuse.view.excerpts import excerpt
from whyfuse.view.layers import draw_graph
from whyfuse.view.scene import Packed, pack_pane, pack_scene

if TYPE_CHECKING:
    from whyfuse.result import Result

BEFORE, AFTER = "before", "after"


class StageView:
    """One stage of a result, and how its layers correspond to the imported ones."""

    def __init__(self, result: Result, stage: str = STAGES[-1]) -> None:
        self.result = result
        self.stage = stage
        self.before: Graph = result.stages[STAGES[0]].graph
        self.after: Graph = result.stages[stage].graph

    @property
    def without_copies(self) -> Graph:
        """This stage less copies and debug layers. Tensors there have the model's own names."""
        return self.result.stages[min(self.stage, "Substitute", key=STAGES.index)].graph

    @cached_property
    def became(self) -> dict[int, tuple[int, ...]]:
        """For each imported layer that is still there in some form, the layers that hold it."""
        return _holders(self.before, self.after)

    @cached_property
    def came_from(self) -> dict[int, tuple[int, ...]]:
        return _holders(self.after, self.before)

    @cached_property
    def missed_fusions(self) -> list[Miss]:
        """Those of the stages up to this one."""
        names = STAGES[: STAGES.index(self.stage) + 1]
        misses = (miss for name in names for miss in self.result.stages[name].misses)
        return [miss for miss in misses if miss.rule.joins]

    def standing_for(self, layer: Layer) -> tuple[int, ...]:
        """The layers of this stage that are, or hold, a layer of any stage."""
        there = self.after.layers.get(layer.id)
        if there and (there.sources or there.name == layer.name):
            return (layer.id,)
        return tuple({id_: None for s in layer.sources for id_ in self._by_source.get(s, ())})

    @cached_property
    def badges(self) -> dict[int, Badge]:
        hosts = (id_ for miss in self.missed_fusions for id_ in self.standing_for(miss.site.host))
        badges = dict.fromkeys(hosts, Badge.MISSED)
        badges |= {i: Badge.ERROR for i, on in self.after.backend_of.items() if on == UNASSIGNED}
        return badges

    def drawing(self, measured: Measured = None) -> Drawing:
        colouring = Colouring(self.after, measured)
        return draw_graph(self.after, colouring, badges=self.badges, counterparts=self.came_from)

    def drawing_before(self, measured: Measured = None) -> Drawing:
        """The imported layers, in the colours of what they became."""
        colouring, layers, became = (
            Colouring(self.after, measured),
            self.after.layers,
            self.became,
        )

        def colours(layer: Layer) -> Colours:
            if layer.id not in became:
                return UNCOLOURED
            backend, split, _, time = colouring.of_layer(layers[became[layer.id][0]])
            return backend, split, own.of_layer(layer)[2], time

        own = Colouring(self.before)
        hosts = (miss.site.host.id for miss in self.missed_fusions)
        return draw_graph(
            self.before,
            colours=colours,
            badges=dict.fromkeys(hosts, Badge.MISSED),
            counterparts=became,
            clusters=[
                Cluster(f"became {layers[id_].name}", ids)
                for id_, ids in self.came_from.items()
                if len(ids) > 1 and all(len(became[each]) == 1 for each in ids)
            ],
        )

    def scene(
        self,
        subject: str,
        with_before: bool,
        measured: Measured = None,
        only: Collection[int] | None = None,
    ) -> Packed:
        """With `only`, just those layers and what they came from."""
        with gc_paused():
            after = (
                self.drawing(measured) if only is None else excerpt(self.drawing(measured), only)
            )
            if not with_before:
                return pack_scene([pack_pane(after, AFTER)], subject)
            before = self.drawing_before(measured)
            if only is not None:
                before = excerpt(before, {x for id_ in only for x in self.came_from.get(id_, ())})
            title = "After" if self.stage == STAGES[-1] else f"After {self.stage}"
            panes = [pack_pane(before, BEFORE, "Before"), pack_pane(after, AFTER, title)]
            return pack_scene(panes, subject)

    @cached_property
    def _by_source(self) -> dict[int, list[int]]:
        return _by_source(self.after)


def _by_source(graph: Graph) -> dict[int, list[int]]:
    ids: dict[int, list[int]] = {}
    for layer in graph.order:
        for source in layer.sources:
            ids.setdefault(source, []).append(layer.id)
    return ids


def _holders(graph: Graph, other: Graph) -> dict[int, tuple[int, ...]]:
    """For each layer of `graph`, the layers of `other` that share a source node with it."""
    by_source = _by_source(other)
    holders: dict[int, tuple[int, ...]] = {}
    for id_, layer in graph.layers.items():
        if layer.kind in ("input", "output"):
            if id_ in other.layers:
                holders[id_] = (id_,)
        elif found := {each: None for s in layer.sources for each in by_source.get(s, ())}:
            holders[id_] = tuple(found)
    return holders

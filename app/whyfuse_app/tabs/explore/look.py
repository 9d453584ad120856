"""What the user is looking at: a stage of the result, and the selection in it."""

from functools import cached_property
from typing import Any

from whyfuse.explain import Explanation, Note
from whyfuse.explain.subgraphs import subgraph_note
from whyfuse.graph import Graph, Layer, Subgraph
from whyfuse.text import Name, Text
from whyfuse.trace import STAGES
from whyfuse.view import StageView, lay_out_drawing
from whyfuse.view.layers import draw_graph
from whyfuse.view.results import AFTER, BEFORE
from whyfuse_app.ui.components import Attributes, rich
from whyfuse_app.ui.graph import Target, selects
from whyfuse_app.visit import Visit

VIEWS = {"layers": "Layers", "both": "Before / after"}
_MOST_LAYERS_SIDE_BY_SIDE = 80
_HALF_THE_ROOM = 340  # pixels


class Look:
    def __init__(self, visit: Visit) -> None:
        self.visit = visit
        self.result = visit.result
        self.scope = ""  # what `words` leaves off the start of names
        stage = visit.choice("stage", STAGES, STAGES[-1])
        self.view = visit.derived(("view", stage), lambda: StageView(visit.result, stage))
        self.mode = visit.choice("view", VIEWS, visit.derived("mode", self._opening_mode))

    def _opening_mode(self) -> str:
        """Side by side where a model is small and narrow enough to be read in half the room."""
        before = self.view.before
        is_small = len(before.layers) <= _MOST_LAYERS_SIDE_BY_SIDE
        fits = is_small and lay_out_drawing(draw_graph(before)).width <= _HALF_THE_ROOM
        return "both" if fits else "layers"

    @cached_property
    def target(self) -> Target | None:
        """The URL's selection, followed into the layer that holds it if it is not drawn."""
        target, view = Target.parse(self.visit.params.get("sel", "")), self.view
        if target is None:
            return None
        if target.kind == "group":
            exists = any(each.id == target.id for each in view.after.members)
            return Target(target.id, "group") if exists else None
        in_before = target.pane == BEFORE and self.mode == "both"

        def drawn(id_: int | None) -> int | None:
            if id_ is None or id_ in (view.before if in_before else view.after).layers:
                return id_
            return None if in_before else view.became.get(id_, (None,))[0]

        first, second = drawn(target.id), drawn(target.second)
        if first is None:
            return None
        return Target(
            first, "node", BEFORE if in_before else AFTER, None if second == first else second
        )

    @property
    def graph(self) -> Graph:
        """The graph that the selection is in."""
        return self.view.before if self.target and self.target.pane == BEFORE else self.view.after

    @property
    def layers(self) -> list[Layer]:
        """The selected layers: none, one or two."""
        target = self.target
        if target is None or target.kind == "group":
            return []
        return [self.graph.layers[id_] for id_ in (target.id, target.second) if id_ is not None]

    @property
    def subgraph(self) -> Subgraph | None:
        target = self.target
        if target is None or target.kind != "group":
            return None
        return next(each for each in self.view.after.members if each.id == target.id)

    @cached_property
    def explanation(self) -> Explanation | None:
        """The answers about the selected layer or pair."""
        subjects = tuple(map(self._subject, self.layers))
        if not subjects:
            return None
        return self.visit.derived(("why", subjects), lambda: self.result.why(*subjects))

    @cached_property
    def notes(self) -> dict[str, Note]:
        """The answers about whatever is selected, under the names of their disclosures."""
        if subgraph := self.subgraph:
            return {"subgraph": subgraph_note(self.result, subgraph)}
        named: dict[str, Note] = {}
        for index, note in enumerate(self.explanation.notes if self.explanation else ()):
            named[f"{note.topic}-{index}" if note.topic in named else note.topic] = note
        return named

    def is_card(self, note: Note) -> bool:
        """Whether a note is what the user most likely came for, and so is never folded."""
        if len(self.layers) == 2 or note.topic in ("missed", "transfer"):
            return True
        if self.subgraph or self.explanation is None:
            return True
        final = self.explanation.layer
        if note.topic == "history":
            return final is None or self.graph is self.view.before
        return note.topic == "backend" and bool(note.advice)

    def _subject(self, layer: Layer) -> str | int:
        """An id means a layer as it ended up, so a source node is asked for by its position."""
        final = self.result.graph.layers.get(layer.id)
        if self.graph is self.view.before and layer.sources and final and final != layer:
            return f"#{layer.sources[0]}"
        return layer.id

    def target_of(self, id_: int) -> Target | None:
        """Where a layer of any stage is drawn, if it is."""
        view = self.view
        if id_ in view.after.layers:
            return Target(id_)
        if self.mode == "both" and id_ in view.before.layers:
            return Target(id_, pane=BEFORE)
        return Target(view.became[id_][0]) if id_ in view.became else None

    def link(self, name: Name) -> Attributes | None:
        target = None if name.layer is None else self.target_of(name.layer)
        return selects(target) if target else None

    def words(self, text: Text | str) -> list[Any]:
        return rich(text, self.link, self.scope)

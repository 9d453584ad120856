"""What the user is looking at: a stage of the result, how it is shown, and the selection in it."""

import re
from functools import cached_property
from typing import Any, NamedTuple

from whyfuse.explain import Explanation, Note
from whyfuse.explain.subgraphs import subgraph_note
from whyfuse.graph import Graph, Layer, Subgraph
from whyfuse.text import Name, Text
from whyfuse.trace import STAGES
from whyfuse.view import StageView, reading
from whyfuse.view.boxes import Box
from whyfuse.view.excerpts import all_that_feeds, neighbourhood
from whyfuse.view.overview import Overview
from whyfuse.view.replay import changed_by
from whyfuse.view.results import AFTER, BEFORE
from whyfuse_app import state
from whyfuse_app.tabs.explore.detours import Detour, detour_of
from whyfuse_app.ui.components import Attributes, rich
from whyfuse_app.ui.graph import Target, selects
from whyfuse_app.visit import Visit

FEEDS = "feeds"
_FOCUS = re.compile(rf"({FEEDS}|[1-9])\.(\d{{1,10}})")
_BOX_ID = re.compile(r"\d{1,10}")


class Focus(NamedTuple):
    reach: str  # FEEDS, or a number of steps
    id: int

    def __str__(self) -> str:
        return f"{self.reach}.{self.id}"


def spell_boxes(opened: set[int]) -> str | None:
    return ",".join(str(-id_) for id_ in sorted(opened)) or None


class Look:
    def __init__(self, visit: Visit) -> None:
        self.visit = visit
        self.result = visit.result
        self.scope = ""  # what `words` leaves off the start of names
        stage = visit.choice("stage", STAGES, STAGES[-1])
        self.view = visit.derived(("view", stage), lambda: StageView(visit.result, stage))
        opening = visit.derived("mode", lambda: reading.opening_view(self.view))
        self.mode = visit.choice("view", reading.VIEWS, opening)
        if self.mode == "overview" and self.focus:
            self.mode = "layers"

    @cached_property
    def detour(self) -> Detour | None:
        """Another graph than the stage's, if that is on the canvas."""
        return detour_of(self.visit, self.view)

    @cached_property
    def focus(self) -> Focus | None:
        match = _FOCUS.fullmatch(self.visit.params.get("focus", ""))
        if match and int(match[2]) in self.view.after.layers:
            return Focus(match[1], int(match[2]))
        return None

    @cached_property
    def in_focus(self) -> set[int] | None:
        focus, graph = self.focus, self.view.after
        if focus is None:
            return None
        if focus.reach == FEEDS:
            key = ("feeds", self.view.stage, focus.id)
            return self.visit.derived(key, lambda: all_that_feeds(graph, focus.id))
        return neighbourhood(graph, [focus.id], int(focus.reach))

    @property
    def changed(self) -> set[int]:
        """The layers that the stage changed."""
        return self.visit.derived(("changed", self.view.stage), lambda: changed_by(self.view))

    @property
    def overview(self) -> Overview:
        return self.visit.derived(("overview", self.view.stage), lambda: Overview(self.view))

    @cached_property
    def opened(self) -> set[int]:
        """The ids of the overview's open boxes. The URL leaves out their sign."""
        return {-int(x) for x in state.listed(self.visit.params, "boxes") if _BOX_ID.fullmatch(x)}

    @cached_property
    def asked(self) -> Target | None:
        """The selection as the URL has it."""
        return Target.parse(self.visit.params.get("sel", ""))

    @cached_property
    def target(self) -> Target | None:
        """The selection in the stage, followed into the layer that holds it if it is not drawn."""
        target, view = self.asked, self.view
        if target is None or target.pane not in (BEFORE, AFTER) or self.detour:
            return None
        if target.kind == "group":
            exists = any(each.id == target.id for each in view.after.members)
            return Target(target.id, "group") if exists else None
        if target.id < 0:
            return self._box_target(target.id)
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

    def _box_target(self, id_: int) -> Target | None:
        box = self._shown_box(id_)
        if box and box.kind == "subgraph" and box.subgraph:
            return Target(box.subgraph.id, "group")
        return Target(id_) if box and self.mode == "overview" else None

    def _shown_box(self, id_: int) -> Box | None:
        items = (item for item, _ in self.overview.boxes.shown(self.opened))
        return next((x for x in items if isinstance(x, Box) and x.id == id_), None)

    @cached_property
    def box(self) -> Box | None:
        """The selected box of the overview."""
        if self.mode != "overview" or self.target is None:
            return None
        if subgraph := self.subgraph:
            return self.overview.box_of(subgraph)[-1]
        return self._shown_box(self.target.id) if self.target.id < 0 else None

    @cached_property
    def enclosing(self) -> list[Box]:
        """The boxes of the overview that the selection is in, from the outermost in."""
        if self.mode != "overview":
            return []
        boxes = self.overview.boxes
        if self.box:
            path = boxes.path_to(self.box.start)
            return path[: path.index(self.box)]
        places = [boxes.position[x.id] for x in self.layers if x.id in boxes.position]
        return [box for place in places for box in boxes.path_to(place)]

    @property
    def graph(self) -> Graph:
        """The graph that the selection is in."""
        return self.view.before if self.target and self.target.pane == BEFORE else self.view.after

    @property
    def pane(self) -> str:
        """BEFORE if the selection is in the model as imported, as all is at the Import stage."""
        return BEFORE if self.graph is self.view.before else AFTER

    @property
    def layers(self) -> list[Layer]:
        """The selected layers: none, one or two."""
        target = self.target
        if target is None or target.kind == "group" or target.id < 0:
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
        subjects = tuple(reading.subject_of(self.view, x, self.pane) for x in self.layers)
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
        if len(self.layers) == 2 or self.subgraph or self.explanation is None:
            return True
        return reading.leads(note, self.explanation, self.pane)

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

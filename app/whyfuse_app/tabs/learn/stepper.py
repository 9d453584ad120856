"""The stepper's page. The browser gets all the steps at once, so none waits for the server."""

from functools import cached_property
from typing import Any

from dash import html

from whyfuse import Result
from whyfuse.view import pack_pane
from whyfuse.view.results import AFTER
from whyfuse_app.learn.links import OWN_MODEL, SANDBOX, STEPPER, page_link
from whyfuse_app.learn.recording import WALK, algorithms, record
from whyfuse_app.learn.sandbox import Sandbox, presets
from whyfuse_app.learn.turn import NEIGHBOURS, Turn, as_selected, backends_in_turn
from whyfuse_app.state import ON
from whyfuse_app.tabs.learn.lesson import lesson_stepped, trial_of
from whyfuse_app.tabs.learn.prose import Prose
from whyfuse_app.tabs.learn.sandbox import graph_buttons, sandbox_of
from whyfuse_app.tabs.learn.screen import Screen, actions, button, heading, picture
from whyfuse_app.ui.components import empty_state, flips, note, section, segmented, switch
from whyfuse_app.visit import Visit

MOST_LAYERS = 5000  # of a model that is stepped through whole


class StepperScreen(Screen):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self.lesson = lesson_stepped(visit.params.get("try.on", ""))
        self.on = "" if self.lesson else visit.choice("try.on", [*presets(), SANDBOX, OWN_MODEL])
        self.backwards = visit.params.get("try.backwards") == ON

    @cached_property
    def result(self) -> Result | None:
        if self.lesson:
            return trial_of(self.lesson, self.visit.params).result
        if self.on == OWN_MODEL:
            return self.visit.result
        preset = presets().get(self.on)
        sandbox = Sandbox.parse(preset.graph) if preset else sandbox_of(self.visit.params)
        selector = self.visit.choice("try.algorithm", [x for x in algorithms() if x != WALK])
        return sandbox.optimized(selector) if sandbox.layers else None

    @cached_property
    def algorithm(self) -> str:
        own = self.result.options.selector if self.result else ""
        return self.visit.choice("try.algorithm", algorithms(), own if own in algorithms() else "")

    @cached_property
    def backends(self) -> list[str]:
        return backends_in_turn(self.result) if self.result else []

    @cached_property
    def centre(self) -> int | None:
        """The layer whose neighbourhood was asked for."""
        text = self.visit.params.get("try.around", "")
        is_id = text.isascii() and text.isdigit() and len(text) < 12
        return as_selected(self.result, int(text)) if self.result and is_id else None

    @cached_property
    def backend(self) -> str:
        assert self.result
        backend_of = self.result.stages["Select"].graph.backend_of
        own = "" if self.centre is None else backend_of[self.centre]
        return self.visit.choice("try.turn", self.backends, own if own in self.backends else "")

    @property
    def is_too_large(self) -> bool:
        return bool(self.result and len(self.result.stages["Select"].graph.layers) > MOST_LAYERS)

    def picture(self) -> dict[str, Any]:
        if not self.result or not self.backends:
            return picture([], "blank")
        turn = Turn.of(self.result, self.backend)
        shown = list(range(len(turn.nodes)))
        if self.centre is not None or self.is_too_large:
            shown = turn.near(
                turn.first_exit() if self.centre is None else turn.node_of(self.centre)
            )
        run = record(turn, self.algorithm, shown, self.backwards)
        return picture([pack_pane(turn.only(shown).drawing(), AFTER)], "stepper", run=run)

    def head(self) -> Any:
        titles = {name: algorithm.title for name, algorithm in algorithms().items()}
        row = [segmented("try.algorithm", "Algorithm", titles, self.algorithm)]
        if self.backends:
            names = {name: name for name in self.backends}
            turn = segmented("try.turn", "Backend", names, self.backend)
            row.append(html.Div(["Select for", turn], className="learn-labelled"))
        return html.Div(row, className="learn-row")

    def foot(self) -> Any:
        if self.backends:
            return None
        return empty_state("Nothing to select", html.P("No layer of this graph is on a backend."))

    def left(self) -> Any:
        titles = {name: preset.title for name, preset in presets().items()}
        titles |= {SANDBOX: "My sandbox", OWN_MODEL: "My model"}
        kept = {"try.algorithm": self.algorithm, "try.backwards": ON if self.backwards else None}
        links = {name: {**page_link(STEPPER), **kept, "try.on": name} for name in titles}
        return section("Graph", graph_buttons(titles, links, self.on))

    def right(self) -> Any:
        algorithm = algorithms()[self.algorithm]
        body: list[Any] = Prose().paragraphs(algorithm.about)
        if self.algorithm == WALK:
            label = "Take inputs and readers in reverse order"
            body.append(switch(label, self.backwards, flips("try.backwards"), "learn-backwards"))
        return [
            heading(f"Stepper · {self._graph_title()}", algorithm.title),
            html.Div([*body, *self._about_the_graph()], className="learn-prose"),
        ]

    def _graph_title(self) -> str:
        if self.lesson:
            return f"lesson {self.lesson.number}"
        if self.on == OWN_MODEL:
            return self.visit.library.title(self.visit.params["model"])
        return self.on

    def _about_the_graph(self) -> list[Any]:
        if self.lesson:
            return [
                actions(button("Back to the lesson", "learn-back", {"learn": self.lesson.name}))
            ]
        if self.on in presets():
            return [note(presets()[self.on].about)]
        if self.centre is None and not self.is_too_large:
            return []
        shown = f"Up to {NEIGHBOURS} layers near yours are shown."
        if self.centre is None:
            shown = f"The model is large, so {NEIGHBOURS} layers are shown. Pick others in Explore."
        runs = "these alone" if self.algorithm == WALK else "the whole model"
        parts = [note(f"{shown} The algorithm runs on {runs}.")]
        if not self.is_too_large:
            parts.append(actions(button("Show all layers", "learn-whole", {"try.around": None})))
        return parts

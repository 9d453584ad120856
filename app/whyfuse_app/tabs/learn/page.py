"""Learn's frame, its list of pages, and the glossary."""

from collections.abc import Callable
from typing import Any

from dash import html
from dash.development.base_component import Component
from flask import Response

from whyfuse import WhyfuseError
from whyfuse_app import state
from whyfuse_app.learn.glossary import terms
from whyfuse_app.learn.lesson import lessons
from whyfuse_app.learn.links import GLOSSARY, SANDBOX, STEPPER, page_link
from whyfuse_app.panels import Page, Panel
from whyfuse_app.tabs.learn.lesson import LessonScreen, trial_of
from whyfuse_app.tabs.learn.sandbox import SandboxScreen, sandbox_of
from whyfuse_app.tabs.learn.screen import Screen, heading
from whyfuse_app.tabs.learn.stepper import StepperScreen
from whyfuse_app.ui.components import attributes, section, sets
from whyfuse_app.ui.graph import graph_host
from whyfuse_app.visit import Visit

_KEYS = ("learn", "try", "sketch", *state.OPTION_KEYS)


class GlossaryScreen(Screen):
    def foot(self) -> Any:
        entries = []
        for name, means, lesson, _ in sorted(terms()):
            link = html.Button(f"Lesson {lessons()[lesson].number}", **sets(page_link(lesson)))
            entries.append(html.Div([html.Dt([name, link]), html.Dd(means)]))
        return [heading("Learn", "Glossary"), html.Dl(entries, className="learn-glossary")]


_TOOLS: dict[str, Callable[[Visit], Screen]] = {
    STEPPER: StepperScreen,
    SANDBOX: SandboxScreen,
    GLOSSARY: GlossaryScreen,
}


def _current(visit: Visit) -> str:
    return visit.choice("learn", [*lessons(), *_TOOLS])


def _screen(visit: Visit) -> Screen:
    name = _current(visit)
    return _TOOLS[name](visit) if name in _TOOLS else LessonScreen(visit, lessons()[name])


def _pages(visit: Visit) -> list[Component]:
    current, done = _current(visit), state.listed(visit.params, "done")

    def link(name: str, *label: Any) -> Component:
        return html.Button(
            list(label),
            id=f"learn-to-{name}",
            **sets(page_link(name)),
            **attributes(aria_current="page" if name == current else None),
        )

    def number(name: str) -> Component:
        if name in done:
            return html.Span("✓", className="learn-number learn-done", title="Done")
        return html.Span(lessons()[name].number, className="learn-number")

    return [
        section("Lessons", *(link(name, number(name), x.title) for name, x in lessons().items())),
        section("Play", *(link(name, name.capitalize()) for name in _TOOLS)),
    ]


def _layout() -> Component:
    left = [html.Nav(id="learn-pages", **attributes(aria_label="Pages")), html.Div(id="learn-left")]
    stage = [graph_host("learn-graph", select=None), html.Div(id="learn-aside")]
    middle = [
        html.Div(id="learn-head"),
        html.Div(stage, id="learn-stage"),
        html.Div(id="learn-foot"),
        html.Div(id="learn-transport"),
    ]
    right = [html.Div(id="learn-right"), html.Div(id="learn-now")]
    return html.Div(
        [
            html.Aside(left, className="left"),
            html.Main(middle, className="middle"),
            html.Aside(right, className="right"),
        ],
        id="learn",
        className="columns",
    )


def _panel(id_: str, part: str, show: str = "children", *more_keys: str) -> Panel:
    return Panel(id_, lambda visit: getattr(_screen(visit), part)(), (*_KEYS, *more_keys), show)


PAGE = Page(
    _layout,
    [
        _panel("learn-graph", "picture", "learn"),
        Panel("learn-pages", _pages, ("learn", "done")),
        _panel("learn-right", "right", "children", "done"),
        *(_panel(f"learn-{part}", part) for part in ("head", "aside", "foot", "left")),
    ],
)


def sketch_file(params: state.Params) -> Response:
    """The graph of the lesson or sandbox that a URL's query describes, as an ONNX file."""
    lesson = lessons().get(params.get("learn") or next(iter(lessons())))
    try:
        sketch = trial_of(lesson, params).sketch if lesson else sandbox_of(params).sketch
    except WhyfuseError as error:
        return Response(str(error), 400, mimetype="text/plain")
    return Response(sketch.to_onnx().SerializeToString(), mimetype="application/octet-stream")

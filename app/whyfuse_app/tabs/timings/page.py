"""The Timings tab's frame and panels."""

from collections.abc import Callable
from functools import partial
from typing import Any

from dash import html
from dash.development.base_component import Component

from whyfuse_app.measured.finding import BAD_NUMBERS
from whyfuse_app.measured.timing import (
    RUN_KEYS,
    cancel_runs,
    profile_of,
    profile_stamp,
    runs_stamp,
    start_parts,
    start_run,
    statuses,
)
from whyfuse_app.panels import Page, Panel
from whyfuse_app.state import OPTION_KEYS
from whyfuse_app.tabs.timings import comparisons, layers, picture, stages, summary, timeline
from whyfuse_app.ui import controls
from whyfuse_app.ui.components import attributes
from whyfuse_app.ui.graph import graph_host
from whyfuse_app.visit import Visit

Render = Callable[[Visit], Any]

_GRAPH = "timings-graph"
_INPUTS = Panel("controls-inputs", summary.inputs, ["inputs"])
_LEFT = (
    controls.BACKENDS,
    controls.OPTIONS,
    controls.SELECTION,
    _INPUTS,
    controls.SIZES,
    controls.OVERRIDES,
    controls.RULE_SWITCHES,
)


def _charted(name: str) -> Component:
    return html.Section(
        [html.Div(id=f"about-{name}"), html.Div(id=f"chart-{name}", className="chart")]
    )


def _layout() -> Component:
    report = [
        html.Div(id="timings-notes"),
        html.Div(id=BAD_NUMBERS.id),
        _charted("timeline"),
        _charted("devices"),
        html.Div([_charted("substitutions"), _charted("fp16")], className="abreast"),
        html.Section(html.Div(id="about-layers")),
        _charted("stages"),
    ]
    top = [html.Div(id="timings-total"), html.Div(id="timings-buttons", className="run-line")]
    middle = [html.Div(top, className="timings-top"), html.Div(report, className="timings")]
    right = [
        html.Header(id="timings-colour"),
        html.Div(graph_host(_GRAPH), className="stage"),
        html.Div(id="timings-legend"),
        html.Footer(id="timings-selection"),
    ]
    return html.Div(
        [
            html.Aside(controls.slots(_LEFT), className="left", **attributes(aria_label="Options")),
            html.Main(middle, className="middle"),
            html.Aside(right, className="beside", **attributes(aria_label="Graph")),
        ],
        className="columns",
    )


def _section(name: str, about: Render, chart: Render, *keys: str) -> list[Panel]:
    """It waits for the whole run, and for the job of the same name if there is one."""

    def stamp(visit: Visit) -> object:
        jobs, profile = statuses(visit), profile_of(visit)
        return profile and profile.total, name in jobs and jobs[name].state

    return [
        Panel(f"chart-{name}", chart, (*RUN_KEYS, *keys), "chart", stamp),
        Panel(f"about-{name}", about, (*RUN_KEYS, *keys), stamp=stamp),
    ]


def _whole_runs(kind: str) -> list[Panel]:
    about, chart = comparisons.about_whole_runs, comparisons.whole_runs_chart
    return _section(kind, partial(about, kind), partial(chart, kind))


def _run_everything(visit: Visit) -> None:
    start_run(visit)
    start_parts(visit)


PAGE = Page(
    _layout,
    [
        Panel(_GRAPH, picture.scene, OPTION_KEYS, "scene", picture.heat_stamp),
        Panel(_GRAPH, picture.marks, (*OPTION_KEYS, "sel"), "focus", picture.heat_stamp),
        Panel("timings-colour", picture.colour_control, (), stamp=picture.heat_stamp),
        Panel("timings-legend", picture.legend, OPTION_KEYS, stamp=picture.heat_stamp),
        Panel("timings-selection", picture.selection, (*OPTION_KEYS, "sel"), stamp=profile_stamp),
        Panel("timings-total", summary.total, (), stamp=profile_stamp),
        Panel("timings-buttons", summary.buttons, RUN_KEYS, stamp=runs_stamp),
        Panel("timings-notes", summary.notes, RUN_KEYS, stamp=runs_stamp),
        BAD_NUMBERS,
        *_section("timeline", timeline.about, timeline.chart),
        *_section("devices", comparisons.about_devices, comparisons.devices_chart, "open"),
        *_whole_runs("substitutions"),
        *_whole_runs("fp16"),
        Panel("about-layers", layers.table, ("sort", "page", "sel"), stamp=runs_stamp),
        Panel("chart-stages", stages.chart, OPTION_KEYS, "chart"),
        Panel("about-stages", stages.about, OPTION_KEYS),
        *_LEFT,
    ],
    {"run": _run_everything, "parts": start_parts, "cancel": cancel_runs},
)

"""Compare's frame and panels."""

from dash import html
from dash.development.base_component import Component

from whyfuse_app.panels import Page, Panel
from whyfuse_app.tabs.compare import answers, controls, middle, request
from whyfuse_app.tabs.compare.request import KEYS, stamp
from whyfuse_app.ui.components import attributes
from whyfuse_app.ui.controls import slots
from whyfuse_app.ui.graph import graph_host

_GRAPH = "compare-graph"


def _layout() -> Component:
    stage = [
        graph_host(_GRAPH, "at"),
        html.Div(id="compare-legend", className="legend"),
        html.Div(id="compare-cover"),
    ]
    centre = [
        html.Div(id="compare-headline", className="headline"),
        html.Div(stage, className="stage"),
        html.Div(id="compare-strip"),
    ]
    right = [html.Div(id="compare-inspector"), html.Div(id="compare-summary")]
    return html.Div(
        [
            html.Aside(slots(controls.LEFT), className="left", **attributes(aria_label="Options")),
            html.Main(centre, className="middle"),
            html.Aside(right, className="right", **attributes(aria_label="Changes")),
        ],
        className="columns",
    )


PAGE = Page(
    _layout,
    [
        Panel(_GRAPH, middle.scene, (), "compareScene", stamp),
        Panel(_GRAPH, middle.marks, ("at", "tint"), "compareFocus", stamp),
        Panel("compare-headline", middle.headline, (*KEYS, "at", "among"), stamp=stamp),
        Panel("compare-legend", middle.legend, ("tint",), stamp=stamp),
        Panel("compare-cover", middle.cover, KEYS, stamp=middle.job_stamp),
        Panel("compare-strip", middle.strip, KEYS, stamp=middle.job_stamp),
        Panel("compare-inspector", answers.inspector, ("at",), stamp=stamp),
        Panel("compare-summary", answers.summary, ("at", "among", "open"), stamp=stamp),
        *controls.LEFT,
    ],
    {"start": request.start, "cancel": request.cancel},
)

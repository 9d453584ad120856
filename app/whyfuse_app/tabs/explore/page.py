"""Explore's frame and panels."""

from dash import html
from dash.development.base_component import Component

from whyfuse_app.state import OPTION_KEYS
from whyfuse_app.tabs import Page, Panel
from whyfuse_app.tabs.explore import findings, header, inspector, picture
from whyfuse_app.timing import profile_stamp
from whyfuse_app.ui import controls
from whyfuse_app.ui.components import attributes
from whyfuse_app.ui.graph import graph_host
from whyfuse_app.ui.run_strip import RUN_ACTIONS, RUN_STRIP

_GRAPH = "explore-graph"
_VIEW_KEYS = (*OPTION_KEYS, "stage", "view")
_LEFT = (
    controls.BACKENDS,
    controls.OPTIONS,
    controls.SELECTION,
    Panel("controls-colour", picture.colour_control, ["colour"], stamp=profile_stamp),
    controls.SIZES,
    controls.OVERRIDES,
    controls.RULE_SWITCHES,
)


def _layout() -> Component:
    middle = [
        html.Div(id="headline", className="headline"),
        html.Nav(id="stepper", className="stepper", **attributes(aria_label="Stages")),
        html.Div(
            [graph_host(_GRAPH), html.Div(id="legend", className="legend")], className="stage"
        ),
        html.Div(id=RUN_STRIP.id),
    ]
    right = [html.Div(id=name) for name in ("inspector", "problems", "findings")]
    return html.Div(
        [
            html.Aside(controls.slots(_LEFT), className="left", **attributes(aria_label="Options")),
            html.Main(middle, className="middle"),
            html.Aside(right, className="right", **attributes(aria_label="Inspector")),
        ],
        className="columns",
    )


PAGE = Page(
    _layout,
    [
        Panel(_GRAPH, picture.scene, _VIEW_KEYS, "scene", picture.times_stamp),
        Panel(
            _GRAPH,
            picture.marks,
            (*_VIEW_KEYS, "sel", "open", "colour"),
            "focus",
            picture.times_stamp,
        ),
        Panel("headline", header.headline, (*_VIEW_KEYS, "sel")),
        Panel("stepper", header.stepper, (*OPTION_KEYS, "stage")),
        Panel("legend", picture.legend, (*_VIEW_KEYS, "colour"), stamp=picture.times_stamp),
        Panel("inspector", inspector.inspector, (*_VIEW_KEYS, "sel", "open"), stamp=profile_stamp),
        Panel("problems", findings.problems, _VIEW_KEYS),
        Panel("findings", findings.findings, (*_VIEW_KEYS, "open")),
        RUN_STRIP,
        *_LEFT,
    ],
    RUN_ACTIONS,
)

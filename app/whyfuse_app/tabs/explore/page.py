"""Explore's frame and panels."""

from dash import html
from dash.development.base_component import Component

from whyfuse_app.measured.finding import BAD_NUMBERS
from whyfuse_app.measured.run_strip import RUN_ACTIONS, RUN_STRIP
from whyfuse_app.measured.timing import profile_stamp
from whyfuse_app.panels import Page, Panel
from whyfuse_app.state import OPTION_KEYS
from whyfuse_app.tabs.explore import findings, header, inspector, moves, picture, search, trail
from whyfuse_app.ui import controls
from whyfuse_app.ui.components import attributes
from whyfuse_app.ui.graph import graph_host

_GRAPH = "explore-graph"
_VIEW_KEYS = (*OPTION_KEYS, "stage", "view")
_SCENE_KEYS = (*_VIEW_KEYS, "focus", "inside", "step")
_SELECTION_KEYS = (*_SCENE_KEYS, "boxes", "sel")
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
        html.Div(id="trail", className="trail"),
        html.Div(
            [
                graph_host(_GRAPH),
                html.Div(id="legend", className="legend"),
                html.Div(id="change", className="change", role="status"),
            ],
            className="stage",
        ),
        html.Div(id=RUN_STRIP.id),
    ]
    right = [html.Div(id=name) for name in ("inspector", BAD_NUMBERS.id, "problems", "findings")]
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
        Panel(_GRAPH, picture.scene, _SCENE_KEYS, "scene", picture.scene_stamp),
        Panel(
            _GRAPH,
            picture.marks,
            (*_SELECTION_KEYS, "open", "colour", "q"),
            "focus",
            picture.marks_stamp,
        ),
        Panel("search", search.listing, (*OPTION_KEYS, "stage", "q", "hit"), "matches"),
        Panel("headline", header.headline, _SELECTION_KEYS),
        Panel("stepper", header.stepper, (*OPTION_KEYS, "stage")),
        Panel("trail", trail.trail, (*_SCENE_KEYS, "boxes")),
        Panel("change", trail.change, OPTION_KEYS),
        Panel("legend", picture.legend, (*_SCENE_KEYS, "colour"), stamp=picture.times_stamp),
        Panel("inspector", inspector.inspector, (*_SELECTION_KEYS, "open"), stamp=profile_stamp),
        Panel("problems", findings.problems, _VIEW_KEYS),
        Panel("findings", findings.findings, (*_VIEW_KEYS, "open")),
        BAD_NUMBERS,
        RUN_STRIP,
        *_LEFT,
    ],
    {**RUN_ACTIONS, "open": moves.open_selection},
    moves.CORRECTIONS,
)

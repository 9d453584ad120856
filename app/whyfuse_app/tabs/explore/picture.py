"""The graph in the middle: its scene, what is marked on it, and its colours."""

from itertools import pairwise
from typing import Any

from dash import html
from dash.development.base_component import Component

from whyfuse.graph import Graph
from whyfuse.view.colours import Colouring, Times
from whyfuse.view.palette import NEUTRAL
from whyfuse.view.results import AFTER
from whyfuse.view.scene import Packed
from whyfuse_app.tabs.explore.findings import open_findings
from whyfuse_app.tabs.explore.look import Look
from whyfuse_app.timing import profile_of, profile_stamp, times_of
from whyfuse_app.ui.components import section, segmented, swatch
from whyfuse_app.ui.graph import focus
from whyfuse_app.visit import Visit

_COLOURINGS = {"backend": "Backend", "split": "Split id", "type": "Type"}
_MOST_IN_LEGEND = 6


def scene(visit: Visit) -> Packed:
    look = Look(visit)
    return visit.derived(
        ("scene", look.view.stage, look.mode, times_stamp(visit)),
        lambda: look.view.scene(visit.params["model"], look.mode == "both", _times(visit)),
    )


def times_stamp(visit: Visit) -> object:
    """Times count only while the graph is coloured by them."""
    return profile_stamp(visit) if _colouring(visit) == "time" else None


def _times(visit: Visit) -> Times | None:
    return times_of(visit) if _colouring(visit) == "time" else None


def _colourings(visit: Visit) -> dict[str, str]:
    return _COLOURINGS | ({"time": "Time"} if profile_of(visit) else {})


def _colouring(visit: Visit) -> str:
    return visit.choice("colour", _colourings(visit))


def marks(visit: Visit) -> dict[str, Any]:
    """The selection, and the layers and edges at fault in the answers that are on show."""
    look = Look(visit)
    notes = [x for name, x in look.notes.items() if look.is_card(x) or visit.is_open(name)]
    nodes = [id_ for note in notes for id_ in note.culprits]
    if look.target is None:
        nodes = [id_ for finding in open_findings(visit) for id_ in finding.layers]
    return focus(
        look.target,
        _colouring(visit),
        pane=look.target.pane if look.target else AFTER,
        nodes=nodes,
        edges=[leg for note in notes for ends in note.edges for leg in _legs(look.graph, *ends)],
    )


def _legs(graph: Graph, source: int, target: int) -> list[tuple[int, int]]:
    """The drawn edges from one layer to its reader, through any copies and debug layers."""
    ways: list[list[int]] = [[target]] if target in graph.layers else []
    while ways:
        way = ways.pop()
        for id_ in graph.producers_of(graph.layers[way[0]]):
            if id_ == source:
                return list(pairwise([id_, *way]))
            if graph.layers[id_].kind != "compute":
                ways.append([id_, *way])
    return []


def colour_control(visit: Visit) -> Component:
    return section(
        "Colour by", segmented("colour", "Colour by", _colourings(visit), _colouring(visit))
    )


def legend(visit: Visit) -> list[html.Span]:
    look = Look(visit)
    view = look.view
    entries = Colouring(view.after, _times(visit)).legend(_colouring(visit))
    if look.mode == "both" and len(view.became) < len(view.before.layers):
        entries = {"removed": NEUTRAL, **entries}
    shown = list(entries.items())[:_MOST_IN_LEGEND]
    rest = [html.Span(f"and {len(entries) - len(shown):,} more")] * (len(entries) > len(shown))
    return [html.Span([swatch(colour), label]) for label, colour in shown] + rest

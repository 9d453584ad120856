"""The graph in the middle: its scene, what is marked on it, and its colours."""

from collections.abc import Hashable
from itertools import pairwise
from typing import Any

from dash import html
from dash.development.base_component import Component

from whyfuse.graph import Graph
from whyfuse.view.boxes import Box
from whyfuse.view.colours import Colouring, Heat, Times
from whyfuse.view.palette import NEUTRAL
from whyfuse.view.reading import PLAIN_COLOURINGS
from whyfuse.view.results import AFTER, BEFORE
from whyfuse.view.scene import Packed
from whyfuse_app.measured.heat import heat_of, measured_colourings
from whyfuse_app.measured.timing import profile_of, profile_stamp
from whyfuse_app.tabs.explore.findings import open_findings
from whyfuse_app.tabs.explore.look import Look
from whyfuse_app.tabs.explore.search import matches
from whyfuse_app.ui.components import section, segmented, swatch
from whyfuse_app.ui.graph import Target, focus
from whyfuse_app.visit import Visit

_MOST_IN_LEGEND = 7


def scene(visit: Visit) -> Packed:
    look = Look(visit)
    if look.detour:
        return look.detour.scene
    subject, heat = visit.params["model"], _times(visit)

    def draw() -> Packed:
        if look.mode == "overview":
            profile = profile_of(visit)
            times = Times.of(profile) if profile else None
            return look.overview.scene(subject, look.opened, times, heat)
        part = f"{subject} {look.focus}" if look.focus else subject
        return look.view.scene(part, look.mode == "both", heat, look.in_focus)

    return visit.derived(("scene", look.view.stage, scene_stamp(visit)), draw)


def scene_stamp(visit: Visit) -> Hashable:
    look = Look(visit)
    boxes = (tuple(sorted(look.opened)), profile_stamp(visit)) if look.mode == "overview" else None
    return look.mode, look.focus, boxes, times_stamp(visit)


def times_stamp(visit: Visit) -> object:
    """Times count only while the graph is coloured by them."""
    return (
        None if _colouring(visit) in PLAIN_COLOURINGS else (_colouring(visit), profile_stamp(visit))
    )


def _times(visit: Visit) -> Heat | None:
    return heat_of(visit, _colouring(visit))


def _painted_by(visit: Visit) -> str:
    return _colouring(visit) if _colouring(visit) in PLAIN_COLOURINGS else "time"


def _colourings(visit: Visit) -> dict[str, str]:
    return PLAIN_COLOURINGS | measured_colourings(visit)


def _colouring(visit: Visit) -> str:
    return visit.choice("colour", _colourings(visit))


def marks(visit: Visit) -> dict[str, Any]:
    """The selection, the layers and edges at fault in the answers on show, and those noted."""
    look = Look(visit)
    if detour := look.detour:
        selection = look.asked if detour.find(look.asked) else None
        return focus(selection, _painted_by(visit), pane="", noted=detour.noted)
    notes = [x for name, x in look.notes.items() if look.is_card(x) or visit.is_open(name)]
    nodes = [id_ for note in notes for id_ in note.culprits]
    edges = [ends for note in notes for ends in note.edges]
    if look.target is None:
        nodes = [id_ for finding in open_findings(visit) for id_ in finding.layers]
        nodes = nodes or _bad_layers(visit)
    selection, noted = look.target, _noted(look)
    if look.mode != "overview":
        edges = [leg for ends in edges for leg in _legs(look.graph, *ends)]
    elif nodes or edges or any(noted.values()):
        drawn = look.overview.drawn_as(look.opened)
        nodes = [drawn[id_] for id_ in nodes if id_ in drawn]
        edges = [(drawn[a], drawn[b]) for a, b in edges if a in drawn and b in drawn]
        noted = {AFTER: {drawn[id_] for id_ in noted.get(AFTER, ()) if id_ in drawn}}
    if look.box and not look.overview.boxes.is_open(look.box, look.opened):
        selection = Target(look.box.id)
    pane = look.target.pane if look.target else AFTER
    return focus(selection, _painted_by(visit), pane=pane, nodes=nodes, edges=edges, noted=noted)


def _bad_layers(visit: Visit) -> list[int]:
    profile = profile_of(visit)
    bad = profile and profile.numbers and profile.numbers.first_bad
    return [bad.layer] if bad else []


def marks_stamp(visit: Visit) -> Hashable:
    return scene_stamp(visit), *_bad_layers(visit)


def _noted(look: Look) -> dict[str, set[int]]:
    """What a search found, or else what the chosen stage changed."""
    if found := matches(look):
        return {
            pane: {match.layer.id for match in found if match.is_removed == (pane == BEFORE)}
            for pane in (BEFORE, AFTER)
        }
    return {AFTER: look.changed} if "stage" in look.visit.params else {}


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
    graph = view.after
    if look.detour and (look.detour.step or _colouring(visit) == "type"):
        graph = list(look.detour.graphs.values())[-1]
    entries = Colouring(graph, _times(visit)).legend(_painted_by(visit))
    if look.mode == "both" and not look.detour and len(view.became) < len(view.before.layers):
        entries = {"removed": NEUTRAL, **entries}
    if look.mode == "overview" and not look.detour and _colouring(visit) in ("backend", "split"):
        items = look.overview.boxes.within(look.overview.boxes.root)
        if any(isinstance(item, Box) and item.kind == "run" for item in items):
            entries = {"several": NEUTRAL, **entries}
    shown = list(entries.items())[:_MOST_IN_LEGEND]
    rest = [html.Span(f"and {len(entries) - len(shown):,} more")] * (len(entries) > len(shown))
    return [html.Span([swatch(colour), label]) for label, colour in shown] + rest

"""The graph beside the charts, and the time of what is selected in it."""

from typing import Any

from dash import html
from dash.development.base_component import Component

from whyfuse.runtime import Profile
from whyfuse.view import StageView
from whyfuse.view.colours import Colouring
from whyfuse.view.scene import Packed
from whyfuse_app.measured.heat import heat_of, measured_colourings
from whyfuse_app.measured.timing import profile_of, profile_stamp
from whyfuse_app.measured.words import device_of, sum_in_ms
from whyfuse_app.ui.components import note, segmented, sets, swatch
from whyfuse_app.ui.graph import Target, focus
from whyfuse_app.visit import Visit


def _colourings(visit: Visit) -> dict[str, str]:
    return measured_colourings(visit) | {"backend": "Backend"}


def _colouring(visit: Visit) -> str:
    return visit.choice("colour", _colourings(visit))


def _in_renderer(visit: Visit) -> str:
    return "backend" if _colouring(visit) == "backend" else "time"


def heat_stamp(visit: Visit) -> object:
    return _colouring(visit), profile_stamp(visit)


def scene(visit: Visit) -> Packed:
    def draw() -> Packed:
        heat = heat_of(visit, _colouring(visit))
        return StageView(visit.result).scene(visit.params["model"], False, heat)

    return visit.derived(("timings scene", heat_stamp(visit)), draw)


def marks(visit: Visit) -> dict[str, Any]:
    return focus(_selected(visit)[0], _in_renderer(visit))


def colour_control(visit: Visit) -> list[Component]:
    choices = _colourings(visit)
    control = [segmented("colour", "Colour by", choices, _colouring(visit))] * (len(choices) > 1)
    return [html.H2("Colour by" if control else "The optimized graph"), *control]


def legend(visit: Visit) -> list[Component]:
    colouring = Colouring(visit.result.graph, heat_of(visit, _colouring(visit)))
    entries = colouring.legend(_in_renderer(visit))
    return [html.Span([swatch(colour), label]) for label, colour in entries.items()]


def selection(visit: Visit) -> list[Component]:
    target, name = _selected(visit)
    if target is None:
        return [note("Click a bar, a row or a layer to select it.")]
    why = html.Button(
        "Explain",
        id="explain",
        className="button",
        title="See it in Explore",
        **sets({"tab": "explore", "stage": None}),
    )
    profile = profile_of(visit)
    time = _time_of(profile, target) if profile else []
    return [html.Div([html.H3(name, className="subject"), *time]), why]


def _selected(visit: Visit) -> tuple[Target | None, str]:
    """What the URL selects, if this graph has it, and its name."""
    target, graph = Target.parse(visit.params.get("sel", "")), visit.result.graph
    if target and target.kind == "group":
        labels = {subgraph.id: subgraph.label for subgraph in graph.members}
        if target.id in labels:
            return Target(target.id, "group"), labels[target.id]
    elif target and target.id in graph.layers:
        return Target(target.id), graph.layers[target.id].name
    return None, ""


def _time_of(profile: Profile, target: Target) -> list[Component]:
    if target.kind == "group":
        steps = [x for x in profile.steps if x.kind == "subgraph" and x.subgraph == target.id]
    else:
        steps = [x for x in (*profile.layers, *profile.steps) if x.layers == [target.id]][:1]
    devices = " and ".join(dict.fromkeys(map(device_of, steps)))
    return [note(html.B(sum_in_ms(steps)), f" on {devices}")] if steps else []

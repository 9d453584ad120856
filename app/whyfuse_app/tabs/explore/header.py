"""Above the graph: the headline counts and the stage stepper."""

from collections import Counter

from dash import html
from dash.development.base_component import Component

from whyfuse.graph import Graph
from whyfuse.trace import Stage
from whyfuse_app.tabs.explore.look import VIEWS, Look
from whyfuse_app.ui.components import attributes, segmented, sets
from whyfuse_app.ui.graph import Target, selects
from whyfuse_app.visit import Visit

_ABOUT = {
    "Import": "The model as its file has it",
    "Simplify": "Rewrites that hold on any backend",
    "fp16": "Half precision, with converts at its edges",
    "Assign": "Each layer goes to the first backend that takes it",
    "Select": "Each backend's layers are grouped into subgraphs",
    "Substitute": "Each backend rewrites its subgraphs",
    "Debug": "A debug layer after every tensor",
    "Copies": "Copies and permutes between backends",
}


def headline(visit: Visit) -> list[Component]:
    look = Look(visit)
    view = look.view
    before, after = _kinds(view.before), _kinds(view.after)
    copies = after["copy"] + after["permute"]
    counts = [
        html.Span([html.B(f"{before['compute']:,} → {after['compute']:,}"), " layers"]),
        _count(len(view.after.members), "subgraph", "subgraphs"),
        _count(copies, "copy", "copies"),
        _missed(look),
    ]
    return [html.Div(counts, className="counts"), segmented("view", "View", VIEWS, look.mode)]


def stepper(visit: Visit) -> list[Component]:
    current = Look(visit).view.stage
    return [
        html.Button(
            name,
            id=f"stage-{name}",
            disabled=stage.skipped and name != current,
            title=f"{_ABOUT[name]}{' (switched off)' if stage.skipped else ''}",
            **sets({"stage": name}),
            **attributes(
                aria_current="step" if name == current else None,
                data_count=f"{changes:,}" if (changes := _changes(stage)) else None,
            ),
        )
        for name, stage in visit.result.stages.items()
    ]


def _missed(look: Look) -> Component:
    """A click goes to the next site."""
    view, misses = look.view, look.view.missed_fusions
    label = _count(len(misses), "missed fusion", "missed fusions", "alert" if misses else None)
    hosts = sorted({id_ for miss in misses for id_ in view.standing_for(miss.site.host)[:1]})
    if not hosts:
        return label
    current = look.target.id if look.target else -1
    following = next((id_ for id_ in hosts if id_ > current), hosts[0])
    return html.Button(label, id="next-miss", title="Go to the next", **selects(Target(following)))


def _kinds(graph: Graph) -> Counter[str]:
    return Counter(layer.kind for layer in graph.layers.values())


def _count(number: int, one: str, many: str, tone: str | None = None) -> Component:
    return html.Span([html.B(f"{number:,}", className=tone), f" {one if number == 1 else many}"])


def _changes(stage: Stage) -> int:
    return len(stage.graph.members if stage.name == "Select" else stage.rewrites)

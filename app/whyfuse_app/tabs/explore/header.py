"""Above the graph: the headline counts and the stage stepper."""

from collections import Counter
from typing import Any

from dash import html
from dash.development.base_component import Component

from whyfuse.graph import Graph
from whyfuse.trace import Stage
from whyfuse_app.learn.glossary import define
from whyfuse_app.tabs.explore.look import VIEWS, Look
from whyfuse_app.tabs.explore.moves import LEAVE_DETOUR, next_miss
from whyfuse_app.tabs.explore.trail import ABOUT_STAGES
from whyfuse_app.ui.components import attributes, segmented, sets, shortcut
from whyfuse_app.ui.graph import selects
from whyfuse_app.visit import Visit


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
    does = {
        name: sets(
            {"view": name, **LEAVE_DETOUR, **({"focus": None} if name == "overview" else {})}
        )
        | shortcut(str(number))
        for number, name in enumerate(VIEWS, 1)
    }
    views = segmented("view", "View", VIEWS, "" if look.detour else look.mode, does=does)
    return [html.Div(counts, className="counts"), views]


def stepper(visit: Visit) -> list[Component]:
    current, stages = Look(visit).view.stage, visit.result.stages
    names = [name for name, stage in stages.items() if not stage.skipped or name == current]
    at = names.index(current)
    keys = dict.fromkeys(names[:at][-1:], "[") | dict.fromkeys(names[at + 1 :][:1], "]")
    return [
        html.Button(
            name,
            id=f"stage-{name}",
            disabled=stage.skipped and name != current,
            title=f"{ABOUT_STAGES[name]}{' (switched off)' if stage.skipped else ''}",
            **sets({"stage": name, **LEAVE_DETOUR}),
            **shortcut(keys.get(name, "")),
            **attributes(
                aria_current="step" if name == current else None,
                data_count=f"{changes:,}" if (changes := _changes(stage)) else None,
            ),
        )
        for name, stage in stages.items()
    ]


def _missed(look: Look) -> Component:
    """A click goes to the next site."""
    misses = look.view.missed_fusions
    label = _count(len(misses), "missed fusion", "missed fusions", "alert" if misses else None)
    if (target := next_miss(look)) is None:
        return label
    return html.Button(
        label, id="next-miss", title="Go to the next", **selects(target), **shortcut("m")
    )


def _kinds(graph: Graph) -> Counter[str]:
    return Counter(layer.kind for layer in graph.layers.values())


def _count(number: int, one: str, many: str, tone: str | None = None) -> Component:
    words: list[Any] = [html.B(f"{number:,}", className=tone), f" {one if number == 1 else many}"]
    return html.Span(words, title=define(one))


def _changes(stage: Stage) -> int:
    return len(stage.graph.members if stage.name == "Select" else stage.rewrites)

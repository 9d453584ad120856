"""Above the graph: the headline counts and the stage stepper."""

from dash import html
from dash.development.base_component import Component

from whyfuse.trace import Stage
from whyfuse.view.reading import VIEWS, Count, headline_counts
from whyfuse_app.learn.glossary import define
from whyfuse_app.tabs.explore.look import Look
from whyfuse_app.tabs.explore.moves import LEAVE_DETOUR, next_miss
from whyfuse_app.tabs.explore.trail import ABOUT_STAGES
from whyfuse_app.ui.components import attributes, segmented, sets, shortcut
from whyfuse_app.ui.graph import selects
from whyfuse_app.visit import Visit


def headline(visit: Visit) -> list[Component]:
    look = Look(visit)
    *counts, missed = map(_count, headline_counts(look.view))
    if target := next_miss(look):
        go_on = selects(target) | shortcut("m")
        missed = html.Button(missed, id="next-miss", title="Go to the next", **go_on)
    does = {
        name: sets(
            {"view": name, **LEAVE_DETOUR, **({"focus": None} if name == "overview" else {})}
        )
        | shortcut(str(number))
        for number, name in enumerate(VIEWS, 1)
    }
    views = segmented("view", "View", VIEWS, "" if look.detour else look.mode, does=does)
    return [html.Div([*counts, missed], className="counts"), views]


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


def _count(count: Count) -> Component:
    figure = html.B(count.figure, className="alert" if count.is_alert else None)
    return html.Span([figure, f" {count.label}"], title=define(count.term) if count.term else None)


def _changes(stage: Stage) -> int:
    return len(stage.graph.members if stage.name == "Select" else stage.rewrites)

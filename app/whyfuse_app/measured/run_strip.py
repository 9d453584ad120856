"""The Run strip: the measured time of each subgraph and copy. A tab needs its panel and actions."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, Any

from dash import html
from dash.development.base_component import Component

from whyfuse.graph import Graph
from whyfuse.view.palette import backend_colours
from whyfuse_app.measured import report
from whyfuse_app.measured.timing import (
    RUN_KEYS,
    WHOLE,
    cancel_runs,
    profile_of,
    runs_stamp,
    start_run,
    statuses,
)
from whyfuse_app.measured.words import in_ms, sum_in_ms, target_of
from whyfuse_app.panels import Panel
from whyfuse_app.ui.components import disclosure
from whyfuse_app.ui.graph import selects
from whyfuse_app.visit import Visit

if TYPE_CHECKING:
    from whyfuse.runtime import Profile
    from whyfuse.runtime.records import StepTime

_MOST_LABELLED = 10  # more steps leave their bars no room for words
_LEAST_SHARE = 0.004  # shorter steps are joined, or their gaps would misstate the proportions
_ROOMY_SHARE = 0.15  # enough for a bar to name its backend too


def _strip(visit: Visit) -> list[Component]:
    jobs, profile = statuses(visit), profile_of(visit)
    going = report.progress(visit, jobs)
    if profile:
        return _measured(visit, profile, going)
    if visit.result.errors:
        return [_line(html.P(report.CANNOT_RUN))]
    run = report.run_button("Run", primary=True)
    if jobs[WHOLE].state == "failed":
        return [_line(run, report.failure(jobs[WHOLE].words))]
    if going:
        return [_line(*going)]
    what = "Measure each subgraph and copy"
    what += ", and look at every tensor," * visit.result.options.debug
    inputs = report.inputs_name(visit)
    return [_line(run, html.P(f"{what} on this machine{inputs and ', with '}{inputs}."))]


def _line(*children: Component) -> Component:
    return html.Div(list(children), className="run-line")


def _measured(visit: Visit, profile: Profile, going: list[Component]) -> list[Component]:
    facts = report.facts(visit, profile)
    if len(profile.steps) > _MOST_LABELLED:
        facts.append(_totals(profile.steps))
    total = html.B(in_ms(profile.total.ms, profile.stand_in))
    summary = html.P([total, " ", " · ".join(facts + report.devices(profile))])
    parts = [
        _line(summary, going[0] if going else report.run_button("Run again")),
        html.Div(_bars(visit.result.graph, profile.steps), className="run-bars"),
        *report.straying(profile),
    ]
    if notes := profile.notes:
        title = report.stand_in_title(profile) if profile.stand_in else "About these times"
        parts.append(disclosure(visit, "run-notes", title, "", lambda: list(map(html.P, notes))))
    return parts


def _totals(steps: list[StepTime]) -> str:
    places: dict[str, list[StepTime]] = defaultdict(list)
    for step in steps:
        places[f"on {step.backend}" if step.kind == "subgraph" else "between them"].append(step)
    return ", ".join(f"{sum_in_ms(places[name])} {name}" for name in sorted(places, reverse=True))


def _bars(graph: Graph, steps: list[StepTime]) -> list[Component]:
    colours = backend_colours(graph.backend_of.values())
    total = sum(step.time.ms for step in steps) or 1.0
    least = total * _LEAST_SHARE if len(steps) > _MOST_LABELLED else 0
    alone = {index for index, step in enumerate(steps) if step.time.ms >= least}
    groups: list[list[StepTime]] = []
    for index, step in enumerate(steps):
        if index == 0 or index in alone or index - 1 in alone:
            groups.append([])
        groups[-1].append(step)
    return [_bar(graph, group, colours, total) for group in groups]


def _bar(graph: Graph, steps: list[StepTime], colours: dict[str, int], total: float) -> Component:
    step, ms, time = steps[0], sum(each.time.ms for each in steps), sum_in_ms(steps)
    style: dict[str, Any] = {"flexGrow": 1000 * ms / total}
    if len(steps) > 1:
        title = f"{len(steps):,} shorter steps · {time}"
        return html.Div(title=title, style=style, className="run-rest")
    name = step.kind
    if step.kind == "subgraph":
        colour = colours[step.backend]
        style |= {f"--bar{part}": f"var(--graph-{colour}{part})" for part in ("", "-fill", "-ink")}
        name = step.label if ms > _ROOMY_SHARE * total else step.label.rpartition(" · ")[2]
    title = f"{step.label} · {time} on {step.device}" + f"\nStand-in: {step.why}" * step.stand_in
    does = selects(target_of(graph, step))
    return html.Button([html.Span(name), html.B(time)], title=title, style=style, **does)


def _stamp(visit: Visit) -> object:
    return runs_stamp(visit), visit.is_open("run-notes")


RUN_STRIP = Panel("run-strip", _strip, RUN_KEYS, stamp=_stamp)
RUN_ACTIONS = {"run": start_run, "cancel": cancel_runs}

"""The Run strip: the measured time of each subgraph and copy. A tab needs its panel and actions."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, Any

from dash import html
from dash.development.base_component import Component

from whyfuse.text import count
from whyfuse.view.palette import backend_colours
from whyfuse_app.state import OPTION_KEYS
from whyfuse_app.tabs import Panel
from whyfuse_app.timing import cancel_run, job_of, profile_of, profile_stamp, start_run
from whyfuse_app.ui.components import acts, attributes, disclosure
from whyfuse_app.ui.graph import Target, selects
from whyfuse_app.visit import Visit

if TYPE_CHECKING:
    from whyfuse.runtime import Profile
    from whyfuse.runtime.records import StepTime

_MOST_LABELLED = 10  # more steps leave their bars no room for words
_LEAST_SHARE = 0.004  # shorter steps are joined, or their gaps would misstate the proportions
_ROOMY_SHARE = 0.15  # enough for a bar to name its backend too


def _strip(visit: Visit) -> list[Component]:
    job, profile = job_of(visit), profile_of(visit)
    if profile:
        return _measured(visit, profile)
    if job and job.state not in ("failed", "cancelled"):
        visit.again()
        bar = html.Progress(value=str(job.fraction), **attributes(aria_label="Progress"))
        cancel = html.Button("Cancel", id="run-button", className="button", **acts("cancel"))
        return [_line(cancel, html.P(f"{job.label}…"), bar)]
    if visit.result.errors:
        return [_line(html.P("Nothing can be timed while a layer has no backend."))]
    run = html.Button("Run", id="run-button", className="button primary", **acts("run"))
    if job and job.error:
        return [_line(run, html.P(job.error, className="failed", role="alert"))]
    return [_line(run, html.P("Measure each subgraph and copy on this machine."))]


def _line(*children: Component) -> Component:
    return html.Div(list(children), className="run-line")


def _measured(visit: Visit, profile: Profile) -> list[Component]:
    from whyfuse.runtime.profiles import format_ms

    facts = [f"median of {count(profile.runs, 'run')}"]
    facts += [f"{name} = {size} assumed" for name, size in profile.assumed.items()]
    if len(profile.steps) > _MOST_LABELLED:
        totals: dict[str, float] = defaultdict(float)
        for step in profile.steps:
            totals[f"on {step.backend}" if step.kind == "subgraph" else "between them"] += (
                step.time.ms
            )
        facts.append(
            ", ".join(
                f"{format_ms(ms)} ms {name}" for name, ms in sorted(totals.items(), reverse=True)
            )
        )
    facts += dict.fromkeys(step.device for step in profile.steps if step.kind == "subgraph")
    summary = html.P(
        [
            html.B(f"{format_ms(profile.total.ms)} ms{'*' * profile.stand_in}"),
            " ",
            " · ".join(facts),
        ]
    )
    again = html.Button("Run again", id="run-button", className="button", **acts("run"))
    parts = [_line(summary, again), html.Div(_bars(visit, profile.steps), className="run-bars")]
    if profile.numbers and profile.numbers.notice:
        parts.append(html.P(profile.numbers.notice, className="failed", role="alert"))
    if notes := profile.notes:
        stand_ins = dict.fromkeys(
            step.backend for step in profile.steps if step.stand_in and step.kind == "subgraph"
        )
        title = f"* Measured on a stand-in for {' and '.join(stand_ins) or 'the device'}"
        title = title if profile.stand_in else "About these times"
        parts.append(disclosure(visit, "run-notes", title, "", lambda: list(map(html.P, notes))))
    return parts


def _bars(visit: Visit, steps: list[StepTime]) -> list[Component]:
    colours = backend_colours(visit.result.graph.backend_of.values())
    total = sum(step.time.ms for step in steps) or 1.0
    least = total * _LEAST_SHARE if len(steps) > _MOST_LABELLED else 0
    alone = {index for index, step in enumerate(steps) if step.time.ms >= least}
    groups: list[list[StepTime]] = []
    for index, step in enumerate(steps):
        if index == 0 or index in alone or index - 1 in alone:
            groups.append([])
        groups[-1].append(step)
    return [_bar(group, colours, total) for group in groups]


def _bar(steps: list[StepTime], colours: dict[str, int], total: float) -> Component:
    from whyfuse.runtime.profiles import format_ms

    step, ms = steps[0], sum(each.time.ms for each in steps)
    star = "*" * any(each.stand_in for each in steps)
    style: dict[str, Any] = {"flexGrow": 1000 * ms / total}
    time = f"{format_ms(ms)} ms{star}"
    if len(steps) > 1:
        title = f"{len(steps):,} shorter steps · {time}"
        return html.Div(title=title, style=style, className="run-rest")
    if step.kind == "subgraph" and step.subgraph is not None:
        colour = colours[step.backend]
        style |= {f"--bar{part}": f"var(--graph-{colour}{part})" for part in ("", "-fill", "-ink")}
        name = step.label if ms > _ROOMY_SHARE * total else step.label.rpartition(" · ")[2]
        does = selects(Target(step.subgraph, "group"))
    else:
        name, does = step.kind, selects(Target(step.layers[0])) if step.layers else {}
    title = f"{step.label} · {format_ms(ms)} ms on {step.device}"
    title += f"\nStand-in: {step.why}" * step.stand_in
    return html.Button([html.Span(name), html.B(time)], title=title, style=style, **does)


def _stamp(visit: Visit) -> object:
    job = job_of(visit)
    return job and job.state, profile_stamp(visit), visit.is_open("run-notes")


RUN_STRIP = Panel("run-strip", _strip, OPTION_KEYS, stamp=_stamp)
RUN_ACTIONS = {"run": start_run, "cancel": cancel_run}

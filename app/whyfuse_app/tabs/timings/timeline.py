"""The run's steps end to end, in a lane for each backend."""

from collections.abc import Sequence

from dash import html
from dash.development.base_component import Component

from whyfuse.graph import Graph
from whyfuse.runtime.records import StepTime
from whyfuse.text import count
from whyfuse.view.palette import NEUTRAL, backend_colours
from whyfuse_app.measured.timing import profile_of
from whyfuse_app.measured.words import device_of, in_ms, spread, sum_in_ms, target_of
from whyfuse_app.tabs.timings.charts import Bar, Figure, bars, figure, plain
from whyfuse_app.tabs.timings.parts import heading
from whyfuse_app.visit import Visit

_MOST_BARS = 600  # with more steps, the short ones that share a pixel or two are joined
_LEAST_SHARE_FOR_WORDS = 0.02


def about(visit: Visit) -> list[Component]:
    profile = profile_of(visit)
    if profile is None:
        return []
    words = f"The medians of {count(len(profile.steps), 'step')}, end to end"
    if between := [step for step in profile.steps if step.kind != "subgraph"]:
        words += f"; the hatched ones move data, in {sum_in_ms(between)}"
    return [
        heading("Timeline", html.Small("Drag to zoom, double-click to go back")),
        html.P(f"{words}. {profile.mismatch}"),
    ]


def chart(visit: Visit) -> Figure | None:
    profile = profile_of(visit)
    return timeline(visit.result.graph, profile.steps) if profile else None


def timeline(graph: Graph, steps: Sequence[StepTime]) -> Figure:
    lanes: dict[str, list[StepTime]] = {}
    for step in steps:
        lanes.setdefault(step.backend, []).append(step)
    rows, colours = {name: row for row, name in enumerate(lanes)}, backend_colours(lanes)
    total = sum(step.time.ms for step in steps) or 1.0

    def bar(start: float, group: list[StepTime]) -> Bar:
        step = max(group, key=lambda each: each.time.ms)
        ms, time = sum(each.time.ms for each in group), sum_in_ms(group)
        lines = [
            step.label,
            f"{in_ms(step.time.ms, step.stand_in)} (middle half {spread(step.time)})",
            device_of(step),
        ]
        if len(group) > 1:
            lines.append(f"and {count(len(group) - 1, 'shorter step')}: {time} in all")
        moves = step.kind != "subgraph"
        name = step.kind if moves else step.label.removeprefix(f"{step.backend} · ")
        text = [name, time] if ms > _LEAST_SHARE_FOR_WORDS * total else []
        colour = NEUTRAL if moves else colours[step.backend]
        return Bar(
            rows[step.backend], start, ms, colour, lines, text, target_of(graph, step), moves
        )

    labels = [_label(name, lane) for name, lane in lanes.items()]
    drawn = [bar(start, group) for start, group in _groups(steps, total)]
    return figure([bars(drawn, 0.8)], labels, 48, zooms=True)


def _label(backend: str, lane: Sequence[StepTime]) -> str:
    computing = [step for step in lane if step.kind == "subgraph"]
    return f"<b>{plain(backend, 20)}</b><br>{sum_in_ms(computing) if computing else 'no layers'}"


def _groups(steps: Sequence[StepTime], total: float) -> list[tuple[float, list[StepTime]]]:
    """The steps of each bar, and when it starts."""
    slot = total / _MOST_BARS if len(steps) > _MOST_BARS else 0.0
    groups: dict[object, tuple[float, list[StepTime]]] = {}
    start = 0.0
    for index, step in enumerate(steps):
        key = (step.backend, start // slot) if step.time.ms < slot else index
        groups.setdefault(key, (start, []))[1].append(step)
        start += step.time.ms
    return list(groups.values())

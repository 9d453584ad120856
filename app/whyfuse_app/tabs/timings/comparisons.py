"""Two ways to run the same thing, side by side: CPU and GPU, before and after, fp32 and fp16."""

from collections.abc import Sequence
from functools import reduce

from dash import html
from dash.development.base_component import Component

from whyfuse.runtime.records import Comparison, Side
from whyfuse.runtime.webgpu import WebGpuRunner
from whyfuse.text import count
from whyfuse.view.palette import NEUTRAL, backend_colours
from whyfuse_app.measured.timing import profile_of, statuses
from whyfuse_app.measured.words import device_of, in_ms, spread
from whyfuse_app.tabs.timings.charts import Bar, Figure, bars, captions, figure, plain
from whyfuse_app.tabs.timings.parts import heading, without_result
from whyfuse_app.ui.components import attributes, flips
from whyfuse_app.ui.graph import Target
from whyfuse_app.visit import Visit

_TITLES = {"substitutions": "Before and after substitutions", "fp16": "fp32 and fp16"}
_FIRST_SUBGRAPHS, _MOST_SUBGRAPHS = 6, 300
_ALL = "subgraphs"  # the disclosure
_DEVICE_COLOURS = [backend_colours(())[name] for name in ("CpuAcc", "GpuAcc")]
_WHOLE_RUN_COLOURS = (12, 10)  # no backend has these hues


def _found(visit: Visit, kind: str) -> list[Comparison]:
    profile = profile_of(visit)
    return [each for each in profile.comparisons if each.kind == kind] if profile else []


def _verdict(comparison: Comparison) -> str:
    return comparison.verdict + "*" * any(side.stand_in for side in comparison.sides)


def _stand_ins(visit: Visit, found: Sequence[Comparison]) -> list[Component]:
    """The reasons for stars that the notes on the whole run have not given."""
    profile = profile_of(visit)
    said = list(profile.notes) if profile else []
    before = len(said)
    for why in dict.fromkeys(side.why for each in found for side in each.sides):
        if rest := reduce(lambda words, note: words.replace(note, ""), said, why).strip():
            said.append(rest)
    news = " ".join(said[before:])
    return [html.P(f"* {news}", title=news, className="why")] if news else []


def about_whole_runs(kind: str, visit: Visit) -> list[Component]:
    if not profile_of(visit):
        return []
    found = _found(visit, kind)
    if not found:
        return [heading(_TITLES[kind]), without_result(statuses(visit)[kind])]
    [comparison] = found
    verdict, turns = _verdict(comparison), f" in {comparison.runs:,} turns each"
    words: list[Component | str]
    if len({side.why for side in comparison.sides}) > 1:  # the stand-in may be all that differs
        words = [html.B("Not like for like: "), verdict, turns]
    else:
        words = [html.B(verdict.capitalize() if comparison.faster is None else verdict), turns]
    return [heading(_TITLES[kind]), html.P(words), *_stand_ins(visit, found)]


def whole_runs_chart(kind: str, visit: Visit) -> Figure | None:
    found = _found(visit, kind)
    if not found:
        return None
    sides = found[0].sides
    drawn = [
        Bar(row, 0, side.time.ms, _WHOLE_RUN_COLOURS[row], _lines(side.label, side))
        for row, side in enumerate(sides)
    ]
    spreads = {
        "symmetric": False,
        "array": [side.time.high_ms - side.time.ms for side in sides],
        "arrayminus": [side.time.ms - side.time.low_ms for side in sides],
        "color": "var(--muted)",
        "thickness": 1,
        "width": 3,
    }
    times = [(row, x.time.high_ms, in_ms(x.time.ms, x.stand_in)) for row, x in enumerate(sides)]
    traces = [bars(drawn, 0.7) | {"error_x": spreads}, captions(times)]
    return figure(traces, [plain(side.label) for side in sides], 28, room_right=60, ticks=4)


def about_devices(visit: Visit) -> list[Component]:
    status, found = statuses(visit)["devices"], _found(visit, "devices")
    if not profile_of(visit) or _has_said_no_gpu(visit):
        return []
    title = "Each subgraph on CPU and GPU kernels"
    if not found:
        return [heading(title), without_result(status)]
    wins = [sum(each.faster == side for each in found) for side in (1, 0, None)]
    star = "*" * any(side.stand_in for each in found for side in each.sides)
    verdict = html.B(f"Offloading pays for {wins[0]:,} of {count(len(found), 'subgraph')}{star}.")
    rest = f" It costs time for {wins[1]:,}." * bool(wins[1])
    rest += f" It makes no measurable difference for {wins[2]:,}." * bool(wins[2])
    rest += " The GPU's time includes the transfers there and back, which are hatched."
    return [heading(title, _more(visit, found)), html.P([verdict, rest]), *_stand_ins(visit, found)]


def _has_said_no_gpu(visit: Visit) -> bool:
    """The notes on the whole run do, if the CPU ran every step of a backend that wants a GPU."""
    profile, backends = profile_of(visit), visit.result.options.backends
    wanting = {each.name for each in backends if each.profile.runner == WebGpuRunner.name}
    steps = [step for step in profile.steps if step.backend in wanting] if profile else []
    on_cpu = bool(steps) and all(step.runner != WebGpuRunner.name for step in steps)
    return on_cpu and not _found(visit, "devices")


def _more(visit: Visit, found: Sequence[Comparison]) -> Component | None:
    if len(found) <= _FIRST_SUBGRAPHS:
        return None
    is_open = visit.is_open(_ALL)
    most = f"the {_MOST_SUBGRAPHS} slowest" if len(found) > _MOST_SUBGRAPHS else f"all {len(found)}"
    return html.Button(
        f"Show the {_FIRST_SUBGRAPHS} slowest" if is_open else f"Show {most}",
        id=f"open-{_ALL}",
        className="link",
        **flips("open", _ALL, replace=True),
        **attributes(aria_expanded=is_open),
    )


def devices_chart(visit: Visit) -> Figure | None:
    found = _found(visit, "devices")
    if not found:
        return None
    most = _MOST_SUBGRAPHS if visit.is_open(_ALL) else _FIRST_SUBGRAPHS
    if len(found) > _FIRST_SUBGRAPHS:
        found = sorted(found, key=lambda each: -max(side.time.ms for side in each.sides))[:most]
    drawn, words = [], []
    for index, each in enumerate(found):
        target = None if each.subgraph is None else Target(each.subgraph, "group")
        for side, colour, row in zip(
            each.sides, _DEVICE_COLOURS, (index - 0.19, index + 0.19), strict=True
        ):
            lines = [*_lines(f"{each.title} on the {side.label}", side), _verdict(each)]
            moving = min(side.transfers_ms, side.time.ms)  # they are timed in runs of their own
            computing = side.time.ms - moving
            drawn.append(Bar(row, 0, computing, colour, lines, target=target))
            if moving:
                drawn.append(
                    Bar(row, computing, moving, NEUTRAL, lines, target=target, hatched=True)
                )
            words.append((row, side.time.ms, f"{side.label} {in_ms(side.time.ms, side.stand_in)}"))
    labels = [f"<b>{plain(each.title, 32)}</b><br>{plain(_verdict(each))}" for each in found]
    return figure([bars(drawn, 0.33), captions(words)], labels, 48, room_right=90)


def _lines(title: str, side: Side) -> list[str]:
    time = f"{in_ms(side.time.ms, side.stand_in)} (middle half {spread(side.time)})"
    moving = f"{in_ms(side.transfers_ms, side.stand_in)} of that moves data"
    return [title, time, *[moving] * bool(side.transfers_ms), device_of(side)]

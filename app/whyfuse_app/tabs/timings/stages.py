"""How long the optimizer itself took."""

from dash import html
from dash.development.base_component import Component

from whyfuse.runtime.cpu import cpu_name
from whyfuse_app.measured.words import in_ms
from whyfuse_app.tabs.timings.charts import Bar, Figure, bars, captions, figure
from whyfuse_app.tabs.timings.parts import heading
from whyfuse_app.visit import Visit

_COLOUR = 12


def about(visit: Visit) -> list[Component]:
    total = sum(stage.ms for stage in visit.result.stages.values())
    words = f" on {cpu_name()}. Each stage was timed once, when it last had to run."
    return [heading("The optimizer's own stages"), html.P([html.B(in_ms(total, False)), words])]


def chart(visit: Visit) -> Figure:
    stages = [stage for stage in visit.result.stages.values() if not stage.skipped]
    drawn, times, start = [], [], 0.0
    for row, stage in enumerate(stages):
        time = in_ms(stage.ms, False)
        calls = [f"{in_ms(ms, False)} in {name}" for name, ms in stage.backend_ms.items()]
        drawn.append(Bar(row, start, stage.ms, _COLOUR, [stage.name, time, *calls]))
        start += stage.ms
        times.append((row, start, time))
    names = [stage.name for stage in stages]
    return figure([bars(drawn, 0.66), captions(times)], names, 22, room_right=60)

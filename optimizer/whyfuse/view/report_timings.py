"""A profile as parts of an HTML report. Every time comes with its device, and says if that was a
stand-in."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from whyfuse.errors import OptionError
from whyfuse.text import Text, count
from whyfuse.view.colours import Times
from whyfuse.view.palette import backend_colours
from whyfuse.view.report import Bar, Entry, Section, Strip, Target
from whyfuse.view.results import AFTER

if TYPE_CHECKING:
    from whyfuse.result import Result
    from whyfuse.runtime import Profile
    from whyfuse.runtime.records import StepTime

_MOST_STEPS = 10


class Timings:
    def __init__(self, result: Result, profile: Profile) -> None:
        graph = result.graph
        self._profile = profile
        self._colours = backend_colours(graph.backend_of.values())
        self._by_subgraph: dict[int, list[StepTime]] = defaultdict(list)
        self._alone = {id_: step for step in profile.layers for id_ in step.layers}
        timed: dict[int, tuple[int, str]] = {}
        for step in profile.steps:
            if step.kind == "subgraph" and step.subgraph is not None:
                self._by_subgraph[step.subgraph].append(step)
                timed |= dict.fromkeys(step.layers, (step.subgraph, step.backend))
            else:
                self._alone |= dict.fromkeys(step.layers, step)
        if timed != {id_: (each.id, each.backend) for id_, each in graph.subgraph_of.items()}:
            raise OptionError("That profile was measured on another result; use result.profile().")
        self.times = Times.of(profile)

    def strip(self) -> Strip:
        profile = self._profile
        subgraphs = [step for step in profile.steps if step.kind == "subgraph"]
        facts = [
            f"median of {count(profile.runs, 'run')}",
            *(f"{name} = {size} assumed" for name, size in profile.assumed.items()),
            *dict.fromkeys(step.device for step in subgraphs),
        ]
        stand_ins = " and ".join({step.backend: None for step in subgraphs if step.stand_in})
        return Strip(
            _ms(profile.total.ms, profile.stand_in),
            " · ".join(facts),
            list(map(self._bar, profile.steps)),
            f"* Measured on a stand-in for {stand_ins or 'the device'}" * profile.stand_in,
        )

    def section(self) -> Section:
        profile = self._profile
        slowest = sorted(profile.steps, key=lambda step: -step.time.ms)[:_MOST_STEPS]
        entries = [_row(step.label, [step]) for step in slowest]
        if profile.numbers and profile.numbers.notice:
            entries.insert(0, Entry("The numbers are off", [profile.numbers.notice], tone="alert"))
        if profile.notes:
            entries.append(Entry("About these times", profile.notes, ""))
        return Section("Slowest steps", entries)

    def of_subgraph(self, id_: int) -> list[Entry]:
        return [_row("Time", self._by_subgraph[id_])] if id_ in self._by_subgraph else []

    def of_layer(self, id_: int) -> list[Entry]:
        return [_row("Time, alone", [self._alone[id_]])] if id_ in self._alone else []

    def _bar(self, step: StepTime) -> Bar:
        time = _ms(step.time.ms, step.stand_in)
        tooltip = f"{step.label} · {time} on {step.device}"
        tooltip += f"\nStand-in: {step.why}" * step.stand_in
        if step.kind == "subgraph" and step.subgraph is not None:
            group = Target(AFTER, "group", step.subgraph)
            return Bar(step.label, time, step.time.ms, tooltip, self._colours[step.backend], group)
        layer = Target(AFTER, "node", step.layers[0]) if step.layers else None
        return Bar(step.kind, time, step.time.ms, tooltip, None, layer)


def _row(title: str, steps: list[StepTime]) -> Entry:
    lines: list[Text | str] = [f"Measured on {' and '.join({x.device: None for x in steps})}."]
    lines += {
        f"That is a stand-in: {step.why.rstrip('.')}.": None for step in steps if step.stand_in
    }
    total = sum(step.time.ms for step in steps)
    return Entry(title, lines, _ms(total, any(step.stand_in for step in steps)))


def _ms(ms: float, stand_in: bool) -> str:
    from whyfuse.runtime.profiles import format_ms

    return f"{format_ms(ms)} ms{'*' * stand_in}"

"""A profile, and the forms in which it is shown and exported."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from whyfuse.runtime.measure import Time
from whyfuse.runtime.records import Comparison, Numbers, StepTime, plain
from whyfuse.runtime.statistics import format_error
from whyfuse.text import count, printable

_COLUMNS = (
    "kind", "label", "op", "backend", "subgraph", "ms", "low_ms", "high_ms", "setup_ms", "runner",
    "device", "stand_in", "why",
)  # fmt: skip
_FORMULA_STARTS = ("=", "+", "-", "@")
_WIDEST_LABEL = 48
_LARGEST_GAP, _NEGLIGIBLE_MS = 0.1, 0.5


@dataclass(frozen=True, kw_only=True, repr=False)
class Profile:
    total: Time  # of whole runs, with no timers between the steps
    runs: int
    steps: list[StepTime]
    layers: list[StepTime]  # each layer alone, if that was asked for
    comparisons: list[Comparison]
    numbers: Numbers | None
    seeded: bool  # whether the inputs were made up
    assumed: dict[str, int]  # the open sizes that were chosen for them
    notes: list[str]  # stand-ins and whatever else a reader of these times must know, each once

    @property
    def setup_ms(self) -> float:
        """Reading weights, making kernels, compiling shaders and the first run."""
        return sum(step.setup_ms for step in self.steps)

    @property
    def stand_in(self) -> bool:
        return any(step.stand_in for step in self.steps)

    @property
    def mismatch(self) -> str:
        """Blank, unless the steps do not add up to the whole run."""
        summed, whole = sum(step.time.ms for step in self.steps), self.total.ms
        if abs(summed - whole) <= max(_LARGEST_GAP * whole, _NEGLIGIBLE_MS):
            return ""
        why = "the machine was probably busy"
        if summed > whole:
            why += ", or waiting for a device after each step cost time"
        return f"The steps add up to {format_ms(summed)} ms, not {format_ms(whole)}: {why}."

    def __repr__(self) -> str:
        return f"<Profile: {count(len(self.steps), 'step')}, {format_ms(self.total.ms)} ms>"

    def __str__(self) -> str:
        return "\n".join(map(printable, self.lines()))

    def to_dict(self) -> dict[str, Any]:
        return {
            "total_ms": self.total.ms,
            "total_low_ms": self.total.low_ms,
            "total_high_ms": self.total.high_ms,
            "setup_ms": self.setup_ms,
            "runs": self.runs,
            "stand_in": self.stand_in,
            "seeded": self.seeded,
            "assumed": self.assumed,
            "notes": self.notes,
            "mismatch": self.mismatch,
            "steps": plain(self.steps),
            "layers": plain(self.layers),
            "comparisons": plain(self.comparisons),
            "numbers": plain(self.numbers),
        }

    def to_csv(self) -> str:
        """A row for each step, then one of the kind "layer" for each layer that was timed alone."""
        file = io.StringIO()
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        for row in (*plain(self.steps), *(row | {"kind": "layer"} for row in plain(self.layers))):
            writer.writerow(_cell(row[column]) for column in _COLUMNS)
        return file.getvalue()

    def to_trace(self) -> dict[str, Any]:
        """For Perfetto: each step's median, end to end, in a lane for each backend."""
        lanes = {name: n for n, name in enumerate({s.backend: None for s in self.steps}, 1)}
        events: list[dict[str, Any]] = [
            {"ph": "M", "name": "thread_name", "pid": 1, "tid": lane, "args": {"name": name}}
            for name, lane in lanes.items()
        ]
        start = 0
        for step in self.steps:
            length = round(1e6 * step.time.ms)  # whole nanoseconds, or rounding makes steps overlap
            events.append(
                {
                    "ph": "X",
                    "name": step.label + " (stand-in)" * step.stand_in,
                    "cat": step.kind,
                    "pid": 1,
                    "tid": lanes[step.backend],
                    "ts": start / 1e3,
                    "dur": length / 1e3,
                    "args": plain(step),
                }
            )
            start += length
        return {"traceEvents": events, "displayTimeUnit": "ms"}

    def lines(self) -> Iterator[str]:
        """The text that `whyfuse run` prints."""
        yield from _table("Step", self.steps)
        yield ""
        yield (
            f"Whole run: {_with_spread(self.total, self.stand_in)}, the median of {self.runs} runs."
            f" Set-up and first run: {format_ms(self.setup_ms)} ms."
        )
        if self.seeded:
            sizes = ", ".join(f"{name}={size}" for name, size in self.assumed.items())
            yield f"The inputs were seeded{sizes and ', with these sizes assumed: '}{sizes}."
        yield from filter(None, [*self.notes, self.mismatch])
        if self.layers:
            yield ""
            yield from _table("Layer, alone", sorted(self.layers, key=lambda each: -each.time.ms))
        if self.comparisons:
            yield ""
            yield from map(_comparison_in_words, self.comparisons)
        if self.numbers:
            yield ""
            yield from _numbers_in_words(self.numbers)


def format_ms(ms: float) -> str:
    return f"{ms:,.{3 if ms < 1 else 2 if ms < 100 else 0}f}"


def _with_spread(time: Time, stand_in: bool) -> str:
    spread = f"{format_ms(time.low_ms)}–{format_ms(time.high_ms)}"
    return f"{format_ms(time.ms)} ms ({spread}{', stand-in' * stand_in})"


def _cell(value: object) -> object:
    """A spreadsheet would run a name that looks like a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def _short(text: str) -> str:
    half = _WIDEST_LABEL // 2
    return text if len(text) <= _WIDEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"


def _aligned(rows: Sequence[Sequence[str]], aligns: str) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, aligns, widths, strict=True)
        yield "  ".join(f"{cell:{align}{width}}" for cell, align, width in cells).rstrip()


def _table(heading: str, steps: Sequence[StepTime]) -> Iterator[str]:
    rows = [
        (
            _short(step.label),
            format_ms(step.time.ms),
            f"{format_ms(step.time.low_ms)}–{format_ms(step.time.high_ms)}",
            step.runner,
            step.device + ", stand-in" * step.stand_in,
        )
        for step in steps
    ]
    return _aligned([(heading, "ms", "Middle half", "Runner", "Device"), *rows], "<>><<")


def _comparison_in_words(comparison: Comparison) -> str:
    sides = (
        f"{side.label} {_with_spread(side.time, side.stand_in)}"
        + f" with {format_ms(side.transfers_ms)} ms of transfers" * bool(side.transfers_ms)
        for side in comparison.sides
    )
    return f"{comparison.title}: {', '.join(sides)}; {comparison.verdict}."


def _numbers_in_words(numbers: Numbers) -> Iterator[str]:
    rows = [
        (
            _short(tensor.name),
            *("" if value is None else f"{value:.4g}" for value in (seen.min, seen.max, seen.mean)),
            f"{seen.zeros:.0%}",
            f"{seen.nans:,}",
            f"{seen.infinities:,}",
            "" if tensor.error is None else format_error(tensor.error),
        )
        for tensor in numbers.tensors
        if (seen := tensor.statistics)
    ]
    if rows:
        heading = ("Tensor", "Min", "Max", "Mean", "Zeros", "NaN", "Inf", "Error")
        yield from _aligned([heading, *rows], "<>>>>>>>")
        yield ""
    if numbers.notice:
        yield numbers.notice
    elif numbers.output_errors:
        worst = format_error(max(numbers.output_errors.values()))
        yield f"The outputs are within {worst} of the unoptimized fp32 model's."
    if bad := numbers.first_bad:
        yield bad.message
        if bad.fix:
            yield bad.fix.message

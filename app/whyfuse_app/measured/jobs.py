"""Jobs for the worker that each measure one further part of a run. See whyfuse.jobs."""

from pathlib import Path
from typing import Any

from whyfuse import load, optimize
from whyfuse.jobs import profile_file
from whyfuse.options import Settings
from whyfuse.runtime import load_feeds
from whyfuse.runtime.comparisons import COMPARISONS, NothingToCompare
from whyfuse.runtime.execute import subject_of
from whyfuse.runtime.progress import Progress, part_of
from whyfuse.runtime.records import Comparison, StepTime

_SECONDS = 1.0
_LABELS = {
    "devices": "Comparing CPU and GPU",
    "substitutions": "Comparing before and after",
    "fp16": "Comparing fp32 and fp16",
}


def time_layers(
    path: Path, settings: Settings, inputs: Path | None, *, progress: Progress, **names: Any
) -> list[StepTime]:
    report = part_of(progress, 0, 1, "Timing each layer")
    settings = settings | {"debug": False}
    return profile_file(
        path, settings, inputs, layers=True, numbers=False, progress=report, **names
    ).layers


def compare(
    path: Path,
    settings: Settings,
    kind: str,
    inputs: Path | None,
    *,
    name: str,
    inputs_name: str,
    progress: Progress,
) -> list[Comparison] | str:
    """The comparisons of one kind, or the sentence that says why there are none."""
    report = part_of(progress, 0, 1, _LABELS[kind])
    report(0.0, "")
    result = optimize(load(path, settings.get("dims"), name=name), **settings)
    subject, _ = subject_of(result, load_feeds(inputs, inputs_name) if inputs else None)
    try:
        return list(COMPARISONS[kind](subject.but(debug=False), _SECONDS, report))
    except NothingToCompare as why:
        return str(why)

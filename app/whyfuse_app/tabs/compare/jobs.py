"""What the worker process runs for this tab. Each job opens its models anew."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from whyfuse import compare, load, optimize
from whyfuse.comparison import Comparison
from whyfuse.options import Settings
from whyfuse.runtime.progress import Progress


class File(NamedTuple):
    path: Path
    name: str


def two_files(
    before: File, after: File, dims: Mapping[str, int], run: bool, *, progress: Progress
) -> Comparison:
    progress(0.0, "Opening the models")
    first, second = (load(file.path, name=file.name) for file in (before, after))
    return compare(first, second, run=run, dims=dims, progress=progress)


def against_onnxruntime(
    file: File, settings: Settings, level: str, run: bool, *, progress: Progress
) -> Comparison:
    progress(0.0, "Opening the model")
    result = optimize(load(file.path, name=file.name), **settings)
    return compare(result, onnxruntime=level, run=run, progress=progress)


def two_settings(
    file: File, baseline: Settings, current: Settings, *, progress: Progress
) -> Comparison:
    progress(0.0, "Opening the model")
    model = load(file.path, name=file.name)
    results = optimize(model, **baseline), optimize(model, **current)
    return compare(*results, run=True, progress=progress)

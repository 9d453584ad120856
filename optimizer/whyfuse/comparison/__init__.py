"""What an optimizer did to a model: two files, a model and ONNX Runtime, or two settings."""

import os
from collections.abc import Mapping
from typing import Any

import onnx

from whyfuse.comparison.comparison import Comparison
from whyfuse.comparison.files import compare_models, sized
from whyfuse.comparison.region import Region
from whyfuse.errors import OptionError, suggest
from whyfuse.model import Model, load
from whyfuse.result import Result, optimize
from whyfuse.runtime.progress import Progress, ignore

__all__ = ["Comparison", "Region", "compare"]

Comparable = Model | Result | str | os.PathLike[str] | onnx.ModelProto


def compare(
    before: Comparable,
    after: Comparable | None = None,
    *,
    onnxruntime: str | None = None,
    run: bool = False,
    feeds: Mapping[str, Any] | None = None,
    dims: Mapping[str, int] | None = None,
    progress: Progress = ignore,
) -> Comparison:
    """Match two models, or two results of one model, into regions.

    In place of `after`, `onnxruntime` names the level at which ONNX Runtime optimizes `before`:
    "basic", "extended" or "all". With `run` or `feeds` both sides are executed too, on seeded
    inputs unless there are `feeds`. `dims` sets open input sizes. docs/compare.md has the rest.
    """
    run = run or feeds is not None
    if (after is None) == (onnxruntime is None):
        raise OptionError("Compare with either a second model or ONNX Runtime.")
    if after is None:
        from whyfuse.comparison.onnxruntime import compare_with_onnxruntime

        result = before if isinstance(before, Result) else optimize(before)
        result = result.rerun(dims={**result.options.dims, **dims}) if dims else result
        return compare_with_onnxruntime(result, str(onnxruntime), run, feeds, progress)
    if isinstance(before, Result) and isinstance(after, Result) and _share_a_model(before, after):
        from whyfuse.comparison.settings import compare_results

        first, second = (
            x.rerun(dims={**x.options.dims, **dims}) if dims else x for x in (before, after)
        )
        return compare_results(first, second, run, feeds, progress)
    progress(0.0, "Opening the models")
    models = _as_model(before), _as_model(after)
    open_dims = [name for model in models for name in model.open_dims]
    for name in dims or {}:
        if name not in open_dims:
            raise OptionError(
                f"Neither model has an input size named {name!r}{suggest(name, open_dims)}"
            )
    return compare_models(
        sized(models[0], dims or {}), sized(models[1], dims or {}), run, feeds, progress
    )


def _share_a_model(first: Result, second: Result) -> bool:
    a, b = first.model.source, second.model.source
    return a is b or (a.raw_data == b.raw_data and a.proto == b.proto)


def _as_model(given: Comparable) -> Model:
    if isinstance(given, Result):
        return load(given.to_onnx(), name=f"{given.model.name}, optimized")
    return given if isinstance(given, Model) else load(given)

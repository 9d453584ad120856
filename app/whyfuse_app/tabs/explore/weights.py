"""A layer's numbers: statistics of its weights, read only when asked for, and its quantization."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from dash import html
from dash.development.base_component import Component

from whyfuse.errors import ModelError
from whyfuse.graph import Constant, Graph, Layer, Quantization, dtypes
from whyfuse.graph.snapshot import peek
from whyfuse.text import count, format_bytes, format_shape
from whyfuse_app.ui.components import (
    chip,
    disclosure,
    fact_list,
    histogram,
    note,
    waiting,
)
from whyfuse_app.visit import Visit

_MOST_WEIGHTS = 8
_MOST_ELEMENTS = 2**27
_LEAST_ELEMENTS = 9  # fewer are shown in full with the inputs
_BINS = 32
_CHUNK = 2**20


class Statistics(NamedTuple):
    facts: dict[str, str]
    histogram: list[int]


def weight_rows(visit: Visit, graph: Graph, layer: Layer) -> list[Component]:
    names = [name for part in layer.nested() for name in part.inputs]
    stored = {
        name: value
        for name in names
        if (value := graph.constant(name) or graph.tensors[name].default)
        and value.size >= _LEAST_ELEMENTS
        and dtypes.NUMPY[value.dtype].kind not in "Oc"
    }
    if not stored:
        return []

    def content() -> list[Component]:
        parts = [_weight(visit, *each) for each in list(stored.items())[:_MOST_WEIGHTS]]
        rest = len(stored) - len(parts)
        return parts + [note(f"And {rest:,} more; look inside the layer for them.")] * bool(rest)

    size = sum(x.size * dtypes.NUMPY[x.dtype].itemsize for x in stored.values())
    return [disclosure(visit, "weights", "Weights", format_bytes(size), content)]


def statistics(value: Constant) -> Statistics | str:
    """Or a sentence on why there are none."""
    if value.size > _MOST_ELEMENTS:
        return f"With more than {_MOST_ELEMENTS:,} values, it is not read."
    try:
        flat = value.array().reshape(-1)
    except ModelError as error:
        return str(error)

    def chunks() -> Any:
        for start in range(0, flat.size, _CHUNK):
            chunk = flat[start : start + _CHUNK].astype(np.float64)
            if (finite := chunk[np.isfinite(chunk)]).size:
                yield finite

    sums = [(x.size, x.min(), x.max(), x.sum(), np.count_nonzero(x)) for x in chunks()]
    if not sums:
        return "None of its values is finite."
    sizes, lows, highs, totals, nonzeros = zip(*sums, strict=True)
    size, low, high = sum(sizes), min(lows), max(highs)
    with np.errstate(all="ignore"):
        mean = sum(totals) / size
        spread = np.sqrt(sum(np.square(x - mean).sum() for x in chunks()) / size)
        bins = (np.nan_to_num((x - low) / (high - low) * _BINS).astype(int) for x in chunks())
        histogram = sum(np.bincount(x.clip(0, _BINS - 1), minlength=_BINS) for x in bins)
    facts = {
        "Range": f"{low:.4g} to {high:.4g}",
        "Mean": f"{mean:.4g}",
        "Standard deviation": f"{spread:.4g}",
        "Zeros": f"{(size - sum(nonzeros)) / flat.size:.1%}",
    }
    if size < flat.size:
        facts["Not finite"] = count(flat.size - size, "value")
    return Statistics(facts, np.asarray(histogram).tolist() if low < high else [])


def _weight(visit: Visit, name: str, value: Constant) -> Component:
    kind = html.Small(f"{dtypes.name_of(value.dtype)} {format_shape(value.shape)}")
    parts: list[Any] = [html.Div([chip(name), kind], className="heading")]
    found = visit.later(("statistics", value), partial(statistics, value))
    if not isinstance(found, Statistics):
        parts.append(note(found) if found else waiting("Reading the weights…"))
        return html.Div(parts, className="weight")
    if any(found.histogram):
        parts.append(histogram(found.histogram, f"Histogram, {found.facts['Range']}"))
    return html.Div([*parts, fact_list(found.facts)], className="weight")


def quantization_rows(visit: Visit, graph: Graph, layer: Layer) -> list[Component]:
    quantized = {
        name: quantization
        for name in (*layer.inputs, *layer.outputs)
        if (quantization := graph.tensors[name].quantization)
    }
    if not quantized:
        return []

    def content() -> list[Component]:
        return [
            html.Div([chip(name), fact_list(_quantization(each))], className="weight")
            for name, each in list(quantized.items())[:_MOST_WEIGHTS]
        ]

    types = sorted({dtypes.name_of(graph.tensors[name].dtype) for name in quantized})
    return [disclosure(visit, "quantization", "Quantization", ", ".join(types), content)]


def _quantization(quantization: Quantization) -> dict[str, str]:
    scale, zero_point, axis = quantization
    facts = {"Scale": _values(scale), "Zero point": _values(zero_point) if zero_point else "0"}
    if scale.size > 1:
        facts["Scales"] = f"{scale.size:,}, along axis {axis}"
    return facts


def _values(constant: Constant) -> str:
    array = peek(constant)
    if array is None or not array.size:
        return count(constant.size, "value")
    low, high = float(array.min()), float(array.max())
    return f"{low:.6g}" if low == high else f"{low:.4g} to {high:.4g}"

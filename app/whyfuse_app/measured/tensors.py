"""The inspector's section on what a debug run saw in a layer's outputs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dash import html
from dash.development.base_component import Component

from whyfuse.graph import Graph, Layer
from whyfuse.text import count, format_shape
from whyfuse_app.measured.timing import profile_of
from whyfuse_app.ui.components import attributes, chip, histogram, note, section
from whyfuse_app.visit import Visit

if TYPE_CHECKING:
    from whyfuse.runtime.records import Statistics, TensorRecord

_MOST_TENSORS = 16


def tensor_sections(visit: Visit, layer: Layer | None) -> list[Component]:
    """`layer` is one of the result's last stage."""
    if layer is None or not visit.result.options.debug:
        return []
    profile = profile_of(visit)
    if profile is None or profile.numbers is None:
        return [section("Values", note("Run to see this layer's range, histogram and error."))]
    id_ = _maker(visit.result.graph, layer).id
    records = [each for each in profile.numbers.tensors if id_ in (each.layer, each.debug_layer)]
    shown = list(map(_tensor, records[:_MOST_TENSORS]))
    if rest := len(records) - len(shown):
        shown.append(note(f"Click a debug layer to see one of {count(rest, 'more output')}."))
    return [section("Values", *shown)] if shown else []


def _maker(graph: Graph, layer: Layer) -> Layer:
    """Copies and outputs show the tensor that they are handed."""
    while layer.kind in ("copy", "permute", "output") and (by := graph.producer(layer.inputs[0])):
        layer = by
    return layer


def _tensor(record: TensorRecord) -> Component:
    from whyfuse.runtime.numerics import TOLERANCE
    from whyfuse.runtime.statistics import format_error

    seen, error = record.statistics, record.error
    facts = []
    if seen:
        facts = [
            _fact("Mean", "none" if seen.mean is None else f"{seen.mean:.4g}"),
            _fact("Zeros", f"{100 * seen.zeros:.3g}%"),
            _fact("NaNs", f"{seen.nans:,}", bool(seen.nans)),
            _fact("Infinities", f"{seen.infinities:,}", bool(seen.infinities)),
        ]
    error_fact = _fact(
        "Error against fp32",
        "no counterpart" if error is None else format_error(error),
        error is not None and error > TOLERANCE,
        "The largest difference from the unoptimized fp32 model, as a share of its largest value",
    )
    kind = html.Small(f"{record.dtype} {format_shape(tuple(record.shape))}")
    save = html.Button(
        "Save as .npy", className="button", **attributes(data_save="npy", data_tensor=record.name)
    )
    return html.Div(
        [
            html.Header([chip(record.name), kind]),
            *([_histogram(seen)] if seen and seen.histogram else []),
            html.Dl([*facts, error_fact], className="facts"),
            save,
        ],
        className="values",
    )


def _fact(term: str, value: str, is_bad: bool = False, hint: str | None = None) -> Component:
    return html.Div([html.Dt(term), html.Dd(value, className="bad" * is_bad)], title=hint)


def _histogram(seen: Statistics) -> Component:
    assert seen.min is not None and seen.max is not None
    low, bins = seen.min, len(seen.histogram)
    width = seen.max / bins - low / bins
    hints = [
        f"{low + at * width:.4g} to {low + (at + 1) * width:.4g}: {count(n, 'value')}"
        for at, n in enumerate(seen.histogram)
    ]
    ends = [
        html.Span(["min ", html.B(f"{low:.4g}")]),
        html.Span(["max ", html.B(f"{seen.max:.4g}")]),
    ]
    bars = histogram(seen.histogram, "Histogram of the finite values", hints)
    return html.Figure([bars, html.Figcaption(ends)])

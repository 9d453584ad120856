"""The inspector's plain facts: attributes, tensors and weights; and pinning a layer."""

import reprlib
from collections.abc import Sequence
from typing import Any

import onnx
from dash import html
from dash.development.base_component import Component

from whyfuse.graph import Graph, Layer, dtypes
from whyfuse.graph.snapshot import peek
from whyfuse.text import Name, count, format_bytes, format_shape
from whyfuse_app import state
from whyfuse_app.tabs.explore.look import Look
from whyfuse_app.tabs.explore.manual import manual_rows
from whyfuse_app.tabs.explore.weights import quantization_rows, weight_rows
from whyfuse_app.ui.components import (
    Attributes,
    attributes,
    chip,
    disclosure,
    fact_list,
    note,
    sets,
)
from whyfuse_app.ui.graph import Target, selects

_MOST_LISTED = 40
_MOST_VALUES = 8


def pin(look: Look, layer: Layer, final: Layer) -> list[Component]:
    """Pins name layers as Simplify left them, so a PreCompiled one is pinned by its parts."""
    if final.holds("precompiled") and layer.id == final.id and layer.body:
        return []
    pins = state.family(look.visit.params, "pin")
    pinned = pins.get(layer.name)

    def choice(name: str | None) -> Component:
        return html.Button(
            name or "None",
            id=f"pin-{name or 'none'}",
            **sets({f"pin.{layer.name}": name}),
            **attributes(aria_pressed=name == pinned),
        )

    def content() -> list[Component]:
        choices = [choice(None), *(choice(each.name) for each in look.result.options.backends)]
        return [
            html.Div(
                choices, className="segmented", role="group", **attributes(aria_label="Pin to")
            ),
            note("That backend is asked first for this layer, and may still refuse it."),
        ]

    return [disclosure(look.visit, "pin", "Pin to a backend", pinned or "none", content)]


def layer_rows(look: Look, graph: Graph, layer: Layer) -> list[Component]:
    def facts() -> list[Component]:
        values = {name: _value(value) for name, value in layer.attrs.items()}
        parts = [fact_list(values)] if values else []
        for title, names in (("Inputs", layer.inputs), ("Outputs", layer.outputs)):
            if any(names):
                parts += [html.H4(title), tensors(look, graph, [x for x in names if x])]
        return parts

    visit = look.visit
    return [
        disclosure(visit, "facts", "Attributes, inputs, outputs", "", facts),
        *quantization_rows(visit, graph, layer),
        *weight_rows(visit, graph, layer),
        *manual_rows(visit, layer),
    ]


def tensors(look: Look, graph: Graph, names: Sequence[str]) -> Component:
    """A click on a computed tensor selects the layer that makes it."""

    def link(name: str) -> Attributes | None:
        id_ = graph.producer_ids.get(name)
        if look.detour and look.asked and id_ is not None:
            return selects(Target(id_, pane=look.asked.pane))
        return look.link(Name(name, id_))

    rows = [(chip(name, link(name)), _describe(graph, name)) for name in names[:_MOST_LISTED]]
    return _listing(rows, len(names)) if names else note("None.")


def _listing(rows: list[tuple[Component, str]], total: int) -> Component:
    items = [html.Li([name, html.Small(about)]) for name, about in rows]
    if total > len(rows):
        items.append(html.Li(html.Small(f"and {total - len(rows):,} more")))
    return html.Ul(items, className="listing")


def _describe(graph: Graph, name: str) -> str:
    tensor = graph.tensors[name]
    facts = [f"{dtypes.name_of(tensor.dtype)} {format_shape(tensor.shape)}"]
    constant = graph.constant(name)
    value = peek(constant) if constant and constant.size <= _MOST_VALUES else None
    if value is not None:
        facts.append(f"= {_value(tuple(value.ravel().tolist()))}")
    elif tensor.nbytes:
        facts.append(format_bytes(tensor.nbytes))
    if value is None and name not in graph.producer_ids:
        facts.append("overridable" if tensor.default else "constant")
    if name in graph.channels_last:
        facts.append("stored as NHWC")
    return " · ".join(facts)


def _value(value: Any) -> str:
    if isinstance(value, tuple):
        rest = ", …" * (len(value) > _MOST_LISTED)
        return ", ".join(map(_value, value[:_MOST_LISTED])) + rest
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, onnx.GraphProto):
        return f"a graph of {count(len(value.node), 'node')}"
    if isinstance(value, onnx.TensorProto):
        return f"{dtypes.name_of(value.data_type)} {format_shape(tuple(value.dims))}"
    return value[:200] if isinstance(value, str) else reprlib.repr(value)

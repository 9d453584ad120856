"""The inspector's plain facts: attributes, tensors and parts; and pinning a layer."""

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
from whyfuse_app.ui.components import attributes, chip, disclosure, note, sets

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
            html.Div(choices, className="segmented", role="group"),
            note("That backend is asked first for this layer, and may still refuse it."),
        ]

    return [disclosure(look.visit, "pin", "Pin to a backend", pinned or "none", content)]


def layer_rows(look: Look, layer: Layer) -> list[Component]:
    graph = look.graph

    def facts() -> list[Component]:
        values = [(name, _value(value)) for name, value in layer.attrs.items()]
        listing = [html.Div([html.Dt(name), html.Dd(value)]) for name, value in values]
        parts: list[Component] = [html.Dl(listing, className="facts")] if listing else []
        for title, names in (("Inputs", layer.inputs), ("Outputs", layer.outputs)):
            if any(names):
                parts += [html.H4(title), tensors(look, graph, [x for x in names if x])]
        return parts

    rows = [disclosure(look.visit, "facts", "Attributes, inputs, outputs", "", facts)]
    if layer.body:
        parts = [part for part in layer.nested() if part.body is None]

        def listing() -> Component:
            return _listing([(chip(x.name), x.op_type) for x in parts[:_MOST_LISTED]], len(parts))

        rows.append(disclosure(look.visit, "parts", "Parts", f"{len(parts):,}", listing))
    return rows


def tensors(look: Look, graph: Graph, names: Sequence[str]) -> Component:
    """A click on a computed tensor selects the layer that makes it."""
    rows = [
        (chip(name, look.link(Name(name, graph.producer_ids.get(name)))), _describe(graph, name))
        for name in names[:_MOST_LISTED]
    ]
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

"""The table of layers. It is sorted here and sent a page at a time, so thousands cost nothing."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from dash import html
from dash.development.base_component import Component

from whyfuse.runtime.records import StepTime
from whyfuse.view.palette import backend_colours, css_colour
from whyfuse_app.measured.timing import LAYERS, profile_of, statuses
from whyfuse_app.measured.words import device_of, in_ms, spread
from whyfuse_app.tabs.timings.parts import heading, without_result
from whyfuse_app.ui.components import attributes, sets, swatch
from whyfuse_app.ui.graph import Target, selects
from whyfuse_app.visit import Visit

_ROWS = 15
_COLUMNS: dict[str, tuple[str, Callable[[StepTime], Any]]] = {
    "order": ("#", lambda layer: 0),
    "name": ("Layer", lambda layer: _natural(layer.label)),
    "op": ("Op", lambda layer: layer.op),
    "backend": ("Backend", lambda layer: layer.backend),
    "time": ("Time", lambda layer: layer.time.ms),
}
_SORTS = [f"{sign}{column}" for column in _COLUMNS for sign in ("", "-")]


def _natural(name: str) -> list[str]:
    """So that layer.2 comes before layer.10."""
    parts = re.split(r"(\d+)", name.casefold())
    return [part.zfill(20) if index % 2 else part for index, part in enumerate(parts)]


def table(visit: Visit) -> list[Component]:
    profile = profile_of(visit)
    if profile is None:
        return []
    layers = profile.layers
    if not layers:
        return [heading("Layers"), without_result(statuses(visit)[LAYERS])]
    sort = visit.choice("sort", _SORTS, "-time")
    key = _COLUMNS[sort.removeprefix("-")][1]
    order = sorted(range(len(layers)), key=lambda at: (key(layers[at]), at), reverse=sort[0] == "-")
    pages = -(-len(layers) // _ROWS)
    page = int(visit.choice("page", list(map(str, range(1, pages + 1)))))
    head = [
        *(_sorter(column, sort) for column in _COLUMNS),
        html.Th("Middle half"),
        html.Th("Share"),
    ]
    rows = _rows(visit, layers, order[(page - 1) * _ROWS : page * _ROWS])
    return [
        heading("Layers", *_pager(page, pages, len(layers))),
        html.P("Each was timed alone, so together they can take longer than the whole run."),
        html.Table([html.Thead(html.Tr(head)), html.Tbody(rows)], className="layer-times"),
    ]


def _sorter(column: str, sort: str) -> Component:
    first, second = (f"-{column}", column) if column == "time" else (column, f"-{column}")
    direction = {column: "ascending", f"-{column}": "descending"}.get(sort)
    does = sets({"sort": second if sort == first else first, "page": None}, replace=True)
    button = html.Button(_COLUMNS[column][0], id=f"sort-{column}", **does)
    return html.Th(button, **attributes(aria_sort=direction))


def _pager(page: int, pages: int, count: int) -> list[Component]:
    def turn(sign: str, name: str, to: int) -> Component:
        return html.Button(
            sign,
            id=f"page-{name.lower()}",
            className="button",
            disabled=not 1 <= to <= pages,
            **sets({"page": str(to)}, replace=True),
            **attributes(aria_label=f"{name} page"),
        )

    if pages == 1:
        return []
    shown = f"{(page - 1) * _ROWS + 1:,}–{min(page * _ROWS, count):,} of {count:,}"
    return [html.Small(shown), turn("←", "Previous", page - 1), turn("→", "Next", page + 1)]


def _rows(visit: Visit, layers: Sequence[StepTime], places: Sequence[int]) -> list[Component]:
    colours = backend_colours(visit.result.graph.backend_of.values())
    times = [each.time.ms for each in layers]
    total, slowest = sum(times) or 1.0, max(times) or 1.0

    def row(at: int) -> Component:
        layer = layers[at]
        target, colour = Target(layer.layers[0]), colours[layer.backend]
        bar = {"--share": f"{layer.time.ms / slowest:.3f}", "--bar": css_colour(colour)}
        cells = [
            html.Td(f"{at + 1:,}"),
            html.Td(html.Button(html.Bdi(layer.label)), title=layer.label),
            html.Td(layer.op + " (as its parts)" * bool(layer.as_parts), title=layer.op),
            html.Td([swatch(colour), layer.backend]),
            html.Td(in_ms(layer.time.ms, layer.stand_in), title=f"{device_of(layer)}\n{layer.why}"),
            html.Td(spread(layer.time)),
            html.Td(f"{layer.time.ms / total:.1%}", style=bar),
        ]
        chosen = attributes(aria_current=str(target) == visit.params.get("sel"))
        return html.Tr(cells, **selects(target), **chosen)

    return list(map(row, places))

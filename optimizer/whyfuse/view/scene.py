"""Lays drawings out and packs them for assets/graph_scene.js.

A packed pane holds tables of columns. Each column is base64 of little-endian 32-bit integers, and
a column of text holds positions in the pane's `strings`. A list for each row (chips, counterparts,
a cluster's nodes) is two columns: `values`, and the `starts` that cut them into rows.
"""

import re
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count
from operator import attrgetter
from typing import Any

import numpy as np

from whyfuse.text import printable
from whyfuse.view.drawing import COLOURINGS, Drawing, Node, Shape
from whyfuse.view.layout import Ints, Layout, lay_out

Packed = dict[str, Any]

# assets/graph_nodes.js sets its text to these heights.
_TITLE_HEIGHT, _LINE_HEIGHT, _CHIPS_HEIGHT = 30, 14, 19
_WIDE_LETTER = re.compile(r"[A-Zmw=@%]|[^\0-\xb7]")
_LINE_LETTERS = 25  # of a subtitle, that fit across a layer
_PILL_SIZES = {Shape.TERMINAL: (132, 24), Shape.PILL: (124, 22)}


def lay_out_drawing(drawing: Drawing) -> Layout:
    """Where everything goes. Only sizes, edges and groups count, so the rest is free to change."""
    return _lay_out(drawing, _edge_ends(drawing, _positions(drawing)))


def pack_pane(
    drawing: Drawing, name: str, title: str = "", *, anchors: Mapping[int, int] = {}
) -> Packed:
    """One pane of a scene. Selections name it by `name`; `title` is shown in its corner.

    `anchors` gives a box the id of its first layer, by which the user's place outlasts the box.
    """
    nodes, edges, groups, clusters = drawing
    position = _positions(drawing)
    ends = _edge_ends(drawing, position)
    layout = _lay_out(drawing, ends)
    strings: dict[str, int] = defaultdict(count().__next__)

    def text(values: Iterable[str]) -> str:
        return _column(map(strings.__getitem__, values))

    chips, counterparts = _field(nodes, "chips"), _field(nodes, "counterparts")
    members = _field(clusters, "nodes")
    return {
        "name": name,
        "title": title,
        "width": layout.width,
        "height": layout.height,
        "nodes": {
            **{key: _column(_field(nodes, key)) for key in ("id", "shape", "group", "badge")},
            "box": _encode(layout.nodes),
            "title": text(_field(nodes, "title")),
            "subtitle": text(_field(nodes, "subtitle")),
            "colours": _column(chain.from_iterable(_field(nodes, "colours"))),
        },
        "chips": {"starts": _starts(chips), "values": text(chain.from_iterable(chips))},
        "counterparts": {
            "starts": _starts(counterparts),
            "values": _column(chain.from_iterable(counterparts)),
        },
        "edges": {
            "ends": _encode(ends),
            "label": text(_field(edges, "label")),
            "legs": _encode(layout.routes),
        },
        "legs": {"path": _encode(layout.legs)},
        "groups": {
            "id": _column(_field(groups, "id")),
            "box": _encode(layout.groups),
            "label": text(_field(groups, "label")),
            "colours": _column(chain.from_iterable(_field(groups, "colours"))),
        },
        "clusters": {
            "label": text(_field(clusters, "label")),
            "starts": _starts(members),
            "values": _column(map(position.__getitem__, chain.from_iterable(members))),
        },
        "anchors": list(anchors.items()),
        "strings": [each if each.isprintable() else _spelled_out(each) for each in strings],
    }


def pack_scene(panes: Sequence[Packed], subject: str = "") -> Packed:
    """One pane, or two linked ones from left to right.

    The renderer keeps the user's place and selection for as long as `subject` stays the same.
    """
    return {"subject": subject, "colourings": list(COLOURINGS), "panes": list(panes)}


def _spelled_out(text: str) -> str:
    """Control characters and bidi marks would hide or reorder a name. Summaries have lines."""
    return "\n".join(map(printable, text.split("\n")))


def _size(node: Node) -> tuple[int, int]:
    if node.shape in _PILL_SIZES:
        return _PILL_SIZES[node.shape]
    height = _TITLE_HEIGHT + _CHIPS_HEIGHT * bool(node.chips)
    if node.shape == Shape.SUMMARY:
        lines = node.subtitle.count("\n") + bool(node.subtitle)
        return 264, height + 8 + (_LINE_HEIGHT + 2) * lines
    fits_beside = not node.chips and _fits_in_a_line(node.title, node.subtitle)
    return 176, height + _LINE_HEIGHT * bool(node.subtitle and not fits_beside)


def _fits_in_a_line(title: str, subtitle: str) -> bool:
    spare = _LINE_LETTERS - 1.4 * len(title) - len(subtitle)
    return spare >= 0 and spare >= 0.4 * len(_WIDE_LETTER.findall(subtitle))


def _lay_out(drawing: Drawing, ends: Ints) -> Layout:
    sizes = _ints(chain.from_iterable(map(_size, drawing.nodes))).reshape(-1, 2)
    return lay_out(sizes, ends, _ints(_field(drawing.nodes, "group")), len(drawing.groups))


def _positions(drawing: Drawing) -> dict[int, int]:
    position = dict(zip(_field(drawing.nodes, "id"), count(), strict=False))
    if len(position) < len(drawing.nodes):
        raise ValueError("Two nodes of a drawing have the same id.")
    return position


def _edge_ends(drawing: Drawing, position: dict[int, int]) -> Ints:
    ids = chain.from_iterable(map(attrgetter("source", "target"), drawing.edges))
    return _ints(map(position.__getitem__, ids)).reshape(-1, 2)


def _field(records: Iterable[object], name: str) -> list[Any]:
    return list(map(attrgetter(name), records))


def _ints(values: Iterable[int]) -> Ints:
    return np.fromiter(values, np.int64)


def _column(values: Iterable[int]) -> str:
    return _encode(_ints(values))


def _starts(rows: Iterable[Sequence[object]]) -> str:
    return _encode(np.cumsum(_ints(chain([0], map(len, rows)))))


def _encode(values: Ints) -> str:
    return b64encode(values.astype("<i4").tobytes()).decode()

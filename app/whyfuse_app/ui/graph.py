"""The graph renderer as a part of a tab, and selections as a URL spells them."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from dash import html
from dash.development.base_component import Component

from whyfuse.view.results import AFTER
from whyfuse_app.ui.components import Attributes, attributes, sets

_SPELLING = re.compile(r"([\w-]+)\.(node|group)\.(-?\d{1,10})(?:\.(-?\d{1,10}))?")


class Target(NamedTuple):
    id: int
    kind: str = "node"  # or "group"
    pane: str = AFTER
    second: int | None = None  # the other node of a pair

    @classmethod
    def parse(cls, text: str) -> "Target | None":
        if not (match := _SPELLING.fullmatch(text)):
            return None
        pane, kind, id_, second = match.groups()
        return cls(int(id_), kind, pane, None if second is None else int(second))

    def __str__(self) -> str:
        pair = "" if self.second is None else f".{self.second}"
        return f"{self.pane}.{self.kind}.{self.id}{pair}"


def graph_host(id_: str, select: str | None = "sel") -> Component:
    """Where a "scene" panel is drawn. What the user picks there goes into the URL key `select`."""
    return html.Div(id=id_, className="graph-host", **attributes(data_select=select))


def selects(target: Target, key: str = "sel") -> Attributes:
    return sets({key: str(target)}, replace=True)


def focus(
    selection: Target | None = None,
    colouring: str = "backend",
    *,
    pane: str = AFTER,
    nodes: Iterable[int] = (),
    edges: Iterable[tuple[int, int]] = (),
    noted: Mapping[str, Iterable[int]] = {},
) -> dict[str, Any]:
    """What a "focus" panel renders. `nodes` and `edges` of `pane` are marked as at fault.

    `noted` has further nodes to ring, by pane.
    """
    return {
        "selection": selection and {k: v for k, v in selection._asdict().items() if v is not None},
        "colouring": colouring,
        "marks": {
            "pane": pane,
            "nodes": list(nodes),
            "edges": list(edges),
            "noted": {name: list(ids) for name, ids in noted.items()},
        },
    }

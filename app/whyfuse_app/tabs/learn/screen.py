"""What the tab's pages have in common: their parts, and the picture in the middle."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dash import html
from dash.development.base_component import Component

from whyfuse import Result
from whyfuse.text import count
from whyfuse.view.scene import Packed, pack_scene
from whyfuse_app import state
from whyfuse_app.state import Changes
from whyfuse_app.ui.components import attributes, sets
from whyfuse_app.visit import Visit

Pairs = Iterable[Sequence[int]]


class Screen:
    """A page of the tab. Each method renders one panel, which is empty unless it says more."""

    def __init__(self, visit: Visit) -> None:
        self.visit = visit

    def picture(self) -> dict[str, Any]:
        return picture([], "page")

    def head(self) -> Any:
        """Above the graph."""

    def aside(self) -> Any:
        """Beside the graph."""

    def foot(self) -> Any:
        """Below the graph."""

    def left(self) -> Any:
        """Below the list of pages."""

    def right(self) -> Any:
        """The right column."""


def picture(
    panes: Sequence[Packed],
    mode: str,
    *,
    clicks: Mapping[int, Changes] = {},
    current: int | None = None,
    nodes: Iterable[int] = (),
    edges: Pairs = (),
    arcs: Iterable[tuple[int, int, str]] = (),
    cycle: Pairs = (),
    cleared: Mapping[str, None] = {},
    subgraphs: Sequence[Mapping[int, int]] = (),
    run: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """What assets/learn.js shows. `mode` chooses the columns, in assets/learn.css.

    `clicks` has the change that a click on each node makes, and `cleared` that of a click beside
    them. `nodes`, `edges` and the labelled `arcs` are marked as at fault. So are the edges of a
    `cycle` between groups, with an arc wherever it goes on from another member of a group.
    `subgraphs` has, for each pane, the subgraph's number that each node is tagged with.
    """
    return {
        "scene": pack_scene(panes),
        "mode": mode,
        "clicks": {str(id_): changes for id_, changes in clicks.items()},
        "cleared": cleared,
        "current": current,
        "marks": {"nodes": list(nodes), "edges": list(edges)},
        "arcs": list(arcs),
        "cycle": list(cycle),
        "subgraphs": [{str(id_): n for id_, n in each.items()} for each in subgraphs],
        "run": run,
    }


def tally(number: int, one: str, many: str = "") -> Component:
    figure, _, noun = count(number, one, many).partition(" ")
    return html.Span([html.B(figure), f" {noun}"])


def button(label: Any, id_: str, changes: Changes, primary: bool = False) -> Component:
    look = "button primary" if primary else "button"
    return html.Button(label, id=id_, className=look, **sets(changes))


def explore_button(result: Result) -> Component:
    """Opens the page's sketch as a model. assets/learn.js uploads it like any other file."""
    changes = dict.fromkeys((*state.OPTION_KEYS, "sel", "stage")) | state.params_of(result.options)
    return html.Button(
        "Open in Explore",
        id="learn-explore",
        className="button",
        **attributes(data_explore=sets({**changes, "tab": "explore"})["data-set"]),
    )


def heading(kicker: str, title: str) -> Component:
    return html.Header([html.P(kicker), html.H2(title)], className="learn-heading")


def actions(*buttons: Component) -> Component:
    return html.Div(list(buttons), className="learn-actions")

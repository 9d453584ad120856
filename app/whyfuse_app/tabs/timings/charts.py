"""Plotly figures, as the plain data that assets/timings_charts.js draws.

A colour is a CSS variable, which the browser looks up for its theme. Plotly reads tags in all text
and %{} in templates, so all text goes through `plain`, and no figure has a template.
"""

from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

from whyfuse_app.ui.graph import Target

Figure = dict[str, Any]

_MARGIN = {"l": 4, "r": 8, "t": 2, "b": 24, "pad": 4}
_LONGEST_LINE = 72


class Bar(NamedTuple):
    row: float
    start: float
    ms: float
    colour: int  # of the palette
    about: Sequence[str]  # the lines of its tooltip
    text: Sequence[str] = ()  # the lines inside it, if they fit
    target: Target | None = None
    hatched: bool = False  # it moves data, and computes nothing


def plain(text: str, most: int = _LONGEST_LINE) -> str:
    return escape(text if len(text) <= most else f"…{text[1 - most :]}", quote=False)


def bars(each: Sequence[Bar], thickness: float) -> dict[str, Any]:
    def colours(part: str) -> list[str]:
        return [f"var(--graph-{bar.colour}{part})" for bar in each]

    hatching = {"shape": ["/" * bar.hatched for bar in each], "fillmode": "overlay"}
    return {
        "type": "bar",
        "orientation": "h",
        "y": [bar.row for bar in each],
        "base": [bar.start for bar in each],
        "x": [bar.ms for bar in each],
        "width": thickness,
        "marker": {
            "color": colours("-fill"),
            "line": {"color": colours(""), "width": 1},
            "cornerradius": 3,
            "pattern": hatching | {"fgcolor": colours(""), "size": 6, "solidity": 0.1},
        },
        "text": ["<br>".join(map(plain, bar.text)) for bar in each],
        "textfont": {"color": colours("-ink"), "size": 11},
        "textposition": "inside",
        "insidetextanchor": "start",
        "textangle": 0,
        "hoverinfo": "text",
        "hovertext": [
            "<br>".join([f"<b>{plain(bar.about[0])}</b>", *map(plain, bar.about[1:])])
            for bar in each
        ],
        "customdata": [str(bar.target or "") for bar in each],
    }


def captions(each: Sequence[tuple[float, float, str]]) -> dict[str, Any]:
    """Words to the right of places in the chart: (row, ms, words)."""
    return {
        "type": "scatter",
        "mode": "text",
        "y": [row for row, _, _ in each],
        "x": [ms for _, ms, _ in each],
        "text": [f"\N{NO-BREAK SPACE} {plain(words)}" for _, _, words in each],
        "textposition": "middle right",
        "textfont": {"color": "var(--text)", "size": 11.5},
        "cliponaxis": False,
        "hoverinfo": "skip",
    }


def figure(
    traces: Sequence[dict[str, Any]],
    rows: Sequence[str],
    row_height: int,
    *,
    room_right: int = 0,
    ticks: int = 8,
    zooms: bool = False,
) -> Figure:
    """Milliseconds across, and rows from the top. `rows` are their labels, already `plain`."""
    layout = {
        "height": len(rows) * row_height + _MARGIN["t"] + _MARGIN["b"],
        "margin": _MARGIN | {"r": _MARGIN["r"] + room_right},
        "barmode": "overlay",
        "dragmode": zooms and "zoom",
        "uniformtext": {"mode": "hide", "minsize": 11},
        "xaxis": {
            "rangemode": "tozero",
            "ticksuffix": " ms",
            "tickformat": ",~g",
            "nticks": ticks,
            "tickangle": 0,
            "fixedrange": not zooms,
            "gridcolor": "var(--rule)",
            "zerolinecolor": "var(--border)",
            "tickfont": {"size": 11},
        },
        "yaxis": {
            "range": [len(rows) - 0.5, -0.5],
            "tickvals": list(range(len(rows))),
            "ticktext": rows,
            "tickfont": {"color": "var(--text)"},
            "automargin": True,
            "fixedrange": True,
            "showgrid": False,
            "zeroline": False,
        },
    }
    return {"data": traces, "layout": layout}

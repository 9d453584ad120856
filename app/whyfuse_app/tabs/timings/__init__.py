"""Timings: what a run measured, in charts and a table, beside the graph.

Its URL keys are `inputs`, `sort` and `page` (of the layers), and Explore's `sel` and `colour`.
"""

from __future__ import annotations

from importlib.resources import files
from typing import TYPE_CHECKING

import flask

from whyfuse_app.panels import Page, Tab

if TYPE_CHECKING:
    from dash import Dash

    from whyfuse_app.store.library import Library


def _page() -> Page:
    from whyfuse_app.tabs.timings.page import PAGE

    return PAGE


def _register(app: Dash, library: Library) -> None:
    server: flask.Flask = app.server

    @server.get("/plotly.min.js")
    def plotly() -> flask.Response:
        return flask.send_file(str(files("plotly") / "package_data" / "plotly.min.js"))

    @server.post("/run/<any(csv, trace, npy):kind>")
    def run_file(kind: str) -> flask.Response:
        from whyfuse_app.measured.files import send_run_file

        return send_run_file(library, kind, flask.request.get_json())


TAB = Tab("timings", "Timings", 20, _page, kept=("sort",), register=_register)

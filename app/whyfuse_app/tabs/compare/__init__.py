"""Compare: the model against another file, against ONNX Runtime, or against a baseline.

Its URL keys are `with` (file, onnxruntime or baseline); `other`, `swap`, `level`, `norun` and
`base`, which say what is compared; `tint`; and `at` and `among`, which say where the user is.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import flask

from whyfuse_app.panels import Page, Tab

if TYPE_CHECKING:
    from dash import Dash

    from whyfuse_app.store.library import Library


def _page() -> Page:
    from whyfuse_app.tabs.compare.page import PAGE

    return PAGE


def _register(app: Dash, library: Library) -> None:
    def export_comparison(kind: str) -> flask.Response:
        from whyfuse_app.tabs.compare.export import download

        return download(library, kind, flask.request.get_json())

    app.server.post("/comparison/<any(json, html):kind>")(export_comparison)


TAB = Tab("compare", "Compare", 30, _page, kept=("level", "norun"), register=_register)

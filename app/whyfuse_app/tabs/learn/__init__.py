"""Learn: lessons, a stepper through the selectors, a sandbox and a glossary.

Its URL keys are `learn` (the page), `done` (finished lessons), `sketch` (the sandbox's graph),
`step`, and the family `try`, which holds whatever else was chosen on the current page.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from flask import Response, request

from whyfuse_app.panels import Page, Tab

if TYPE_CHECKING:
    from dash import Dash

    from whyfuse_app.store.library import Library


def _page() -> Page:
    from whyfuse_app.tabs.learn.page import PAGE

    return PAGE


def _register(app: Dash, library: Library) -> None:
    def sketch_file() -> Response:
        from whyfuse_app.tabs.learn.page import sketch_file

        return sketch_file(request.args)

    app.server.add_url_rule("/learn/sketch.onnx", view_func=sketch_file)


_KEPT = ("learn", "done", "sketch", "try.on", "try.algorithm")
TAB = Tab("learn", "Learn", 40, _page, kept=_KEPT, register=_register)

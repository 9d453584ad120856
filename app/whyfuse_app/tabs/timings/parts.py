"""What the sections of the tab share: a heading, and words for a part that has no result."""

from typing import Any

from dash import html
from dash.development.base_component import Component

from whyfuse_app.measured.report import failure
from whyfuse_app.measured.timing import Status
from whyfuse_app.ui.components import acts, waiting


def heading(title: str, *aside: Any) -> Component:
    return html.Header([html.H2(title), *aside])


def without_result(status: Status) -> Component:
    if status.state == "going":
        return waiting("Waiting to be measured…")
    if status.state == "done":
        return html.P(status.result or "This model has nothing to measure here.")
    if status.state == "failed":
        return failure([status.words, " ", _measure("Try again")])
    return html.P(["Not measured yet. ", _measure("Measure the rest")])


def _measure(title: str) -> Component:
    return html.Button(title, className="link", **acts("parts"))

"""The Export menu in the top bar."""

from dash import html
from dash.development.base_component import Component

from whyfuse_app.ui.components import attributes


def export_menu() -> Component:
    menu = [
        _entry("link", "Copy link", "To these options, this view and this selection."),
        _entry("html", "Interactive report", "One HTML file with no weights. It needs no server."),
        html.H2("Picture"),
        _pictures("view", "This view"),
        _pictures("whole", "Whole graph"),
        html.H2("Model and data"),
        _entry("onnx", "Optimized model", "Standard ONNX, with its weights."),
        _entry(
            "subgraph", "One subgraph", "The subgraph of what is selected, as a runnable model."
        ),
        _entry("json", "Report as JSON", "The result or, in Compare, the comparison."),
        _entry("dot", "Graph as DOT", "For Graphviz."),
    ]
    return html.Details(
        [html.Summary("Export", id="export"), html.Div(menu, className="menu")],
        className="dropdown export",
    )


def _entry(kind: str, title: str, about: str | None = None, label: str | None = None) -> Component:
    marks = attributes(data_export=kind, data_about=about, aria_label=label)
    return html.Button(title, id=f"export-{kind}", **marks)


def _pictures(extent: str, title: str) -> Component:
    buttons = [
        _entry(f"{extent}-{name.lower()}", name, label=f"{title} as {name}")
        for name in ("SVG", "PNG")
    ]
    return html.Div([html.Span(title), *buttons], className="export-pictures")

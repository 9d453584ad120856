"""The menu of models."""

from dash import html
from dash.development.base_component import Component

from whyfuse_app.store.library import Library
from whyfuse_app.store.samples import Listed, architectures, samples
from whyfuse_app.ui.components import attributes


def picker(library: Library) -> Component:
    opener = html.Button(
        "Open a file…",
        id="open-file",
        **attributes(
            data_pick=True,
            data_about="Or drop a model with its weight files, or a backend profile.",
        ),
    )
    menu = [
        opener,
        *map(_entry, filter(None, [library.given])),
        html.H2("Samples"),
        *map(_entry, samples()),
    ]
    if architectures():
        menu += [
            html.H2("Real architectures, with placeholder weights"),
            html.Div(list(map(_entry, architectures())), className="menu-grid"),
        ]
    return html.Details(
        [html.Summary(id="picker-title", title="Choose a model"), html.Div(menu, className="menu")],
        className="dropdown",
    )


def _entry(model: Listed) -> Component:
    return html.Button(
        model.title, **attributes(data_model=model.ref, data_about=model.shows or None)
    )

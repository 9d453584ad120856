"""The top bar's buttons for the theme and for the list of shortcuts, and that list."""

import json

from dash import html
from dash.development.base_component import Component

from whyfuse_app.ui.components import attributes, shortcut

SHORTCUTS = {
    "Finding": {
        "/": "Search",
        "n p": "Next and previous match or difference",
        "m": "Next missed fusion",
        "f": "Only the selection's neighbours",
        "u": "Only what feeds the selection",
    },
    "Moving": {
        "↑ ↓": "Along an edge",
        "← →": "To a layer beside this one",
        "Enter": "Open a box, or look inside a layer",
        "Backspace": "Close it, or go back out",
        "Esc": "Select nothing",
        "+ - 0": "Zoom in, zoom out and fit",
    },
    "Views": {
        "1 2 3": "Overview, layers, before and after",
        "[ ]": "Previous and next stage",
        ", .": "Previous and next rewrite",
    },
    "Page": {"t": "Light or dark", "?": "This list"},
}


def tools() -> list[Component]:
    """assets/shell_theme.js and shell_keys.js make them work."""
    return [
        html.Button(
            id=id_, className="tool", title=label, **attributes(aria_label=label), **shortcut(key)
        )
        for id_, label, key in (
            ("theme", "Switch between light and dark", "t"),
            ("help", "Keyboard shortcuts", "?"),
        )
    ]


def shortcut_list() -> Component:
    """Its rows are made in the browser when it is first opened, which keeps them off the start."""
    return html.Dialog(
        id="shortcuts",
        **attributes(aria_label="Keyboard shortcuts", data_groups=json.dumps(SHORTCUTS)),
    )

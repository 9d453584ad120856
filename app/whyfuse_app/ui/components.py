"""Small shared components. A control holds the change that it makes, for assets/shell_input.js."""

import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from dash import dcc, html
from dash.development.base_component import Component

from whyfuse.text import Name, Text
from whyfuse.view.palette import css_colour
from whyfuse_app.state import Changes
from whyfuse_app.visit import Visit

Attributes = dict[str, Any]
Link = Callable[[Name], Attributes | None]  # what a click on a name does, if anything
_MOST_IN_SENTENCE = 36  # characters of a name; more would not fit the inspector's width


def attributes(**values: object) -> Attributes:
    """`aria_label="x"` as `aria-label`. None is left out, and a bool is spelled as ARIA does."""
    return {
        name.replace("_", "-"): str(value).lower() if isinstance(value, bool) else value
        for name, value in values.items()
        if value is not None
    }


def sets(changes: Changes, *, replace: bool = False, undo: str | None = None) -> Attributes:
    """A click changes these keys. `replace` adds no step for Back; `undo` words an Undo notice."""
    return attributes(data_set=json.dumps(changes), data_replace=replace or None, data_undo=undo)


def flips(key: str, item: str = "1", *, replace: bool = False) -> Attributes:
    """A click adds an item to a key's list, or takes it out."""
    return attributes(data_flip=key, data_item=item, data_replace=replace or None)


def acts(action: str) -> Attributes:
    return attributes(data_action=action)


def shortcut(key: str) -> Attributes:
    """Pressing the key clicks this button. ui/shortcuts.py lists the keys."""
    return attributes(aria_keyshortcuts=key or None)


def button(label: Any, id_: str, does: Attributes) -> Component:
    return html.Button(label, id=id_, className="button", **does)


def fact_list(facts: Mapping[str, Any]) -> Component:
    rows = [html.Div([html.Dt(name), html.Dd(value)]) for name, value in facts.items()]
    return html.Dl(rows, className="facts")


def section(title: str, *children: Any, hint: str | None = None) -> Component:
    return html.Section([html.H2(title, title=hint), *children], className="section")


def switch(label: Any, on: bool, does: Attributes, id_: str, hint: str | None = None) -> Component:
    return html.Button(
        label,
        id=id_,
        className="switch",
        role="switch",
        title=hint,
        **does,
        **attributes(aria_checked=on),
    )


def segmented(
    key: str,
    label: str,
    choices: Mapping[str, str],
    chosen: str,
    hints: Mapping[str, str] = {},
    does: Mapping[str, Attributes] = {},
) -> Component:
    """One button for each value of a key. `choices` has their titles; their ids are KEY-VALUE.

    `does` is for buttons that do more than set the key.
    """
    buttons = [
        html.Button(
            title,
            id=f"{key}-{value}",
            title=hints.get(value),
            **does.get(value, sets({key: value})),
            **attributes(aria_pressed=value == chosen),
        )
        for value, title in choices.items()
    ]
    return html.Div(buttons, className="segmented", role="group", **attributes(aria_label=label))


def field(key: str, label: str, value: str, placeholder: str = "") -> Component:
    """A number that sets its key on Enter, or when it loses focus.

    It follows the URL by itself. Leave its key out of its panel's, or a render would wipe out
    what the user is typing into the next field.
    """
    box = dcc.Input(
        id=f"field-{zlib.crc32(key.encode()):x}",
        value=value,
        placeholder=placeholder,
        inputMode="numeric",
        autoComplete="off",
    )
    return html.Label([html.Span(label), box], className="field", **attributes(data_field=key))


def disclosure(
    visit: Visit, name: str, title: Any, aside: Any, content: Callable[[], Any]
) -> Component:
    """A row that opens. Its content is made only then, so its panel's keys must have "open"."""
    is_open = visit.is_open(name)
    button = html.Button(
        [html.Span(title), html.Span(aside, className="aside")],
        id=f"open-{name}",
        **flips("open", name, replace=True),
        **attributes(aria_expanded=is_open),
    )
    body = [html.Div(content(), className="disclosed")] if is_open else []
    return html.Div([button, *body], className="disclosure")


def card(title: Any, *children: Any, tone: str = "plain") -> Component:
    """`tone` is "plain", "alert", "warning" or "good"."""
    heading = [html.H3(title)] if title else []
    return html.Div([*heading, *children], className=f"card card-{tone}")


def rich(text: Text | str, link: Link | None = None, scope: str = "") -> list[Any]:
    """A sentence with its names as code chips, which are buttons where `link` gives them a job.

    Names that begin with `scope`, such as "/encoder/layer.3", are shown without it.
    """
    parts: list[Any] = []
    for piece in [text] if isinstance(text, str) else text.pieces():
        if isinstance(piece, Name):
            parts.append(chip(piece.text, link(piece) if link else None, _MOST_IN_SENTENCE, scope))
        elif parts and isinstance(parts[-1], str):
            parts[-1] += piece
        else:
            parts.append(piece)
    return parts


def chip(name: str, does: Attributes | None = None, most: int = 200, scope: str = "") -> Component:
    """A name of more than `most` characters loses its middle, and keeps it in a tooltip."""
    shown = f"…{name.removeprefix(scope)}" if scope and name.startswith(f"{scope}/") else name
    if len(shown) > most:
        shown = f"{shown[: most // 2 - 1]}…{shown[-most // 2 :]}"
    title = name if shown != name else None
    if does:
        return html.Button(shown, title=title, className="chip", **does)
    return html.Code(shown, title=title, className="chip")


def histogram(counts: Sequence[int], label: str, hints: Sequence[str] = ()) -> Component:
    most = max(counts)
    bars = [
        # An outlier is what one looks for, so a single value still shows.
        html.Div(title=hint, style={"--height": f"max({100 * n / most:.1f}%, 2px)" if n else "0"})
        for n, hint in zip_longest(counts, hints)
    ]
    return html.Div(bars, className="histogram", role="img", **attributes(aria_label=label))


def swatch(colour: int) -> Component:
    return html.Span(className="swatch", style={"background": css_colour(colour)})


def note(*children: Any) -> Component:
    return html.P(list(children), className="note")


def waiting(message: str) -> Component:
    return html.P(message, className="note waiting", role="status")


def empty_state(title: str, *children: Any) -> Component:
    return html.Div([html.H3(title), *children], className="empty")

"""The line above the graph, which says where the user is and leads on, and what a toggle did."""

from collections.abc import Iterator
from typing import Any

from dash import html
from dash.development.base_component import Component

from whyfuse.rules import RULES
from whyfuse.text import count
from whyfuse.view.following import differences
from whyfuse.view.inside import insides
from whyfuse_app import state
from whyfuse_app.state import Changes
from whyfuse_app.tabs.explore import moves
from whyfuse_app.tabs.explore.detours import Detour, Door, spell_doors
from whyfuse_app.tabs.explore.look import FEEDS, Focus, Look
from whyfuse_app.ui.components import attributes, button, chip, sets, shortcut
from whyfuse_app.visit import Visit

ABOUT_STAGES = {
    "Import": "The model as its file has it",
    "Simplify": "Rewrites that hold on any backend",
    "fp16": "Half precision, with converts at its edges",
    "Assign": "Each layer goes to the first backend that takes it",
    "Select": "Each backend's layers are grouped into subgraphs",
    "Substitute": "Each backend rewrites its subgraphs",
    "Debug": "A debug layer after every tensor",
    "Copies": "Copies and permutes between backends",
}
_SWITCHES = {"fp16": "fp16", "debug": "Debug layers", "freeze": "Constant weights"}
_SETTINGS = {
    "backends": "Backends changed",
    "selector": "Selector changed",
    "layout": "Layout changed",
    "disable": "Rules changed",
    "dim": "Sizes changed",
    "pin": "Pins changed",
    "fp32": "Layers kept in fp32 changed",
}
_NAME_LENGTH = 34
_FURTHEST = 9


def trail(visit: Visit) -> list[Any]:
    look = Look(visit)
    if detour := look.detour:
        return _inside(look, detour) if detour.doors else _step(look, detour)
    if look.focus:
        return _focus(look, look.focus)
    if "stage" in visit.params:
        return _stage(look)
    return _overview(look) if look.mode == "overview" else []


def rule_title(name: str) -> str:
    return RULES[name].title if name in RULES else name.replace("-", " ").capitalize()


def _button(label: str, id_: str, changes: Changes | None, key: str = "") -> Component:
    does = sets(changes) if changes else {"disabled": True}
    return button(label, id_, does | shortcut(key))


def _overview(look: Look) -> list[Any]:
    words = html.P("Double-click a box to open it in place.")
    if not look.opened:
        return [words]
    return [words, _button("Close all boxes", "close-boxes", {"boxes": None, "sel": None})]


def _stage(look: Look) -> list[Any]:
    name = look.view.stage
    rewrites = len(look.result.stages[name].rewrites)
    changed = len(look.changed)
    verb = {"Assign": "not simply on the first", "Debug": "added", "Copies": "added"}
    ringed: list[Any] = [
        html.Span(className="ring"),
        f"{count(changed, 'layer')} {verb.get(name, 'changed')}",
    ]
    start = {"step": "1", "sel": None}
    return [
        html.P([f"{ABOUT_STAGES[name]}. ", *ringed * bool(changed)]),
        *[_button(f"Step through {count(rewrites, 'rewrite')}", "step-next", start, ".")]
        * bool(rewrites),
        _close("leave-stage", "Back to the result", {"stage": None}),
    ]


def _close(id_: str, label: str, changes: Changes) -> Component:
    return html.Button(
        "×",
        id=id_,
        className="remove",
        title=label,
        **sets(changes),
        **attributes(aria_label=label),
    )


def _step(look: Look, detour: Detour) -> list[Any]:
    rewrites, number = look.result.stages[look.view.stage].rewrites, detour.number

    def to(other: int) -> Changes | None:
        return {"step": str(other), "sel": None} if 0 < other <= len(rewrites) else None

    title = html.B(rule_title(rewrites[number - 1].rule))
    return [
        html.P([f"Rewrite {number:,} of {len(rewrites):,}: ", title]),
        _button("Previous", "step-previous", to(number - 1), ","),
        _button("Next", "step-next", to(number + 1), "."),
        _button("Whole stage", "go-up", {"step": None, "sel": None}, "Backspace"),
    ]


def _inside(look: Look, detour: Detour) -> list[Any]:
    *outer, (layer, which) = detour.doors
    crumbs: list[Any] = ["Inside "]
    for depth, door in enumerate(detour.doors):
        does = sets(moves.back_out(look, depth))
        crumbs += [" › " * bool(depth), chip(door.layer.name, does, _NAME_LENGTH)]
    names = insides(layer)
    others = [
        _button(
            name,
            f"inside-{other}",
            {"inside": spell_doors([*outer, Door(layer, other)]), "sel": None},
        )
        for other, name in enumerate(names)
        if other != which
    ]
    return [
        html.P([*crumbs, f" · {layer.op_type}, ", html.B(names[which])]),
        *others,
        _button("Back out", "go-up", moves.back_out(look, len(outer)), "Backspace"),
    ]


def _focus(look: Look, focus: Focus) -> list[Any]:
    name = chip(look.view.after.layers[focus.id].name, None, _NAME_LENGTH)
    share = f": {len(look.in_focus or ()):,} of {len(look.view.after.layers):,} drawn"
    leave = _button("Whole graph", "go-up", {"focus": None}, "Backspace")
    if focus.reach == FEEDS:
        return [html.P(["All that feeds ", name, share]), leave]
    reach = int(focus.reach)

    def to(other: int) -> Changes | None:
        return {"focus": str(Focus(str(other), focus.id))} if 0 < other <= _FURTHEST else None

    return [
        html.P([f"Within {count(reach, 'step')} of ", name, share]),
        _button("Fewer", "focus-fewer", to(reach - 1), ","),
        _button("More", "focus-more", to(reach + 1), "."),
        leave,
    ]


def change(visit: Visit) -> Component | None:
    """What the last toggle or reload changed."""
    previous = visit.previous
    if previous is None or previous.result is visit.result:
        return None
    cause = ", ".join(_causes(previous.params, visit.params)) or "Reloaded"
    effects = ", ".join(differences(previous.result, visit.result))
    words: list[Any] = [
        html.B(f"{cause}: "),
        effects or "the same layers, subgraphs and copies",
        ".",
    ]
    # A new key makes a new element, which fades in its own time.
    return html.P(words, key=repr(state.among(visit.params, state.OPTION_KEYS)))


def _causes(then: state.Params, now: state.Params) -> Iterator[str]:
    for key, words in (_SWITCHES | _SETTINGS).items():
        if state.among(then, [key]) != state.among(now, [key]):
            yield f"{words} {'on' if key in now else 'off'}" if key in _SWITCHES else words

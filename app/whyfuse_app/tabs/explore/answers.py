"""An answer's parts: its sentences, its checklist, its advice and the fixes that were tried."""

from collections.abc import Hashable, Iterable
from typing import Any

from dash import html
from dash.development.base_component import Component

from whyfuse.explain import Finding, Note
from whyfuse.graph import Layer
from whyfuse.rewrite.rule import Check
from whyfuse.text import Text
from whyfuse_app.learn.links import lesson_for, stepper_link
from whyfuse_app.state import Changes
from whyfuse_app.tabs.explore.look import Look
from whyfuse_app.ui.components import attributes, card, rich, sets, waiting


def paragraphs(look: Look, lines: Iterable[Text]) -> list[Component]:
    return [html.P(look.words(line)) for line in lines]


def cards(look: Look) -> list[Component]:
    return [
        card(
            look.words(each.title),
            *note_body(look, each),
            tone="alert" if each.topic == "missed" or each.advice else "plain",
        )
        for each in look.notes.values()
        if look.is_card(each)
    ]


def note_body(look: Look, note: Note) -> list[Any]:
    body = paragraphs(look, note.lines)
    if note.checks:
        body.append(html.Ul([_check(look, each) for each in note.checks], className="checks"))
    body += advice(look, note.advice)
    if note.miss:
        body += fixes(look, ("miss", id(note.miss)), note)
    layer = look.explanation.layer if look.explanation else None
    if note.topic == "subgraph":
        around = layer or (look.view.after.members[look.subgraph][0] if look.subgraph else None)
        body.append(_link("Watch the selector choose here", stepper_link(around)))
    return body + lesson(note, layer)


def lesson(about: Note | Finding, layer: Layer | None = None) -> list[Component]:
    link = lesson_for(about, layer)
    return [_link(f"Lesson: {link.title}", link.changes)] if link else []


def _link(label: str, changes: Changes) -> Component:
    return html.Button(label, className="link", **sets(changes))


def advice(look: Look, lines: Iterable[Text]) -> list[Component]:
    return [html.P([html.B("Fix: "), *look.words(line)], className="advice") for line in lines]


def fixes(look: Look, key: Hashable, about: Note | Finding) -> list[Component]:
    """A button for each setting that a rerun showed to help."""
    visit, result = look.visit, look.result

    def attempt() -> list[tuple[Text, str, Changes]]:
        return [
            (fix.action, fix.effect, visit.changes_to(result.rerun(**fix.settings).options))
            for fix in result.fixes(about)
        ]

    tried = visit.later(("fixes", key), attempt)
    if tried is None:
        return [waiting("Trying settings that might help…")]
    return [
        html.Button(
            [html.B(rich(action)), html.Span(effect)],
            className="fix",
            **sets(changes, undo=f"{action}: {effect}.".replace("`", "")),
        )
        for action, effect, changes in tried
    ]


def _check(look: Look, check: Check) -> Component:
    claim, reason = check
    words = look.words(claim)
    if reason and reason.brief:
        words += [" (", *look.words(reason.brief), ")"]
    return html.Li(words, **attributes(data_passed=reason is None))

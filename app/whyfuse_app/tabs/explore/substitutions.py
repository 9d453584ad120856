"""What the rules changed, by rule, each kind of change with a small picture."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from dash import html
from dash.development.base_component import Component

from whyfuse.explain.rewrites import about_rule
from whyfuse.graph import Edit, Layer
from whyfuse.text import Name, Text, count
from whyfuse.view.layers import short_op
from whyfuse_app.tabs.explore.look import Look
from whyfuse_app.tabs.explore.trail import rule_title
from whyfuse_app.ui.components import attributes, disclosure, note

_MOST_PICTURES = 4  # for one rule
_MOST_BOXES = 6


def substitutions(look: Look) -> Component:
    by_rule: dict[str, list[Edit]] = {}
    for stage in look.result.stages.values():
        for rule, edit in stage.rewrites:
            if edit.old:
                by_rule.setdefault(rule, []).append(edit)

    def rows() -> Component:
        return html.Div(
            [
                disclosure(
                    look.visit,
                    f"rule-{rule}",
                    rule_title(rule),
                    f"{len(edits):,}",
                    partial(_pictures, look, rule, edits),
                )
                for rule, edits in by_rule.items()
            ]
            or note("No rule changed this model."),
            className="nested",
        )

    total = sum(map(len, by_rule.values()))
    return disclosure(look.visit, "substitutions", "Substitutions", f"{total:,}", rows)


def _pictures(look: Look, rule: str, edits: list[Edit]) -> list[Component]:
    alike: dict[tuple[tuple[str, ...], ...], list[Edit]] = {}
    for edit in edits:
        ops = tuple(tuple(layer.op for layer in side) for side in (edit.old, edit.new))
        alike.setdefault(ops, []).append(edit)
    kinds = sorted(alike.values(), key=len, reverse=True)
    parts = [note(about_rule(rule))]
    for same in kinds[:_MOST_PICTURES]:
        old, new, _, constants = same[0]
        gone = html.Span("a constant" if constants else "nothing", className="mini-gone")
        sides = [_column(old), html.Span("→"), _column(new) if new else gone]
        sites = [
            Name(layer.name, layer.id) for edit in same for layer in (edit.new or edit.old)[:1]
        ]
        caption = html.Figcaption(look.words(Text("At {sites}", sites=sites)))
        parts.append(html.Figure([html.Div(sides, className="mini"), caption]))
    if rest := kinds[_MOST_PICTURES:]:
        parts.append(note(f"And {count(sum(map(len, rest)), 'site')} with other ops."))
    return parts


def _column(layers: Sequence[Layer]) -> Component:
    boxes: list[Any] = []
    for index, layer in enumerate(layers[:_MOST_BOXES]):
        is_fed = index > 0 and not set(layers[index - 1].outputs).isdisjoint(layer.inputs)
        absorbed = [html.Small(short_op(op)) for op in layer.absorbed[:_MOST_BOXES]]
        boxes.append(html.Div([short_op(layer.op), *absorbed], **attributes(data_fed=is_fed)))
    if len(layers) > _MOST_BOXES:
        boxes.append(html.Span(f"and {len(layers) - _MOST_BOXES:,} more", className="mini-gone"))
    return html.Div(boxes, className="mini-column")

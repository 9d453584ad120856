"""Notes on what rules did to a layer, and on what they did not."""

from __future__ import annotations

from typing import TYPE_CHECKING

from whyfuse.explain.notes import Note
from whyfuse.graph import Layer
from whyfuse.graph.draft import Rewrite
from whyfuse.rewrite import Miss
from whyfuse.rules import RULES
from whyfuse.text import Text, count

if TYPE_CHECKING:
    from whyfuse.result import Result

_MOST_STEPS = 12  # a PreCompiled layer can have thousands behind it
_STAGE_RULES = {
    "precompile": "The backend compiles each of its subgraphs into one layer.",
    "use-parts": "The backend lacks the fused op, but takes all its parts.",
}


def about_rule(name: str) -> str:
    """What a rule does; nothing for one that a user's backend brought."""
    return RULES[name].about if name in RULES else _STAGE_RULES.get(name, "")


def advice_for(miss: Miss) -> list[Text]:
    return list({str(reason.fix): reason.fix for reason in miss.reasons if reason.fix}.values())


def miss_note(result: Result, miss: Miss) -> Note:
    lineage, graph, reasons = result.lineage, miss.site.graph, miss.reasons
    edges = []
    for reason in reasons:
        if producer := graph.producer(reason.tensor):
            readers = (layer for layer in reason.culprits if reason.tensor in layer.inputs)
            ends = lineage.final_ids(readers)
            edges += [(a, b) for a in lineage.final_ids([producer]) for b in ends if a != b]
    return Note(
        "missed" if miss.rule.joins else "untidied",
        miss.site.headline,
        [reason.message for reason in reasons],
        brief=reasons[0].code,
        checks=miss.checklist(),
        advice=advice_for(miss),
        culprits=lineage.final_ids(layer for reason in reasons for layer in reason.culprits),
        edges=edges,
        miss=miss,
    )


def step_in_words(rewrite: Rewrite) -> Text:
    old, new = rewrite.edit.old, rewrite.edit.new
    if rewrite.edit.constants:
        template = "{rule} computed {old} ahead of the run; its result is a constant now."
    elif not new:
        template = "{rule} removed {old}."
    elif (
        len(old) > 1
        and len(new) == 1
        and (host := next((x for x in old if x.op == new[0].op), None))
    ):
        return Text(
            "{rule} merged {others} into {host}.",
            rule=rewrite.rule,
            others=[_with_op(layer) for layer in old if layer is not host],
            host=host,
        )
    else:
        template = "{rule} turned {old} into {new}."
    return Text(
        template, rule=rewrite.rule, old=list(map(_with_op, old)), new=list(map(_with_op, new))
    )


def _with_op(layer: Layer) -> Text:
    return Text("the {layer.op_type} {layer}", layer=layer)


def history_note(result: Result, layer: Layer, title: str) -> Note | None:
    """The rewrites behind a final layer, or those that befell a source node."""
    rewrites = result.lineage.history(layer)
    if not rewrites:
        return None
    lines = list(map(step_in_words, rewrites[-_MOST_STEPS:]))
    if earlier := len(rewrites) - len(lines):
        lines.insert(0, Text("After {steps}:", steps=count(earlier, "earlier rewrite")))
    if not rewrites[-1].edit.new:
        lines.append(Text("{about}", about=about_rule(rewrites[-1].rule)))
    return Note("history", Text(title), lines, brief=count(len(rewrites), "rewrite"))

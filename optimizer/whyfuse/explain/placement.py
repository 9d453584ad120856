"""Notes on a layer's backend and precision."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from whyfuse.backends import Refusal
from whyfuse.explain.notes import Note
from whyfuse.graph import UNASSIGNED, Layer
from whyfuse.text import Text

if TYPE_CHECKING:
    from whyfuse.result import Result


def in_one_breath(refusals: Sequence[Refusal]) -> Text:
    """Refusals as one clause, in which a reason that several backends share stands once."""
    by_reason: dict[str, list[Refusal]] = {}
    for refusal in refusals:
        by_reason.setdefault(str(refusal.why), []).append(refusal)
    clauses = [
        Text("{first.message}", first=first)
        if not others
        else Text(
            "{first.backend}, like {others}, {first.why}",
            first=first,
            others=[x.backend for x in others],
        )
        for first, *others in by_reason.values()
    ]
    return Text("{clauses:all}", clauses=clauses)


def backend_note(result: Result, layer: Layer) -> Note:
    backend = result.graph.backend_of[layer.id]
    placement = result.placements.get(layer.id)
    refusals = placement.refusals if placement else ()
    lines = [Text("{refusal}.", refusal=refusal.message) for refusal in refusals]
    title = Text("Why {backend}", backend=backend)
    if backend == UNASSIGNED:
        advice = Text("Add a backend that takes it. CpuRef takes every op that can be run at all.")
        if any(each.profile.all_ops for each in result.options.backends):
            advice = Text("Export the model with standard ops in place of this one.")
        return Note("backend", Text("Why no backend"), lines, "all refused", advice=[advice])
    if placement and placement.pinned:
        return Note(
            "backend", title, [Text("It is pinned to {backend}.", backend=backend)], "pinned"
        )
    if layer.kind == "convert":
        lines.append(
            Text("A convert goes beside the layer that it serves, if that backend takes it.")
        )
        return Note("backend", title, lines, "beside its layer")
    if not refusals:
        line = Text("{backend} is the first choice, and takes it.", backend=backend)
        return Note("backend", title, [line], "first choice")
    lines.append(Text("{backend} is next in the order, and takes it.", backend=backend))
    return Note("backend", title, lines, f"{len(refusals)} refused")


def precision_note(result: Result, layer: Layer) -> Note | None:
    """Why a layer is in fp32 though fp16 is on."""
    placement = result.placements.get(layer.id)
    if placement and placement.widened:
        line = Text(
            "{refusal}. It falls back to fp32 there, rather than go to a later backend.",
            refusal=placement.widened.message,
        )
        return Note("precision", Text("Why fp32"), [line], "backend needs it")
    if why := result.stages["fp16"].kept_wide.get(layer.id):
        line = Text("It stays in fp32, because {why}.", why=why)
        origin = why.facts.get("layer")
        culprits = result.lineage.final_ids([origin]) if origin and origin.id != layer.id else []
        lines = [line, *[Text("That value reaches this layer unbounded.")] * len(culprits)]
        return Note("precision", Text("Why fp32"), lines, "kept", culprits=culprits)
    return None

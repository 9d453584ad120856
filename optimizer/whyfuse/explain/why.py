"""Everything that there is to say about one layer, or about two."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from whyfuse.explain.lookup import Subject, look_up
from whyfuse.explain.notes import Explanation, Note
from whyfuse.explain.pairs import pair_notes
from whyfuse.explain.placement import backend_note, precision_note
from whyfuse.explain.rewrites import history_note, miss_note
from whyfuse.explain.subgraphs import subgraph_note
from whyfuse.explain.transfers import transfer_note
from whyfuse.graph import Layer, dtypes
from whyfuse.text import Name, Text

if TYPE_CHECKING:
    from whyfuse.result import Result

_MOST_MISSES = 20  # at one layer; a tensor can have thousands of readers


def explain(result: Result, what: str | int, other: str | int | None = None) -> Explanation:
    subject = look_up(result, what)
    asked, final = subject.asked, subject.final
    if other is not None:
        second = look_up(result, other)
        title = Text("{a} and {b}", a=asked, b=second.asked)
        subtitle = f"{asked.op_type} and {second.asked.op_type}"
        return Explanation(title, subtitle, None, list(pair_notes(result, subject, second)))
    notes = [*_about_the_name(subject), *_notes(result, subject)]
    subtitle = _subtitle(result, final) if final else f"{asked.op_type} · removed"
    if final and (final.name, final.op) != (asked.name, asked.op):
        subtitle = f"{asked.op_type}, now in {final.name}: {subtitle}"
    return Explanation(Text("{asked}", asked=asked), subtitle, final, notes)


def _subtitle(result: Result, layer: Layer) -> str:
    graph = result.graph
    subgraph = graph.subgraph_of.get(layer.id)
    place = subgraph.label if subgraph else graph.backend_of[layer.id]
    return f"{layer.op_type} · {place} · {dtypes.name_of(graph.data_type(layer))}"


def _about_the_name(subject: Subject) -> Iterator[Note]:
    if subject.namesakes:
        others = [
            Text("{position} ({x.op_type})", position=Name(f"#{x.sources[0]}", x.id), x=x)
            for x in subject.namesakes
            if x.sources
        ]
        line = Text(
            "This is the first. Ask for the others by their place in the file: {others}.",
            others=others,
        )
        yield Note("name", Text("That name means several layers"), [line])


def _notes(result: Result, subject: Subject) -> Iterator[Note]:
    asked, layer, _ = subject
    if asked.id < 0:
        line = Text("A Constant node only holds a value, so it is a tensor here and not a layer.")
        yield Note("history", Text("Where it went"), [line])
    is_final = layer is not None and layer.sources == asked.sources and layer.id == asked.id
    if not is_final and (note := history_note(result, asked, "Where it went")):
        yield note
    if layer is None:
        return
    misses = sorted(result.lineage.misses_at(layer.id), key=lambda miss: not miss.rule.joins)
    notes = [miss_note(result, miss) for miss in misses[:_MOST_MISSES]]
    yield from (note for note in notes if note.topic == "missed")
    if is_final and (note := history_note(result, layer, "What it was made from")):
        yield note
    if layer.kind in ("input", "output"):
        rule = "A model input goes with its first reader, and a model output with its producer."
        backend = result.graph.backend_of[layer.id]
        yield Note(
            "backend", Text("Why {backend}", backend=backend), [Text(rule)], "with its neighbour"
        )
    elif layer.kind != "compute":
        yield transfer_note(result, layer)
    if subgraph := result.graph.subgraph_of.get(layer.id):
        yield backend_note(result, layer)
        yield from filter(None, [precision_note(result, layer)])
        yield subgraph_note(result, subgraph, layer)
    yield from (note for note in notes if note.topic == "untidied")

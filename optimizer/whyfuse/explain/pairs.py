"""Why two layers were not fused."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from whyfuse.explain.lookup import Subject
from whyfuse.explain.notes import Note
from whyfuse.explain.rewrites import history_note, miss_note, step_in_words
from whyfuse.explain.subgraphs import apart_note
from whyfuse.graph import Graph, Layer
from whyfuse.rewrite import Rule
from whyfuse.rules import RULES
from whyfuse.text import Text, count

if TYPE_CHECKING:
    from whyfuse.result import Result

_MOST_RULES = 3
_QUANTIZERS = frozenset({"QuantizeLinear", "DequantizeLinear"})


def pair_notes(result: Result, one: Subject, other: Subject) -> Iterator[Note]:
    a, b, lineage = one.final, other.final, result.lineage
    if a is None or b is None:
        gone = one.asked if a is None else other.asked
        history = history_note(result, gone, "")
        lines = history.lines if history else [Text("It is a constant, not a layer.")]
        yield Note("pair", Text("{gone} is no longer there", gone=gone), lines)
    elif one.asked.id == other.asked.id:
        yield Note("pair", Text("That is one layer twice"), [Text("Pick two different layers.")])
    elif a.id == b.id:
        both = set(map(id, lineage.history(one.asked))) & set(map(id, lineage.history(other.asked)))
        steps = [step_in_words(each) for each in lineage.history(a) if id(each) in both]
        yield Note("pair", Text("They were fused, into {a}", a=a), steps, culprits=[a.id])
    else:
        at_b = set(map(id, lineage.misses_at(b.id)))
        misses = [miss for miss in lineage.misses_at(a.id) if id(miss) in at_b]
        yield from (miss_note(result, miss) for miss in misses)
        if not any(miss.rule.joins for miss in misses):
            yield _no_site(result.stages["Substitute"].graph, a, b)
        first, second = (result.graph.subgraph_of.get(layer.id) for layer in (a, b))
        if first and second and first != second and first.backend == second.backend:
            yield apart_note(result, Text("Why they are in different subgraphs"), first, second)


def _no_site(graph: Graph, a: Layer, b: Layer) -> Note:
    if added := next((layer for layer in (a, b) if layer.kind != "compute"), None):
        line = Text(
            "{added} is {kind}, and only layers that compute are fused.",
            added=added,
            kind=_KINDS[added.kind],
        )
        return Note("pair", Text("No rule joins these layers"), [line])
    path = _path(graph, a, b) or _path(graph, b, a)
    first, second = (path[0], path[-1]) if path else (a, b)
    facts = {"first": first, "second": second}
    fusions = _fusions_of(first, second)
    joining = [rule for rule, before, after in fusions if before and after]
    lines = []
    if not path:
        lines.append(
            Text(
                "Neither of {first} and {second} feeds the other, and a fusion follows the data.",
                **facts,
            )
        )
    elif between := path[1:-1]:
        where = "Between {first} and {second} {lie} {layers}: {between}."
        lie = "lies" if len(between) == 1 else "lie"
        lines.append(
            Text(where, lie=lie, layers=count(len(between), "layer"), between=between, **facts)
        )
    if joining:
        title = Text("They are not in the pattern of any rule")
        lines += [
            Text("{rule.name} joins these ops, but only so: {rule.about}", rule=r) for r in joining
        ]
    else:
        title = Text("No rule joins {first.op_type} and {second.op_type}", **facts)
        for place, (rule, _, _) in enumerate(fusions[:_MOST_RULES]):
            near = (
                "Also {rule.name}: {rule.about}"
                if place
                else "Nearest is {rule.name}: {rule.about}"
            )
            lines.append(Text(near, rule=rule))
        if not fusions:
            none = "No rule fuses anything into {first.op_type}, or {second.op_type} into anything."
            lines.append(Text(none, **facts))
    return Note(
        "pair",
        title,
        lines,
        culprits=[layer.id for layer in path[1:-1]],
        edges=[(x.id, y.id) for x, y in pairwise(path)],
    )


_KINDS = {
    "input": "a model input",
    "output": "a model output",
    "copy": "a copy between backends",
    "permute": "a change of layout",
    "convert": "a change of precision",
    "debug": "a debug layer",
}


def _fusions_of(first: Layer, second: Layer) -> list[tuple[Rule[Any], bool, bool]]:
    """Each fusion that takes one of the two in its place, and which; the most general first."""
    is_quantizing = not _QUANTIZERS.isdisjoint((first.op, second.op))
    found = []
    for rule in RULES.values():
        before, after = rule.joins or (frozenset(), frozenset())
        # Almost any op can be quantized, but that joins it only to its Quantize and Dequantize.
        if (first.op in before or second.op in after) and (
            is_quantizing or _QUANTIZERS.isdisjoint(after)
        ):
            found.append((-len(before) * len(after), rule, first.op in before, second.op in after))
    return [each[1:] for each in sorted(found, key=lambda each: each[0])]


def _path(graph: Graph, start: Layer, end: Layer) -> list[Layer]:
    """A shortest way along the data from one layer to the other, or nothing."""
    toward_end: dict[int, int | None] = {end.id: None}
    queue = deque([end.id])
    while queue and start.id not in toward_end:
        id_ = queue.popleft()
        for producer in graph.producers_of(graph.layers[id_]):
            if producer not in toward_end:
                toward_end[producer] = id_
                queue.append(producer)
    path = []
    step = start.id if start.id in toward_end else None
    while step is not None:
        path.append(graph.layers[step])
        step = toward_end[step]
    return path

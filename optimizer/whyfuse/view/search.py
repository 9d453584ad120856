"""Finding layers by name, op, tensor, backend or reason.

Every word of a query must occur. `op:conv` looks in one field only.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from whyfuse.graph import Graph, Layer, ops
from whyfuse.onnx_io.bodies import nodes_within
from whyfuse.view.results import StageView

FIELDS = ("layer", "op", "was", "tensor", "backend", "reason", "inside")
_LONGEST_QUERY = 12  # words


class Match(NamedTuple):
    layer: Layer
    is_removed: bool  # so it is a layer of the imported graph
    field: str
    text: str  # in which the first word was found


class _Entry(NamedTuple):
    layer: Layer
    is_removed: bool
    fields: tuple[list[str], ...]
    folded: str  # all of them, to rule most layers out quickly


class Index:
    def __init__(self, view: StageView) -> None:
        source, reasons = view.result.model.source, _reasons(view)
        nodes = source.proto.graph.node

        def entry(graph: Graph, layer: Layer, is_removed: bool) -> _Entry:
            subgraph = graph.subgraph_of.get(layer.id)
            stored = (x for x in layer.inputs if x and x not in graph.producer_ids)
            fields = (
                [layer.name],
                [layer.op_type, *layer.absorbed],
                [x for at in layer.sources for x in (source.node_name(at), str(nodes[at].op_type))],
                [*layer.outputs, *stored],
                [subgraph.label] if subgraph else [graph.backend_of.get(layer.id, "")],
                [] if is_removed else reasons.get(layer.id, []),
                _within(layer),
            )
            if layer.kind != "compute":
                fields[4].clear()
            folded = "\n".join(text for field in fields for text in field).casefold()
            return _Entry(layer, is_removed, fields, folded)

        self._entries = [entry(view.after, layer, False) for layer in view.after.order]
        removed = (layer for layer in view.before.order if layer.id not in view.became)
        self._entries += (entry(view.before, layer, True) for layer in removed)

    def find(self, query: str) -> list[Match]:
        """Whole names and ops first, then parts of them; otherwise in the order of the graph."""
        terms = list(_terms(query))
        entries = self._entries if terms else []
        for _, word in terms:
            entries = [entry for entry in entries if word in entry.folded]
        ranked = []
        for entry in entries:
            places = [min(_places(entry, *term), default=None) for term in terms]
            if places[0] and all(places):
                _, field, text = places[0]
                closeness = sum(place[0] for place in places if place)
                is_link = entry.layer.kind not in ("compute", "input", "output")
                match = Match(entry.layer, entry.is_removed, FIELDS[field], text)
                ranked.append(((closeness > 0, entry.is_removed, is_link, closeness, field), match))
        return [match for _, match in sorted(ranked, key=lambda pair: pair[0])]


def _terms(query: str) -> Iterator[tuple[Iterable[int], str]]:
    for word in query.casefold().split()[:_LONGEST_QUERY]:
        field, colon, rest = word.partition(":")
        if colon and field in FIELDS:
            yield [FIELDS.index(field)], rest
        else:
            yield range(len(FIELDS)), word


def _places(entry: _Entry, fields: Iterable[int], word: str) -> Iterator[tuple[int, int, str]]:
    for field in fields:
        for text in entry.fields[field]:
            if text and word in (folded := text.casefold()):
                yield 0 if folded == word else 1 if folded.endswith(word) else 2, field, text


def _within(layer: Layer) -> list[str]:
    """The names and ops in the bodies of an If, Loop or Scan."""
    nodes = nodes_within(layer.attrs.protos) if layer.op in ops.CONTROL_FLOW else ()
    return [str(word) for node in nodes for word in (node.name, node.op_type)]


def _reasons(view: StageView) -> dict[int, list[str]]:
    reasons: dict[int, list[str]] = {}
    for miss in view.missed_fusions:
        codes = (f"missed {miss.rule.name}: {reason.code}" for reason in miss.reasons)
        for id_ in view.standing_for(miss.site.host)[:1]:
            reasons.setdefault(id_, []).extend(codes)
    for finding in view.result.findings:
        title = str(finding.title).replace("`", "")
        for id_ in finding.layers:
            reasons.setdefault(id_, []).append(title)
    return reasons

"""Finding the layer that a user means: by its name, a source node's, or a tensor's."""

from __future__ import annotations

import heapq
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from whyfuse.errors import OptionError, suggest
from whyfuse.graph import Layer

if TYPE_CHECKING:
    from whyfuse.result import Result

_MOST_COMPARED = 200  # names; finding near words among all of a large model's takes seconds


class Subject(NamedTuple):
    asked: Layer  # a final layer, or a node of the source
    final: Layer | None  # the layer that computes it; None if it was removed
    namesakes: tuple[Layer, ...] = ()  # the other layers that the name could mean


def look_up(result: Result, what: str | int) -> Subject:
    """`what` is a name, the id of a layer of any stage, or "#N" for the file's node N."""
    found = _by_id(result, what) if isinstance(what, int) else _by_name(result, what)
    if not found:
        raise OptionError(
            f"There is no layer, node or tensor named {what!r}{_near(result, str(what))}"
        )
    asked, graph = found[0], result.graph
    ids = result.lineage.final_ids([asked])
    return Subject(asked, graph.layers[ids[0]] if ids else None, tuple(found[1:]))


def _by_id(result: Result, id_: int) -> list[Layer]:
    graphs = (stage.graph for stage in reversed(result.stages.values()))
    return next(([graph.layers[id_]] for graph in graphs if id_ in graph.layers), [])


def _by_name(result: Result, name: str) -> list[Layer]:
    final, source = result.graph, result.stages["Import"].graph
    for word in dict.fromkeys((name, name.strip().strip("`"))):
        if found := result.lineage.names.get(word):
            return found
        for graph in (source, final):
            if producer := graph.producer(word):
                return [producer]
            if readers := graph.readers(word):  # a weight
                return readers
        if found := _at_position(result, word):
            return found
    return []


def _at_position(result: Result, word: str) -> list[Layer]:
    """A node of the file that never was a layer: a Constant, or the call of a function."""
    source = result.model.source
    for position, node in enumerate(source.proto.graph.node):
        name = source.node_name(position)
        if word in (name, f"#{position}"):
            layers = [x for x in result.stages["Import"].graph.order if position in x.sources]
            return layers or [
                Layer(-1, name, node.op_type, (), tuple(node.output), sources=(position,))
            ]
    return []


def _near(result: Result, word: str) -> str:
    source, folded = result.stages["Import"].graph, word.casefold()
    layers = (*source.order, *result.graph.order)
    names = dict.fromkeys((*(layer.name for layer in layers), *source.producer_ids))
    names.pop("", None)
    near = suggest(word, _most_alike(folded, names))
    if "did you mean" in near or not folded:
        return near
    # Exporters write long paths, and people remember only a part of one, or the op.
    within = (x.name for x in layers if folded in x.name.casefold() or folded == x.op.casefold())
    some = list(dict.fromkeys(within))[:3]
    return f"; did you mean {' or '.join(map(repr, some))}?" if some else near


def _most_alike(word: str, names: Iterable[str]) -> list[str]:
    triples = [word[i : i + 3] for i in range(max(1, min(len(word), 120) - 2))]
    return heapq.nlargest(
        _MOST_COMPARED, names, key=lambda name: sum(map(name.casefold().__contains__, triples))
    )

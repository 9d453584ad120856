"""One side of a comparison as plain data, which can leave the process that compared."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import onnx

from whyfuse.graph import Graph
from whyfuse.graph.ops import standard_ops
from whyfuse.model import Model
from whyfuse.view import Drawing
from whyfuse.view.layers import draw_graph, short_op

_MOST_NAMED = 5  # ops in a title


class Item(NamedTuple):
    """What a region lists: a node of a file, or a layer of a result."""

    name: str
    op: str
    drawn: tuple[int, ...]  # ids in the drawing; a Constant node has none
    backend: str = ""  # or ONNX Runtime's provider


class Outline(NamedTuple):
    name: str
    items: Mapping[int, Item]
    drawing: Drawing

    def ops_of(self, keys: Iterable[int]) -> str:
        return in_words([self.items[key].op for key in keys])

    def drawn(self, keys: Iterable[int]) -> list[int]:
        return [id_ for key in keys for id_ in self.items[key].drawn]


def outline_of_model(model: Model, graph: Graph) -> Outline:
    drawn: dict[int, list[int]] = {}
    for layer in graph.order:
        for source in layer.sources:
            drawn.setdefault(source, []).append(layer.id)
    items = {
        at: Item(model.source.node_name(at), _op(node), tuple(drawn.get(at, ())))
        for at, node in enumerate(model.source.proto.graph.node)
    }
    return Outline(model.name, items, draw_graph(graph))


def _op(node: onnx.NodeProto) -> str:
    """Another domain's op that has a standard op's name is told apart, as in "nchwc.Conv"."""
    is_namesake = node.domain not in ("", "ai.onnx") and node.op_type in standard_ops()
    return f"{node.domain.rpartition('.')[2]}." * is_namesake + short_op(node.op_type)


def in_words(ops: Sequence[str]) -> str:
    """Such as "Conv + BatchNorm + Relu", "3 Shape" or "ReduceMean + Sub + Pow + 6 more"."""
    counts = Counter(ops)
    if len(counts) == 1 and len(ops) > 1:
        return f"{len(ops):,} {ops[0]}"
    if len(ops) <= _MOST_NAMED + 1:
        return " + ".join(ops)
    return " + ".join([*ops[: _MOST_NAMED - 2], f"{len(ops) - _MOST_NAMED + 2:,} more"])

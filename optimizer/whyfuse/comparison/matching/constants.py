"""Constant nodes, and nodes that compute constants, matched through the nodes that read them."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from whyfuse.comparison.matching.steps import Side, Sides

Pair = tuple[int, int]


class _Constants:
    """One model's constant nodes, by position."""

    def __init__(self, side: Side, taken: set[int]) -> None:
        self.prints = side.prints
        self.nodes = side.prints.model.source.proto.graph.node
        self.left = {position for position in range(len(self.nodes)) if position not in taken}
        self.maker = {name: at for at in self.left for name in self.nodes[at].output if name}

    def recipe(self, position: int) -> Hashable:
        node = self.nodes[position]
        tensors = self.prints.graph.tensors
        made = (name for name in node.output if name in tensors)
        return node.op_type, *map(self.prints.recipe_of, made)

    def read_by(self, positions: Iterable[int]) -> list[int]:
        names = (name for position in positions for name in self.nodes[position].input)
        return [at for name in names if (at := self.maker.get(name, -1)) in self.left]


def match_constants(
    sides: Sides, regions: Iterable[tuple[list[int], list[int]]]
) -> tuple[list[tuple[Pair, bool]], list[list[int]]]:
    """Pairs of positions, each with whether the two are equal; and the rest of each model."""
    readers = list(regions)
    a, b = (
        _Constants(side, {at for region in readers for at in region[side.number]}) for side in sides
    )
    pairs: list[tuple[Pair, bool]] = []

    def take(found: Iterable[Pair], is_equal: bool) -> None:
        for first, second in found:
            if first in a.left and second in b.left:
                a.left.remove(first)
                b.left.remove(second)
                pairs.append(((first, second), is_equal))
                readers.append(([first], [second]))

    if a.left and b.left:
        for before, after in readers:  # it grows, to reach the constants that constants read
            take(_equal(a, a.read_by(before), b, b.read_by(after)), is_equal=True)
        take(_equal(a, sorted(a.left), b, sorted(b.left)), is_equal=True)
        for before, after in readers:
            if len(before) == len(after) == 1:
                take(_in_same_slots(a, before[0], b, after[0]), is_equal=False)
    return pairs, [sorted(a.left), sorted(b.left)]


def _equal(a: _Constants, before: list[int], b: _Constants, after: list[int]) -> Iterator[Pair]:
    waiting: dict[Hashable, list[int]] = defaultdict(list)
    for position in reversed(dict.fromkeys(after)):
        waiting[b.recipe(position)].append(position)
    for position in dict.fromkeys(before) if waiting else ():
        if found := waiting.get(a.recipe(position)):
            yield position, found.pop()


def _in_same_slots(a: _Constants, before: int, b: _Constants, after: int) -> Iterator[Pair]:
    if a.nodes[before].op_type == b.nodes[after].op_type:
        for names in zip(a.nodes[before].input, b.nodes[after].input, strict=False):
            first, second = a.maker.get(names[0], -1), b.maker.get(names[1], -1)
            if min(first, second) >= 0 and a.nodes[first].op_type == b.nodes[second].op_type:
                yield first, second

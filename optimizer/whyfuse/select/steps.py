"""The steps that a selector reports when it is given a recorder, and what they add up to."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from typing import Literal, NamedTuple

NO_NODE = -1

Action = Literal[
    "visit",  # a node's turn begins
    "skip",  # it is not selected, so it ends in no group
    "carry",  # an edge passes a split id on
    "leave",  # an edge leaves the selection, and passes on one more
    "keep",  # an edge brings a split id below the node's own
    "place",  # a selected node has its final split id
    "unlike",  # only one end of the edge is selected
    "refuse",  # the source's group and the node's would form a cycle
    "join",  # the source's group and the node's become one
    "start",  # the node starts a group
    "start-at-join",  # because it has several inputs
    "start-at-fork",  # because its input has other uses
    "stop",  # a walk has used up its visits
]


class Step(NamedTuple):
    action: Action
    node: int
    source: int = NO_NODE  # the producer whose edge to the node is followed
    split_id: int = 0  # the node's after this step, where the algorithm has them


Record = Callable[[Step], None]
Edge = tuple[int, int]


class Replay:
    """The label of each node as steps are applied: its split id, or a number for its group."""

    def __init__(self, producers: Sequence[Sequence[int]], selected: Sequence[bool]) -> None:
        self.labels = [0] * len(producers)  # 0 until a node has one
        self._producers = producers
        self._selected = selected
        # Groups of selected nodes count from 1 up, and the others from -1 down.
        self._unused = {True: count(1), False: count(-1, -1)}
        self._members: dict[int, dict[int, None]] = {}

    def apply(self, step: Step) -> list[int]:
        """Returns the nodes whose label changed."""
        node = step.node
        if step.split_id:
            if self._selected[node]:
                return self._move([node], step.split_id)
            self.labels[node], old = step.split_id, self.labels[node]
            return [node] * (old != step.split_id)
        if step.action.startswith("start"):
            return self._move([node], next(self._unused[self._selected[node]]))
        if step.action == "join":
            small, large = sorted((node, step.source), key=lambda each: len(self._with(each)))
            return self._move(list(self._with(small)), self.labels[large])
        return []

    def groups(self) -> list[list[int]]:
        return [
            sorted(nodes) for label, nodes in sorted(self._members.items()) if nodes and label > 0
        ]

    def detour(self, source: int, node: int) -> list[Edge]:
        """Edges from the group of `source` to that of `node` by way of the fewest other groups.

        If the two were one, these would be a cycle. One edge may enter a group at another node
        than the next leaves it by.
        """
        first, last = self._group(source), self._group(node)
        onward: dict[int, Edge] = {}
        queue = deque([node])
        while queue:
            inside = queue.popleft()
            for edge in self._edges_into(inside):
                group = self._group(edge[0])
                if group == first and inside != node:
                    edges = [edge]
                    while (reached := self._group(edges[-1][1])) != last:
                        edges.append(onward[reached])
                    return edges
                if group not in onward and group not in (first, last):
                    onward[group] = edge
                    queue.append(edge[0])
        return []

    def _edges_into(self, node: int) -> Iterator[Edge]:
        """Those into the node's whole group, its own first."""
        for member in (node, *reversed(self._with(node))):
            yield from ((source, member) for source in self._producers[member])

    def _with(self, node: int) -> dict[int, None]:
        members = self._members.get(self.labels[node], {})
        return members if node in members else {node: None}

    def _group(self, node: int) -> int:
        return next(iter(self._with(node)))

    def _move(self, nodes: Iterable[int], label: int) -> list[int]:
        moved = [node for node in nodes if self.labels[node] != label]
        for node in moved:
            self._members.get(self.labels[node], {}).pop(node, None)
            self._members.setdefault(label, {})[node] = None
            self.labels[node] = label
        return moved

"""Union-find. networkx has one, but importing it takes longer than most comparisons."""

from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)


class DisjointSets(Generic[T]):
    def __init__(self) -> None:
        self._parent: dict[T, T] = {}

    def find(self, item: T) -> T:
        parent, root = self._parent, item
        while root in parent:
            root = parent[root]
        while item in parent:
            parent[item], item = root, parent[item]
        return root

    def join(self, first: T, second: T) -> None:
        first, second = self.find(first), self.find(second)
        if first != second:
            self._parent[second] = first

"""A list whose entries can move, and whose order is compared in constant time."""

from collections.abc import Iterator
from typing import Generic, Self, TypeVar

_GAP = 1 << 48


class Entry:
    """Of two entries in one order, the earlier has the lower rank."""

    __slots__ = ("next", "previous", "rank")
    previous: Self
    next: Self

    def __init__(self: Self) -> None:
        self.previous = self.next = self
        self.rank = 0


EntryT = TypeVar("EntryT", bound=Entry)


class Order(Generic[EntryT]):
    """A ring of entries after Dietz and Sleator: an insertion takes amortized logarithmic time."""

    def __init__(self, head: EntryT) -> None:
        """`head` closes the ring, and is not an entry of the order."""
        self._head = head

    def __iter__(self) -> Iterator[EntryT]:
        entry = self._head.next
        while entry is not self._head:
            yield entry
            entry = entry.next

    def append(self, entry: EntryT) -> None:
        self._insert(entry, self._head.previous)

    def remove(self, entry: EntryT) -> None:
        entry.previous.next, entry.next.previous = entry.next, entry.previous

    def move(self, entries: list[EntryT], after: EntryT) -> None:
        """Put `entries` right behind `after`, keeping their order among themselves."""
        for entry in sorted(entries, key=lambda entry: entry.rank):
            self.remove(entry)
            self._insert(entry, after)
            after = entry

    def _insert(self, entry: EntryT, after: EntryT) -> None:
        entry.previous, entry.next = after, after.next
        after.next = entry
        entry.next.previous = entry
        # Spread the ranks over the shortest stretch that has room to spare.
        stretch, end = [entry], entry.next
        while end is not self._head and end.rank - after.rank <= len(stretch) ** 2:
            stretch.append(end)
            end = end.next
        step = _GAP if end is self._head else (end.rank - after.rank) // (len(stretch) + 1)
        for count, each in enumerate(stretch, 1):
            each.rank = after.rank + count * step

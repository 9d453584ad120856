"""Links that follow from others: the same op on linked inputs, or feeding the same linked slot."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence

from whyfuse.comparison.matching import families
from whyfuse.comparison.matching.disjoint import DisjointSets
from whyfuse.comparison.matching.steps import Feed, Link, Sides, Step

_FARTHEST_READER = 64  # steps looked through to tell duplicates apart


class Pairer:
    """Makes the links that it is given."""

    def __init__(self, sides: Sides) -> None:
        self.sides = sides

    def link(self, pairs: Iterable[tuple[Step, Step]]) -> None:
        for before, after in pairs:
            Link([before], [after])


class Linker(Pairer):
    """Also makes all those that they imply."""

    def __init__(self, sides: Sides) -> None:
        super().__init__(sides)
        self._waiting = {step: len(step.feeds) for side in sides for step in side.steps}
        self._ready = [step for side in sides for step in side.steps if not step.feeds]
        self._by_value: dict[Hashable, Link] = {}
        self._alone: dict[Hashable, tuple[list[Step], list[Step]]] = defaultdict(lambda: ([], []))
        self._unfollowed: deque[Link] = deque()
        self._twins: dict[Hashable, list[Step]] = defaultdict(list)
        for step in self._waiting:
            if step.is_node and step.feeds and len(step.feeds[0].step.readers) > 1:
                self._twins[step.signature, *step.feeds].append(step)

    def link(self, pairs: Iterable[tuple[Step, Step]]) -> None:
        for before, after in pairs:
            if not before.link and not after.link:
                self._add(self._with_twins(before), self._with_twins(after))
        # Going forward is a proof and going backward is not, so it always comes first.
        self._forward()
        while self._unfollowed:
            self._backward(self._unfollowed.popleft())
            self._forward()

    def _with_twins(self, step: Step) -> list[Step]:
        """The step, and the unlinked ones that do the same to the same inputs."""
        twins = self._twins.get((step.signature, *step.feeds), ())
        return [step, *(twin for twin in twins if twin is not step and not twin.link)]

    def _add(self, before: Sequence[Step], after: Sequence[Step]) -> None:
        self._unfollowed.append(Link(before, after))
        for step in (*before, *after):
            self._release(step)

    def _release(self, step: Step) -> None:
        if not self._waiting[step]:
            self._ready.append(step)  # again, so that its duplicates can join it
        for reader in step.readers:
            self._waiting[reader] -= 1
            if not self._waiting[reader]:
                self._ready.append(reader)

    def _forward(self) -> None:
        while self._ready:
            ready, self._ready = self._ready, []
            touched: dict[Hashable, None] = {}
            for step in ready:
                if step.op in (families.INPUT, families.OUTPUT):
                    continue
                key = _value_of(step)
                touched[key] = None
                if step.link:
                    self._by_value.setdefault(key, step.link)
                else:
                    self._alone[key][step.side.number].append(step)
            for key in touched:
                if key in self._alone:
                    self._settle(key)

    def _settle(self, key: Hashable) -> None:
        before, after = ([s for s in steps if not s.link] for steps in self._alone[key])
        if before and after:
            self._add(before, after)
        elif link := self._by_value.get(key):
            for step in (*before, *after):
                step.link = link
                link.steps[step.side.number].append(step)
                self._release(step)
        else:
            return
        del self._alone[key]

    def _backward(self, link: Link) -> None:
        before, after = link.steps[0][0], link.steps[1][0]
        if before.op != after.op or len(before.feeds) != len(after.feeds):
            return
        if before.commutes:
            pairs: Iterable[tuple[Step, Step]] = unique_pairs(
                ((feed.step.signature, feed.step) for feed in before.feeds if not feed.step.link),
                ((feed.step.signature, feed.step) for feed in after.feeds if not feed.step.link),
            )
        else:
            slots = zip(before.feeds, after.feeds, strict=True)
            pairs = ((a.step, b.step) for a, b in slots if a[1:] == b[1:])
        for a, b in pairs:
            if not a.link and not b.link and a.signature == b.signature and _agrees(a, b):
                self._add(self._with_twins(a), self._with_twins(b))


def _agrees(before: Step, after: Step) -> bool:
    """Whether nothing that is already linked speaks against two steps being the same."""
    if before.op == families.INPUT:
        return before.tensor.rank == after.tensor.rank
    read = [{source_of(f) for f in step.flow if f.step.link} for step in (before, after)]
    return not read[0] or not read[1] or not read[0].isdisjoint(read[1])


def source_of(feed: Feed) -> tuple[int, int]:
    """The linked value that a feed carries."""
    assert feed.step.link
    return feed.step.link.value, feed.output


def _value_of(step: Step) -> Hashable:
    sources = list(map(source_of, step.feeds))
    return step.signature, *(sorted(sources) if step.commutes else sources)


def unique_pairs(
    before: Iterable[tuple[Hashable, Step]], after: Iterable[tuple[Hashable, Step]]
) -> Iterator[tuple[Step, Step]]:
    """The steps whose key occurs exactly once on each side."""
    found: tuple[dict[Hashable, Step | None], ...] = ({}, {})
    for steps, keyed in zip(found, (before, after), strict=True):
        for key, step in keyed:
            steps[key] = step if steps.get(key, step) is step else None
    for key, first in found[0].items():
        if first and (second := found[1].get(key)):
            yield first, second


def links_of(sides: Sides) -> list[Link]:
    return list(dict.fromkeys(step.link for step in sides[0].steps if step.link))


def split_duplicates(sides: Sides) -> bool:
    """Tell the steps of a link apart by what reads them. Those that were merged stay together.

    Returns whether any step was left without a link.
    """
    has_freed = False
    for link in sorted(links_of(sides), key=lambda each: -each.rank):
        steps = [*link.steps[0], *link.steps[1]]
        if len(steps) == 2:
            continue
        sets = DisjointSets[Hashable]()
        for step in steps:
            for reader in _linked_readers(step):
                sets.join(step, reader)
        groups: dict[Hashable, tuple[list[Step], list[Step]]] = defaultdict(lambda: ([], []))
        for step in steps:
            step.link = None
            groups[sets.find(step)][step.side.number].append(step)
        rest: tuple[list[Step], list[Step]] = ([], [])
        for before, after in groups.values():
            if before and after:
                _relink(before, after, link.value)
            else:
                rest[0].extend(before)
                rest[1].extend(after)
        if all(rest):
            _relink(*rest, link.value)
        has_freed |= any(rest) and not all(rest)
    return has_freed


def _relink(before: list[Step], after: list[Step], value: int) -> None:
    is_plain = len({step.layer.op for step in (*before, *after)}) == 1
    if len(before) == len(after) and is_plain:  # they are interchangeable
        for a, b in zip(before, after, strict=True):
            Link([a], [b], value)
    else:
        Link(before, after, value)


def _linked_readers(step: Step) -> Iterator[tuple[Link, int]]:
    stack, seen = [step], {step}
    while stack and len(seen) < _FARTHEST_READER:
        source = stack.pop()
        for reader, place in source.flow_readers:
            if reader.link and _reads_a_pair(reader):
                yield from (
                    (reader.link, feed.slot) for feed in reader.feeds if feed.step is source
                )
            elif reader.link:
                yield reader.link, place
            elif reader not in seen:
                seen.add(reader)
                stack.append(reader)


def _reads_a_pair(step: Step) -> bool:
    """Whether only their slots tell its two operands apart."""
    return len(step.feeds) == 2 and len({feed.step.signature for feed in step.feeds}) == 1

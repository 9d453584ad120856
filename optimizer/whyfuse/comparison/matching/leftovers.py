"""Groups of steps: each link with what it took in, and each leftover with what replaced it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from whyfuse.comparison.matching import families
from whyfuse.comparison.matching.disjoint import DisjointSets
from whyfuse.comparison.matching.flow import (
    note_passing,
    only_reader,
    passed,
    passes,
    readers_of,
    sources_of,
)
from whyfuse.comparison.matching.folds import folds_backward, takes
from whyfuse.comparison.matching.links import links_of, source_of
from whyfuse.comparison.matching.search import Gaps
from whyfuse.comparison.matching.steps import Feed, Link, Sides, Step
from whyfuse.comparison.matching.weights import Print

_MOST_FOLLOWED = 64  # leftovers
_MOST_SHARERS = 4  # a leftover that more groups read stays apart, so as not to glue them all

EITHER_WAY = "Either neighbour could have taken in the nodes between them."
UNTOLD = "Neither structure nor weights tell which of these nodes became which."
SHARED = "Several other regions read it, and it may have been folded into each."


class Groups:
    def __init__(self, sides: Sides) -> None:
        self.sets = DisjointSets[Step]()
        self.doubts: dict[Step, str] = {}
        self.links = links_of(sides)
        self._gaps = Gaps(sides)
        self.leftovers = [s for steps in self._gaps.steps for s in steps if s.is_node]
        note_passing(self.leftovers)
        self._hosted: set[Step] = set()  # leftovers that a link took in
        self._behind: set[Step] = set()  # of the hosted steps, those after their link
        for link in self.links:
            first, *others = (*link.steps[0], *link.steps[1])
            for step in others:
                self.sets.join(first, step)
        self._find_hosts(sides)
        facing = list(self._facing_leftovers())
        self._join_cones({step for pair in facing for step in pair})
        self._join_across(facing)
        self._join_reorders()
        for side in sides:
            first_of: dict[int, Step] = {}
            for step in (step for step in side.steps if step.is_node):
                self.sets.join(first_of.setdefault(step.layer.sources[0], step), step)
        self._join_enclosed()

    def is_loose(self, step: Step) -> bool:
        """Whether it is a leftover that does something, and that no link took in."""
        return not step.link and step not in self._hosted and step.is_node and not passes(step)

    def _find_hosts(self, sides: Sides) -> None:
        behind: dict[Step, Link] = {}
        ahead: dict[Step, list[Link]] = {}
        # Weights that the other model still has, in a leftover of its own, were not folded.
        kept = [
            {each.digest for s in self.leftovers if s.side is not side for each in _weights(s)}
            for side in sides
        ]
        loose = [
            step
            for step in self.leftovers
            if not passes(step)
            and kept[step.side.number].isdisjoint(each.digest for each in _weights(step))
        ]
        for step in loose:
            source = passed(step.flow[0]).step if len(step.flow) == 1 else None
            link = source and (source.link or behind.get(source))
            if source and link and only_reader(source) and takes(link, step, is_behind=True):
                behind[step] = link
        for step in reversed(loose):
            readers = readers_of(step)
            if any(reader.carries_data != step.carries_data for reader in readers):
                continue
            hosts = [[reader.link] if reader.link else ahead.get(reader, []) for reader in readers]
            links = [link for each in hosts for link in each]
            is_taken = all(hosts) and 0 < len(links) <= _MOST_SHARERS
            if is_taken and all(takes(link, step, is_behind=False) for link in links):
                ahead[step] = links
        for step in loose:
            first, second = behind.get(step), ahead.get(step, [])
            if first and second:
                if folds_backward(first, step):
                    second = []
                elif step.op == "DequantizeLinear":
                    first = None
                else:
                    self.doubts[step] = EITHER_WAY
            for link in filter(None, (*second, first)):
                self.sets.join(link.steps[0][0], step)
                self._hosted.add(step)
            if first:
                self._behind.add(step)

    def _join_cones(self, faced: set[Step]) -> None:
        """A leftover goes with the leftovers that read it, unless the other model has its value
        too. Sizes and data stay apart."""
        shared: list[tuple[Step, list[Step]]] = []
        for step in reversed(self.leftovers):
            if not self.is_loose(step) or step in faced:
                continue
            readers = [r for r in readers_of(step) if r.carries_data == step.carries_data]
            loose = [r for r in readers if self.is_loose(r)]
            if len({self.sets.find(reader) for reader in loose}) == 1:
                self.sets.join(loose[0], step)
            elif loose and step.carries_data:
                shared.append((step, loose))
        for step, readers in shared:
            if len({self.sets.find(reader) for reader in readers}) <= _MOST_SHARERS:
                for reader in readers:
                    self.sets.join(reader, step)
            else:
                self.doubts[step] = SHARED

    def _facing_leftovers(self) -> Iterator[tuple[Step, Step]]:
        """Leftovers that feed the same slot of a link, one in each model, replace each other."""
        for link in self.links:
            for before, after in _step_pairs(link):
                first_alike: dict[object, Step] = {}
                for feeds in self._facing(before, after):
                    a, b = (self._entry(feed).step for feed in feeds)
                    if not self.is_loose(a) or not self.is_loose(b):
                        continue
                    yield a, b
                    # The order of operands that commute is no evidence.
                    alike = first_alike.setdefault((a.family, self._gaps.origin[a]), a)
                    if before.commutes and alike is not a:
                        self.doubts[a] = UNTOLD
                        yield alike, b

    def _join_across(self, facing: list[tuple[Step, Step]]) -> None:
        for pair in facing:
            self.sets.join(*pair)
        roots = {self.sets.find(step) for step, _ in facing}
        # Arithmetic at either end of a replaced pattern may be part of it, and not of a fold.
        doubtful = [
            (step, neighbour)
            for step in self.leftovers
            if step in self._hosted and step.family in families.AFFINE
            if not (step in self._behind and step.has_weights)
            for neighbour in (readers_of if step in self._behind else sources_of)(step)
            if self.is_loose(neighbour) and self.sets.find(neighbour) in roots
        ]
        for step, neighbour in doubtful:
            self.sets.join(step, neighbour)
            self.doubts[step] = EITHER_WAY

    def _join_reorders(self) -> None:
        """A change of layout goes with the node that it serves."""
        for step in self.leftovers:
            if step.op in families.REORDERS and step.flow:
                is_input = step.op == "ReorderInput"
                served = only_reader(step) if is_input else step.flow[0].step
                if served and served.is_node:
                    self.sets.join(served, step)

    def _join_enclosed(self) -> None:
        """An Identity or a Cast between two steps of one group is inside it."""
        for step in reversed(self.leftovers):
            if step.hands_on:
                group = self.sets.find(step.hands_on.step)
                if any(self.sets.find(reader) is group for reader, _ in step.flow_readers):
                    self.sets.join(group, step)

    def _entry(self, feed: Feed) -> Feed:
        """What a link reads, from before the steps that it took in ahead of itself."""
        feed = passed(feed)
        while feed.step in self._hosted and feed.step not in self._behind and feed.step.flow:
            feed = passed(feed.step.flow[0])
        return feed

    def rewired(self, before: Step, after: Step) -> Iterator[tuple[Feed, Feed]]:
        """The feeds of two linked steps that come from different places."""
        for feeds in self._facing(before, after):
            a, b = sorted(map(passed, feeds), key=lambda feed: not feed.step.link)
            if not a.step.link:
                continue
            is_other_output = a.step.link is b.step.link and a.output != b.output
            is_apart = self.sets.find(a.step) is not self.sets.find(b.step)
            if is_other_output or (is_apart and not _may_follow(b, source_of(a))):
                yield feeds

    def _facing(self, before: Step, after: Step) -> Iterator[tuple[Feed, Feed]]:
        """The feeds of two linked steps that play the same part."""
        for is_data in (True, False):
            a, b = (
                [feed for feed in step.feeds if feed.step.carries_data == is_data]
                for step in (before, after)
            )
            if not is_data and before.op == after.op and not before.commutes:
                by_slot = {feed.slot: feed for feed in b}
                yield from ((feed, by_slot[feed.slot]) for feed in a if feed.slot in by_slot)
            elif len(a) == len(b) and (len(a) == 1 or not before.commutes):
                yield from zip(a, b, strict=True)
            else:
                yield from self._by_origin(a, b)

    def _by_origin(self, before: list[Feed], after: list[Feed]) -> Iterator[tuple[Feed, Feed]]:
        for is_direct in (True, False):
            waiting: dict[object, list[Feed]] = defaultdict(list)
            for feed in reversed(after):
                waiting[self._origin(feed, is_direct)].append(feed)
            unpaired = []
            for feed in before:
                if found := waiting.get(self._origin(feed, is_direct)):
                    yield feed, found.pop()
                else:
                    unpaired.append(feed)
            before = unpaired
            after = sorted((f for left in waiting.values() for f in left), key=lambda f: f.slot)
        if len(before) == len(after):
            yield from zip(before, after, strict=True)

    def _origin(self, feed: Feed, is_direct: bool) -> object:
        step, output, _ = passed(feed)
        if step.link:
            return (step.link.value, output) if is_direct else (step.link.rank, output)
        return feed if is_direct else self._gaps.origin[step]


def _may_follow(feed: Feed, source: tuple[int, int]) -> bool:
    """Whether a feed carries this linked value, or something that leftovers made of it."""
    stack, seen = [feed], set[Step]()
    while stack and len(seen) < _MOST_FOLLOWED:
        feed = stack.pop()
        if feed.step.link and source_of(feed) == source:
            return True
        if not feed.step.link and feed.step not in seen:
            seen.add(feed.step)
            stack += feed.step.flow
    return bool(stack)


def _weights(step: Step) -> Iterable[Print]:
    return step.constants.values() if step.has_weights else ()


def _step_pairs(link: Link) -> Iterator[tuple[Step, Step]]:
    before, after = link.steps
    yield from ((step, after[0]) for step in before)
    yield from ((before[0], step) for step in after[1:])

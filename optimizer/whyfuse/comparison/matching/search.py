"""Links across what was changed, from the strongest evidence to the weakest.

An unlinked step lies in a gap, between the last link that it depends on and the first that depends
on it. Two steps are linked only if they have the same label and the same place in the same gap, and
no other step does. Whatever stays ambiguous stays unlinked, and so widens a region.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from whyfuse.comparison.matching import families
from whyfuse.comparison.matching.links import Linker, Pairer, split_duplicates, unique_pairs
from whyfuse.comparison.matching.steps import Side, Sides, Step

_MOST_ROUNDS = 8
_MOST_UNPAIRED = 16  # steps in a gap for each pair that has nothing but its place to show
_NO_ORIGIN, _NO_SINK = (-1, 0), (math.inf, 0)

Place = tuple[float, int]  # a link's rank, and which of its outputs or inputs
Pairs = list[tuple[Step, Step]]


class Evidence(NamedTuple):
    label: Callable[[Step], Hashable]  # None for a step of which it says nothing
    is_strong: bool = False  # the label alone all but identifies the step


def _same_weights(step: Step) -> Hashable:
    return step.signature if step.has_weights else None


def _same_values(step: Step) -> Hashable:
    digests = (each.digest for each in step.constants.values())
    return (step.family, *digests) if step.has_weights else None


def _rescaled_weights(step: Step) -> Hashable:
    return (step.family, signs) if (signs := step.signs()) else None


def _weight_shape(step: Step) -> Hashable:
    slot = step.weight_slot()
    if slot is None:
        return None
    shape = step.constants[slot].shape
    return step.family, shape if step.has_channels_first else shape[::-1]


def _settled(label: Callable[[Step], Hashable]) -> Callable[[Step], Hashable]:
    return lambda step: None if step.family in families.RESTLESS else label(step)


def _signature(step: Step) -> Hashable:
    return step.signature


def _family(step: Step) -> Hashable:
    return step.family


_EVIDENCE = (
    Evidence(_same_weights, is_strong=True),
    Evidence(_same_values, is_strong=True),
    Evidence(_rescaled_weights, is_strong=True),
    Evidence(_weight_shape),
    Evidence(_settled(_signature)),
    Evidence(_settled(_family)),
    Evidence(_signature),
    Evidence(_family),
)


def find_links(sides: Sides) -> None:
    linker = Linker(sides)
    before, after = sides
    named = [*_by_name(before.inputs, after.inputs), *_by_name(before.outputs, after.outputs)]
    linker.link([*zip(before.cuts, after.cuts, strict=True), *named])
    if not all(step.link for step in before.inputs):
        linker.link(unique_pairs(_by_use(before), _by_use(after)))
    gaps = Gaps(sides)
    for evidence in filter(attrgetter("is_strong"), _EVIDENCE):
        gaps = _apply(linker, gaps, gaps.pairs(evidence))
    for ends in ((before.inputs, after.inputs), (before.outputs, after.outputs)):
        gaps = _apply(linker, gaps, gaps.ends(*ends))
        gaps = _apply(linker, gaps, _by_position(*ends))
    _search(linker, gaps)
    if split_duplicates(sides):  # what turned out to be no duplicate may have a match of its own
        _search(Pairer(sides), Gaps(sides))


def _search(linker: Pairer, gaps: "Gaps") -> None:
    for _ in range(_MOST_ROUNDS):
        start = gaps
        for evidence in _EVIDENCE:
            gaps = _apply(linker, gaps, gaps.pairs(evidence))
        if gaps is start:
            gaps = _apply(linker, gaps, gaps.neighbours())
        if gaps is start:
            break


def _apply(linker: Pairer, gaps: "Gaps", pairs: Pairs) -> "Gaps":
    if not pairs:
        return gaps
    linker.link(pairs)
    return Gaps(linker.sides)


def _by_name(before: Sequence[Step], after: Sequence[Step]) -> Iterable[tuple[Step, Step]]:
    """Callers feed and fetch by name, so an interface that kept its names means them."""
    names = [{step.layer.name for step in steps} for steps in (before, after)]
    if not (names[0] <= names[1] or names[1] <= names[0]):
        return ()
    return unique_pairs(*(((s.layer.name, s) for s in steps) for steps in (before, after)))


def _by_use(side: Side) -> Iterable[tuple[Hashable, Step]]:
    """The unlinked inputs, each with a hash of everything that is computed from it."""
    made: dict[Step, int] = {}
    for step in side.steps:
        read = [hash((made[feed.step], feed.output)) for feed in step.feeds]
        own = _kind(step) if step.op == families.INPUT else step.signature
        made[step] = hash((own, *(sorted(read) if step.commutes else read)))
    uses: dict[Step, int] = dict.fromkeys(side.steps, 0)
    for step in reversed(side.steps):
        for feed in step.feeds:
            uses[feed.step] += hash((made[step], uses[step], 0 if step.commutes else feed.slot))
    return [((made[step], uses[step]), step) for step in side.inputs if not step.link]


def _kind(end: Step) -> Hashable:
    """An input's or output's type and fixed sizes."""
    tensor = end.tensor
    return tensor.dtype, tuple(size if isinstance(size, int) else 0 for size in tensor.shape or ())


def _by_position(before: Sequence[Step], after: Sequence[Step]) -> Pairs:
    left = [sorted((s for s in x if not s.link), key=lambda s: s.layer.id) for x in (before, after)]
    return list(zip(*left, strict=True)) if len(left[0]) == len(left[1]) else []


class Gaps:
    """Where each unlinked step lies among the links so far."""

    def __init__(self, sides: Sides) -> None:
        self.steps = [[step for step in side.steps if not step.link] for side in sides]
        self.origins: dict[Step, tuple[Place, ...]] = {}  # one for each feed in its flow
        self.origin: dict[Step, Place] = {}
        self.sink: dict[Step, Place] = {}
        origin, sink = self.origin, self.sink
        for steps in self.steps:
            for step in steps:
                places = [
                    (each.link.rank, output) if each.link else origin[each]
                    for each, output, _ in step.flow
                ]
                # A quantized layer may also read its input's scale and zero point.
                own = places[:1] if step.weight_slot() is not None else places
                self.origins[step] = tuple(sorted(own) if step.commutes else own)
                origin[step] = max(places, default=_NO_ORIGIN)
            for step in reversed(steps):
                sink[step] = min(
                    [(r.link.rank, at) if r.link else sink[r] for r, at in step.flow_readers],
                    default=_NO_SINK,
                )

    def _gap(self, step: Step) -> Hashable:
        return step.carries_data, self.origin[step], self.sink[step]

    def pairs(self, evidence: Evidence) -> Pairs:
        keys: list[dict[Step, tuple[Hashable, ...]]] = [
            {
                step: (label, self._gap(step), self.origins[step])
                for step in steps
                if step.is_node and (label := evidence.label(step)) is not None
            }
            for steps in self.steps
        ]
        if evidence.is_strong:  # it holds even where an edit has moved the gap's ends
            keys = [_alone_anywhere(each) for each in keys]
        counts = [Counter(each.values()) for each in keys]
        even = {key for key, count in counts[0].items() if counts[1][key] == count}
        if not even:
            return []
        keys = [{step: key for step, key in each.items() if key in even} for each in keys]
        depths = [_depths(*each) for each in zip(self.steps, keys, strict=True)]

        def placed(ends: slice) -> Pairs:
            keyed = (
                _without_twins(((key, depth[step][ends]), step) for step, key in each.items())
                for each, depth in zip(keys, depths, strict=True)
            )
            return list(unique_pairs(*keyed))

        if not evidence.is_strong:
            return self._where_alike(placed(slice(2)))
        # One end is enough here: an edit elsewhere lengthens the way to the other.
        both = {*placed(slice(1)), *placed(slice(1, 2))}
        uses = Counter(step for pair in both for step in pair)
        sure = (
            pair for pair in both if uses[pair[0]] == uses[pair[1]] == 1 and self._overlap(*pair)
        )
        return sorted(sure, key=lambda pair: pair[0].index)

    def _overlap(self, a: Step, b: Step) -> bool:
        """Whether the gaps meet. If not, the weights were moved to another layer."""
        return self.origin[a][0] < self.sink[b][0] and self.origin[b][0] < self.sink[a][0]

    def _where_alike(self, pairs: Pairs) -> Pairs:
        """In a long stretch with little else in common, a few equal labels are chance."""
        sizes = [Counter(map(self._gap, steps)) for steps in self.steps]
        found = Counter(self._gap(step) for step, _ in pairs)
        alike = {g for g, n in found.items() if n * _MOST_UNPAIRED >= min(s[g] for s in sizes)}
        return [pair for pair in pairs if self._gap(pair[0]) in alike]

    def ends(self, before: Sequence[Step], after: Sequence[Step]) -> Pairs:
        """Inputs by the first link that they lead to, and outputs by the last before them."""
        keyed = (
            [((self.origin[step], self.sink[step]), step) for step in steps if not step.link]
            for steps in (before, after)
        )
        return list(unique_pairs(*keyed))

    def neighbours(self) -> Pairs:
        """Steps of one family directly after the same links, which an edit has led elsewhere."""
        keyed = (
            [
                ((step.family, step.carries_data, self.origins[step]), step)
                for step in steps
                if step.flow
                and step.family not in families.RESTLESS
                and all(feed.step.link for feed in step.flow)
            ]
            for steps in self.steps
        )
        return [(a, b) for a, b in unique_pairs(*keyed) if self.sink[a] != self.sink[b]]


def _without_twins(keyed: Iterable[tuple[Hashable, Step]]) -> list[tuple[Hashable, Step]]:
    """Of steps that do the same to the same inputs in the same place, any one will do."""
    firsts = {(key, step.signature, *step.feeds): (key, step) for key, step in reversed([*keyed])}
    return list(firsts.values())


def _alone_anywhere(keys: dict[Step, tuple[Hashable, ...]]) -> dict[Step, tuple[Hashable, ...]]:
    """Keys without their place, for the labels that occur once."""
    counts = Counter(key[0] for key in keys.values())
    return {step: key[:1] if counts[key[0]] == 1 else key for step, key in keys.items()}


def _depths(steps: Sequence[Step], counted: Collection[Step]) -> dict[Step, tuple[int, int]]:
    """How many counted steps lie on the longest way from a link to each, and from it to a link."""
    up: dict[Step, int] = {}
    for step in steps:
        up[step] = max([up.get(feed.step, 0) for feed in step.flow], default=0) + (step in counted)
    down: dict[Step, int] = {}
    for step in reversed(steps):
        below = [down.get(reader, 0) for reader, _ in step.flow_readers]
        down[step] = max(below, default=0) + (step in counted)
    return {step: (up[step], down[step]) for step in counted}

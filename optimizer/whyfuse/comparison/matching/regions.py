"""From groups of steps to regions of nodes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from whyfuse.comparison.matching import families
from whyfuse.comparison.matching.constants import match_constants
from whyfuse.comparison.matching.differences import differences
from whyfuse.comparison.matching.interface import have_same_interface, interface_changes
from whyfuse.comparison.matching.leftovers import UNTOLD, Groups
from whyfuse.comparison.matching.steps import Link, Sides, Step
from whyfuse.comparison.matching.widening import widen
from whyfuse.comparison.region import Difference, Region
from whyfuse.text import Text

_MOST_SURE = 30  # nodes in a region, past which it is hardly one rewrite
_LEAST_SHARED = 0.1  # of the smaller model's steps, where no weights are shared


class Match(NamedTuple):
    regions: list[Region]  # in the order in which the first model computes them
    is_related: bool
    # The names of the inputs, and of the outputs, that correspond.
    inputs: list[tuple[str, str]]
    outputs: list[tuple[str, str]]
    interface: list[Text]  # what changed about them


def form_regions(sides: Sides) -> Match:
    groups = Groups(sides)
    if not _are_related(sides, groups.links):
        counts = [len(side.prints.model.source.proto.graph.node) for side in sides]
        regions = [
            Region("removed", tuple(range(counts[0])), ()),
            Region("added", (), tuple(range(counts[1]))),
        ]
        return Match([each for each in regions if each.before or each.after], False, [], [], [])
    widen(sides, groups)
    members: dict[Step, list[Step]] = defaultdict(list)
    for step in _in_shared_order(sides):
        if step.is_node:
            members[groups.sets.find(step)].append(step)
    doubts = {groups.sets.find(step): doubt for step, doubt in groups.doubts.items()}
    regions = [_region(steps, doubts.get(root, ""), groups) for root, steps in members.items()]
    regions += _constant_regions(sides, regions)
    names = _names(sides[0].inputs), _names(sides[0].outputs)
    return Match(regions, True, *names, list(interface_changes(sides, groups)))


def _names(ends: Sequence[Step]) -> list[tuple[str, str]]:
    return [(step.layer.name, step.link.steps[1][0].layer.name) for step in ends if step.link]


def _are_related(sides: Sides, links: Sequence[Link]) -> bool:
    pairs = [(link.steps[0][0], link.steps[1][0]) for link in links]
    if any(a.op == families.CUT or (a.signs() and a.signs() == b.signs()) for a, b in pairs):
        return True
    if not sides[0].prints.trained.isdisjoint(sides[1].prints.trained):
        return True
    size = min(sum(step.is_node for step in side.steps) for side in sides)
    nodes = [(a, b) for a, b in pairs if a.is_node]
    have_weights = all(any(step.has_weights for step in side.steps) for side in sides)
    if have_weights and size > _MOST_SURE and len(nodes) < _LEAST_SHARED * size:
        return False
    # Any two models have a Relu or a Reshape in common; that alone is no kinship.
    telling = sum(a.has_weights and _weight_shapes(a) == _weight_shapes(b) for a, b in nodes)
    unlinked = sum(s.is_node and not s.link for side in sides for s in side.steps)
    return bool(telling) or len(nodes) > unlinked or have_same_interface(sides)


def _weight_shapes(step: Step) -> list[tuple[int, ...]]:
    return [each.shape for each in step.constants.values()][:1]


def _in_shared_order(sides: Sides) -> list[Step]:
    """The first model's steps, with each of the second's after the last link that it reads."""
    place: dict[Step, float] = {step: step.index for step in sides[0].steps}
    for step in sides[1].steps:
        read = [place[feed.step] for feed in step.feeds]
        place[step] = step.link.rank if step.link else max(read, default=-1)
    return sorted(place, key=place.__getitem__)


def _region(steps: Sequence[Step], doubt: str, groups: Groups) -> Region:
    sided = [[step for step in steps if step.side.number == number] for number in (0, 1)]
    before, after = (tuple(sorted({step.layer.sources[0] for step in each})) for each in sided)
    is_size = all(step.is_size for step in steps)
    if not before or not after:
        is_idle = not any(step.carries_data for step in steps)
        note = "sizes" if is_size else "unused" * is_idle
        return Region("removed" if before else "added", before, after, doubt=doubt, note=note)
    if len(before) == len(after) == 1 and _op(sided[0][0]) == _op(sided[1][0]):
        found = tuple(dict.fromkeys(_differences(sided, groups)))
        return Region("changed" if found else "same", before, after, found)
    unlinked = [any(not s.link and s.family in families.WEIGHTED for s in x) for x in sided]
    fewer, more = sorted((len(before), len(after)))
    if (fewer > 1 and more > _MOST_SURE) or all(unlinked):
        doubt = doubt or UNTOLD
    is_merge = all(step.link for step in steps) and len({step.link for step in steps}) == 1
    note = "duplicates" if is_merge and len(before) != len(after) else "sizes" * is_size
    return Region("replaced", before, after, doubt=doubt, note=note)


def _op(step: Step) -> tuple[str, str]:
    node = step.side.prints.model.source.proto.graph.node[step.layer.sources[0]]
    return node.domain.removeprefix("ai.onnx"), node.op_type


def _differences(sided: Sequence[Sequence[Step]], groups: Groups) -> Iterator[Difference]:
    pairs = [(step, step.link.steps[1][0]) for step in sided[0] if step.link]
    if len(sided[0]) == len(sided[1]) == 1:
        pairs = [(sided[0][0], sided[1][0])]
    elif len(pairs) < max(map(len, sided)):
        yield Difference("attributes", "parts", *(" + ".join(s.op for s in x) for x in sided))
    for before, after in pairs:
        yield from differences(before, after)
        for old, new in groups.rewired(before, after):
            names = before.inputs[old.slot], after.inputs[new.slot]
            yield Difference("inputs", f"input {old.slot}", *names)


def _constant_regions(sides: Sides, regions: Sequence[Region]) -> Iterator[Region]:
    readers = [(list(region.before), list(region.after)) for region in regions]
    pairs, (removed, added) = match_constants(sides, readers)
    other_values = (Difference("weights", "value", "a constant", "other values"),)
    for (before, after), is_equal in pairs:
        if is_equal:
            yield Region("same", (before,), (after,), note="constant")
        else:
            yield Region("changed", (before,), (after,), other_values, note="constant")
    yield from (Region("removed", (position,), (), note="constant") for position in removed)
    yield from (Region("added", (), (position,), note="constant") for position in added)

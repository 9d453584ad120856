"""Where a group does not add up, it is widened to take in the changes next to it.

Arithmetic that only one model has, or a replacement that reads other inputs than what it replaced,
is either an edit or half of a rewrite that reaches across some links. If another change lies a few
weightless links away, nothing tells the two cases apart.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from whyfuse.comparison.matching import families
from whyfuse.comparison.matching.flow import passed, readers_of, sources_of
from whyfuse.comparison.matching.folds import takes
from whyfuse.comparison.matching.leftovers import SHARED, Groups
from whyfuse.comparison.matching.steps import Sides, Step

_FARTHEST = 3  # links
_MOST_LOOKED_AT = 48  # steps, from one group

NEARBY = "These changes lie close together, and may be one rewrite or several."
OTHER_INPUTS = "The nodes before and after do not read the same tensors."
CROSSED = "The two models compute these nodes in different orders."


def widen(sides: Sides, groups: Groups) -> None:
    members: dict[Step, list[Step]] = defaultdict(list)
    for step in groups.leftovers:
        if step.carries_data and groups.is_loose(step):
            members[groups.sets.find(step)].append(step)
    fused = {groups.sets.find(link.steps[0][0]) for link in groups.links}
    shared = {groups.sets.find(step) for step, doubt in groups.doubts.items() if doubt == SHARED}
    joins = []
    for root, steps in members.items():
        if all(step.family in families.RESTLESS for step in steps):
            continue
        is_replaced = len({step.side for step in steps}) == 2
        if is_replaced and len(steps) == 2 and steps[0].signature == steps[1].signature:
            continue  # one node that reads something else
        odd = _inputs(steps, 0, groups) ^ _inputs(steps, 1, groups)
        # What many regions read is in doubt itself, and would drag them all into one.
        if root in shared or (is_replaced and (not odd or odd & shared)):
            continue
        if root in fused and not is_replaced:  # a part of a fused op
            continue
        if is_replaced:
            groups.doubts[root] = OTHER_INPUTS
        joins += [(root, way) for way in _ways(steps, groups)]
    joins += _false_duplicates(members, groups)
    for root, way in joins:
        for step in way:
            groups.sets.join(root, step)
        groups.doubts[root] = NEARBY
    _merge_cycles(sides, groups)


def _false_duplicates(
    members: dict[Step, list[Step]], groups: Groups
) -> Iterator[tuple[Step, list[Step]]]:
    """A link's extra step may stand for a leftover that does the same in the other model."""
    held = {(root, s.side, s.signature) for root, steps in members.items() for s in steps}
    for link in groups.links:
        fewer, more = sorted(link.steps, key=len)
        for step in more if len(fewer) < len(more) else ():
            for root in map(groups.sets.find, readers_of(step)):
                if (root, fewer[0].side, step.signature) in held:
                    yield root, [step]


def _inputs(steps: Sequence[Step], side: int, groups: Groups) -> set[Step]:
    find, found = groups.sets.find, set()
    for step in steps:
        for source in sources_of(step) if step.side.number == side else ():
            while groups.is_loose(source) and source.family in families.RESTLESS and source.flow:
                source = passed(source.flow[0]).step
            found.add(find(source))
    return found - {find(steps[0])}


def _ways(steps: Sequence[Step], groups: Groups) -> Iterator[list[Step]]:
    """The ways along weightless links to other changes, each with the change at its end."""
    seen = set(steps)
    queue = deque[tuple[Step, bool, list[Step]]](
        (step, is_down, []) for step in steps for is_down in (True, False)
    )
    while queue and len(seen) < len(steps) + _MOST_LOOKED_AT:
        at, is_down, way = queue.popleft()
        twins = (*at.link.steps[0][:1], *at.link.steps[1][:1]) if at.link else (at,)
        for twin in twins:
            if len(twin.flow_readers if is_down else twin.flow) > _MOST_LOOKED_AT:
                continue
            for step in readers_of(twin) if is_down else sources_of(twin):
                if step in seen or not step.is_node:
                    continue
                seen.add(step)
                if _is_change(step, steps, is_down, groups) and (way or step.link):
                    yield [*way, step]
                elif _can_cross(step) and len(way) < _FARTHEST:
                    queue.append((step, is_down, [*way, step]))


def _is_change(step: Step, group: Sequence[Step], is_down: bool, groups: Groups) -> bool:
    if not step.link:
        return groups.is_loose(step) and step.family not in families.RESTLESS
    is_merged = len(step.link.steps[0]) != len(step.link.steps[1])
    if is_merged or any(each.family in families.WEIGHTED for each in group):
        return is_merged  # nothing folds past a layer that went whole
    return any(takes(step.link, each, is_behind=not is_down) for each in group)


def _can_cross(step: Step) -> bool:
    if not step.link:
        return step.family in families.RESTLESS
    return not step.has_weights


def _merge_cycles(sides: Sides, groups: Groups) -> None:
    """Groups that come in one order in one model and in another in the other are one group."""
    find = groups.sets.find
    following: dict[Step, set[Step]] = defaultdict(set)
    for step in (step for side in sides for step in side.steps if step.carries_data):
        for feed in step.flow:
            following[find(feed.step)].add(find(step))
    waiting: dict[Step, int] = defaultdict(int)
    for group, others in following.items():
        others.discard(group)
        for other in others:
            waiting[other] += 1
    free = [group for group in following if not waiting[group]]
    while free:
        for other in following.pop(free.pop(), ()):
            waiting[other] -= 1
            if not waiting[other]:
                free.append(other)
    if not following:
        return
    import networkx as nx

    in_both = set.intersection(*(set(map(find, side.steps)) for side in sides))
    for cycle in nx.strongly_connected_components(nx.DiGraph(following)):
        first, *rest = cycle
        for step in rest:
            groups.sets.join(first, step)
        if len(cycle & in_both) > 1:  # otherwise it only enclosed steps of one model
            groups.doubts[first] = CROSSED

"""Gives each column its x.

Columns are lined up into straight stacks, the heaviest paths first. Then the stacks are placed from
the trunk outwards, each as near to the one that it hangs from as the others leave room for.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from heapq import heappop, heappush

import numpy as np

from whyfuse.view.layout.arrays import (
    Flags,
    Ints,
    distinct_pairs,
    ints,
    largest,
    lists_by_key,
    topological_order,
)
from whyfuse.view.layout.columns import Columns
from whyfuse.view.layout.order import Order

_FAR = 1 << 60
_EFFORT = 12  # visits for each spacing rule, after which the remaining stacks are simply packed


def place_across(columns: Columns, order: Order) -> Ints:
    upper, lower, upper_port, lower_port, score, detour = columns.joints
    by_score = np.lexsort((_off_centre(columns, order), detour, -score))
    straight = _straight_joints(columns, order, by_score)
    stack, offset = _stacks(columns, straight)
    count = int(stack.max()) + 1
    if count == 1:
        return offset

    left, right = order.left, order.right
    room = columns.reach[left] + offset[left] + columns.reach[right] - offset[right]
    where, which = distinct_pairs(stack[left], stack[right])
    rules = stack[left[where]], stack[right[where]], largest(which, room, len(where), -_FAR)

    bent = by_score[~straight[by_score]]
    lean = offset[upper] + upper_port - offset[lower] - lower_port
    spans = np.bincount(stack, (columns.bottom - columns.top + 1) * columns.reach)
    hanging = _outwards(stack[upper[bent]], stack[lower[bent]], lean[bent], np.argsort(-spans))
    return _place(count, *rules, hanging)[stack] + offset


def _off_centre(columns: Columns, order: Order) -> Ints:
    """How far each joint is from the middle of the fans that it is part of."""
    upper, lower = columns.joints.upper, columns.joints.lower
    distance = np.zeros(len(upper), np.int64)
    for hub, place in ((upper, order.top_place[lower]), (lower, order.bottom_place[upper])):
        middle = np.bincount(hub, place)[hub] / np.bincount(hub)[hub]
        distance += np.abs(2 * (place - middle)).astype(np.int64)
    # With the far end of each arm counted in, a fork and its join choose the same arm.
    count = len(columns.top)
    return (
        distance + largest(lower, distance, count)[upper] + largest(upper, distance, count)[lower]
    )


def _straight_joints(columns: Columns, order: Order, by_score: Ints) -> Flags:
    """Picks joints that cross neither each other nor a passing column, the best first."""
    upper, lower = columns.joints.upper, columns.joints.lower
    open_ = by_score[(order.bottom_bay[upper] == order.top_bay[lower])[by_score]]
    chosen = []
    taken: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for joint, rank, start, end in zip(
        open_.tolist(),
        columns.top[lower[open_]].tolist(),
        order.bottom_place[upper[open_]].tolist(),
        order.top_place[lower[open_]].tolist(),
        strict=True,
    ):
        gap = taken[rank]
        at = bisect_left(gap, (start, -1))
        if at and gap[at - 1][1] >= end:
            continue
        if at < len(gap) and (gap[at][0] == start or gap[at][1] <= end):
            continue
        gap.insert(at, (start, end))
        chosen.append(joint)
    straight = np.zeros(len(upper), bool)
    straight[chosen] = True
    return straight


def _stacks(columns: Columns, straight: Flags) -> tuple[Ints, Ints]:
    """Each column's stack, and its x within it."""
    upper, lower, upper_port, lower_port, *_ = columns.joints
    joints = np.flatnonzero(straight)
    joints = joints[np.argsort(columns.top[lower[joints]])]
    root, offset = list(range(len(columns.top))), [0] * len(columns.top)
    rows = np.stack([upper, lower, upper_port, lower_port, columns.reach[lower]])[:, joints]
    for above, below, out_port, in_port, reach in zip(*rows.tolist(), strict=True):
        x = offset[above] + out_port - in_port
        # Lining up frames port to port walks sideways, so one that strays returns to the axis.
        root[below], offset[below] = root[above], -in_port if in_port and abs(x) > reach else x
    return np.unique(root, return_inverse=True)[1], ints(offset)


def _outwards(
    upper: Ints, lower: Ints, lean: Ints, largest_first: Ints
) -> Iterator[tuple[int, int, int]]:
    """Yields (stack, the earlier stack that it hangs from, the x it wants relative to that one)."""
    count, joints = len(largest_first), np.arange(len(upper))
    touching = lists_by_key(np.concatenate([upper, lower]), np.tile(joints, 2), count)
    ends = list(zip(upper.tolist(), lower.tolist(), lean.tolist(), strict=True))
    seen = [False] * count
    trunk = int(largest_first[0])
    for root in largest_first.tolist():
        if seen[root]:
            continue
        seen[root] = True
        yield root, trunk, 0
        waiting = sorted(touching[root])
        while waiting:
            parent, stack, wanted = ends[heappop(waiting)]
            if seen[stack]:
                parent, stack, wanted = stack, parent, -wanted
            if not seen[stack]:
                seen[stack] = True
                yield stack, parent, wanted
                for joint in touching[stack]:
                    heappush(waiting, joint)


class _Bound:
    """The least x that each stack can still take. On the mirrored rules it gives the greatest."""

    def __init__(self, near: Ints, far: Ints, room: Ints, turn: list[int]) -> None:
        self.least = [-_FAR] * len(turn)
        self.turn = turn
        self.beyond: list[list[tuple[int, int]]] = [[] for _ in turn]
        for stack, other, gap in zip(near.tolist(), far.tolist(), room.tolist(), strict=True):
            self.beyond[stack].append((other, gap))

    def fix(self, stack: int, x: int) -> int:
        """Pushes the bounds of the stacks beyond this one. Returns the work that it took."""
        least, work = self.least, 0
        if least[stack] == x:
            return work
        least[stack] = x
        waiting = [(0, -x, stack)]
        while waiting:
            _, negated, stack = heappop(waiting)
            if least[stack] == -negated:
                for other, gap in self.beyond[stack]:
                    work += 1
                    if least[other] < gap - negated:
                        least[other] = gap - negated
                        heappush(waiting, (self.turn[other], negated - gap, other))
        return work


def _place(
    count: int, left: Ints, right: Ints, room: Ints, hanging: Iterator[tuple[int, int, int]]
) -> Ints:
    left_to_right = topological_order(right, lists_by_key(left, right, count))
    turn = np.argsort(left_to_right)
    low, high = (
        _Bound(left, right, room, turn.tolist()),
        _Bound(right, left, room, (-turn).tolist()),
    )
    x = [0] * count
    effort = _EFFORT * len(left) + 20_000
    for stack, parent, wanted in hanging:
        x[stack] = at = min(max(x[parent] + wanted, low.least[stack]), -high.least[stack])
        if effort > 0:
            effort -= low.fix(stack, at) + high.fix(stack, -at)
    if effort <= 0:
        for stack in left_to_right:
            for other, gap in low.beyond[stack]:
                x[other] = max(x[other], x[stack] + gap)
    return ints(x)

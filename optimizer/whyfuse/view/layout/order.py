"""Orders the columns of each rank, by barycentre sweeps that only touch what starts or ends."""

from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from whyfuse.view.layout.arrays import Ints, count_within, ints, largest, lists_by_key
from whyfuse.view.layout.columns import Columns

_TRUNK_PULL, _NODE_PULL, _LANE_PULL = 4096, 4, 1
_FEW = 6  # up to this many searches of a row cost less than indexing it
_NEAR = 32

Pulls = list[list[tuple[int, float]]]


class Order(NamedTuple):
    top_place: Ints
    """A column's position in its first rank."""
    bottom_place: Ints
    top_bay: Ints
    """How many columns pass on its left through the gap above it."""
    bottom_bay: Ints
    left: Ints
    """With `right`, pairs of columns that are neighbours in some rank."""
    right: Ints


def order_columns(columns: Columns) -> Order:
    count = len(columns.top)
    ranks = int(columns.bottom.max()) + 1
    tops = lists_by_key(columns.top, np.arange(count), ranks)
    bottoms = lists_by_key(columns.bottom, np.arange(count), ranks)
    # Each gap between ranks, as the columns that end above it and those that start below it.
    gaps = [gap for gap in zip([[], *bottoms], [*tops, []], strict=True) if gap[0] or gap[1]]
    upper, lower, upper_port, lower_port, *_ = columns.joints
    down = _pulls(columns, lower, upper, upper_port)
    up = _pulls(columns, upper, lower, lower_port)

    _, places, _ = _sweep(gaps, *down, _first_places(columns))
    _, places, _ = _sweep([(below, above) for above, below in reversed(gaps)], *up, places)
    top_places, bottom_places, neighbours = _sweep(gaps, *down, places)
    top_place, bottom_place = ints(top_places), ints(bottom_places)
    left, right = ints(neighbours).reshape(-1, 2).T
    top_bay, bottom_bay = _bays(columns.top, top_place), _bays(columns.bottom, bottom_place)
    return Order(top_place, bottom_place, top_bay, bottom_bay, left, right)


def _pulls(columns: Columns, pulled: Ints, puller: Ints, port: Ints) -> tuple[Pulls, list[float]]:
    """Who pulls each column and with what share, strongest first; and the shift from ports."""
    count, score = len(columns.top), columns.joints.score
    weight = np.where(columns.is_lane[pulled] | columns.is_lane[puller], _LANE_PULL, _NODE_PULL)
    weight[score >= score.max(initial=0) - 1] = _TRUNK_PULL
    share = weight / np.bincount(pulled, weight, count)[pulled]
    shift = np.bincount(pulled, share * port / (2 * columns.reach[puller]), count)
    pulls: Pulls = [[] for _ in range(count)]
    order = np.lexsort((-score, -weight))
    rows = pulled[order].tolist(), puller[order].tolist(), share[order].tolist()
    for column, other, part in zip(*rows, strict=True):
        pulls[column].append((other, part))
    return pulls, shift.tolist()


def _first_places(columns: Columns) -> list[int]:
    """Settles the first sweep's ties: the heaviest arm in the middle, and lanes on the right."""
    count = len(columns.top)
    upper, lower, _, _, score, detour = columns.joints
    heaviest = np.maximum(largest(lower, score, count), largest(upper, score, count))
    place = np.empty(count, np.int64)
    farthest = np.maximum(largest(lower, detour, count), largest(upper, detour, count))
    place[np.lexsort((farthest, -heaviest, columns.is_lane))] = np.arange(count, 2 * count)
    arms = np.flatnonzero(~columns.is_lane[lower])
    arms = arms[np.lexsort((place[lower[arms]], upper[arms]))]
    nth = count_within(upper[arms])
    on_left = lower[arms[(nth > 0) & (nth % 2 == 0)]]
    place[on_left] = 2 * count - 1 - place[on_left]
    places: list[int] = place.tolist()
    return places


class _Search:
    """Finds a column in a long row. Rows change in few places, so it looks at recent ones first."""

    def __init__(self, row: list[int]) -> None:
        self.row = row
        self.recent = [0, 0, 0]

    def __call__(self, column: int) -> int:
        for nth, near in enumerate(self.recent):
            with suppress(ValueError):
                self.recent[nth] = self.row.index(column, max(near - _NEAR, 0), near + _NEAR)
                return self.recent[nth]
        self.recent = [self.row.index(column), *self.recent[:-1]]
        return self.recent[0]


def _sweep(
    gaps: list[tuple[list[int], list[int]]], pulls: Pulls, shift: list[float], earlier: list[int]
) -> tuple[list[int], list[int], list[int]]:
    """Each column's place where it enters the row and where it leaves, and the neighbours seen.

    `earlier` has the places from the sweep before. They settle ties, and hold the columns that
    nothing pulls in this direction.
    """
    entered, left = [0] * len(pulls), [0] * len(pulls)
    neighbours: list[int] = []
    row: list[int] = []
    search = _Search(row)
    find: Callable[[int], int]
    for ending, starting in gaps:
        if len(ending) > _FEW:
            find = dict(zip(row, range(len(row)), strict=True)).__getitem__
        else:
            find = row.index if len(row) < 4 * _NEAR else search
        vacated = []
        for column in ending:
            left[column] = place = find(column)
            vacated.append(place)
        vacated.sort()
        for place in reversed(vacated):
            del row[place]

        pulled, loose = [], []
        for column in starting:
            if pulls[column]:
                centre = shift[column]
                for other, share in pulls[column]:
                    centre += left[other] * share
                # It stays in its strongest puller's bay, so that their joint can be straight.
                place = left[pulls[column][0][0]]
                pulled.append(
                    (place - bisect_left(vacated, place), centre, earlier[column], column)
                )
            else:
                loose.append((earlier[column], column))
        pulled.sort()
        arrivals = [(bay, column) for bay, _, _, column in pulled]
        if loose:
            arrivals = _with_loose(arrivals, loose, len(row))

        for passed, (bay, column) in enumerate(arrivals):
            entered[column] = place = bay + passed
            row.insert(place, column)
        last = len(row) - 1
        for _, column in arrivals:
            place = entered[column]
            if place:
                neighbours += row[place - 1], column
            if place < last:
                neighbours += column, row[place + 1]
    return entered, left, neighbours


def _with_loose(
    arrivals: list[tuple[int, int]], loose: list[tuple[int, int]], passing: int
) -> list[tuple[int, int]]:
    """Merges columns that want a place in the row into those, in order, that have their bay."""
    merged: list[tuple[int, int]] = []
    taken = 0
    for place, column in sorted(loose):
        while taken < len(arrivals) and arrivals[taken][0] + len(merged) < place:
            merged.append(arrivals[taken])
            taken += 1
        least = merged[-1][0] if merged else 0
        merged.append((min(max(place - len(merged), least), passing), column))
    return merged + arrivals[taken:]


def _bays(rank: Ints, place: Ints) -> Ints:
    order = np.lexsort((place, rank))
    bay = place.copy()
    bay[order] -= count_within(rank[order])
    return bay

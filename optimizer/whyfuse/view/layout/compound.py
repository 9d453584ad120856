"""Cuts a graph into one block for each group and an outer one, and joins their layouts."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from whyfuse.view.layout.arrays import Ints, count_within, distinct_pairs, ints, thaw
from whyfuse.view.layout.block import LEG_END_X, LEG_IS_X, LEG_START_X, Placed, place_block
from whyfuse.view.layout.columns import FRAME, NODE

NO_LEG = -1


class Layout(NamedTuple):
    """Whole pixels from the top left. The arrays are cached, and so read-only."""

    width: int
    height: int
    nodes: Ints
    """Left, top, width and height of each node."""
    groups: Ints
    """The same for each group's outline; all zero for a group with no nodes."""
    legs: Ints
    """Pieces of path, as `block` describes them."""
    routes: Ints
    """Each edge's three legs, or NO_LEG: out of its source's group, between groups, and within
    its target's group."""


def lay_out(sizes: Ints, edges: Ints, group: Ints, groups: int) -> Layout:
    """Takes each node's width and height, each edge's two nodes, and each node's group or -1."""
    return _lay_out(sizes.tobytes(), edges.tobytes(), group.tobytes(), groups)


@lru_cache(maxsize=16)
def _lay_out(size_data: bytes, edge_data: bytes, group_data: bytes, groups: int) -> Layout:
    sizes, edges, group = thaw(size_data, 2), thaw(edge_data, 2), thaw(group_data, 1)[:, 0]
    distinct, which = distinct_pairs(edges[:, 0], edges[:, 1])
    source, target = edges[distinct].T
    grouped, free = np.flatnonzero(group >= 0), np.flatnonzero(group < 0)
    used, frame_of_grouped = np.unique(group[grouped], return_inverse=True)
    frames = len(used)
    # The item of the outer block that each node is, or lies in. Frames come first.
    item = np.empty(len(sizes), np.int64)
    item[grouped], item[free] = frame_of_grouped, frames + np.arange(len(free))
    items = np.column_stack([np.full(len(sizes), NODE), sizes])

    members = grouped[np.argsort(item[grouped], kind="stable")]
    routes = np.full((len(source), 3), NO_LEG)
    inner, leg_frame = _place_groups(items, item, members, frames, source, target, routes)
    inner_legs = _joined([block.legs for block in inner], len(LEG_IS_X))
    frame_sizes = ints([side for block in inner for side in block[:2]]).reshape(-1, 2)

    crossing = np.flatnonzero((item[source] != item[target]) | (item[source] >= frames))
    # The extra last value is what NO_LEG picks.
    detours = np.concatenate([*(block.detours for block in inner), [0]])
    detour = detours[routes[:, 0]] + detours[routes[:, 2]]
    crossing = crossing[np.argsort(detour[crossing], kind="stable")]
    where, outer_leg = distinct_pairs(source[crossing], item[target[crossing]])
    routes[crossing, 1] = len(inner_legs) + outer_leg
    chosen = crossing[where]
    from_middle = inner_legs - frame_sizes[leg_frame, :1] // 2
    outer_edges = [
        item[source[chosen]],
        item[target[chosen]],
        np.append(from_middle[:, LEG_END_X], 0)[routes[chosen, 0]],
        np.append(from_middle[:, LEG_START_X], 0)[routes[chosen, 2]],
        detour[chosen],
    ]
    outer_items = np.concatenate([np.insert(frame_sizes, 0, FRAME, axis=1), items[free]])
    outer = Placed(0, 0, sizes, inner_legs, detour)
    if len(outer_items):
        outer = place_block(outer_items.tobytes(), np.stack(outer_edges, axis=1).tobytes(), False)

    corners = outer.corners[item]
    corners[members] += _joined([block.corners for block in inner], 2)
    outlines = np.zeros((groups, 4), np.int64)
    outlines[used] = np.column_stack([outer.corners[:frames], frame_sizes])
    origin = outer.corners[leg_frame]
    legs = [inner_legs + np.where(LEG_IS_X, origin[:, :1], origin[:, 1:]), outer.legs]
    arrays = np.column_stack([corners, sizes]), outlines, np.concatenate(legs), routes[which]
    for array in arrays:
        array.flags.writeable = False
    return Layout(outer.width, outer.height, *arrays)


def _place_groups(
    items: Ints, item: Ints, members: Ints, frames: int, source: Ints, target: Ints, routes: Ints
) -> tuple[list[Placed], Ints]:
    """Lays out every group. Fills in the inner legs of `routes`, and returns each leg's frame."""
    local = np.zeros(len(item), np.int64)
    local[members] = count_within(item[members])
    leaves, enters = item[source], item[target]
    within = np.flatnonzero((leaves == enters) & (leaves < frames))
    inward = np.flatnonzero((leaves != enters) & (enters < frames))
    outward = np.flatnonzero((leaves != enters) & (leaves < frames))

    # A tensor crosses an outline once, however many layers read it on the other side.
    # Inlets count from the latest source, which is the likeliest to be on the trunk.
    inlets, inlet = distinct_pairs(enters[inward], len(item) - source[inward])
    outlets, outlet = distinct_pairs(leaves[outward], source[outward])
    inlet_number = count_within(enters[inward[inlets]])[inlet]
    exits = outward[outlets]
    frame = np.concatenate([enters[within], enters[inward], leaves[exits]])
    edges = np.zeros((len(frame), 5), np.int64)
    edges[:, 0] = np.concatenate([local[source[within]], -1 - inlet_number, local[source[exits]]])
    edges[:, 1] = np.concatenate(
        [local[target[within]], local[target[inward]], -1 - count_within(leaves[exits])]
    )
    edges[len(within) : len(within) + len(inward), 4] = inlet_number
    order = np.argsort(frame, kind="stable")
    leg = np.argsort(order)
    arriving = np.concatenate([within, inward])
    routes[arriving, 2] = leg[: len(arriving)]
    routes[outward, 0] = leg[len(arriving) :][outlet]

    node_data = _cut(items[members], item[members], frames)
    edge_data = _cut(edges[order], frame[order], frames)
    placed = [place_block(*data, True) for data in zip(node_data, edge_data, strict=True)]
    return placed, frame[order]


def _cut(rows: Ints, sorted_keys: Ints, count: int) -> list[bytes]:
    data = rows.tobytes()
    starts = np.searchsorted(sorted_keys, np.arange(count + 1)) * rows.shape[1] * rows.itemsize
    return [data[start:end] for start, end in pairwise(starts.tolist())]


def _joined(tables: list[Ints], columns: int) -> Ints:
    return np.concatenate([np.empty((0, columns), np.int64), *tables])

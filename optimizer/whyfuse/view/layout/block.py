"""Lays out one block: a group's inside, or the graph of groups and ungrouped nodes.

An edge's path through a block is a leg of six points, each joined to the next by a curve that
starts and ends vertically:

    (x0, y0) (x0, ya)  (lane, yb) (lane, yc)  (x1, yd) (x1, y1)

It moves sideways only from ya to yb and from yc to yd. Those are gaps between ranks, where there
are no nodes. A leg is stored as x0, y0, ya, yb, lane, yc, yd, x1, y1, own. Above the height `own`
it repeats another leg of the same lane, and need not be drawn again.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from whyfuse.view.layout.across import place_across
from whyfuse.view.layout.arrays import Ints, largest, thaw
from whyfuse.view.layout.columns import (
    INLET,
    NODE,
    NODE_MARGIN,
    OUTLET,
    Block,
    Columns,
    make_columns,
)
from whyfuse.view.layout.order import order_columns

LEG_IS_X = np.array([1, 0, 0, 0, 1, 0, 0, 1, 0, 0], bool)
LEG_START_X, LEG_END_X = 0, 7

_GAP, _GAP_WITHOUT_ARROWS, _MOST_EXTRA_GAP = 26, 12, 70
_ARROW = 7
_STRAIGHT_REACH = 24  # an edge this near to a node's middle meets it without bending
_FRAME_PADDING = 10
_LABEL_ROOM = 128  # between a frame's left side and the first edge that enters it
_SMALL_BYTES = 8192


class Placed(NamedTuple):
    width: int
    height: int
    corners: Ints
    """The top left corner of each node and frame."""
    legs: Ints
    detours: Ints
    """How much lighter the heaviest path through each edge is than the trunk."""


def place_block(items: bytes, edges: bytes, framed: bool) -> Placed:
    """Rows of `items` are kind, width, height; rows of `edges` are the rest of a `Block`.

    In a framed block, a tail of -1 - k is the kth inlet and a head of -1 - k the kth outlet.
    """
    cached = _place_small if len(items) + len(edges) <= _SMALL_BYTES else _place_large
    return cached(items, edges, framed)


def _place(items: bytes, edges: bytes, framed: bool) -> Placed:
    given = thaw(items, 3)
    block = _with_ports(given, thaw(edges, 5))
    columns = make_columns(block, framed)
    column_x = place_across(columns, order_columns(columns))

    left = int((column_x - columns.reach).min()) - _FRAME_PADDING
    right = int((column_x + columns.reach).max()) + _FRAME_PADDING
    if framed:
        item_x = column_x[columns.of_item]
        left = min(left, int(item_x[block.kind != OUTLET].min()) - _LABEL_ROOM)
        right = max(right, int(item_x[block.kind == NODE].max()) + _LABEL_ROOM)
    column_x = column_x - left
    x = column_x[columns.of_item]
    across = _legs_across(block, columns, x, column_x)
    rank_top, rank_bottom = _rank_extents(block, columns, framed, *across)

    rank = columns.item_rank
    spare = (rank_bottom - rank_top)[rank] - block.height
    y = rank_top[rank] + np.minimum(spare // 2, NODE_MARGIN)
    corners = np.stack([x - block.width // 2, y], axis=1)[: len(given)]
    legs = _legs(block, columns, y, rank_top, rank_bottom, *across)
    detours = columns.edge_score.max(initial=0) - columns.edge_score
    return Placed(right - left, int(rank_bottom[-1]), corners, legs, detours)


_place_small = lru_cache(maxsize=4096)(_place)
_place_large = lru_cache(maxsize=64)(_place)


def _with_ports(items: Ints, edges: Ints) -> Block:
    tail, head, tail_port, head_port, detour = edges.T
    inlets, outlets = -int(tail.min(initial=0)), -int(head.min(initial=0))
    ports = np.zeros((inlets + outlets, 3), np.int64)
    ports[:inlets, 0], ports[inlets:, 0] = INLET, OUTLET
    kind, width, height = np.concatenate([items, ports]).T
    tail = np.where(tail < 0, len(items) - 1 - tail, tail)
    head = np.where(head < 0, len(items) + inlets - 1 - head, head)
    return Block(kind, width, height, tail, head, tail_port, head_port, detour)


def _legs_across(
    block: Block, columns: Columns, x: Ints, column_x: Ints
) -> tuple[Ints, Ints, Ints]:
    """The x at which each edge starts, runs down and ends."""
    tail, head = block.tail, block.head
    start, end = x[tail] + block.tail_port, x[head] + block.head_port
    is_long = columns.is_lane[columns.of_edge] & (columns.of_edge != columns.of_item[tail])
    lane = column_x[columns.of_edge]

    def fan_out(item: Ints, towards: Ints) -> Ints:
        """Spreads a node's edges along its side, each leaning the way that it goes."""
        shared = (np.bincount(item)[item] > 1) & (block.kind[item] == NODE)
        near = np.clip(towards, -_STRAIGHT_REACH, _STRAIGHT_REACH)
        beyond = towards - near
        spare = block.width[item] // 2 - NODE_MARGIN - _STRAIGHT_REACH
        return np.where(shared, near + spare * beyond / (np.abs(beyond) + 300), 0).astype(np.int64)

    from_x = start + fan_out(tail, np.where(is_long, lane, end) - start)
    to_x = end + fan_out(head, np.where(is_long, lane, from_x) - end)
    return from_x, np.where(is_long, lane, from_x), to_x


def _rank_extents(
    block: Block, columns: Columns, framed: bool, start: Ints, lane: Ints, end: Ints
) -> tuple[Ints, Ints]:
    rank = columns.item_rank
    ranks = int(rank[block.kind != OUTLET].max()) + 1 + framed
    height = largest(rank, block.height, ranks)
    gap = largest(rank, (block.kind == NODE) * _GAP, ranks, _GAP_WITHOUT_ARROWS)
    # A gap grows with the farthest sideways move in it, so that curves do not lie flat.
    sideways = np.maximum(
        largest(rank[block.tail] + 1, np.abs(lane - start), ranks),
        largest(rank[block.head], np.abs(end - lane), ranks),
    )
    gap = np.where(sideways, np.maximum(gap, _GAP - _ARROW), gap)
    gap += np.minimum(sideways // 18, _MOST_EXTRA_GAP)
    gap[0] = 0
    bottom = np.cumsum(gap + height)
    return bottom - height, bottom


def _legs(
    block: Block,
    columns: Columns,
    y: Ints,
    rank_top: Ints,
    rank_bottom: Ints,
    start: Ints,
    lane: Ints,
    end: Ints,
) -> Ints:
    tail, head = block.tail, block.head
    first, last = columns.item_rank[tail], columns.item_rank[head]
    is_long = last - first > 1
    y0 = y[tail] + block.height[tail]
    ya, yc = rank_bottom[first], rank_bottom[last - 1]
    yb = np.where(is_long, rank_top[first + 1], ya)
    yd = rank_top[last] - _ARROW * (block.kind[head] == NODE)

    own = y0.copy()
    long = np.flatnonzero(is_long)
    long = long[np.lexsort((yc[long], columns.of_edge[long]))]
    same_lane = columns.of_edge[long[1:]] == columns.of_edge[long[:-1]]
    own[long[1:][same_lane]] = yc[long[:-1][same_lane]]
    return np.stack([start, y0, ya, yb, lane, yc, yd, end, y[head], own], axis=1)

"""Turns a block into columns, each of which goes straight down through one or more ranks.

A column is a run of nodes with no branch, or the lane that one source's long edges share. A lane
is one column however long it is, which keeps the later steps linear.
"""

from typing import NamedTuple

import numpy as np

from whyfuse.view.layout.arrays import Flags, Ints, distinct_pairs, ints, largest
from whyfuse.view.layout.ranks import rank_runs

NODE, FRAME, INLET, OUTLET = range(4)
"""Kinds of item. A frame is a whole group; inlets and outlets are where edges cross its outline."""

NODE_MARGIN, LANE_MARGIN = 14, 6


class Block(NamedTuple):
    kind: Ints
    width: Ints
    height: Ints
    tail: Ints
    head: Ints
    tail_port: Ints
    """How far from a frame's middle the edge leaves it."""
    head_port: Ints
    detour: Ints
    """How far the edge is from being on the trunks of the frames that it joins."""


class Joints(NamedTuple):
    """Edges from the bottom of one column to the top of another, in the next rank."""

    upper: Ints
    lower: Ints
    upper_port: Ints
    lower_port: Ints
    score: Ints
    """The weight of the heaviest path through the joint. The trunk scores highest."""
    detour: Ints


class Columns(NamedTuple):
    top: Ints
    bottom: Ints
    reach: Ints
    """Half of the width, with the margin."""
    is_lane: Flags
    joints: Joints
    of_item: Ints
    item_rank: Ints
    of_edge: Ints
    """The column that carries an edge to its last gap: a lane, or for a short edge its tail."""
    edge_score: Ints


def make_columns(block: Block, framed: bool) -> Columns:
    kind, width, height, tail, head, tail_port, head_port, detour = block
    run, step = _runs(block)
    lengths = np.bincount(run)
    runs = len(lengths)
    run_kind = largest(run, kind, runs)
    between = (run[tail] != run[head]) | (step[head] <= step[tail])
    inside = between & (kind[tail] != INLET) & (kind[head] != OUTLET)
    weights = np.bincount(run, height + 2 * NODE_MARGIN * (kind <= FRAME)).astype(np.int64)
    top, above, below = rank_runs(lengths, weights, run[tail[inside]], run[head[inside]])
    if framed:
        top = np.where(run_kind == INLET, 0, top + 1)
        top[run_kind == OUTLET] = (top + lengths)[run_kind == NODE].max()
    rank = top[run] + step
    score = 2 * (above[run[tail]] + below[run[head]])

    is_long = rank[head] - rank[tail] > 1
    long = np.flatnonzero(is_long)
    long = long[np.argsort(-rank[head[long]], kind="stable")]
    longest, lane = distinct_pairs(tail[long], tail_port[long])
    longest = long[longest]
    lanes = len(longest)
    of_edge = run[tail]
    of_edge[long] = runs + lane
    bottom = np.concatenate([top + lengths - 1, rank[head[longest]] - 1])

    # Edges that branch off a lane half way have no say in where anything goes.
    last = np.flatnonzero(between & (bottom[of_edge] == rank[head] - 1))
    joints = Joints(
        upper=np.concatenate([of_edge[last], run[tail[longest]]]),
        lower=np.concatenate([run[head[last]], runs + np.arange(lanes)]),
        upper_port=np.concatenate([(tail_port * ~is_long)[last], tail_port[longest]]),
        lower_port=np.concatenate([head_port[last], np.zeros(lanes, np.int64)]),
        score=np.concatenate([(score - is_long)[last], score[longest] - 1]),
        detour=np.concatenate([detour[last], detour[longest]]),
    )
    reach = largest(run, width // 2 + np.where(width, NODE_MARGIN, LANE_MARGIN), runs + lanes)
    reach[runs:] = LANE_MARGIN
    top = np.concatenate([top, rank[tail[longest]] + 1])
    return Columns(top, bottom, reach, reach == LANE_MARGIN, joints, run, rank, of_edge, score)


def _runs(block: Block) -> tuple[Ints, Ints]:
    """The run of each item, and how far down it the item is."""
    count, tail, head = len(block.kind), block.tail, block.head
    plain = block.kind == NODE
    one_out = plain & (np.bincount(tail, minlength=count) == 1)
    one_in = plain & (np.bincount(head, minlength=count) == 1)
    joined = one_out[tail] & one_in[head]
    following = np.full(count, -1)
    following[tail[joined]] = head[joined]
    starts = np.ones(count, bool)
    starts[head[joined]] = False

    after, run, step = following.tolist(), [-1] * count, [0] * count
    for number, item in enumerate(np.flatnonzero(starts).tolist()):
        depth = 0
        while item >= 0:
            run[item], step[item] = number, depth
            item, depth = after[item], depth + 1
    if -1 in run:
        raise ValueError("A drawing must not have a cycle.")
    return ints(run), ints(step)

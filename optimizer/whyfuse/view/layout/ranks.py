"""Gives runs of nodes their ranks, keeping edges short and lanes few."""

from typing import NamedTuple

from whyfuse.view.layout.arrays import Ints, ints, lists_by_key, topological_order


class Ranking(NamedTuple):
    top: Ints
    above: Ints
    """The weight of the heaviest path that ends with each run."""
    below: Ints
    """The weight of the heaviest path that starts with it."""


def rank_runs(lengths: Ints, weights: Ints, tails: Ints, heads: Ints) -> Ranking:
    count = len(lengths)
    readers, sources = lists_by_key(tails, heads, count), lists_by_key(heads, tails, count)
    order = topological_order(heads, readers)
    length, weight = lengths.tolist(), weights.tolist()
    top, above, below = [0] * count, weight[:], weight[:]

    for run in order:
        after, path = top[run] + length[run], above[run]
        for reader in readers[run]:
            if top[reader] < after:
                top[reader] = after
            if above[reader] < path + weight[reader]:
                above[reader] = path + weight[reader]

    # Sink everything to just above its first reader: side inputs end up where they are used.
    for run in reversed(order):
        if mine := readers[run]:
            top[run] = min([top[reader] for reader in mine]) - length[run]
            below[run] += max([below[reader] for reader in mine])

    # Lift a run again where that saves a lane, or at least costs none.
    for run in order:
        mine = sources[run]
        for source in mine:
            if len(readers[source]) == 1:
                top[run] = max([top[other] + length[other] for other in mine])
                break
    return Ranking(ints(top), ints(above), ints(below))

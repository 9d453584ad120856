"""Small array helpers that the layout's steps share."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


def ints(values: list[int]) -> Ints:
    return np.array(values, np.int64)


def thaw(data: bytes, columns: int) -> Ints:
    """The table whose `tobytes()` served as a cache key."""
    return np.frombuffer(data, np.int64).reshape(-1, columns)


def largest(keys: Ints, values: Ints, size: int, least: int = 0) -> Ints:
    """The largest value of each key below `size`, and no less than `least`."""
    result = np.full(size, least, np.int64)
    np.maximum.at(result, keys, values)
    return result


def distinct_pairs(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """Where each distinct pair first occurs, in sorted order, and which of them each row is."""
    keys = (first << 32) + second
    _, where, which = np.unique(keys, return_index=True, return_inverse=True)
    return where, which


def count_within(sorted_keys: Ints) -> Ints:
    """Numbers the rows of each key from 0."""
    return np.arange(len(sorted_keys)) - np.searchsorted(sorted_keys, sorted_keys)


def lists_by_key(keys: Ints, values: Ints, size: int) -> list[list[int]]:
    lists: list[list[int]] = [[] for _ in range(size)]
    for key, value in zip(keys.tolist(), values.tolist(), strict=True):
        lists[key].append(value)
    return lists


def topological_order(heads: Ints, successors: list[list[int]]) -> list[int]:
    waiting = np.bincount(heads, minlength=len(successors))
    order: list[int] = np.flatnonzero(waiting == 0).tolist()
    left = waiting.tolist()
    for node in order:
        for successor in successors[node]:
            left[successor] -= 1
            if not left[successor]:
                order.append(successor)
    if len(order) < len(successors):
        raise ValueError("A drawing, with its groups collapsed, must not have a cycle.")
    return order

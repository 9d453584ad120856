"""Repeating a measurement, and telling a difference from noise."""

import math
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from whyfuse.gc_pause import gc_paused
from whyfuse.runtime.progress import Progress

T = TypeVar("T")

LEAST_ROUNDS = 5
LEAST_ROUNDS_TO_COMPARE = 8  # with fewer, even a clean sweep can be chance
_MOST_ROUNDS = 200
_NORMAL_99 = 2.576
# Two sessions of one graph differ by about this much, through where their memory happens to lie.
_SMALLEST_DIFFERENCE = 0.03


class Time(NamedTuple):
    """The median of some runs, and the range that holds the middle half of them."""

    ms: float
    low_ms: float
    high_ms: float

    @classmethod
    def of(cls, samples: Sequence[float]) -> "Time":
        return cls.of_each([[sample] for sample in samples])[0]

    @classmethod
    def of_each(cls, runs: Sequence[Sequence[float]]) -> list["Time"]:
        """One for each column."""
        return [cls(*row) for row in np.percentile(runs, (50, 25, 75), axis=0).T.tolist()]


def interleaved(
    sides: Sequence[Callable[[], T]], seconds: float, least: int, progress: Progress
) -> list[list[T]]:
    """Each side's samples, after a warm-up. They take turns, so that noise meets them alike."""
    progress(0.0, "Timing")
    samples: list[list[T]] = [[] for _ in sides]
    turns = list(zip(sides, samples, strict=True))
    with gc_paused():
        for side in sides:
            side()
        start = time.perf_counter()
        for rounds in range(1, _MOST_ROUNDS + 1):
            for side, taken in turns:
                taken.append(side())
            turns.append(turns.pop(0))  # so that no side is always first
            spent = (time.perf_counter() - start) / seconds if seconds else 1.0
            done = max(min(spent, rounds / least), rounds / _MOST_ROUNDS)
            progress(min(done, 1.0), "Timing")
            if done >= 1:
                break
    return samples


def faster_side(first: Sequence[float], second: Sequence[float]) -> int | None:
    """0 or 1, or None if the difference is inside the noise: a sign test on the rounds, at 99%."""
    margin = _SMALLEST_DIFFERENCE * min(Time.of(first).ms, Time.of(second).ms)
    needed = (len(first) + _NORMAL_99 * math.sqrt(len(first))) / 2
    gaps = np.subtract(second, first)
    for side, ahead in enumerate((gaps, -gaps)):
        if np.count_nonzero(ahead > 0) >= needed and np.median(ahead) > margin:
            return side
    return None

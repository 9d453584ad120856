"""Telling a caller how far the work has come."""

from collections.abc import Callable

# Takes the share that is done, from 0 to 1, and a few words on what is being done.
Progress = Callable[[float, str], None]


def ignore(fraction: float, label: str) -> None:
    pass


def part_of(progress: Progress, index: int, count: int, label: str = "") -> Progress:
    """For one of `count` equal parts of the work. A `label` replaces the part's own words."""
    return lambda fraction, words: progress((index + fraction) / count, label or words)

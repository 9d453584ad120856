"""Colour indexes. Index N is `--graph-N`, `--graph-N-fill` and `--graph-N-ink` in graph.css."""

from collections.abc import Iterable

NEUTRAL = 0
CATEGORIES = range(1, 13)
RAMP = range(13, 20)

_BUILT_IN = {"GpuAcc": 1, "CpuAcc": 2, "CpuRef": 3, "NpuAcc": 4}


def backend_colours(names: Iterable[str]) -> dict[str, int]:
    """A colour for each backend, which does not depend on their order of preference."""
    spare = CATEGORIES[len(_BUILT_IN) :]
    others = sorted(set(names) - set(_BUILT_IN))
    return _BUILT_IN | {name: spare[i % len(spare)] for i, name in enumerate(others)}


def category_colour(number: int) -> int:
    """The colour of the `number`th category, counted from 0. The colours repeat."""
    return CATEGORIES[number % len(CATEGORIES)]


def ramp_colour(fraction: float) -> int:
    """The step of the sequential ramp for a value from 0 (least) to 1 (most)."""
    return RAMP[min(max(int(fraction * len(RAMP)), 0), len(RAMP) - 1)]


def css_colour(index: int) -> str:
    """The colour as a CSS value, for a legend."""
    return f"var(--graph-{index})"

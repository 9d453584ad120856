"""Summaries of one tensor, and how far it is from another. Both work in blocks, to spare memory."""

from collections.abc import Iterator
from typing import TypeGuard

import numpy as np

from whyfuse.graph.dtypes import Array
from whyfuse.runtime.records import Statistics

BINS = 32
# Stands for an error that has no size: a shape, an infinity or a NaN that should not be there.
WHOLLY_WRONG = 1e9
_BLOCK = 2**20
_ROUNDING_NOISE = 1e-6  # beside a tensor of zeros, smaller errors would look total


def is_numeric(value: object) -> TypeGuard[Array]:
    return isinstance(value, np.ndarray) and value.dtype.kind not in "OUSc"


def _blocks(array: Array) -> Iterator[Array]:
    flat = array.reshape(-1)
    return (flat[at : at + _BLOCK].astype(np.float64) for at in range(0, flat.size, _BLOCK))


def statistics_of(array: Array) -> Statistics:
    low, high, mean, finite, zeros, nans = np.inf, -np.inf, 0.0, 0, 0, 0
    for block in _blocks(array):
        kept = block[np.isfinite(block)]
        low, high = min(low, kept.min(initial=np.inf)), max(high, kept.max(initial=-np.inf))
        mean += (kept / array.size).sum()  # divided first, or the sum could overflow
        finite += kept.size
        zeros += kept.size - int(np.count_nonzero(kept))
        nans += int(np.count_nonzero(np.isnan(block)))
    counts = np.zeros(BINS if finite else 0, int)
    for block in _blocks(array) if finite else ():
        places = (block[np.isfinite(block)] / 2 - low / 2) / ((high / 2 - low / 2) or 1.0)
        counts += np.bincount(np.minimum((places * BINS).astype(int), BINS - 1), minlength=BINS)
    return Statistics(
        min=float(low) if finite else None,
        max=float(high) if finite else None,
        mean=float(mean * (array.size / finite)) if finite else None,
        zeros=zeros / (array.size or 1),
        nans=nans,
        infinities=array.size - finite - nans,
        histogram=counts.tolist(),
    )


def error_of(actual: Array, expected: Array) -> float:
    """The largest difference, as a share of the largest expected value.

    For truth values and indices it is the share of elements that differ.
    """
    if actual.shape != expected.shape:
        return WHOLLY_WRONG
    if expected.dtype.kind == "b" or (expected.dtype.kind in "iu" and expected.itemsize > 2):
        return float(np.count_nonzero(actual != expected) / (expected.size or 1))
    gap, peak = 0.0, _ROUNDING_NOISE
    for got, want in zip(_blocks(actual), _blocks(expected), strict=True):
        finite = np.isfinite(want)
        if not np.array_equal(np.isfinite(got), finite):
            return WHOLLY_WRONG
        gap = max(gap, np.abs(got[finite] - want[finite]).max(initial=0))
        peak = max(peak, np.abs(want[finite]).max(initial=0))
    return min(float(gap / peak), WHOLLY_WRONG)


def format_error(error: float) -> str:
    if error == WHOLLY_WRONG:
        return "∞"
    return f"{error:,.0%}" if error >= 0.1 else f"{100 * error:.2g}%"

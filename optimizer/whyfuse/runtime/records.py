"""What a profile holds. None of it refers to a graph or an array, so it can leave a process."""

from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Literal

from whyfuse.runtime.measure import Time

BadKind = Literal["overflow", "diverges", "nan"]


@dataclass(frozen=True, kw_only=True)
class StepTime:
    kind: (
        str  # subgraph, copy, permute or debug; input or output for a transfer at the model's edge
    )
    label: str
    layers: list[int]  # ids in the result's graph
    subgraph: int | None
    backend: str
    op: str  # of its layer, if it has only one
    time: Time
    setup_ms: float
    runner: str
    device: str
    stand_in: bool
    why: str  # it is a stand-in
    as_parts: list[int]  # the fused layers that had no single kernel


@dataclass(frozen=True, kw_only=True)
class Side:
    label: str
    time: Time  # with its transfers
    transfers_ms: float
    device: str
    stand_in: bool
    why: str


@dataclass(frozen=True, kw_only=True)
class Comparison:
    kind: str  # devices, substitutions or fp16
    title: str
    subgraph: int | None
    sides: list[Side]  # two
    faster: int | None  # None when there is no measurable difference
    verdict: str
    runs: int


@dataclass(frozen=True, kw_only=True)
class Statistics:
    """The range, mean and histogram are those of the finite values."""

    min: float | None
    max: float | None
    mean: float | None
    zeros: float  # a share of all elements
    nans: int
    infinities: int
    histogram: list[int]  # equal bins from min to max


@dataclass(frozen=True, kw_only=True)
class TensorRecord:
    name: str
    layer: int  # the layer that makes it
    debug_layer: int
    dtype: str
    shape: list[int]
    statistics: Statistics | None  # None for text
    error: float | None  # against the unoptimized fp32 model; None if that has no such tensor


@dataclass(frozen=True, kw_only=True)
class Fix:
    keep_fp32: list[str]  # the whole new value of that setting
    works: bool
    error: float  # of the outputs, in the run that checked it
    message: str


@dataclass(frozen=True, kw_only=True)
class BadLayer:
    kind: BadKind
    layer: int
    name: str
    tensor: str
    message: str
    fix: Fix | None = None


@dataclass(frozen=True, kw_only=True)
class Numbers:
    tensors: list[TensorRecord]  # empty with debug off
    output_errors: dict[str, float]
    first_bad: BadLayer | None
    notice: str  # blank unless the outputs stray


def plain(record: Any) -> Any:
    """Ready for JSON. A Time is spread over the record that holds it."""
    if isinstance(record, list):
        return [plain(each) for each in record]
    if not is_dataclass(record):
        return record
    data: dict[str, Any] = {}
    for field in fields(record):
        value = getattr(record, field.name)
        data |= value._asdict() if isinstance(value, Time) else {field.name: plain(value)}
    return data

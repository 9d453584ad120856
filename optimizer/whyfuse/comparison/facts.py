"""What a comparison knows beyond its regions. All of it is plain data."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from whyfuse.explain import Counts
from whyfuse.runtime.records import Comparison as Timing
from whyfuse.text import Text


class Agreement(NamedTuple):
    """Whether two models compute the same."""

    agree: bool | None  # None if that could not be tried
    message: str
    errors: Mapping[str, float] = {}  # by output of the first model
    parts_at: int | None = None  # the first region whose values differ


class Contrast(NamedTuple):
    """A site that ONNX Runtime and whyfuse did not both fuse."""

    fused_by: Literal["onnxruntime", "whyfuse", "neither"]
    ops: str
    sources: tuple[int, ...]
    regions: tuple[int, ...]
    diagnosis: Text | None = None  # whyfuse's own reason for not fusing, never ONNX Runtime's


class RuntimeFacts(NamedTuple):
    version: str
    level: str
    runs: int  # that were profiled; 0 if none
    total_ms: float  # of all kernels
    region_ms: Mapping[int, float]  # by region, for those with source nodes
    contrasts: Sequence[Contrast]

    @property
    def attributed(self) -> float:
        """The share of the profiled time that lands on source nodes."""
        return sum(self.region_ms.values()) / (self.total_ms or 1)


class Move(NamedTuple):
    before: str  # backends
    after: str
    sources: tuple[int, ...]
    regions: tuple[int, ...]


class RuleChange(NamedTuple):
    rule: str
    came: bool  # or else it went
    sites: tuple[tuple[int, ...], ...]  # each as its source nodes
    regions: tuple[int, ...]


class SettingsFacts(NamedTuple):
    changed: Mapping[str, tuple[str, str]]  # the options that differ
    counts: tuple[Counts, Counts]
    moves: Sequence[Move]
    rules: Sequence[RuleChange]
    timing: Timing | None = None

"""What one stage did: the graph that it left, and every decision on the way there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from whyfuse.backends import Refusal
from whyfuse.graph import Graph, Layer
from whyfuse.graph.draft import Rewrite
from whyfuse.rewrite import Miss
from whyfuse.text import Text

STAGES = ("Import", "Simplify", "fp16", "Assign", "Select", "Substitute", "Debug", "Copies")


@dataclass(frozen=True)
class Placement:
    """How a layer came to its backend, where that was not simply the first choice."""

    layer: Layer  # as it was when it was placed
    refusals: tuple[Refusal, ...] = ()  # in the order in which backends were asked
    pinned: bool = False
    widened: Refusal | None = None  # why it fell back from fp16 to fp32


@dataclass(eq=False, repr=False)
class Stage:
    name: str
    graph: Graph
    rewrites: Sequence[Rewrite] = ()
    misses: Sequence[Miss] = ()
    placements: Mapping[int, Placement] = field(default_factory=dict)  # by layer id
    kept_wide: Mapping[int, Text] = field(default_factory=dict)  # why fp16 left a layer in fp32
    warnings: Sequence[Text] = ()
    skipped: bool = False  # its option is off
    ms: float = 0.0
    backend_ms: Mapping[str, float] = field(default_factory=dict)  # spent in backends' calls

    def __repr__(self) -> str:
        return f"<Stage {self.name}: {len(self.graph.layers)} layers>"

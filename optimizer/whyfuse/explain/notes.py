"""The shape of an answer, and its forms as text and as plain data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from whyfuse.graph import Layer
from whyfuse.rewrite import Miss
from whyfuse.rewrite.rule import Check
from whyfuse.text import Text, printable

Topic = Literal[
    "missed",  # a fusion that did not fire
    "untidied",  # any other rule that did not apply
    "history",
    "backend",
    "precision",
    "subgraph",
    "transfer",
    "pair",
    "name",
]
Line = tuple[int, str]  # indent and text


@dataclass(frozen=True, eq=False)
class Note:
    """One question about a layer, answered."""

    topic: Topic
    title: Text
    lines: Sequence[Text]
    brief: str = ""  # the answer in two or three words, to show while the note is folded
    checks: Sequence[Check] = ()  # a check with no reason passed
    advice: Sequence[Text] = ()  # what to change
    culprits: Sequence[int] = ()  # layers to mark
    edges: Sequence[tuple[int, int]] = ()  # edges to mark; copies and debug layers may lie on them
    miss: Miss | None = None

    def text(self) -> Iterator[Line]:
        yield 0, str(self.title)
        yield from ((2, str(line)) for line in self.lines)
        for claim, reason in self.checks:
            brief = f" ({reason.brief})" if reason and reason.brief else ""
            yield 2, f"{'✗' if reason else '✓'} {claim}{brief}"
        yield from ((2, f"Fix: {each}") for each in self.advice)

    def to_dict(self) -> dict[str, Any]:
        entry: dict[str, Any] = {
            "topic": self.topic,
            "title": str(self.title),
            "text": list(map(str, self.lines)),
            "advice": list(map(str, self.advice)),
            "culprits": list(self.culprits),
            "edges": list(map(list, self.edges)),
        }
        if self.miss:
            entry["rule"] = self.miss.rule.name
            entry["sources"] = self.miss.sources
            entry["checks"] = [
                {"claim": str(claim), "passed": not reason, "reason": reason and reason.code}
                for claim, reason in self.checks
            ]
        return entry


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    title: Text
    subtitle: str  # "Conv · GpuAcc · split 1 · float32"
    layer: Layer | None  # in the final graph; None for a node that was removed, and for a pair
    notes: Sequence[Note]

    def heading(self) -> Line:
        return 0, f"{self.title}: {self.subtitle}" if self.subtitle else str(self.title)

    def __str__(self) -> str:
        blocks = [[self.heading()], *(note.text() for note in self.notes)]
        return "\n\n".join(
            "\n".join(" " * indent + printable(line) for indent, line in block) for block in blocks
        )

    __repr__ = __str__

    def to_dict(self) -> dict[str, Any]:
        return {
            "title": str(self.title),
            "subtitle": self.subtitle,
            "layer": self.layer and self.layer.id,
            "notes": [note.to_dict() for note in self.notes],
        }

"""One cause, all its sites, and what they cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from whyfuse.rewrite import Miss
from whyfuse.text import Text, count, format_bytes

Kind = Literal["error", "missed", "refused", "failed", "pinned", "sizes", "fp32"]
# In the ranking, a copy or a subgraph weighs as much as this many layers, and a megabyte as one.
_LAYERS_PER_SPLIT = 5


class Cost(NamedTuple):
    layers: int = 0  # that a fusion would save, or that are not where or what they could be
    subgraphs: int = 0  # on other backends than the first, that hold such layers
    copies: int = 0  # into and out of those layers
    bytes: int = 0  # that these copies move, as far as sizes are known
    unsized_copies: int = 0

    @property
    def weight(self) -> float:
        return self.layers + _LAYERS_PER_SPLIT * (self.subgraphs + self.copies) + self.bytes / 1e6


@dataclass(frozen=True, eq=False, kw_only=True)
class Finding:
    kind: Kind
    title: Text
    lines: Sequence[Text]  # what happened, at the first site if there are several
    advice: Sequence[Text] = ()
    layers: Sequence[int]  # one for each site, in the order of the graph
    cost: Cost
    changeable: bool = True  # by the user, in the model or the settings
    misses: Sequence[Miss] = ()
    op: str = ""  # the op that was refused, as `Blocker.op` has it
    constraint: str = ""  # by which the first backend refused it

    @property
    def key(self) -> str:
        """The same for one cause under other options."""
        return f"{self.kind}:{self.title}"

    @property
    def brief(self) -> str:
        """How much there is of it: "2 copies", "12 sites"."""
        if self.cost.copies and not self.misses:
            return count(self.cost.copies, "copy", "copies")
        return (
            count(len(self.misses), "site")
            if self.kind == "missed"
            else count(self.cost.layers, "layer")
        )

    @property
    def cost_in_words(self) -> str:
        cost = self.cost
        parts = [count(len(self.misses), "site")] if self.kind == "missed" else []
        parts.append(count(cost.layers, "extra layer" if self.kind == "missed" else "layer"))
        if cost.subgraphs:
            parts.append(f"{count(cost.subgraphs, 'subgraph')} elsewhere")
        if cost.copies:
            known = cost.bytes and not cost.unsized_copies
            size = f" of {format_bytes(cost.bytes)} in all" if known else ""
            parts.append(count(cost.copies, "copy", "copies") + size)
        return ", ".join(parts)

    def to_dict(self) -> dict[str, Any]:
        entry = {
            "kind": self.kind,
            "title": str(self.title),
            "text": list(map(str, self.lines)),
            "advice": list(map(str, self.advice)),
            "layers": list(self.layers),
            "cost": self.cost._asdict(),
            "changeable": self.changeable,
        }
        if self.kind == "missed":
            entry["rule"] = self.misses[0].rule.name
            entry["reasons"] = [reason.code for reason in self.misses[0].reasons]
        return entry

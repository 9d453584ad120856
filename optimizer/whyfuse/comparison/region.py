"""The pieces into which a comparison cuts two graphs."""

from typing import Any, Literal, NamedTuple

Kind = Literal["same", "changed", "replaced", "added", "removed"]
KINDS: tuple[Kind, ...] = ("replaced", "changed", "removed", "added", "same")


class Difference(NamedTuple):
    aspect: str  # attributes, types, weights or inputs; between two settings, also backend
    what: str
    before: str
    after: str


class Region(NamedTuple):
    kind: Kind
    before: tuple[int, ...]
    after: tuple[int, ...]
    differences: tuple[Difference, ...] = ()
    doubt: str = ""  # why the region had to be widened
    note: str = ""  # constant, sizes, unused or duplicates

    @property
    def sides(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        return self.before, self.after

    def to_dict(self) -> dict[str, Any]:
        entry: dict[str, Any] = {
            "kind": self.kind,
            "before": list(self.before),
            "after": list(self.after),
            "uncertain": bool(self.doubt),
        }
        if self.doubt:
            entry["doubt"] = self.doubt
        if self.note:
            entry["note"] = self.note
        if self.differences:
            entry["differences"] = [each._asdict() for each in self.differences]
        return entry

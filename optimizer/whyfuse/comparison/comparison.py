"""What `whyfuse.compare` returns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from whyfuse.comparison.facts import Agreement, Contrast, RuntimeFacts, SettingsFacts
from whyfuse.comparison.outline import Outline
from whyfuse.comparison.region import KINDS, Kind, Region
from whyfuse.runtime.records import plain
from whyfuse.text import Text, count, printable

SCHEMA = 1


class Change(NamedTuple):
    """All the regions in which the same thing happened."""

    kind: Kind
    title: str
    regions: tuple[int, ...]
    is_minor: bool  # it touches only constants, sizes or unused nodes


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison:
    title: str
    before: Outline
    after: Outline
    regions: Sequence[Region]  # in the order in which the first model computes them
    is_related: bool = True
    interface: Sequence[Text] = ()  # what changed about the inputs and outputs
    warnings: Sequence[str] = ()
    agreement: Agreement | None = None
    onnxruntime: RuntimeFacts | None = None
    settings: SettingsFacts | None = None

    def __repr__(self) -> str:
        return f"<Comparison: {self.headline}>"

    def __str__(self) -> str:
        from whyfuse.comparison.wording import lines

        return "\n".join(" " * indent + printable(line) for indent, line in lines(self))

    @cached_property
    def kinds(self) -> Counter[Kind]:
        return Counter(region.kind for region in self.regions)

    @property
    def noun(self) -> str:
        return "layer" if self.settings else "node"

    @property
    def headline(self) -> str:
        if not self.is_related:
            return f"{self.before.name} and {self.after.name} have nothing in common."
        if self.kinds.keys() <= {"same"}:
            if self.interface:
                return "Every node is the same, but the inputs or outputs changed."
            return f"Every {self.noun} is the same."
        kinds = ", ".join(f"{self.kinds[kind]:,} {kind}" for kind in KINDS if self.kinds[kind])
        sizes = f"{len(self.before.items):,} → {count(len(self.after.items), self.noun)}"
        return f"{sizes}. Regions: {kinds}."

    @cached_property
    def region_at(self) -> tuple[dict[int, int], ...]:
        """For each side, the region of each node that is drawn, by its id in the drawing."""
        return tuple(
            {
                id_: index
                for index, each in enumerate(self.regions)
                for id_ in outline.drawn(each.sides[side])
            }
            for side, outline in enumerate((self.before, self.after))
        )

    @cached_property
    def contrasts_at(self) -> dict[int, list[Contrast]]:
        found: dict[int, list[Contrast]] = {}
        for contrast in self.onnxruntime.contrasts if self.onnxruntime else ():
            for index in contrast.regions:
                found.setdefault(index, []).append(contrast)
        return found

    def first_drawn(self, index: int) -> tuple[int, int] | None:
        """The side and the id of a region's first node in the drawings."""
        sides = enumerate(zip((self.before, self.after), self.regions[index].sides, strict=True))
        return next(((n, id_) for n, (x, keys) in sides for id_ in x.drawn(keys[:1])), None)

    def title_of(self, region: Region) -> str:
        before, after = self.before.ops_of(region.before), self.after.ops_of(region.after)
        match region.kind, region.note:
            case "same", _:
                return f"{before} is the same"
            case "changed", _:
                aspects = dict.fromkeys(each.aspect for each in region.differences)
                return str(Text("{op}: other {aspects}", op=before, aspects=list(aspects)))
            case "replaced", "duplicates" if len(region.after) == 1:
                return f"Duplicate {after} merged"
            case "replaced", "sizes":
                return "Size arithmetic rewritten"
            case "replaced", _:
                return f"{before} → {after}"
            case "added", note:
                return "Size arithmetic added" if note == "sizes" else f"{after} added"
            case _, "constant":
                return "Constant folded or stored"
            case _, "sizes":
                return "Size arithmetic removed"
            case _, "unused":
                return f"Unused {before} removed"
        return f"{before} removed"

    @cached_property
    def summary(self) -> list[Change]:
        """The most frequent first, after all that matter more than constants and sizes."""
        groups: dict[tuple[Kind, str, bool], list[int]] = {}
        for index, region in enumerate(self.regions if self.is_related else ()):
            if region.kind != "same":
                is_minor = region.note in ("constant", "sizes", "unused", "duplicates")
                groups.setdefault((region.kind, self.title_of(region), is_minor), []).append(index)
        changes = (Change(k, title, tuple(at), minor) for (k, title, minor), at in groups.items())
        return sorted(changes, key=lambda change: (change.is_minor, -len(change.regions)))

    def to_html(self) -> str:
        """One file that shows both graphs and the summary, and needs nothing else."""
        from whyfuse.comparison.report import comparison_html

        return comparison_html(self)

    def _repr_html_(self) -> str:
        from whyfuse.view.report import framed

        return framed(self.to_html(), self.title)

    def to_dict(self) -> dict[str, Any]:
        """The comparison as plain data. docs/compare.md describes the fields."""
        regions = [region.to_dict() for region in self.regions]
        data: dict[str, Any] = {
            "schema": SCHEMA,
            "before": self.before.name,
            "after": self.after.name,
            "related": self.is_related,
            "headline": self.headline,
            "regions": regions,
            "summary": [
                {"kind": c.kind, "title": c.title, "count": len(c.regions), "regions": [*c.regions]}
                for c in self.summary
            ],
            "interface": list(map(str, self.interface)),
            "warnings": list(self.warnings),
        }
        if agreement := self.agreement:
            data["agreement"] = agreement._asdict() | {"errors": dict(agreement.errors)}
        if facts := self.onnxruntime:
            for index, ms in facts.region_ms.items():
                regions[index]["ms"] = ms
            data["onnxruntime"] = {
                "version": facts.version,
                "level": facts.level,
                "nodes": [
                    {"name": item.name, "op": item.op, "provider": item.backend or None}
                    for item in self.after.items.values()
                ],
                "runs": facts.runs,
                "total_ms": facts.total_ms,
                "attributed": facts.attributed,
                "contrasts": [_listed(each._asdict()) for each in facts.contrasts],
            }
        if settings := self.settings:
            data["settings"] = {
                "changed": _listed(dict(settings.changed)),
                "counts": [each._asdict() for each in settings.counts],
                "moved": [_listed(each._asdict()) for each in settings.moves],
                "rules": [_listed(each._asdict()) for each in settings.rules],
                "timing": plain(settings.timing),
            }
        return data


def _listed(value: Any) -> Any:
    """As JSON would read it back."""
    if isinstance(value, dict):
        return {key: _listed(each) for key, each in value.items()}
    if isinstance(value, tuple):
        return list(map(_listed, value))
    return str(value) if isinstance(value, Text) else value

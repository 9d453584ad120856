"""Fixes that were tried: a setting is offered only if a rerun with it helped."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from whyfuse.explain import remedies
from whyfuse.explain.finding import Finding
from whyfuse.explain.notes import Note
from whyfuse.explain.outcome import Counts
from whyfuse.options import Settings
from whyfuse.rewrite import Miss
from whyfuse.text import Text, count

if TYPE_CHECKING:
    from whyfuse.result import Result

_MOST_OFFERED = 2
_NOUNS = {"copies": "copy", "subgraphs": "subgraph", "layers": "layer", "converts": "convert"}


@dataclass(frozen=True, eq=False)
class Fix:
    action: Text  # "Put CpuAcc first"
    settings: Settings  # the new values of the settings that change, with backends by name
    fused: int  # sites of the rule in question that missed, and no longer do
    before: Counts
    after: Counts
    lets_it_run: bool = False
    taken: int = 0  # more layers that go to the first backend, `taker`
    taker: str = ""

    @property
    def effect(self) -> str:
        """All that it changes, for better and for worse: "fuses 12 sites, removes 2 copies"."""
        parts = ["lets the model run"] * self.lets_it_run
        parts += [f"gives {self.taker} {count(self.taken, 'more layer')}"] * bool(self.taken)
        parts += [f"fuses {count(self.fused, 'site')}"] * bool(self.fused)
        for verb, sign in (("removes", -1), ("adds", 1)):
            changes = [
                count(change, one, many)
                for many, one in _NOUNS.items()
                # Fewer layers are what fusing means.
                if (change := sign * (getattr(self.after, many) - getattr(self.before, many))) > 0
                and not (many == "layers" and self.fused and sign < 0)
            ]
            if changes:
                parts.append(str(Text("{verb} {changes:all}", verb=verb, changes=changes)))
        return ", ".join(parts)

    def __str__(self) -> str:
        return f"{self.action}: {self.effect}"

    def to_dict(self) -> dict[str, Any]:
        return {
            "action": str(self.action),
            "effect": self.effect,
            "settings": self.settings,
            "fused": self.fused,
            "before": self.before._asdict(),
            "after": self.after._asdict(),
        }


def try_fixes(result: Result, about: Note | Finding) -> list[Fix]:
    """The best settings that a rerun showed to help with a note's miss, or with a finding."""
    misses = about.misses if isinstance(about, Finding) else [*filter(None, [about.miss])]
    if misses:
        fixes = _for_misses(result, misses)
    elif isinstance(about, Finding):
        fixes = _for_finding(result, about)
    else:
        return []
    # Of fixes that do the same, the first is the smallest change.
    distinct = {(fix.fused, fix.after): fix for fix in reversed(list(fixes))}
    ranked = sorted(distinct.values(), key=lambda fix: (fix.after.copies, -fix.fused, fix.after))
    return ranked[:_MOST_OFFERED]


def _for_misses(result: Result, misses: Sequence[Miss]) -> Iterator[Fix]:
    rule, before = misses[0].rule, result.counts
    alike = [miss for miss in result.misses if miss.rule is rule]
    for action, settings in remedies.for_misses(result, misses):
        rerun = result.rerun(**settings)
        if _breaks(result, rerun):
            continue
        applied = {id(miss) for miss in _now_applied(rerun, alike)}
        if not applied.isdisjoint(map(id, misses)):
            fix = Fix(action, settings, len(applied) if rule.joins else 0, before, rerun.counts)
            # Moving layers can undo other fusions.
            if fix.effect and (fix.after.layers < before.layers or not rule.joins):
                yield fix


def _breaks(result: Result, rerun: Result) -> bool:
    """Guessed sizes may not fit each other, which ONNX notices when the model is imported."""
    then, now = (len(each.stages["Import"].warnings) for each in (result, rerun))
    return now > then or len(rerun.errors) > len(result.errors)


def _layers_on(result: Result, backend: str) -> int:
    """Before that backend fuses or compiles them."""
    graph = result.stages["Select"].graph
    return sum(graph.backend_of[layer.id] == backend for layer in graph.of_kind("compute"))


def _now_applied(rerun: Result, misses: Sequence[Miss]) -> Iterator[Miss]:
    """The sites that the rerun rewrote, recognized by their source nodes."""
    rule = misses[0].rule
    rewrites_of: dict[int, set[int]] = {}
    for place, rewrite in enumerate(x for stage in rerun.stages.values() for x in stage.rewrites):
        # What only tidies up is as good done by another rule.
        if rewrite.rule == rule.name or (not rule.joins and not rewrite.edit.new):
            for source in rewrite.sources:
                rewrites_of.setdefault(source, set()).add(place)
    for miss in misses:
        site = miss.site
        ends = (site.host, site.last, *site.inner[:1]) if rule.joins else (site.last,)
        touching = [{p for s in layer.sources for p in rewrites_of.get(s, ())} for layer in ends]
        if set.intersection(*touching):
            yield miss


def _for_finding(result: Result, finding: Finding) -> Iterator[Fix]:
    before = result.counts
    for action, settings in remedies.for_finding(result, finding):
        rerun = result.rerun(**settings)
        after = rerun.counts
        left = next((each.cost.layers for each in rerun.findings if each.key == finding.key), 0)
        if left >= finding.cost.layers or _breaks(result, rerun):
            continue
        fix = Fix(action, settings, 0, before, after, bool(result.errors) and not rerun.errors)
        if finding.kind == "sizes":
            gains = after.layers < before.layers
        elif finding.kind == "pinned" or "backends" in settings:
            gains = after.copies < before.copies or finding.kind == "error"
        else:  # the backend that the user put first gets to do more
            taker = result.options.backends[0].name
            taken = _layers_on(rerun, taker) - _layers_on(result, taker)
            fix, gains = replace(fix, taken=max(taken, 0), taker=taker), True
        if gains and fix.effect:
            yield fix

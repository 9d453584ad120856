"""A comparison in words, for the terminal, the page and the report."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from whyfuse.comparison.comparison import Comparison
from whyfuse.comparison.facts import Contrast, RuleChange, RuntimeFacts, SettingsFacts
from whyfuse.comparison.region import Difference, Region
from whyfuse.explain.notes import Line
from whyfuse.rules import RULES
from whyfuse.runtime.profiles import format_ms
from whyfuse.runtime.records import Comparison as Timing
from whyfuse.text import count

CONTRAST_TITLES = {
    "onnxruntime": "Only ONNX Runtime fused",
    "whyfuse": "Only whyfuse fused",
    "neither": "Neither fused",
}
DIAGNOSIS = "whyfuse's diagnosis, not ONNX Runtime's own"
_COUNTED = {
    "layers": ("layer", "layers"),
    "subgraphs": ("subgraph", "subgraphs"),
    "copies": ("copy", "copies"),
    "missed": ("missed fusion", "missed fusions"),
}
_MOST_LINES = 25
_MOST_SLOW = 5


def times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number:,} times")


def figure(old: int, new: int, one: str, many: str) -> tuple[str, str]:
    """A count that may have changed, and its noun."""
    return f"{old:,} → " * (old != new) + f"{new:,}", one if new == 1 else many


def figures(facts: SettingsFacts) -> list[tuple[str, str]]:
    old, new = (each._asdict() for each in facts.counts)
    return [figure(old[key], new[key], *nouns) for key, nouns in _COUNTED.items()]


def provider_name(provider: str) -> str:
    return provider.removesuffix("ExecutionProvider") or "unknown"


def difference_in_words(difference: Difference) -> str:
    return f"{difference.what}: {difference.before} → {difference.after}"


def rule_in_words(change: RuleChange) -> str:
    return f"{RULES[change.rule].title} {'now' if change.came else 'no longer'} applies"


def site_name(comparison: Comparison, region: Region) -> str:
    if region.before:
        return comparison.before.items[region.before[0]].name
    return comparison.after.items[region.after[0]].name


def grouped_contrasts(facts: RuntimeFacts) -> dict[str, dict[str, list[Contrast]]]:
    """By who fused and then by title, the most frequent first."""
    groups: dict[str, dict[str, list[Contrast]]] = {k: defaultdict(list) for k in CONTRAST_TITLES}
    for each in facts.contrasts:
        groups[each.fused_by][each.title].append(each)
    return {
        key: dict(sorted(by_title.items(), key=lambda item: -len(item[1])))
        for key, by_title in groups.items()
        if by_title
    }


def slowest(facts: RuntimeFacts) -> list[tuple[int, float]]:
    return sorted(facts.region_ms.items(), key=lambda item: -item[1])[:_MOST_SLOW]


def profile_in_words(facts: RuntimeFacts) -> str:
    return (
        f"in kernels, by ONNX Runtime's own profile, the median of {count(facts.runs, 'run')}; "
        f"{facts.attributed:.0%} of it lands on source nodes"
    )


def providers_in_words(comparison: Comparison) -> str:
    taken = Counter(provider_name(item.backend) for item in comparison.after.items.values())
    return ", ".join(f"{name}: {count(number, 'node')}" for name, number in taken.most_common())


def timing_in_words(timing: Timing) -> str:
    old, new = (f"{format_ms(x.time.ms)} ms{' (stand-in)' * x.stand_in}" for x in timing.sides)
    return f"{old} → {new}: {timing.verdict}."


def lines(comparison: Comparison) -> Iterator[Line]:
    if comparison.is_related:
        yield 0, f"{comparison.before.name} → {comparison.after.name}"
    yield 0, comparison.headline
    if comparison.summary:
        yield 0, ""
    yield from _limited(list(_changes(comparison)))
    if comparison.interface:
        yield 0, ""
        yield from _limited([(0, line) for line in comparison.interface])
    if doubts := [region for region in comparison.regions if region.doubt]:
        yield from ((0, ""), (0, f"{count(len(doubts), 'region is', 'regions are')} uncertain"))
        yield from _limited([(2, f"At `{site_name(comparison, x)}`: {x.doubt}") for x in doubts])
    if facts := comparison.onnxruntime:
        yield from _runtime(comparison, facts)
    if settings := comparison.settings:
        yield from _settings(settings)
    if agreement := comparison.agreement:
        yield from ((0, ""), (0, agreement.message))
        if agreement.parts_at is not None:
            region = comparison.regions[agreement.parts_at]
            where = f"`{site_name(comparison, region)}` ({comparison.title_of(region)})"
            yield 0, f"They first part at {where}."


def _limited(found: Sequence[Line]) -> Iterator[Line]:
    yield from found[:_MOST_LINES]
    if len(found) > _MOST_LINES:
        yield 2, f"and {len(found) - _MOST_LINES:,} more"


def _changes(comparison: Comparison) -> Iterator[Line]:
    for change in comparison.summary:
        first = comparison.regions[change.regions[0]]
        detail = ""
        if len(change.regions) == 1 and not change.is_minor:
            detail = "; ".join(map(difference_in_words, first.differences))
            detail = f", at `{site_name(comparison, first)}`{detail and f' ({detail})'}"
        yield 2, f"{change.title}, {times(len(change.regions))}{detail}"


def _runtime(comparison: Comparison, facts: RuntimeFacts) -> Iterator[Line]:
    yield 0, ""
    yield 0, f"ONNX Runtime {facts.version}. {providers_in_words(comparison)}."
    if facts.runs:
        yield 0, f"{format_ms(facts.total_ms)} ms {profile_in_words(facts)}. The slowest:"
        for index, ms in slowest(facts):
            region = comparison.regions[index]
            ops = comparison.before.ops_of(region.before)
            yield 2, f"{format_ms(ms)} ms  `{site_name(comparison, region)}` ({ops})"
    for key, by_title in grouped_contrasts(facts).items():
        yield from ((0, ""), (0, CONTRAST_TITLES[key]))
        for title, sites in by_title.items():
            yield 2, f"{title}, {times(len(sites))}"
            if example := next((site for site in sites if site.diagnosis), None):
                name = comparison.before.items[example.sources[0]].name
                yield 4, f"At `{name}`, {DIAGNOSIS}: {example.diagnosis}"


def _settings(facts: SettingsFacts) -> Iterator[Line]:
    yield 0, ""
    yield from ((0, f"{name}: {old} → {new}") for name, (old, new) in facts.changed.items())
    yield 0, ", ".join(map(" ".join, figures(facts)))
    for move in facts.moves:
        yield 2, f"{count(len(move.sources), 'node')} moved from {move.before} to {move.after}"
    yield from ((2, f"{rule_in_words(x)}, {times(len(x.sites))}") for x in facts.rules)
    if facts.timing:
        yield 0, timing_in_words(facts.timing)

"""A comparison in words, for the terminal, the page and the report."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from whyfuse.comparison.comparison import Comparison
from whyfuse.comparison.facts import Contrast, RuntimeFacts, SettingsFacts
from whyfuse.comparison.outline import Item
from whyfuse.comparison.region import KINDS, Difference, Kind, Region
from whyfuse.explain.notes import Line
from whyfuse.rules import RULES
from whyfuse.runtime.profiles import format_ms
from whyfuse.runtime.records import Comparison as Timing
from whyfuse.text import Name, Text, count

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


class Row(NamedTuple):
    title: str
    aside: str
    regions: Sequence[int]  # in their order
    kind: Kind | None = None
    example: Text | str = ""  # what holds at the first of them


class Listing(NamedTuple):
    name: str
    title: str
    rows: Sequence[Row]


def times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number:,} times")


def backend_of(item: Item) -> str:
    return item.backend.removesuffix("ExecutionProvider")


def difference_in_words(difference: Difference) -> str:
    return f"{difference.what}: {difference.before} → {difference.after}"


def site_name(comparison: Comparison, region: Region) -> str:
    if region.before:
        return comparison.before.items[region.before[0]].name
    return comparison.after.items[region.after[0]].name


def figures(comparison: Comparison) -> list[tuple[str, str]]:
    """The headline's numbers, each with its noun."""

    def changed(old: int, new: int, one: str, many: str) -> tuple[str, str]:
        return f"{old:,} → " * (old != new) + f"{new:,}", one if new == 1 else many

    if comparison.settings:
        old, new = (each._asdict() for each in comparison.settings.counts)
        return [changed(old[key], new[key], *nouns) for key, nouns in _COUNTED.items()]
    kinds = comparison.kinds if comparison.is_related else {}
    return [
        changed(len(comparison.before.items), len(comparison.after.items), "node", "nodes"),
        *((f"{kinds[kind]:,}", kind) for kind in KINDS if kind in kinds),
    ]


def runtime_in_words(comparison: Comparison, facts: RuntimeFacts) -> str:
    taken = Counter(backend_of(item) or "Unknown" for item in comparison.after.items.values())
    providers = ", ".join(f"{name} took {count(n, 'node')}" for name, n in taken.most_common())
    return f"ONNX Runtime {facts.version}: {providers}."


def profile_in_words(facts: RuntimeFacts) -> str:
    return (
        f"in kernels by its own profile, the median of {count(facts.runs, 'run')}; "
        f"{facts.attributed:.0%} lands on source nodes."
    )


def timing_in_words(timing: Timing) -> str:
    old, new = (f"{format_ms(x.time.ms)} ms{' (stand-in)' * x.stand_in}" for x in timing.sides)
    return f"{old} → {new}: {timing.verdict}."


def findings(comparison: Comparison) -> Iterator[Text | str]:
    """What holds for the comparison as a whole."""
    yield from comparison.interface[:_MOST_LINES]
    if facts := comparison.onnxruntime:
        yield runtime_in_words(comparison, facts)
        if facts.runs:
            yield f"{format_ms(facts.total_ms)} ms {profile_in_words(facts)}"
    if settings := comparison.settings:
        yield from (f"{name}: {old} → {new}" for name, (old, new) in settings.changed.items())
        yield ", ".join(map(" ".join, figures(comparison)))
        if settings.timing:
            yield timing_in_words(settings.timing)
    if agreement := comparison.agreement:
        yield agreement.message
        if (index := agreement.parts_at) is not None:
            region = comparison.regions[index]
            site, title = Name(site_name(comparison, region), index), comparison.title_of(region)
            yield Text("They first part at {site} ({title}).", site=site, title=title)


def listings(comparison: Comparison) -> list[Listing]:
    """The lists that sum a comparison up. None is empty."""
    found = [
        *(_of_settings(comparison.settings) if comparison.settings else ()),
        *_of_regions(comparison),
        *(_of_runtime(comparison, comparison.onnxruntime) if comparison.onnxruntime else ()),
    ]
    return [listing for listing in found if listing.rows]


def _of_regions(comparison: Comparison) -> Iterator[Listing]:
    rows: dict[bool, list[Row]] = {False: [], True: []}
    for change in comparison.summary:
        first, example = comparison.regions[change.regions[0]], ""
        if len(change.regions) == 1 and not change.is_minor:
            example = "; ".join(map(difference_in_words, first.differences))
        aside = times(len(change.regions))
        rows[change.is_minor].append(Row(change.title, aside, change.regions, change.kind, example))
    main, minor = (rows[False], rows[True]) if rows[False] else (rows[True], [])
    yield Listing("changes", "What changed", main)
    yield Listing("minor", "Constants, sizes and duplicates", minor)
    doubts: dict[str, list[int]] = defaultdict(list)
    for index, region in enumerate(comparison.regions):
        if region.doubt:
            doubts[region.doubt].append(index)
    uncertain = [Row(why.removesuffix("."), times(len(at)), at) for why, at in doubts.items()]
    yield Listing("uncertain", "Uncertain", uncertain)


def _of_settings(facts: SettingsFacts) -> Iterator[Listing]:
    moves = [
        Row(f"{move.before} → {move.after}", count(len(move.sources), "node"), move.regions)
        for move in facts.moves
    ]
    yield Listing("moves", "Moved", moves)
    for name, title, came in (("came", "Now applies", True), ("went", "No longer applies", False)):
        rules = [x for x in facts.rules if x.came == came]
        rows = [Row(RULES[x.rule].title, times(len(x.sites)), x.regions) for x in rules]
        yield Listing(name, title, rows)


def _of_runtime(comparison: Comparison, facts: RuntimeFacts) -> Iterator[Listing]:
    for fused_by, title in CONTRAST_TITLES.items():
        by_ops: dict[str, list[Contrast]] = defaultdict(list)
        for each in sorted(facts.contrasts, key=lambda each: each.regions):
            if each.fused_by == fused_by:
                by_ops[each.ops].append(each)
        rows = [
            Row(
                ops,
                times(len(sites)),
                list(dict.fromkeys(site.regions[0] for site in sites)),
                example=Text("{label}: {why}", label=DIAGNOSIS, why=why)
                if (why := sites[0].diagnosis)
                else "",
            )
            for ops, sites in sorted(by_ops.items(), key=lambda item: -len(item[1]))
        ]
        yield Listing(fused_by, title, rows)
    slowest = sorted(facts.region_ms.items(), key=lambda item: -item[1])[:_MOST_SLOW]
    rows = [
        Row(
            comparison.before.ops_of(comparison.regions[index].before),
            f"{format_ms(ms)} ms",
            [index],
        )
        for index, ms in slowest
    ]
    yield Listing("slowest", "Slowest in its profile", rows)


def lines(comparison: Comparison) -> Iterator[Line]:
    if comparison.is_related:
        yield 0, comparison.title
    yield 0, comparison.headline
    for listing in listings(comparison):
        yield from ((0, ""), (0, listing.title))
        for row in listing.rows[:_MOST_LINES]:
            is_placed = row.regions and (len(row.regions) == 1 or row.example)
            name = is_placed and site_name(comparison, comparison.regions[row.regions[0]])
            at = f", {'first ' * (len(row.regions) > 1)}at `{name}`" if name else ""
            yield 2, f"{row.title}, {row.aside}{at}"
            if row.example:
                yield 4, str(row.example)
        if len(listing.rows) > _MOST_LINES:
            yield 2, f"and {len(listing.rows) - _MOST_LINES:,} more"
    if found := list(findings(comparison)):
        yield from ((0, str(line)) for line in ["", *found])

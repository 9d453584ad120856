"""What there is to say about each region, and the HTML report that holds all of it."""

from collections.abc import Iterator, Sequence

from whyfuse.comparison import wording
from whyfuse.comparison.comparison import Comparison
from whyfuse.comparison.outline import Outline
from whyfuse.comparison.picture import COLOURING_OF, PANES, colourings_of, legend_of, scene_of
from whyfuse.gc_pause import gc_paused
from whyfuse.runtime.profiles import format_ms
from whyfuse.text import Name, Text
from whyfuse.view.report import Entry, Report, Section, Target, View, to_html

MOST_ITEMS = 12  # listed of one region, or of one kind of change
_PARTED = "Before this region both models compute the same values, and after it they do not."


def about_region(comparison: Comparison, index: int) -> str:
    about, facts = comparison.regions[index].kind.capitalize(), comparison.onnxruntime
    if not facts or index not in facts.region_ms:
        return about
    ms = facts.region_ms[index]
    return f"{about} · {format_ms(ms)} ms, {ms / (facts.total_ms or 1):.1%} of the run"


def cards_of(comparison: Comparison, index: int) -> Iterator[Entry]:
    region = comparison.regions[index]
    if comparison.agreement and comparison.agreement.parts_at == index:
        yield Entry("The models first part here", [_PARTED], tone="alert")
    if region.doubt:
        yield Entry("This match is uncertain", [region.doubt], tone="warning")
    if differences := region.differences[:MOST_ITEMS]:
        yield Entry("What differs", list(map(wording.difference_in_words, differences)))
    for each in comparison.contrasts_at.get(index, [])[:MOST_ITEMS]:
        title = f"{wording.CONTRAST_TITLES[each.fused_by]} {each.ops}"
        label = f"This is {wording.DIAGNOSIS}."
        why: Sequence[Text | str] = (each.diagnosis, label) if each.diagnosis else ()
        yield Entry(title, why, tone="alert" if each.fused_by == "neither" else "plain")


def comparison_html(comparison: Comparison) -> str:
    with gc_paused():
        colourings = colourings_of(comparison)
        legends = {COLOURING_OF[name]: legend_of(comparison, name) for name in colourings}
        sections = [_region(comparison, index) for index in range(len(comparison.regions))]
        report = Report(
            comparison.title,
            [View("both", "Before / after", scene_of(comparison), legends)],
            [section for section in _general(comparison) if section.entries],
            {
                Target(pane, "node", id_): [sections[index]]
                for pane, region_at in zip(PANES, comparison.region_at, strict=True)
                for id_, index in region_at.items()
            },
            [(*figure, False) for figure in wording.figures(comparison)],
            colourings={COLOURING_OF[name]: title for name, title in colourings.items()},
            link=lambda name: None if name.layer is None else _target(comparison, name.layer),
        )
        return to_html(report)


def _target(comparison: Comparison, index: int) -> Target | None:
    found = comparison.first_drawn(index)
    return found and Target(PANES[found[0]], "node", found[1])


def _region(comparison: Comparison, index: int) -> Section:
    region = comparison.regions[index]
    sides = zip((comparison.before, comparison.after), region.sides, strict=True)
    entries = [*cards_of(comparison, index), *(_items(*each) for each in sides if each[1])]
    return Section("Region", entries, comparison.title_of(region), about_region(comparison, index))


def _items(outline: Outline, keys: Sequence[int]) -> Entry:
    lines: list[Text | str] = [
        Text("{x.op} {name} {on}", x=item, name=Name(item.name), on=wording.backend_of(item))
        for item in (outline.items[key] for key in keys[:MOST_ITEMS])
    ]
    lines += [f"and {len(keys) - len(lines):,} more"] * (len(keys) > len(lines))
    return Entry(outline.name, lines)


def _row(comparison: Comparison, row: wording.Row) -> Entry:
    # A Name's number is that of its region here, which `link` turns into a node.
    sites: list[Name | str] = [
        Name(wording.site_name(comparison, comparison.regions[index]), index)
        for index in row.regions[:MOST_ITEMS]
    ]
    sites += [f"{len(row.regions) - len(sites):,} more"] * (len(row.regions) > len(sites))
    return Entry(row.title, [Text("At {sites:all}.", sites=sites)] * bool(sites), row.aside)


def _general(comparison: Comparison) -> Iterator[Section]:
    lines: list[Text | str] = [comparison.headline, *wording.findings(comparison)]
    yield Section("Comparison", [Entry(comparison.title, [*lines, *comparison.warnings])])
    for listing in wording.listings(comparison):
        yield Section(listing.title, [_row(comparison, row) for row in listing.rows])

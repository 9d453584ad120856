"""The right column: the selected region, and the comparison summed up."""

from collections.abc import Sequence
from typing import Any

from dash import html
from dash.development.base_component import Component

from whyfuse.comparison import Comparison, Region, wording
from whyfuse.comparison.facts import RuntimeFacts, SettingsFacts
from whyfuse.comparison.outline import Outline
from whyfuse.comparison.picture import KIND_COLOURS
from whyfuse.runtime.profiles import format_ms
from whyfuse.text import count
from whyfuse_app.tabs.compare.place import Place
from whyfuse_app.tabs.compare.request import comparison_of
from whyfuse_app.ui.components import attributes, card, chip, disclosure, note, section, swatch
from whyfuse_app.visit import Visit

_MOST_ITEMS = 12
_MOST_ROWS = 8  # before "more"
_MOST_FOLDED = 200


def inspector(visit: Visit) -> Component | None:
    comparison = comparison_of(visit)
    place = comparison and Place(visit, comparison)
    if not comparison or not place or place.index is None or not comparison.is_related:
        return None
    region, facts = comparison.regions[place.index], comparison.onnxruntime
    about: list[str] = [region.kind.capitalize()]
    if facts and place.index in facts.region_ms:
        ms = facts.region_ms[place.index]
        about.append(f"{format_ms(ms)} ms, {ms / (facts.total_ms or 1):.1%} of the run")
    return section(
        "Region",
        html.H3(comparison.title_of(region), className="subject", id="compare-region"),
        note(" · ".join(about)),
        *_cards(place, region),
        *_items(comparison.before, region.before),
        *_items(comparison.after, region.after),
    )


def _cards(place: Place, region: Region) -> list[Component]:
    comparison, cards = place.comparison, []
    if comparison.agreement and comparison.agreement.parts_at == place.index:
        words = "Before this region both models compute the same values, and after it they do not."
        cards.append(card("The models first part here", html.P(words), tone="alert"))
    if region.doubt:
        words = f"{region.doubt} So the region was widened to hold them all."
        cards.append(card("This match is uncertain", html.P(words), tone="warning"))
    if region.differences:
        rows = [
            html.Div([html.Dt(each.what), html.Dd(f"{each.before} → {each.after}")])
            for each in region.differences[:_MOST_ITEMS]
        ]
        cards.append(card("What differs", html.Dl(rows, className="facts")))
    contrasts = comparison.onnxruntime.contrasts if comparison.onnxruntime else ()
    inside = set(region.before)
    for each in [x for x in contrasts if not inside.isdisjoint(x.sources)][:_MOST_ROWS]:
        title = f"{wording.CONTRAST_TITLES[each.fused_by]} {each.title.partition(' → ')[0]}"
        why = [html.P(_with_chips(each.diagnosis)), html.Small(f"This is {wording.DIAGNOSIS}.")]
        tone = "alert" if each.fused_by == "neither" else "plain"
        cards.append(card(title, *(why if each.diagnosis else ()), tone=tone))
    return cards


def _with_chips(sentence: str) -> list[Any]:
    return [chip(part, most=36) if n % 2 else part for n, part in enumerate(sentence.split("`"))]


def _items(outline: Outline, keys: Sequence[int]) -> list[Component]:
    rows = [
        html.Li(
            [
                html.Span(item.op),
                html.Small(wording.provider_name(item.backend) if item.backend else None),
                chip(item.name, most=28),
            ]
        )
        for item in (outline.items[key] for key in keys[:_MOST_ITEMS])
    ]
    if len(keys) > len(rows):
        rows.append(html.Li(html.Small(f"and {len(keys) - len(rows):,} more")))
    return [html.H4(outline.name), html.Ul(rows, className="compare-items")] if rows else []


def summary(visit: Visit) -> list[Component]:
    comparison = comparison_of(visit)
    if comparison is None:
        return []
    place = Place(visit, comparison)
    sections = [_changes(place, comparison)]
    if comparison.interface:
        rows: list[Component] = [
            html.P(_with_chips(line), className="compare-line") for line in comparison.interface
        ]
        sections.append(section("Inputs and outputs", *_listing(place, "ends", rows)))
    if settings := comparison.settings:
        sections = [*_settings(place, settings), *sections]
    if facts := comparison.onnxruntime:
        sections += _runtime(place, facts)
    return sections


def _row(place: Place, name: str, title: str, aside: str, colour: int | None = None) -> Component:
    """A click goes to the first region of a list, and the stepper then keeps to that list."""
    regions = place.lists[name]
    index = place.neighbour(forward=True) if place.among == name else next(iter(regions), None)
    return html.Button(
        [*([] if colour is None else [swatch(colour)]), html.Span(title), html.Small(aside)],
        id=f"among-{name}",
        className="compare-row",
        disabled=index is None,
        **({} if index is None else place.go(index, name)),
        **attributes(aria_current=place.among == name or None),
    )


def _folded(place: Place, name: str, title: str, rows: list[Component]) -> list[Component]:
    shown = rows[:_MOST_FOLDED]
    if len(rows) > len(shown):
        shown.append(note(f"The JSON export has {len(rows) - len(shown):,} more."))
    more = disclosure(place.visit, name, title, f"{len(rows):,}", lambda: html.Div(shown))
    return [more] if rows else []


def _listing(place: Place, name: str, rows: list[Component]) -> list[Component]:
    return [*rows[:_MOST_ROWS], *_folded(place, f"more-{name}", "More", rows[_MOST_ROWS:])]


def _changes(place: Place, comparison: Comparison) -> Component:
    if not comparison.summary:
        verdict = html.P(comparison.headline, id="compare-verdict")
        return section("What changed", card(None, verdict))
    rows: dict[bool, list[Component]] = {False: [], True: []}
    for n, change in enumerate(comparison.summary):
        times, colour = wording.times(len(change.regions)), KIND_COLOURS[change.kind]
        rows[change.is_minor].append(_row(place, f"change-{n}", change.title, times, colour))
    doubts = len(place.lists["uncertain"])
    main, minor = (rows[False], rows[True]) if rows[False] else (rows[True], [])
    return section(
        "What changed",
        *_listing(place, "changes", main),
        *[_row(place, "uncertain", "Uncertain", count(doubts, "region"))] * bool(doubts),
        *_folded(place, "minor", "Constants, sizes and duplicates", minor),
    )


def _settings(place: Place, facts: SettingsFacts) -> list[Component]:
    moves = [
        _row(place, f"move-{n}", f"{x.before} → {x.after}", count(len(x.sources), "node"))
        for n, x in enumerate(facts.moves)
    ]
    rules = [
        _row(place, f"rule-{n}", wording.rule_in_words(x), count(len(x.sites), "site"))
        for n, x in enumerate(facts.rules)
    ]
    titled = (("Moved", "moves", moves), ("Fusions that came and went", "rules", rules))
    return [section(title, *_listing(place, name, rows)) for title, name, rows in titled if rows]


def _runtime(place: Place, facts: RuntimeFacts) -> list[Component]:
    comparison, sections = place.comparison, []
    for key, by_title in wording.grouped_contrasts(facts).items():
        rows = [
            _row(place, f"{key}-{n}", title, wording.times(len(sites)))
            for n, (title, sites) in enumerate(by_title.items())
        ]
        sections.append(section(wording.CONTRAST_TITLES[key], *_listing(place, key, rows)))
    slow = [
        html.Button(
            [
                html.Span(comparison.after.ops_of(comparison.regions[index].after)),
                chip(wording.site_name(comparison, comparison.regions[index]), most=18),
                html.Small(f"{format_ms(ms)} ms"),
            ],
            className="compare-row",
            title=comparison.title_of(comparison.regions[index]),
            **place.go(index),
        )
        for index, ms in wording.slowest(facts)
    ]
    sections += [section("Slowest in its profile", *slow)] * bool(slow)
    about = note(f"Version {facts.version}. {wording.providers_in_words(comparison)}.")
    return [*sections, section("ONNX Runtime", about)]

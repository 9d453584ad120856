"""The right column: the selected region, and the comparison summed up."""

from collections.abc import Sequence

from dash import html
from dash.development.base_component import Component

from whyfuse.comparison.outline import Outline
from whyfuse.comparison.picture import KIND_COLOURS
from whyfuse.comparison.report import MOST_ITEMS, about_region, cards_of
from whyfuse.comparison.wording import Listing, Row, backend_of, site_name
from whyfuse.text import count
from whyfuse_app.tabs.compare.place import Place
from whyfuse_app.tabs.compare.request import comparison_of
from whyfuse_app.ui.components import (
    attributes,
    card,
    chip,
    disclosure,
    note,
    rich,
    section,
    swatch,
)
from whyfuse_app.visit import Visit

_MOST_ROWS = 8  # before "More"
_MOST_FOLDED = 200


def inspector(visit: Visit) -> Component | None:
    comparison = comparison_of(visit)
    index = Place(visit, comparison).index if comparison and comparison.is_related else None
    if comparison is None or index is None:
        return None
    region = comparison.regions[index]
    return section(
        "Region",
        html.H3(comparison.title_of(region), className="subject", id="compare-region"),
        note(about_region(comparison, index)),
        *(
            card(rich(entry.title), *(html.P(rich(line)) for line in entry.lines), tone=entry.tone)
            for entry in cards_of(comparison, index)
        ),
        *_items(comparison.before, region.before),
        *_items(comparison.after, region.after),
    )


def _items(outline: Outline, keys: Sequence[int]) -> list[Component]:
    rows = [
        html.Li([html.Span(item.op), html.Small(backend_of(item)), chip(item.name, most=26)])
        for item in (outline.items[key] for key in keys[:MOST_ITEMS])
    ]
    if len(keys) > len(rows):
        rows.append(html.Li(html.Small(f"and {len(keys) - len(rows):,} more")))
    return [html.H4(outline.name), html.Ul(rows, className="compare-items")] if rows else []


def summary(visit: Visit) -> list[Component]:
    comparison = comparison_of(visit)
    if comparison is None:
        return []
    place = Place(visit, comparison)
    sections = [_listing(place, listing) for listing in place.listings]
    if not comparison.summary:
        verdict = html.P(comparison.headline, id="compare-verdict")
        sections.insert(0, section("What changed", card(None, verdict)))
    if comparison.interface:
        lines: list[Component] = [
            html.P(rich(line), className="compare-line") for line in comparison.interface
        ]
        sections.append(section("Inputs and outputs", *_folding(visit, "ends", lines)))
    return sections


def _listing(place: Place, listing: Listing) -> Component:
    rows = [_row(place, f"{listing.name}-{n}", row) for n, row in enumerate(listing.rows)]
    if listing.name == "minor":
        return _folded(place.visit, listing.name, listing.title, rows, count(len(rows), "kind"))
    return section(listing.title, *_folding(place.visit, listing.name, rows))


def _row(place: Place, name: str, row: Row) -> Component:
    """A click goes to the row's next region, and the stepper then keeps to that row."""
    index = place.neighbour(forward=True) if place.among == name else next(iter(row.regions), None)
    colour = [swatch(KIND_COLOURS[row.kind])] if row.kind else []
    words = [html.Span(row.title)]
    if name.startswith("slowest"):
        site = site_name(place.comparison, place.comparison.regions[row.regions[0]])
        words = [html.Span([row.title, html.Span(site, className="site")])]
    return html.Button(
        [*colour, *words, html.Small(row.aside)],
        id=f"among-{name}",
        className="compare-row",
        disabled=index is None,
        **({} if index is None else place.go(index, name)),
        **attributes(aria_current=place.among == name or None),
    )


def _folding(visit: Visit, name: str, rows: list[Component]) -> list[Component]:
    rest = rows[_MOST_ROWS:]
    return [*rows[:_MOST_ROWS], *([_folded(visit, name, "More", rest)] if rest else [])]


def _folded(
    visit: Visit, name: str, title: str, rows: list[Component], aside: str = ""
) -> Component:
    shown = rows[:_MOST_FOLDED]
    if len(rows) > len(shown):
        shown.append(note(f"The exports have {len(rows) - len(shown):,} more."))
    return disclosure(
        visit, f"more-{name}", title, aside or f"{len(rows):,}", lambda: html.Div(shown)
    )

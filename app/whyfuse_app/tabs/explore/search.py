"""What the search box finds. assets/explore_search.js shows it.

`q` is the query and `hit` the place among its matches. `go` asks to select that match.
"""

import re
from typing import Any

from whyfuse.view.colours import Colouring
from whyfuse.view.palette import css_colour
from whyfuse.view.results import AFTER, BEFORE
from whyfuse.view.search import Index, Match
from whyfuse_app.state import ON, Changes
from whyfuse_app.tabs.explore.look import Look
from whyfuse_app.ui.components import Attributes, sets
from whyfuse_app.ui.graph import Target
from whyfuse_app.visit import Visit

_LISTED = 8  # at a time
_PLACE = re.compile(r"-?\d{1,9}")
_IN_THE_ROW = ("layer", "backend")  # a match in these fields needs no line of its own


def matches(look: Look) -> list[Match]:
    visit, view, query = look.visit, look.view, look.visit.params.get("q", "")
    if not query.strip():
        return []
    index = visit.derived(("index", view.stage), lambda: Index(view))
    return visit.once(f"matches {view.stage}", lambda: index.find(query))


def searches(query: str) -> Attributes:
    """A click searches, and goes to the first match."""
    return sets({"q": query, "hit": "0", "go": ON}, replace=True)


def go_to_match(visit: Visit) -> Changes | None:
    if "go" not in visit.params:
        return None
    found = matches(Look(visit))
    if (place := _place(visit, found)) is None:
        return {"go": None, "hit": None}
    match = found[place]
    target = Target(match.layer.id, pane=BEFORE if match.is_removed else AFTER)
    changes = {"go": None, "hit": str(place), "sel": str(target)}
    return changes | {"view": "both"} if match.is_removed else changes


def listing(visit: Visit) -> dict[str, Any]:
    look = Look(visit)
    found = matches(look)
    place = _place(visit, found)
    first = (place or 0) // _LISTED * _LISTED
    return {
        "query": visit.params.get("q", ""),
        "total": len(found),
        "place": place,
        "first": first,
        "rows": [_row(look, match) for match in found[first : first + _LISTED]],
    }


def _place(visit: Visit, found: list[Match]) -> int | None:
    hit = visit.params.get("hit", "")
    return int(hit) % len(found) if found and _PLACE.fullmatch(hit) else None


def _row(look: Look, match: Match) -> dict[str, str]:
    layer = match.layer
    graph = look.view.before if match.is_removed else look.view.after
    colouring = look.visit.once(f"colours {match.is_removed}", lambda: Colouring(graph))
    subgraph = graph.subgraph_of.get(layer.id)
    where = "removed" if match.is_removed else subgraph and subgraph.label
    is_plain = match.field in _IN_THE_ROW or match.text in (layer.name, layer.op_type)
    why = "" if is_plain else f"{'fused' if match.field == 'op' else match.field}: {match.text}"
    return {
        "name": layer.name,
        "about": " · ".join(filter(None, [layer.op_type, where, why])),
        "colour": css_colour(colouring.of_layer(layer)[0]),
    }

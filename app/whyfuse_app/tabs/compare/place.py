"""Where the user is in a comparison, and how to get to the next change."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property

from whyfuse.comparison import Comparison
from whyfuse.comparison.picture import PANES
from whyfuse.comparison.wording import Listing, listings
from whyfuse_app.ui.components import Attributes, sets
from whyfuse_app.ui.graph import Target
from whyfuse_app.visit import Visit

_REGION = "region"  # stands for a pane in the target of a region of which nothing is drawn


class Place:
    def __init__(self, visit: Visit, comparison: Comparison) -> None:
        self.visit = visit
        self.comparison = comparison
        self.index: int | None = None  # of the selected region
        self.target: Target | None = None  # what is selected in the graph
        target = Target.parse(visit.params.get("at", ""))
        if target and target.pane == _REGION and 0 <= target.id < len(comparison.regions):
            self.index = target.id
        elif target and target.pane in PANES:
            self.target = target
            if target.kind == "node":
                self.index = comparison.region_at[PANES.index(target.pane)].get(target.id)

    @cached_property
    def listings(self) -> list[Listing]:
        return listings(self.comparison)

    @cached_property
    def lists(self) -> dict[str, Sequence[int]]:
        """The regions of each row of the summary, by its value of `among`."""
        return {
            f"{listing.name}-{n}": row.regions
            for listing in self.listings
            for n, row in enumerate(listing.rows)
        }

    @cached_property
    def among(self) -> str:
        """The list that is being stepped through, as long as the selection is in it."""
        name = self.visit.params.get("among", "")
        return name if self.index in self.lists.get(name, ()) else ""

    @cached_property
    def steps(self) -> Sequence[int]:
        if self.among:
            return self.lists[self.among]
        summary = self.comparison.summary
        changes = [each for each in summary if not each.is_minor] or summary
        return sorted(index for change in changes for index in change.regions)

    def neighbour(self, forward: bool) -> int:
        """Past either end it comes round again."""
        steps, index = self.steps, self.index
        if index is None:
            return steps[0 if forward else -1]
        return steps[
            bisect_right(steps, index) % len(steps) if forward else bisect_left(steps, index) - 1
        ]

    def go(self, index: int, among: str = "") -> Attributes:
        """What makes an element select a region."""
        drawn = self.comparison.first_drawn(index)
        target = Target(drawn[1], pane=PANES[drawn[0]]) if drawn else Target(index, pane=_REGION)
        return sets({"at": str(target), "among": among or None}, replace=True)

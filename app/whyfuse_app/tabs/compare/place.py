"""Where the user is in a comparison, and how to get to the next change."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property

from whyfuse.comparison import Comparison
from whyfuse.comparison.picture import PANES
from whyfuse.comparison.wording import grouped_contrasts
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
    def lists(self) -> dict[str, Sequence[int]]:
        """The sets of regions that can be stepped through, by their value of `among`."""
        comparison = self.comparison
        lists: dict[str, Sequence[int]] = {
            f"change-{n}": change.regions for n, change in enumerate(comparison.summary)
        }
        lists["uncertain"] = [n for n, region in enumerate(comparison.regions) if region.doubt]
        if settings := comparison.settings:
            lists |= {f"move-{n}": move.regions for n, move in enumerate(settings.moves)}
            lists |= {f"rule-{n}": rule.regions for n, rule in enumerate(settings.rules)}
        if facts := comparison.onnxruntime:
            for key, by_title in grouped_contrasts(facts).items():
                for n, sites in enumerate(by_title.values()):
                    lists[f"{key}-{n}"] = sorted({self.region_of(x.sources) for x in sites})
        return lists

    def region_of(self, sources: Sequence[int]) -> int:
        """The first region that holds one of these nodes of the first model."""
        return min(self._holders[source] for source in sources)

    @cached_property
    def _holders(self) -> dict[int, int]:
        regions = self.comparison.regions
        return {at: index for index, region in enumerate(regions) for at in region.before}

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
        comparison = self.comparison
        outlines, sides = (comparison.before, comparison.after), comparison.regions[index].sides
        targets = (
            Target(id_, pane=pane)
            for pane, outline, keys in zip(PANES, outlines, sides, strict=True)
            for id_ in outline.drawn(keys[:1])
        )
        target = next(targets, Target(index, pane=_REGION))
        return sets({"at": str(target), "among": among or None}, replace=True)

"""Which nodes of one model became which nodes of another, found without their names.

1. steps.py reads each model as steps, with runtimes' fused ops taken apart.
2. links.py and search.py link the steps that are the same layer in both.
3. leftovers.py gives every other step to the link that took it in, or to its replacement.
4. widening.py merges the groups that do not add up, and says why.
5. regions.py turns the groups into regions of nodes, and constants.py adds the constant nodes.
"""

from collections.abc import Sequence

from whyfuse.comparison.matching.regions import Match, form_regions
from whyfuse.comparison.matching.search import find_links
from whyfuse.comparison.matching.steps import Side
from whyfuse.comparison.matching.weights import Fingerprints
from whyfuse.gc_pause import gc_paused

__all__ = ["Fingerprints", "Match", "match"]


def match(
    before: Fingerprints, after: Fingerprints, equal: Sequence[tuple[str, str]] = ()
) -> Match:
    """`equal` names tensors, one in each model, that a run found to hold the same values."""
    with gc_paused():
        sides = (
            Side(before, 0, [name for name, _ in equal]),
            Side(after, 1, [name for _, name in equal]),
        )
        find_links(sides)
        return form_regions(sides)

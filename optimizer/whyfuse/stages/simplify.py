"""Simplify: the general rules, which need no backend."""

from whyfuse.graph import Draft, Graph
from whyfuse.options import Options
from whyfuse.rewrite import Driver, Miss
from whyfuse.rewrite.patterns import Match
from whyfuse.rules import rules_of
from whyfuse.trace import Stage


def simplify(graph: Graph, options: Options) -> Stage:
    draft = Draft(graph)
    misses = Driver(draft, rules_of("simplify"), options.disable, {}).settle()
    return Stage("Simplify", draft.snapshot(), draft.rewrites, _without_fragments(misses))


def _without_fragments(misses: list[Miss]) -> list[Miss]:
    """A long pattern that missed is one miss, not also one for each shorter pattern inside it."""
    longest: dict[int, Miss] = {}
    for miss in sorted(misses, key=lambda miss: len(miss.site.layers)):
        if isinstance(miss.site, Match):
            longest |= dict.fromkeys((layer.id for layer in miss.site.layers), miss)
    return [
        miss
        for miss in misses
        if not miss.rule.joins
        or any(
            longest.get(layer.id, miss) is miss
            for layer in miss.site.layers[1:] or miss.site.layers
        )
    ]

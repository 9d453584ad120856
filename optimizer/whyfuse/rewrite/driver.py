"""Finds the sites of rules, asks their guards, and applies them until nothing changes."""

from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from whyfuse.graph import Draft, Layer
from whyfuse.graph.draft import Rewrite
from whyfuse.rewrite.rule import HasRules, Miss, Rule, Site, switched_on


class _Tier:
    """Rules by the op that they start from."""

    def __init__(self, rules: list[Rule[Any]]) -> None:
        self.anywhere = [rule for rule in rules if rule.roots is None]
        self.by_op = {
            op: [rule for rule in rules if rule.roots is None or op in rule.roots]
            for op in {op for rule in rules for op in rule.roots or ()}
        }


class Driver:
    def __init__(
        self,
        draft: Draft,
        rules: Iterable[Rule[Any]],
        disabled: Collection[str],
        backends: Mapping[str, HasRules],
    ) -> None:
        self._draft = draft
        self._disabled = disabled
        self._backends = backends
        by_tier: dict[int, list[Rule[Any]]] = {}
        for rule in rules:
            by_tier.setdefault(rule.tier, []).append(rule)
        self._tiers = [_Tier(by_tier[tier]) for tier in sorted(by_tier)]

    def settle(self, in_scope: Callable[[int], bool] | None = None) -> list[Miss]:
        """Rewrite until no rule applies. Returns the misses of the sweeps that found none."""
        rewrites = self._draft.rewrites
        misses: dict[_Tier, list[Miss]] = {}  # of the tiers that have seen the graph as it is now
        while len(misses) < len(self._tiers):
            for tier in self._tiers:
                if tier not in misses:
                    before = len(rewrites)
                    with self._draft.batch():
                        misses[tier] = self._sweep(tier, in_scope)
                    if len(rewrites) > before:
                        misses.clear()
        return [miss for tier in self._tiers for miss in misses[tier]]

    def propose(self, layers: Iterable[Layer]) -> tuple[list[Rewrite], list[Miss]]:
        """Rewrites that share no layer, of the first tier that has any. None is applied."""
        layers = list(layers)
        misses: list[Miss] = []
        for tier in self._tiers:
            taken: set[int] = set()
            rewrites = []
            for layer in layers:
                site = None if layer.id in taken else self._decide(tier, layer, misses)
                if site and taken.isdisjoint(ids := [each.id for each in site.layers]):
                    taken.update(ids)
                    rewrites.append(Rewrite(site.rule.name, site.rule.build(self._draft, site)))
            if rewrites:
                return rewrites, misses
        return [], misses

    def _sweep(self, tier: _Tier, in_scope: Callable[[int], bool] | None) -> list[Miss]:
        draft, misses = self._draft, list[Miss]()
        layers = draft.layers
        roots = layers if tier.anywhere else [i for i, x in layers.items() if x.op in tier.by_op]
        queue = OrderedDict.fromkeys(sorted(roots))
        while queue:
            id_, _ = queue.popitem(last=False)
            if id_ not in layers or (in_scope and not in_scope(id_)):
                continue
            if draft.stale:
                draft.refresh(id_)
            site = self._decide(tier, layers[id_], misses)
            if site is None:
                continue
            if draft.stale and sum(draft.refresh(layer.id) for layer in site.layers):
                queue[id_] = None
                continue
            edit = site.rule.build(draft, site)
            readers: list[int] = []
            producers: list[int] = []
            for layer in edit.old:
                readers += draft.readers_of(layer)
                producers += draft.producers_of(layer)
            draft.replace(site.rule.name, edit)
            for each in readers + producers:
                queue[each] = None
            for layer in edit.new:
                queue[layer.id] = None
            # A long chain then merges in pairs. One growing layer would be copied at every step.
            for reader in readers if edit.new else ():
                queue.move_to_end(reader)
        return misses

    def _decide(self, tier: _Tier, layer: Layer, misses: list[Miss]) -> Site | None:
        """The first site at this layer whose guards all pass. The others before it are misses."""
        for rule in tier.by_op.get(layer.op, tier.anywhere):
            if layer.body is not None and not rule.fused_roots:
                continue
            site: Site | None = rule.match(self._draft, layer)
            if site is None:
                continue
            site.rule, site.backends = rule, self._backends
            site.backend = self._draft.backend_of.get(site.host.id, "")
            site.disabled = rule.name in self._disabled
            answers = [each.check(site) for each in (*site.guards, switched_on)]
            if not any(answers):
                return site
            misses.append(Miss(site, answers))
        return None

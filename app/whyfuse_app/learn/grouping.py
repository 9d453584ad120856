"""Subgraphs that the user forms by hand in a sandbox, and how good they are."""

from collections.abc import Iterable
from typing import NamedTuple

import networkx as nx

from whyfuse_app.learn.sandbox import Sandbox

Group = tuple[str, ...]


class Verdict(NamedTuple):
    mixed: Group  # a group with more than one backend, if there is one
    cycle: list[tuple[str, str]]  # else the edges by which groups wait for each other
    subgraphs: int
    minimum: int

    @property
    def is_valid(self) -> bool:
        return not self.mixed and not self.cycle


class Grouping:
    """A link spells it as `a.b,d.e`. A layer that it leaves out is a subgraph of its own."""

    def __init__(self, sandbox: Sandbox, groups: Iterable[Iterable[str]] = ()) -> None:
        self._sandbox = sandbox
        place = {name: index for index, group in enumerate(groups) for name in group}
        by_place: dict[int | str, list[str]] = {}
        for name in sandbox.layers:
            by_place.setdefault(place.get(name, name), []).append(name)
        self.groups: list[Group] = [tuple(names) for names in by_place.values()]
        self.number_of = {name: n for n, group in enumerate(self.groups, 1) for name in group}

    @classmethod
    def parse(cls, sandbox: Sandbox, text: str) -> "Grouping":
        return cls(sandbox, (word.split(".") for word in text.split(",")))

    def __str__(self) -> str:
        return ",".join(".".join(group) for group in self.groups if len(group) > 1)

    def toggled(self, first: str, second: str) -> "Grouping":
        """The two layers' groups as one; or if they are one, `second` on its own."""
        one, other = (self.groups[self.number_of[name] - 1] for name in (first, second))
        return Grouping(self._sandbox, [*self.groups, [second] if one == other else one + other])

    def judge(self) -> Verdict:
        layers, number_of = self._sandbox.layers, self.number_of
        mixed = (g for g in self.groups if len({layers[name].backend for name in g}) > 1)
        waits: nx.DiGraph[int] = nx.DiGraph()
        for source, target in self._sandbox.digraph.edges:
            if number_of[source] != number_of[target]:
                waits.add_edge(number_of[source], number_of[target], via=(source, target))
        try:
            cycle = [waits.edges[edge[:2]]["via"] for edge in nx.find_cycle(waits)]
        except nx.NetworkXNoCycle:
            cycle = []
        return Verdict(next(mixed, ()), cycle, len(self.groups), fewest_subgraphs(self._sandbox))


def fewest_subgraphs(sandbox: Sandbox) -> int:
    """Of all backends together, which can be more than the sum of each one's own minimum.

    A subgraph loses nothing by taking every layer of its backend that can run by then. So only
    the order of the backends is left to choose, and a breadth-first search tries each.
    """
    backends = {cell.backend for cell in sandbox.layers.values()}

    def after_turn(done: frozenset[str], backend: str) -> frozenset[str]:
        more = set(done)
        for name, cell in sandbox.layers.items():
            if cell.backend == backend and more.issuperset(cell.reads):
                more.add(name)
        return frozenset(more)

    reached, turns = {frozenset[str]()}, 0
    while frozenset(sandbox.layers) not in reached:
        reached = {after_turn(done, backend) for done in reached for backend in backends}
        turns += 1
    return turns

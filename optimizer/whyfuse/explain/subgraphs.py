"""Why two subgraphs of one backend are not one."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from whyfuse.explain.notes import Note
from whyfuse.graph import Graph, Layer, Subgraph
from whyfuse.text import Text

if TYPE_CHECKING:
    from whyfuse.result import Result

_SELECTOR_RULES = {
    "split-id": "The split-id selector puts a layer in the earliest subgraph that it can join.",
    "connected": "The connected selector joins only layers that are connected within the backend.",
    "sequence": "The sequence selector joins only unbranched runs of layers, and ends one at every "
    "fork and join.",
    "per-layer": "The per-layer selector gives every layer a subgraph of its own.",
}
_State = tuple[int, bool]  # a layer, and whether the way to it has been on another backend


def forbidding_path(
    graph: Graph, earlier: Subgraph, later: Subgraph, prefer: Layer | None = None
) -> list[Layer]:
    """A shortest way from one subgraph to the other through another backend, or nothing.

    A subgraph runs as a whole, so where no chain of layers leads there, the way may enter a
    subgraph at one layer and leave it at another.
    """
    members = graph.members[later]
    attempts = [([prefer], False)] if prefer else []
    for ends, jump in (*attempts, (members, False), (members, True)):
        if path := _search_back(graph, earlier, later, ends, jump):
            return path
    return []


def _search_back(
    graph: Graph, earlier: Subgraph, later: Subgraph, ends: Sequence[Layer], jump: bool
) -> list[Layer]:
    toward_end: dict[_State, _State | None] = dict.fromkeys((layer.id, False) for layer in ends)
    queue = deque(toward_end)
    entered: set[tuple[Subgraph, bool]] = set()

    def steps(id_: int, has_left: bool) -> Iterator[int]:
        yield from graph.producers_of(graph.layers[id_])
        subgraph = graph.subgraph_of.get(id_)
        if jump and subgraph and subgraph != later and (subgraph, has_left) not in entered:
            entered.add((subgraph, has_left))
            yield from (layer.id for layer in graph.members[subgraph])

    while queue:
        state = queue.popleft()
        for id_ in steps(*state):
            subgraph = graph.subgraph_of.get(id_)
            if subgraph is None or subgraph.id < earlier.id:
                continue
            before = (id_, state[1] or subgraph.backend != later.backend)
            if before in toward_end:
                continue
            toward_end[before] = state
            if subgraph != earlier:
                queue.append(before)
            elif before[1]:
                path: list[Layer] = []
                step: _State | None = before
                while step:
                    path.append(graph.layers[step[0]])
                    step = toward_end[step]
                return path
    return []


def apart_note(
    result: Result, title: Text, one: Subgraph, other: Subgraph, prefer: Layer | None = None
) -> Note:
    graph = result.stages["Substitute"].graph
    earlier, later = sorted((one, other))
    path = forbidding_path(graph, earlier, later, prefer if one == later else None)
    if not path:
        lines = [
            Text(
                "No path through another backend keeps split {earlier.split_id} and split "
                "{later.split_id} apart.",
                earlier=earlier,
                later=later,
            ),
            Text(_SELECTOR_RULES[result.options.selector]),
        ]
        return Note("subgraph", title, lines, f"{result.options.selector} selector")
    # The optimizer's converts are on the way, but it is the model's own layers that people know.
    if path[0].kind == "convert" and (before := graph.producer(path[0].inputs[0])):
        path = [before] * (graph.subgraph_of.get(before.id) == earlier) + path
    if path[-1].kind == "convert":
        after = graph.readers(path[-1].outputs[0])
        path += [x for x in after if graph.subgraph_of.get(x.id) == later][:1]
    foreign = [layer for layer in path if graph.backend_of[layer.id] != later.backend]
    foreign = [layer for layer in foreign if layer.kind == "compute"] or foreign
    lines = [
        Text(
            "{last} in split {later.split_id} waits for {foreign} on {backends}, which in turn "
            "{wait} for {first} in split {earlier.split_id}.",
            last=path[-1],
            later=later,
            foreign=foreign,
            backends=list(dict.fromkeys(graph.backend_of[layer.id] for layer in foreign)),
            wait="waits" if len(foreign) == 1 else "wait",
            first=path[0],
            earlier=earlier,
        ),
        Text(
            "A subgraph runs from start to end without a break. As one, these two would have to "
            "run both before and after {layer}.",
            layer=foreign[0],
        ),
    ]
    return Note(
        "subgraph",
        title,
        lines,
        f"split by {foreign[0].op_type}",
        culprits=[layer.id for layer in foreign],
        edges=[(a.id, b.id) for a, b in pairwise(path) if a.id in graph.producers_of(b)],
    )


def subgraph_note(result: Result, subgraph: Subgraph, layer: Layer | None = None) -> Note:
    """Why a subgraph is not one with its backend's previous split, or else with the next."""
    title = Text("Why split {subgraph.split_id}", subgraph=subgraph)
    splits = result.lineage.splits[subgraph.backend]
    if len(splits) == 1:
        line = Text("All the layers of {subgraph.backend} fit in one subgraph.", subgraph=subgraph)
        return Note("subgraph", title, [line], "the only one")
    place = subgraph.split_id - 1
    return apart_note(result, title, subgraph, splits[place - 1 if place else 1], layer)

"""Arm NN's dependency merge: connected groups, grown for as long as no cycle would form.

Arm NN keeps each group's ancestors in a set. That is quadratic, and a union leaves the sets of
other groups stale, which lets cycles through. Here the graph of groups itself is searched.
"""

from collections.abc import Sequence

from whyfuse.select._consumers import consumers_of
from whyfuse.select._group_graph import GroupGraph
from whyfuse.select.steps import Action, Record, Step


def select_connected(
    producers: Sequence[Sequence[int]], selected: Sequence[bool], record: Record | None = None
) -> list[list[int]]:
    """Each node unites the groups of its like producers, but for any that leads to another input.

    As in Arm NN, unselected nodes are grouped too, and their groups can block a merge.
    """
    graph = GroupGraph(producers)
    for node in _breadth_first(producers):
        feeding = graph.groups_of(producers[node])
        # Judged before any union, which would hide an edge between two of these groups.
        candidates = [
            group
            for group in feeding
            if selected[group.nodes[0]] == selected[node] and not group.feeds_any(feeding)
        ]
        if record:
            record(Step("visit", node))
            via = {graph.group_of[source]: source for source in producers[node]}
            for group, source in via.items():
                if group not in candidates:
                    action: Action = "refuse" if selected[source] == selected[node] else "unlike"
                    record(Step(action, node, source))
        if candidates and len(feeding) == 1:
            graph.join(node, candidates[0])
            if record:
                record(Step("join", node, via[candidates[0]]))
            continue
        own = graph.start_group(node, feeding)
        for group in candidates:
            united = graph.try_unite(group, own)
            own = united or own
            if record:
                record(Step("join" if united else "refuse", node, via[group]))
        if record and len(own.nodes) == 1:
            record(Step("start", node))
    return [sorted(group.nodes) for group in graph.order if selected[group.nodes[0]]]


def _breadth_first(producers: Sequence[Sequence[int]]) -> list[int]:
    """The sources, then each node as its last producer finishes.

    Arm NN instead requeues a waiting node, which is quadratic and can take it a little sooner.
    """
    consumers = consumers_of(producers)
    waiting = [len(sources) for sources in producers]
    queue = [node for node, count in enumerate(waiting) if not count]
    for node in queue:
        for consumer in consumers[node]:
            waiting[consumer] -= 1
            if not waiting[consumer]:
                queue.append(consumer)
    return queue

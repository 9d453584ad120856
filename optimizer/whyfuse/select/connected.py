"""Arm NN's dependency merge: connected groups, grown for as long as no cycle would form.

Arm NN keeps each group's ancestors in a set. That is quadratic, and a union leaves the sets of
other groups stale, which lets cycles through. Here the graph of groups itself is searched.
"""

from collections.abc import Sequence

from whyfuse.select._group_graph import GroupGraph


def select_connected(
    producers: Sequence[Sequence[int]], selected: Sequence[bool]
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
        if candidates and len(feeding) == 1:
            graph.join(node, candidates[0])
            continue
        own = graph.start_group(node, feeding)
        for group in candidates:
            own = graph.try_unite(group, own) or own
    return [sorted(group.nodes) for group in graph.order if selected[group.nodes[0]]]


def _breadth_first(producers: Sequence[Sequence[int]]) -> list[int]:
    """The sources, then each node as its last producer finishes.

    Arm NN instead requeues a waiting node, which is quadratic and can take it a little sooner.
    """
    consumers: list[list[int]] = [[] for _ in producers]
    for node, sources in enumerate(producers):
        for source in sources:
            consumers[source].append(node)
    waiting = [len(sources) for sources in producers]
    queue = [node for node, count in enumerate(waiting) if not count]
    for node in queue:
        for consumer in consumers[node]:
            waiting[consumer] -= 1
            if not waiting[consumer]:
                queue.append(consumer)
    return queue

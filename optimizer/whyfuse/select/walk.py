"""Arm NN's split-id walk of 2018, to be watched. It is too slow and too fickle to select with."""

from collections.abc import Sequence

from whyfuse.select._consumers import consumers_of
from whyfuse.select.steps import NO_NODE, Record, Step

MOST_VISITS = 2000


def walk_split_ids(
    producers: Sequence[Sequence[int]],
    selected: Sequence[bool],
    record: Record,
    *,
    backwards: bool = False,
    most_visits: int = MOST_VISITS,
) -> list[list[int]]:
    """Carry an id down every path from every source, and group the selected nodes by id.

    Upstream takes sources in the order of their addresses and consumers in that of their
    connection; `backwards` reverses both. A walk that stops early has the groups so far.
    """
    consumers = consumers_of(producers)
    direction = 1 if backwards else -1  # of a stack, whose last entry goes first
    stack = [(node, NO_NODE, 1) for node, sources in enumerate(producers) if not sources]
    stack = stack[::direction]
    ids = [0] * len(producers)
    for _ in range(most_visits):
        if not stack:
            break
        node, source, carried = stack.pop()
        if source == NO_NODE:
            step = Step("visit", node, source, carried)
        elif selected[source] and not selected[node]:
            step = Step("leave", node, source, max(ids[node], carried) + 1)
        elif carried < ids[node]:
            step = Step("keep", node, source, ids[node])
        else:
            step = Step("carry", node, source, carried)
        record(step)
        ids[node] = step.split_id
        stack += [(each, node, step.split_id) for each in consumers[node][::direction]]
    if stack:
        record(Step("stop", stack[-1][0]))
    groups: dict[int, list[int]] = {}
    for node, split_id in enumerate(ids):
        if split_id and selected[node]:
            groups.setdefault(split_id, []).append(node)
    return [groups[split_id] for split_id in sorted(groups)]


def count_visits(producers: Sequence[Sequence[int]]) -> int:
    """How many visits the whole walk makes: one for each path from a source to any node."""
    paths: list[int] = []
    for sources in producers:
        paths.append(sum(paths[source] for source in sources) or 1)
    return sum(paths)

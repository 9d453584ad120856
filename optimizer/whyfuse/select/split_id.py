"""The fewest groups possible, where a group need not be connected."""

from collections.abc import Sequence

from whyfuse.select.steps import Action, Record, Step


def select_by_split_id(
    producers: Sequence[Sequence[int]], selected: Sequence[bool], record: Record | None = None
) -> list[list[int]]:
    """Group by the most times that any path into a node leaves the selection.

    No two stretches of such a path can share a group, so no partition has fewer. A group's
    position in the result, plus one, is its split id.
    """
    departures = [0] * len(producers)
    groups: list[list[int]] = []
    for node, sources in enumerate(producers):
        most = 0
        if record:
            record(Step("visit", node, split_id=1))
        for source in sources:
            leaves_selection = selected[source] and not selected[node]
            brought = departures[source] + leaves_selection
            if brought > most:
                most = brought
            if record:
                action: Action = "leave" if leaves_selection else "carry"
                record(Step("keep" if brought < most else action, node, source, most + 1))
        departures[node] = most
        if selected[node]:
            if most == len(groups):
                groups.append([])
            groups[most].append(node)
            if record:
                for source in dict.fromkeys(sources):
                    if selected[source] and departures[source] < most:
                        record(Step("refuse", node, source, most + 1))
                record(Step("place", node, split_id=most + 1))
    return groups

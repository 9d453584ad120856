"""The fewest groups possible, where a group need not be connected."""

from collections.abc import Sequence


def select_by_split_id(
    producers: Sequence[Sequence[int]], selected: Sequence[bool]
) -> list[list[int]]:
    """Group by the most times that any path into a node leaves the selection.

    No two stretches of such a path can share a group, so no partition has fewer. A group's
    position in the result, plus one, is its split id.
    """
    departures = [0] * len(producers)
    groups: list[list[int]] = []
    for node, sources in enumerate(producers):
        most = 0
        for source in sources:
            leaves_selection = selected[source] and not selected[node]
            most = max(most, departures[source] + leaves_selection)
        departures[node] = most
        if selected[node]:
            if most == len(groups):
                groups.append([])
            groups[most].append(node)
    return groups

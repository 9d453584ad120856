"""Edges the other way round."""

from collections.abc import Sequence


def consumers_of(producers: Sequence[Sequence[int]]) -> list[list[int]]:
    consumers: list[list[int]] = [[] for _ in producers]
    for node, sources in enumerate(producers):
        for source in sources:
            consumers[source].append(node)
    return consumers

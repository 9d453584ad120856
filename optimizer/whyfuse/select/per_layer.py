"""nnfw's profiling mode: every layer is a group, so that each can be timed alone."""

from collections.abc import Sequence


def select_per_layer(
    producers: Sequence[Sequence[int]], selected: Sequence[bool]
) -> list[list[int]]:
    return [[node] for node, is_selected in enumerate(selected) if is_selected]

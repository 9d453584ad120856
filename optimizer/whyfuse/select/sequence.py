"""nnfw's operation sequences: unbranched runs of selected nodes."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from whyfuse.select.steps import Record, Step


def select_sequences(
    producers: Sequence[Sequence[int]], selected: Sequence[bool], record: Record | None = None
) -> list[list[int]]:
    """A node continues its producer's sequence if it has one input, and is that input's one use.

    nnfw walks from consumers to producers, and closes the open sequence at a node with several
    inputs or a shared one. That cuts the same edges in any order, so this goes forwards.
    """
    uses = Counter(chain.from_iterable(producers))
    sequences: list[list[int]] = []
    ending_at: dict[int, list[int]] = {}
    for node, sources in enumerate(producers):
        if not selected[node]:
            if record:
                record(Step("skip", node))
            continue
        if len(sources) == 1 and selected[sources[0]] and uses[sources[0]] == 1:
            sequence = ending_at.pop(sources[0])
            if record:
                record(Step("join", node, sources[0]))
        else:
            sequence = []
            sequences.append(sequence)
            if record:
                record(_start(node, sources, selected))
        sequence.append(node)
        ending_at[node] = sequence
    return sequences


def _start(node: int, sources: Sequence[int], selected: Sequence[bool]) -> Step:
    if len(sources) > 1:
        return Step("start-at-join", node)
    if sources and selected[sources[0]]:
        return Step("start-at-fork", node, sources[0])
    return Step("start", node, *sources)

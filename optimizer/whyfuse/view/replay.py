"""What a stage changed, and the graph just before and after any one of its rewrites."""

from collections.abc import Sequence
from typing import NamedTuple

from whyfuse.graph import Draft, Graph
from whyfuse.graph.draft import Rewrite
from whyfuse.trace import STAGES
from whyfuse.view.results import StageView


class Step(NamedTuple):
    rewrite: Rewrite
    was: Graph
    now: Graph


def changed_by(view: StageView) -> set[int]:
    """The layers that a stage made, changed or rewired; of Assign, those that it sent elsewhere."""
    stage, layers = view.result.stages[view.stage], view.after.layers
    if view.stage == STAGES[0] or stage.skipped:
        return set()
    if view.stage == "Assign":
        return {id_ for id_ in stage.placements if id_ in layers}
    earlier = _earlier(view).layers
    if view.stage in ("Debug", "Copies"):
        return layers.keys() - earlier.keys()
    return {id_ for id_, layer in layers.items() if earlier.get(id_) != layer}


def step_of(view: StageView, number: int) -> Step:
    """Replays a stage's trace up to one rewrite, counted from 0."""
    rewrites = view.result.stages[view.stage].rewrites
    was = _replayed(_earlier(view), rewrites[:number], view.after)
    return Step(rewrites[number], was, _replayed(was, [rewrites[number]], view.after))


def _earlier(view: StageView) -> Graph:
    return view.result.stages[STAGES[STAGES.index(view.stage) - 1]].graph


def _replayed(start: Graph, rewrites: Sequence[Rewrite], end: Graph) -> Graph:
    draft = Draft(start)
    draft.tensors |= end.tensors
    with draft.batch():
        for rule, edit in rewrites:
            if edit.old:
                draft.replace(rule, edit)
                continue
            # The trace of an inserted layer leaves out whom it serves, which the end shows.
            for link in edit.new:
                readers = end.reader_ids.get(link.outputs[0], {}).keys() & draft.layers.keys()
                draft.insert(rule, link, sorted(readers))
                if subgraph := end.subgraph_of.get(link.id):
                    draft.subgraph_of[link.id] = subgraph
    return draft.snapshot()

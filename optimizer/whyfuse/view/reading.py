"""What the page and the HTML report both decide for their reader: what comes first, and where."""

from collections import Counter
from typing import NamedTuple

from whyfuse.explain import Explanation, Note
from whyfuse.graph import Layer
from whyfuse.view.layers import draw_graph
from whyfuse.view.overview import is_big
from whyfuse.view.results import AFTER, BEFORE, StageView
from whyfuse.view.scene import lay_out_drawing

VIEWS = {"overview": "Overview", "layers": "Layers", "both": "Before / after"}
PLAIN_COLOURINGS = {"backend": "Backend", "split": "Split id", "type": "Type"}  # need no run
_MOST_LAYERS_SIDE_BY_SIDE = 80
_HALF_THE_ROOM = 340  # pixels


class Count(NamedTuple):
    figure: str
    label: str
    term: str = ""  # in the glossary
    is_alert: bool = False


def opening_view(view: StageView) -> str:
    """Side by side where a model is small and narrow enough to be read in half the room."""
    before = view.before
    if len(before.layers) > _MOST_LAYERS_SIDE_BY_SIDE:
        return "overview" if is_big(before) else "layers"
    return "both" if lay_out_drawing(draw_graph(before)).width <= _HALF_THE_ROOM else "layers"


def headline_counts(view: StageView) -> list[Count]:
    """Layers, subgraphs, copies and, last, missed fusions."""
    before, after = (Counter(x.kind for x in g.layers.values()) for g in (view.before, view.after))
    missed = len(view.missed_fusions)

    def counted(number: int, one: str, many: str, is_alert: bool = False) -> Count:
        return Count(f"{number:,}", one if number == 1 else many, one, is_alert)

    return [
        Count(f"{before['compute']:,} → {after['compute']:,}", "layers"),
        counted(len(view.after.members), "subgraph", "subgraphs"),
        counted(after["copy"] + after["permute"], "copy", "copies"),
        counted(missed, "missed fusion", "missed fusions", missed > 0),
    ]


def subject_of(view: StageView, layer: Layer, pane: str) -> str | int:
    """What to ask `why`. An id means a layer as it ended up, so a source node goes by position."""
    is_changed = view.result.graph.layers.get(layer.id, layer) != layer
    return f"#{layer.sources[0]}" if pane == BEFORE and layer.sources and is_changed else layer.id


def leads(note: Note, explanation: Explanation, pane: str = AFTER) -> bool:
    """Whether a note is what the user most likely came for, and so is never folded."""
    if note.topic == "history":
        return explanation.layer is None or pane == BEFORE
    return note.topic in ("missed", "transfer") or (note.topic == "backend" and bool(note.advice))


def layer_heading(layer: Layer, pane: str) -> str:
    if layer.kind in ("input", "output"):
        return f"Model {layer.kind}"
    return "Source node" if pane == BEFORE else "Layer"

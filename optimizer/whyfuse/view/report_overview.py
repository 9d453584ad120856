"""The overview in an HTML report. With no server to lay a box out, it opens into the layers."""

from collections.abc import Container, Iterator

from whyfuse.explain.subgraphs import subgraph_note
from whyfuse.graph import Layer, Subgraph
from whyfuse.text import Name, Text, count
from whyfuse.view.boxes import Box
from whyfuse.view.colours import Times
from whyfuse.view.overview import Overview
from whyfuse.view.report import Entry, Section, Target
from whyfuse.view.results import AFTER, StageView

_MOST_LISTED = 200
_KINDS = {"run": "Small subgraphs", "subgraph": "Subgraph", "scope": "Scope", "stretch": "Layers"}


class OverviewPart:
    def __init__(self, view: StageView, opened: Container[int], times: Times | None) -> None:
        overview = self._overview = Overview(view)
        self._result, self._times = view.result, times
        self._subgraphs = {each.label: each for each in overview.graph.members}
        shown = (item for item, _ in overview.boxes.shown(opened))
        self._boxes = [item for item in shown if isinstance(item, Box)]
        self.scene = overview.scene("", opened, times)
        self.opens = {Target(AFTER, "node", box.id): self._inside(box) for box in self._boxes}

    def link(self, name: Name) -> Target | None:
        subgraph = self._subgraphs.get(name.text)
        return Target(AFTER, "group", subgraph.id) if subgraph else None

    def details(self) -> Iterator[tuple[Target, list[Section]]]:
        overview = self._overview
        for box in self._boxes:
            layers = overview.boxes.layers_of(box)
            note = " · ".join(filter(None, [size_of(layers), overview.time_of(box, self._times)]))
            way_in = Text("Double-click the box, or go to the first: {first}.", first=layers[0])
            entries = [Entry("See its layers", [way_in])]
            if box.kind == "subgraph" and box.subgraph:
                why = subgraph_note(self._result, box.subgraph)
                entries.insert(0, Entry(why.title, why.lines))
            elif box.kind == "run":
                lines = self.listed(overview.boxes.subgraphs_of(box))
                entries.append(Entry("In the order in which they run", lines))
            section = Section(_KINDS[box.kind], entries, box.label, note)
            yield Target(AFTER, "node", box.id), [section]

    def _inside(self, box: Box) -> Target:
        return Target(AFTER, "node", self._overview.boxes.layers[box.start].id)

    def listed(self, subgraphs: list[Subgraph]) -> list[Text | str]:
        """A line with a link for each."""
        lines: list[Text | str] = [
            Text("{name} {size}", name=Name(x.label), size=size_of(self._overview.graph.members[x]))
            for x in subgraphs[:_MOST_LISTED]
        ]
        rest = len(subgraphs) - len(lines)
        return lines + [f"and {rest:,} more"] * bool(rest)


def size_of(layers: list[Layer]) -> str:
    return count(sum(layer.kind == "compute" for layer in layers), "layer")

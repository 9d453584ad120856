"""The overview: one box a subgraph, which opens in place into its scopes and then its layers.

overview = Overview(StageView(result))
scene = overview.scene("model.onnx", opened={box.id}, times=times)
"""

from collections import Counter
from collections.abc import Container, Iterable, Mapping
from functools import cached_property
from typing import TypeVar

from whyfuse.graph import Graph, Subgraph
from whyfuse.text import count, format_bytes
from whyfuse.view.boxes import TERMINALS, Box, Boxes
from whyfuse.view.colours import Colouring, Heat, Times
from whyfuse.view.drawing import (
    NO_GROUP,
    Badge,
    Cluster,
    Drawing,
    Edge,
    Group,
    Node,
    Shape,
)
from whyfuse.view.layers import draw_layer, shape_label, short_op
from whyfuse.view.results import AFTER, StageView
from whyfuse.view.scene import Packed, pack_pane, pack_scene

T = TypeVar("T")
_MOST_OPS = 3
_MOST_LAYERS_IN_FULL = 300


def is_big(imported: Graph) -> bool:
    """Whether a model is better opened on its overview. Layers that make weights do not count."""
    layers, tensors = imported.layers.values(), imported.tensors
    computed = sum(tensors[name].value is None for layer in layers for name in layer.outputs[:1])
    return computed > _MOST_LAYERS_IN_FULL


class Overview:
    def __init__(self, view: StageView) -> None:
        self._view = view
        # Copies and debug layers are not drawn: an edge says what crosses it.
        self.graph = view.without_copies
        self.boxes = Boxes(self.graph)

    def box_of(self, subgraph: Subgraph) -> list[Box]:
        """A subgraph's box, after the runs that it is folded in."""
        path = self.boxes.path_to(self.boxes.position[self.graph.members[subgraph][0].id])
        return [box for box in path if box.kind in ("run", "subgraph")]

    def drawn_as(self, opened: Container[int]) -> dict[int, int]:
        """For each layer, its own id or that of the closed box that it is in."""
        boxes = self.boxes
        drawn = dict(zip(self.graph.layers, self.graph.layers, strict=True))
        for item, _ in boxes.shown(opened):
            if isinstance(item, Box) and not boxes.is_open(item, opened):
                drawn |= {layer.id: item.id for layer in boxes.layers_of(item)}
        return drawn

    def drawing(
        self, opened: Container[int] = (), times: Times | None = None, heat: Heat | None = None
    ) -> Drawing:
        """Boxes show `times`. The colouring "time" is by `heat`, or else by them."""
        graph, boxes, badges = self.graph, self.boxes, self._view.badges
        colouring = Colouring(graph, heat or times)
        terminals = (layer for layer in graph.order if layer.kind in TERMINALS)
        nodes = [draw_layer(graph, layer, colouring.of_layer(layer)) for layer in terminals]
        outlines: dict[Subgraph | None, int] = {}
        clusters: dict[Box, list[int]] = {}
        for item, parent in boxes.shown(opened):
            group = outlines.get(parent.subgraph, NO_GROUP)
            if not isinstance(item, Box):
                layer = boxes.layers[item]
                badge = badges.get(layer.id, Badge.NONE)
                nodes.append(draw_layer(graph, layer, colouring.of_layer(layer), group, badge))
            elif not boxes.is_open(item, opened):
                nodes.append(self._summary(item, colouring, times)._replace(group=group))
            else:
                if item.kind == "subgraph":
                    outlines[item.subgraph] = len(outlines)
                continue
            if parent.kind in ("scope", "stretch"):
                clusters.setdefault(parent, []).append(nodes[-1].id)
        return Drawing(
            nodes,
            self._edges(self.drawn_as(opened)),
            [Group(x.id, x.label, colouring.of_subgraph(x)) for x in outlines if x],
            [Cluster(box.label, ids) for box, ids in clusters.items()],
        )

    def scene(
        self,
        subject: str,
        opened: Container[int] = (),
        times: Times | None = None,
        heat: Heat | None = None,
    ) -> Packed:
        boxes = self.boxes
        shown = (item for item, _ in boxes.shown(opened) if isinstance(item, Box))
        anchors = {box.id: boxes.layers[box.start].id for box in shown}
        pane = pack_pane(self.drawing(opened, times, heat), AFTER, anchors=anchors)
        return pack_scene([pane], subject)

    def time_of(self, box: Box, times: Times | None) -> str:
        """What was measured for a box, if anything was."""
        if times is None:
            return ""
        subgraphs = [each.id for each in self.boxes.subgraphs_of(box)]
        if box.kind in ("run", "subgraph"):
            measured = _known(times.subgraphs, subgraphs)
        else:
            measured = _known(times.layers, (layer.id for layer in self.boxes.layers_of(box)))
        if not measured:
            return ""
        from whyfuse.runtime.profiles import format_ms

        is_stand_in = any(id_ in times.stand_ins for id_ in subgraphs)
        return f"{format_ms(sum(measured))} ms{' on a stand-in' * is_stand_in}"

    def _summary(self, box: Box, colouring: Colouring, times: Times | None) -> Node:
        layers = self.boxes.layers_of(box)
        ids = [layer.id for layer in layers]
        compute = [layer for layer in layers if layer.kind == "compute"]
        backends = Counter(each.backend for each in self.boxes.subgraphs_of(box))
        findings = {key for id_ in self._findings.keys() & ids for key in self._findings[id_]}
        is_one = len(compute) == 1  # a line says it all
        size = f"1 {short_op(compute[0].op)}" if is_one else count(len(compute), "layer")
        lines = [
            " · ".join([size, *[count(len(findings), "finding")] * bool(findings)]),
            self.time_of(box, times),
            ", ".join(f"{n:,} on {name}" for name, n in backends.items()) * (box.kind == "run"),
            self.boxes.scope_of(box) if box.kind in ("run", "subgraph") and not is_one else "",
        ]
        ops = Counter(short_op(layer.op) for layer in compute).most_common(
            0 if is_one else _MOST_OPS
        )
        return Node(
            box.id,
            Shape.SUMMARY,
            box.label,
            "\n".join(filter(None, lines)),
            tuple(op if number == 1 else f"{op} {number:,}" for op, number in ops),
            colouring.of_layers(compute or layers),
            badge=max(_known(self._view.badges, ids), default=Badge.NONE),
        )

    def _edges(self, drawn: Mapping[int, int]) -> list[Edge]:
        graph, producers = self.graph, self.graph.producer_ids
        crossing: dict[tuple[int, int], dict[str, None]] = {}
        for layer in graph.order:
            target = drawn[layer.id]
            for name in layer.inputs:
                if name in producers and (source := drawn[producers[name]]) != target:
                    crossing.setdefault((source, target), {})[name] = None
        return [
            Edge(*ends, _amount(graph, list(names), min(ends) < 0))
            for ends, names in crossing.items()
        ]

    @cached_property
    def _findings(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for number, finding in enumerate(self._view.result.findings):
            for id_ in finding.layers:
                found.setdefault(id_, []).append(number)
        return found


def _known(values: Mapping[int, T], ids: Iterable[int]) -> list[T]:
    return [values[id_] for id_ in ids if id_ in values]


def _amount(graph: Graph, names: list[str], is_at_box: bool) -> str:
    """Bytes where the sizes are known. Otherwise a count, or the one tensor's open shape."""
    sizes = [graph.tensors[name].nbytes for name in names]
    if is_at_box and None not in sizes:
        return format_bytes(sum(filter(None, sizes)))
    shape = graph.tensors[names[0]].shape
    return shape_label(shape) if len(names) == 1 and shape else count(len(names), "tensor")

"""The colours of a graph's layers under each colouring, and the legends that explain them."""

from collections.abc import Mapping
from typing import NamedTuple

from whyfuse.graph import UNASSIGNED, Graph, Layer, Subgraph, dtypes
from whyfuse.view.drawing import Colours
from whyfuse.view.palette import NEUTRAL, backend_colours, category_colour, ramp_colour

_TYPES = {"float32": 2, "float16": 5, "int8": 6, "uint8": 3, "int64": 4, "int32": 10, "bool": 7}
_OTHER_TYPE = 12


class Times(NamedTuple):
    """Measured milliseconds by id. Without times of their own, layers show their subgraph's."""

    subgraphs: Mapping[int, float]
    layers: Mapping[int, float] = {}


class Colouring:
    def __init__(self, graph: Graph, times: Times | None = None) -> None:
        self._graph = graph
        self._backends = backend_colours({*graph.backend_of.values()} - {UNASSIGNED})
        self._measured = times or Times({})
        self._times, self._layer_times = map(_ramp, self._measured)

    def of_subgraph(self, subgraph: Subgraph) -> Colours:
        return (
            self._backends.get(subgraph.backend, NEUTRAL),
            category_colour(subgraph.id),
            NEUTRAL,
            self._times.get(subgraph.id, NEUTRAL),
        )

    def of_layer(self, layer: Layer) -> Colours:
        graph = self._graph
        type_ = _type_colour(graph.data_type(layer))
        if subgraph := graph.subgraph_of.get(layer.id):
            backend, split, _, time = self.of_subgraph(subgraph)
            if self._layer_times:
                time = self._layer_times.get(layer.id, NEUTRAL)
            return backend, split, type_, time
        placed = graph.backend_of.get(layer.id, "") if layer.kind == "compute" else ""
        return self._backends.get(placed, NEUTRAL), NEUTRAL, type_, NEUTRAL

    def legend(self, colouring: str) -> dict[str, int]:
        """What each colour stands for."""
        graph = self._graph
        if colouring == "time":
            what = "layer" if self._layer_times else "subgraph"
            slowest = max((self._measured.layers or self._measured.subgraphs).values(), default=0)
            return {
                f"{slowest:.3g} ms, the slowest {what}": ramp_colour(1),
                f"{slowest / 2:.3g} ms": ramp_colour(0.5),
                "next to nothing": ramp_colour(0),
            }
        if colouring == "split":
            return {each.label: category_colour(each.id) for each in graph.members}
        layers = [layer for layer in graph.order if layer.kind == "compute"]
        if colouring == "type":
            used = sorted({graph.data_type(layer) for layer in layers})
            return {dtypes.name_of(dtype): _type_colour(dtype) for dtype in used}
        names = dict.fromkeys(graph.backend_of.get(layer.id) for layer in layers)
        return {name: self._backends.get(name, NEUTRAL) for name in names if name}


def _ramp(times: Mapping[int, float]) -> dict[int, int]:
    slowest = max(times.values(), default=0) or 1
    return {id_: ramp_colour(ms / slowest) for id_, ms in times.items()}


def _type_colour(dtype: int) -> int:
    return NEUTRAL if dtype == dtypes.UNKNOWN else _TYPES.get(dtypes.name_of(dtype), _OTHER_TYPE)

"""The colours of a graph's layers under each colouring, and the legends that explain them."""

from collections.abc import Mapping

from whyfuse.graph import UNASSIGNED, Graph, Layer, Subgraph, dtypes
from whyfuse.view.drawing import Colours
from whyfuse.view.palette import NEUTRAL, backend_colours, category_colour, ramp_colour

_TYPES = {"float32": 2, "float16": 5, "int8": 6, "uint8": 3, "int64": 4, "int32": 10, "bool": 7}
_OTHER_TYPE = 12


class Colouring:
    def __init__(self, graph: Graph, subgraph_ms: Mapping[int, float] | None = None) -> None:
        """`subgraph_ms` has measured times by subgraph id."""
        self._graph = graph
        self._backends = backend_colours({*graph.backend_of.values()} - {UNASSIGNED})
        slowest = max(subgraph_ms.values()) if subgraph_ms else 0
        self._times = {i: ramp_colour(ms / (slowest or 1)) for i, ms in (subgraph_ms or {}).items()}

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
            return backend, split, type_, time
        placed = graph.backend_of.get(layer.id, "") if layer.kind == "compute" else ""
        return self._backends.get(placed, NEUTRAL), NEUTRAL, type_, NEUTRAL

    def legend(self, colouring: str) -> dict[str, int]:
        """What each colour stands for, under "backend", "split" or "type"."""
        graph = self._graph
        if colouring == "split":
            return {each.label: category_colour(each.id) for each in graph.members}
        layers = [layer for layer in graph.order if layer.kind == "compute"]
        if colouring == "type":
            used = sorted({graph.data_type(layer) for layer in layers})
            return {dtypes.name_of(dtype): _type_colour(dtype) for dtype in used}
        names = dict.fromkeys(graph.backend_of.get(layer.id) for layer in layers)
        return {name: self._backends.get(name, NEUTRAL) for name in names if name}


def _type_colour(dtype: int) -> int:
    return NEUTRAL if dtype == dtypes.UNKNOWN else _TYPES.get(dtypes.name_of(dtype), _OTHER_TYPE)

"""The colours of a graph's layers under each colouring, and the legends that explain them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from whyfuse.graph import UNASSIGNED, Graph, Layer, Subgraph, dtypes
from whyfuse.view.drawing import Colours
from whyfuse.view.palette import NEUTRAL, backend_colours, category_colour, ramp_colour

if TYPE_CHECKING:
    from whyfuse.runtime import Profile

Key = TypeVar("Key")
_TYPES = {"float32": 2, "float16": 5, "int8": 6, "uint8": 3, "int64": 4, "int32": 10, "bool": 7}
_OTHER_TYPE = 12


class Heat(NamedTuple):
    """Something measured, from 0 (least) to 1 (most), by id. It is the colouring "time".

    With no `layers`, they show their subgraph's.
    """

    subgraphs: Mapping[int, float]
    layers: Mapping[int, float] = {}
    legend: Mapping[str, float] = {}


class Times(NamedTuple):
    """Measured milliseconds by id."""

    subgraphs: Mapping[int, float]
    layers: Mapping[int, float] = {}
    stand_ins: Collection[int] = ()  # the subgraphs that did not run on their backend's device

    @classmethod
    def of(cls, profile: "Profile") -> "Times":
        subgraphs: dict[int, float] = defaultdict(float)
        stand_ins = set()
        for step in profile.steps:
            if step.kind == "subgraph" and step.subgraph is not None:
                subgraphs[step.subgraph] += step.time.ms
                if step.stand_in:
                    stand_ins.add(step.subgraph)
        layers = {id_: each.time.ms for each in profile.layers for id_ in each.layers}
        return cls(dict(subgraphs), layers, stand_ins)

    def heat(self) -> Heat:
        what = "layer" if self.layers else "subgraph"
        slowest = max((self.layers or self.subgraphs).values(), default=0)
        unit = "ms*" if self.stand_ins else "ms"
        legend = {
            f"{slowest:.3g} {unit}, the slowest {what}": 1,
            f"{slowest / 2:.3g} {unit}": 0.5,
            "next to nothing": 0,
        }
        return Heat(_shares(self.subgraphs), _shares(self.layers), legend)


Measured = Heat | Times | None


class Colouring:
    def __init__(self, graph: Graph, measured: Measured = None) -> None:
        self._graph = graph
        self._backends = backend_colours({*graph.backend_of.values()} - {UNASSIGNED})
        heat = measured.heat() if isinstance(measured, Times) else measured or Heat({})
        self._times, self._layer_times = _ramp(heat.subgraphs), _ramp(heat.layers)
        self._time_legend = _ramp(heat.legend)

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

    def of_layers(self, layers: Sequence[Layer]) -> Colours:
        """For a box: the backend and split if its layers agree, their main type, the slowest."""
        graph = self._graph
        types = Counter(map(graph.data_type, layers))
        # Without times of their own, the layers of one subgraph have these colours in common.
        unlike = {graph.subgraph_of.get(x.id) or graph.backend_of.get(x.id): x for x in layers}
        backends, splits, _, times = zip(
            *map(self.of_layer, layers if self._layer_times else unlike.values()), strict=True
        )
        return (
            backends[0] if len(set(backends)) == 1 else NEUTRAL,
            splits[0] if len(unlike) == 1 else NEUTRAL,
            _type_colour(types.most_common(1)[0][0]),
            max(times),
        )

    def legend(self, colouring: str) -> dict[str, int]:
        """What each colour stands for."""
        graph = self._graph
        if colouring == "time":
            return self._time_legend
        if colouring == "split":
            return {each.label: category_colour(each.id) for each in graph.members}
        layers = [layer for layer in graph.order if layer.kind == "compute"]
        if colouring == "type":
            used = sorted({graph.data_type(layer) for layer in layers})
            return {dtypes.name_of(dtype): _type_colour(dtype) for dtype in used}
        names = dict.fromkeys(graph.backend_of.get(layer.id) for layer in layers)
        return {name: self._backends.get(name, NEUTRAL) for name in names if name}


def _shares(times: Mapping[int, float]) -> dict[int, float]:
    slowest = max(times.values(), default=0) or 1
    return {id_: ms / slowest for id_, ms in times.items()}


def _ramp(shares: Mapping[Key, float]) -> dict[Key, int]:
    return {key: ramp_colour(share) for key, share in shares.items()}


def _type_colour(dtype: int) -> int:
    return NEUTRAL if dtype == dtypes.UNKNOWN else _TYPES.get(dtypes.name_of(dtype), _OTHER_TYPE)

"""The unoptimized model, computed only as far as a comparison has come."""

from collections.abc import Container

from whyfuse.graph import Graph, Layer, ops
from whyfuse.onnx_io.bodies import nodes_within
from whyfuse.onnx_io.load import Source
from whyfuse.runtime.cpu import CpuRunner
from whyfuse.runtime.piece import Value
from whyfuse.runtime.program import Feeds
from whyfuse.runtime.steps import Scratch, StepMaker


class Original:
    """Holds a tensor until its readers have run and, if it is among `wanted`, it was asked for."""

    def __init__(self, graph: Graph, source: Source, feeds: Feeds, wanted: Container[str]) -> None:
        self._graph = graph
        self._maker, self._runner = StepMaker(graph, source), CpuRunner()
        self._waiting = {layer.id for layer in graph.of_kind("compute")}
        self._scratch = Scratch(graph, graph.order, dict(feeds))
        self._wanted = wanted
        self._held: dict[str, Value] = {}

    def counterpart(self, name: str, seen: Value) -> Value:
        """The tensor of this name, or None if there is none. Ask once for each name.

        What is drawn at random cannot be repeated, so it takes the value that was `seen`.
        """
        producer = self._graph.producer(name)
        if producer is None or producer.kind != "compute":
            return None
        for layer in self._graph.sorted_layers(self._still_needed(producer)):
            self._run(layer)
        value = self._held.pop(name, None)
        if not _is_random(self._graph, producer):
            return value
        if name in self._scratch.values:
            self._scratch.values[name] = seen.astype(value.dtype)
        return None

    def _still_needed(self, last: Layer) -> set[int]:
        needed, stack = set(), [last.id]
        while stack:
            if (id_ := stack.pop()) in self._waiting:
                self._waiting.remove(id_)
                needed.add(id_)
                stack += self._graph.producers_of(self._graph.layers[id_])
        return needed

    def _run(self, layer: Layer) -> None:
        values = self._scratch.values
        list(self._maker.computing([layer], self._runner, values))
        self._held |= {name: values.get(name) for name in layer.outputs if name in self._wanted}
        self._scratch.done_with(layer)


def _is_random(graph: Graph, layer: Layer) -> bool:
    inner = (node.op_type for node in nodes_within(layer.attrs.protos))
    training = layer.input(2) if layer.op == "Dropout" else ""
    drops = bool(training) and graph.scalar(training) != 0
    return drops or not ops.RANDOM.isdisjoint((layer.op, *inner))

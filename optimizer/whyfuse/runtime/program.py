"""A graph as the steps that compute it."""

import copy
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

from whyfuse.errors import RunError
from whyfuse.graph import UNASSIGNED, Graph, Layer
from whyfuse.onnx_io.load import Source
from whyfuse.options import Options
from whyfuse.runtime.hardware import runner_for
from whyfuse.runtime.piece import Value
from whyfuse.runtime.progress import Progress, ignore
from whyfuse.runtime.runner import OnDevice, Runner, on_host
from whyfuse.runtime.steps import Scratch, Step, StepMaker, Values, mapping
from whyfuse.stages.collapse import collapse

Feeds = Mapping[str, Value]


class Pass:
    """The first run of a graph, which makes each step as it comes to it and keeps none."""

    def __init__(
        self, graph: Graph, source: Source, options: Options, feeds: Feeds, by_layer: bool = False
    ) -> None:
        self.graph = graph
        self.feeds = feeds
        # Debug layers lie between the layers of a subgraph.
        one_by_one = by_layer or bool(graph.of_kind("debug"))
        self._units = [[layer] for layer in graph.order] if one_by_one else collapse(graph).nodes
        self._scratch = Scratch(graph, graph.order, dict(feeds))
        self.values: Values = self._scratch.values
        self.outputs: dict[str, Value] = {}
        self._layers_done = 0
        self.maker = StepMaker(graph, source)
        self._runner_named: Callable[[str], Runner] = cache(
            lambda name: runner_for(options.backend(name))
        )

    def __iter__(self) -> Iterator[Step]:
        """Each step just after it ran, while its inputs and outputs are still in `values`."""
        for layers in self._units:
            yield from self._steps(layers)
            for layer in layers:
                self._scratch.done_with(layer)
            self._layers_done += len(layers)

    def _runner(self, layer: Layer) -> Runner:
        backend = self.graph.backend_of[layer.id]
        if backend == UNASSIGNED:
            raise RunError(f"No backend takes layer {layer.name!r} ({layer.op_type}).")
        return self._runner_named(backend)

    def _steps(self, layers: Sequence[Layer]) -> Iterator[Step]:
        layer, values = layers[0], self.values
        runner = self._runner(layer)
        if layer.kind in ("copy", "permute"):
            source = self._runner(self.graph.layers[self.graph.producers_of(layer)[0]])
            yield self.maker.moving(layer, source, runner, values)
        elif layer.kind == "debug":
            yield mapping("debug", layers, runner, layer.inputs, layer.outputs, on_host, values)
        elif layer.kind == "input":
            if runner.has_memory and layer.name in values:
                yield mapping(
                    "input", layers, runner, layer.outputs, layer.outputs, runner.upload, values
                )
        elif layer.kind == "output":
            name = layer.inputs[0]
            if isinstance(values.get(name), OnDevice):
                # Under no name, so that other readers on the device still find it there.
                yield mapping("output", layers, runner, [name], [""], on_host, values)
                self.outputs[layer.name] = values.pop("")
            else:
                self.outputs[layer.name] = _output(self.graph, name, values)
        else:
            yield from self.maker.computing(layers, runner, values)

    def program(self, progress: Progress = ignore) -> "Program":
        """Run to the end, and keep the steps."""
        setup_ms, start = {}, time.perf_counter()
        for step in self.reporting(progress):
            step.runner.fence()
            setup_ms[step] = 1e3 * (time.perf_counter() - start)
            start = time.perf_counter()
        return Program(list(setup_ms), self.feeds, list(setup_ms.values()))

    def reporting(self, progress: Progress) -> Iterator[Step]:
        progress(0.0, "Preparing kernels")
        for step in self:
            yield step
            progress(self._layers_done / len(self.graph.layers), "Preparing kernels")

    def finish(self) -> dict[str, Value]:
        """Run to the end. Returns the outputs in the model's order."""
        for _ in self:
            pass
        return self.results()

    def results(self) -> dict[str, Value]:
        return {layer.name: self.outputs[layer.name] for layer in self.graph.of_kind("output")}


def _output(graph: Graph, name: str, values: Values) -> Value:
    """A copy, because the value may be a view of the caller's input or of the model's weights."""
    tensor = graph.tensors[name]
    stored = tensor.value or tensor.default
    return copy.deepcopy(stored.array() if stored and name not in values else values[name])


class Program:
    """Steps that are kept, to run again on the same inputs."""

    def __init__(self, steps: Sequence[Step], given: Feeds, setup_ms: Sequence[float] = ()) -> None:
        self.steps = steps
        self.setup_ms = setup_ms  # for each step: weights, kernels, shaders and the first run
        self._given = given
        self._devices = list({step.runner: None for step in steps if step.runner.has_memory})
        last_user = {name: step for step in steps for name in (*step.outputs, *step.inputs)}
        self._frees: dict[Step, list[str]] = {step: [] for step in steps}
        for name, step in last_user.items():
            self._frees[step].append(name)

    def time_whole(self) -> float:
        """The milliseconds of one run, with no timer or fence between its steps."""
        values = dict(self._given)
        start = time.perf_counter()
        for step, frees in self._frees.items():
            step.run(values)
            for name in frees:
                del values[name]
        for runner in self._devices:
            runner.fence()
        return 1e3 * (time.perf_counter() - start)

    def time_steps(self) -> list[float]:
        """The milliseconds of each step in one run. A device's step ends when its work does."""
        values, times = dict(self._given), []
        for step, frees in self._frees.items():
            start = time.perf_counter()
            step.run(values)
            step.runner.fence()
            for name in frees:
                del values[name]
            times.append(1e3 * (time.perf_counter() - start))
        return times

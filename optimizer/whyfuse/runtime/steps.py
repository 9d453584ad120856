"""Steps: the parts of a run that are started, and timed, one at a time.

A step is made when its inputs first exist, and runs once as it is made. Its kernel is thus
compiled for the types that really arrive, and is known to work.
"""

import copy
from collections import ChainMap
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from whyfuse.errors import RunError
from whyfuse.graph import Graph, Layer, dtypes
from whyfuse.onnx_io.load import Source
from whyfuse.onnx_io.lowering import Lowering
from whyfuse.runtime.cpu import CpuRunner
from whyfuse.runtime.piece import Piece, Value
from whyfuse.runtime.reference import ReferenceRunner
from whyfuse.runtime.runner import Kernel, NoKernel, OnDevice, Runner, on_host
from whyfuse.text import Text

Values = MutableMapping[str, Value]
_TRANSPOSED_BACK = "The runner's kernels are NCHW, so it transposed NHWC tensors there and back."


@dataclass(eq=False)
class Step:
    kind: (
        str  # subgraph, copy, permute or debug; input or output for a transfer at the model's edge
    )
    layers: Sequence[Layer]
    runner: Runner
    inputs: Sequence[str]
    outputs: Sequence[str]
    kernel: Kernel
    stand_in: str = ""  # why it did not run on its backend's device or in its layout
    as_parts: Sequence[int] = ()

    def run(self, values: Values) -> None:
        given = list(map(values.__getitem__, self.inputs))
        values.update(zip(self.outputs, self.kernel(given), strict=True))


def mapping(
    kind: str,
    layers: Sequence[Layer],
    runner: Runner,
    inputs: Sequence[str],
    outputs: Sequence[str],
    act: Callable[[Value], Value],
    values: Values,
) -> Step:
    """A step that does one thing, such as a transfer, to each of its inputs."""
    step = Step(kind, layers, runner, inputs, outputs, lambda given: list(map(act, given)))
    step.stand_in = runner.stand_in
    step.run(values)
    return step


def _after_download(kernel: Kernel) -> Kernel:
    return lambda given: kernel(list(map(on_host, given)))


class StepMaker:
    """Makes the steps of one graph."""

    def __init__(self, graph: Graph, source: Source) -> None:
        self.graph = graph
        self._source = source
        self._lowerings: dict[Runner, Lowering] = {}
        self._spares = (CpuRunner(), ReferenceRunner())

    def computing(self, layers: Sequence[Layer], runner: Runner, values: Values) -> Iterator[Step]:
        """One step for these layers, or several if the runner cannot compute them all."""
        if len(layers) == 1:
            yield self._on_any_runner(layers[0], runner, values)
            return
        try:
            step = self._on(runner, layers, values)
        except RunError:
            yield from self._split(layers, runner, values)
        else:
            yield step

    def moving(self, link: Layer, source: Runner, target: Runner, values: Values) -> Step:
        """The step for a copy or permute layer."""
        if link.kind == "permute" and target.has_memory:
            step = self._on_any_runner(link, target, values)
            return replace(step, kind="permute", stand_in=step.stand_in or source.stand_in)
        # An import moves nothing, but a device cannot read what another memory holds.
        imports = link.op == "MemImport" and (source is target or not source.has_memory)

        def move(given: Value) -> Value:
            if imports:
                return given
            value = on_host(given)
            if link.kind == "permute":
                return np.ascontiguousarray(value.transpose(link.attrs["perm"]))
            if target.has_memory:
                return target.upload(value)
            return value if isinstance(given, OnDevice) else copy.deepcopy(value)

        runner = source if source.has_memory else target
        step = mapping(link.kind, [link], runner, link.inputs, link.outputs, move, values)
        return replace(step, stand_in=source.stand_in or target.stand_in)

    def _on(self, runner: Runner, layers: Sequence[Layer], values: Values, why: str = "") -> Step:
        if runner not in self._lowerings:
            self._lowerings[runner] = Lowering(self.graph, self._source, runner.fused)
        piece = Piece(self.graph, self._lowerings[runner], layers, values)
        why = why or runner.stand_in or (_TRANSPOSED_BACK if piece.transposes_back else "")
        kernel = runner.compile(piece)
        if not runner.has_memory and any(isinstance(values[n], OnDevice) for n in piece.inputs):
            kernel = _after_download(kernel)
        step = Step("subgraph", layers, runner, piece.inputs, piece.outputs, kernel, why)
        step.as_parts = piece.as_parts
        step.run(values)
        return step

    def _on_any_runner(self, layer: Layer, runner: Runner, values: Values) -> Step:
        causes: dict[str, str] = {}
        for each in (runner, *(spare for spare in self._spares if spare.name != runner.name)):
            try:
                why = "" if each is runner else self._lacks(runner, [layer])
                return self._on(each, [layer], values, why)
            except RunError as error:
                causes[each.name] = str(error)
                if not isinstance(error, NoKernel):
                    break
        # Of all runners, ONNX Runtime says best what is wrong.
        cause = causes.get(CpuRunner.name) or causes[runner.name]
        raise RunError(f"Layer {layer.name!r} ({layer.op_type}) cannot be computed: {cause}.")

    def _split(self, layers: Sequence[Layer], runner: Runner, values: Values) -> Iterator[Step]:
        """Try each layer alone, then join as many as can run together."""
        trial = Scratch(self.graph, layers, values)
        level: dict[int, int] = {}
        taker: dict[int, Runner] = {}
        groups: dict[tuple[int, Runner], list[Layer]] = {}
        for layer in layers:
            chosen = taker[layer.id] = self._on_any_runner(layer, runner, trial.values).runner
            trial.done_with(layer)
            before = (id_ for id_ in self.graph.producers_of(layer) if id_ in level)
            level[layer.id] = max((level[i] + (taker[i] is not chosen) for i in before), default=0)
            groups.setdefault((level[layer.id], chosen), []).append(layer)
        for (_, chosen), group in sorted(groups.items(), key=lambda item: item[0][0]):
            why = "" if chosen is runner else self._lacks(runner, group)
            try:
                steps = [self._on(chosen, group, values, why)]
            except RunError:  # ONNX Runtime can want the CPU for a chain that works on sizes
                steps = [self._on_any_runner(layer, runner, values) for layer in group]
            yield from steps

    def _lacks(self, runner: Runner, layers: Sequence[Layer]) -> str:
        kinds = {
            f"quantized {layer.op_type}"
            if layer.holds("quantized")
            else f"{layer.op_type} ({dtypes.name_of(self.graph.data_type(layer))})": None
            for layer in layers
        }
        why = Text("The runner {name} has no kernel for {ops}.", name=runner.name, ops=list(kinds))
        return str(why)


class Scratch:
    """The tensors that some layers make, each dropped once all its readers among them have run."""

    def __init__(self, graph: Graph, layers: Sequence[Layer], outer: Values) -> None:
        self.values = ChainMap[str, Value]({}, outer)
        ids = {layer.id for layer in layers}
        self._waiting = {
            name: sum(id_ in ids for id_ in graph.reader_ids.get(name, ()))
            for layer in layers
            for name in layer.outputs
        }

    def done_with(self, layer: Layer) -> None:
        for name in self._waiting.keys() & layer.inputs:
            self._waiting[name] -= 1
        for name in (*layer.inputs, *layer.outputs):
            if self._waiting.get(name) == 0:
                self.values.maps[0].pop(name, None)

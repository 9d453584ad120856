"""Measuring a result. docs/timing.md gives the method."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

from whyfuse.errors import OptionError, WhyfuseError
from whyfuse.graph import Graph, Layer
from whyfuse.options import choose
from whyfuse.runtime.comparisons import COMPARISONS, NothingToCompare
from whyfuse.runtime.execute import subject_of
from whyfuse.runtime.measure import LEAST_ROUNDS, Time, interleaved
from whyfuse.runtime.numerics import examine
from whyfuse.runtime.profiles import Profile
from whyfuse.runtime.program import Program
from whyfuse.runtime.progress import Progress, ignore, part_of
from whyfuse.runtime.records import Comparison, StepTime
from whyfuse.runtime.steps import Step
from whyfuse.runtime.subject import Subject
from whyfuse.runtime.webgpu import WebGpuRunner
from whyfuse.text import count

if TYPE_CHECKING:
    from whyfuse.result import Result

_BY_LAYER = "Debug is on, so subgraphs ran layer by layer. The times leave out the statistics."


def profile(
    result: "Result",
    feeds: Mapping[str, Any] | None = None,
    *,
    seconds: float = 1.0,
    layers: bool = False,
    compare: Iterable[str] = (),
    numbers: bool | None = None,
    progress: Progress = ignore,
) -> Profile:
    """Time each step of a result, on `feeds` or on seeded inputs.

    `seconds` is the time to repeat each measurement for. `layers` also times each layer alone.
    `compare` names any of "devices", "substitutions" and "fp16". `numbers` checks the run against
    the unoptimized fp32 model, by default with debug, with fp16, and after GPU kernels.
    """
    if not isinstance(seconds, Real) or not 0 <= seconds < float("inf"):
        raise OptionError(f"The time to measure for must be 0 seconds or more, not {seconds!r}.")
    words = [compare] if isinstance(compare, str) else compare
    kinds = list(dict.fromkeys(choose(word, COMPARISONS, "comparison") for word in words))
    subject, inputs = subject_of(result, feeds)
    count_of_parts = 2 + bool(layers) + len(kinds)
    indices = iter(range(count_of_parts))

    def part(label: str = "") -> Progress:
        return part_of(progress, next(indices), count_of_parts, label)

    with inputs.in_use():
        total, runs, steps = _time_run(subject, seconds, part())
    layer_times = []
    if layers:
        layer_times = _time_layers(subject.but(debug=False), seconds, part("Timing each layer"))
    notes = [_BY_LAYER] * result.options.debug + list(_notes(result.graph, steps))
    comparisons: list[Comparison] = []
    for kind in kinds:
        try:
            report = part(f"Comparing {kind}")
            comparisons += COMPARISONS[kind](subject.but(debug=False), seconds, report)
        except NothingToCompare as why:
            notes.append(str(why))
        except WhyfuseError as error:  # the other side may fail, as fp16 does on large weights
            notes.append(f"The comparison of {kind} failed. {error}")
    if numbers is None:
        on_gpu = any(step.runner == WebGpuRunner.name for step in steps)
        numbers = result.options.debug or result.options.fp16 or on_gpu
    examined = examine(subject, part()) if numbers else None
    progress(1.0, "Done")
    return Profile(
        total=total,
        runs=runs,
        steps=steps,
        layers=layer_times,
        comparisons=comparisons,
        numbers=examined,
        seeded=inputs.seeded,
        assumed=inputs.assumed,
        notes=notes,
    )


def _time_run(
    subject: Subject, seconds: float, progress: Progress
) -> tuple[Time, int, list[StepTime]]:
    program = subject.start().program(part_of(progress, 0, 2))
    sides = [lambda: [program.time_whole()], program.time_steps]
    wholes, samples = interleaved(sides, seconds, LEAST_ROUNDS, part_of(progress, 1, 2))
    records = _records(subject.graph, program, samples, by_layer=subject.options.debug)
    return Time.of_each(wholes)[0], len(wholes), records


def _time_layers(subject: Subject, seconds: float, progress: Progress) -> list[StepTime]:
    program = subject.start(by_layer=True).program(part_of(progress, 0, 2))
    [samples] = interleaved([program.time_steps], seconds, LEAST_ROUNDS, part_of(progress, 1, 2))
    records = _records(subject.graph, program, samples, by_layer=True)
    return [record for record in records if record.kind == "subgraph"]


def _records(
    graph: Graph, program: Program, samples: Sequence[Sequence[float]], by_layer: bool
) -> list[StepTime]:
    records = []
    for step, time, setup in zip(
        program.steps, Time.of_each(samples), program.setup_ms, strict=True
    ):
        first = step.layers[0]
        subgraph = graph.subgraph_of.get(first.id)
        records.append(
            StepTime(
                kind=step.kind,
                label=first.name if by_layer and subgraph else _label(graph, step),
                layers=[layer.id for layer in step.layers],
                subgraph=None if subgraph is None else subgraph.id,
                backend=graph.backend_of[first.id],
                op=first.op_type if len(step.layers) == 1 else "",
                time=time,
                setup_ms=setup,
                runner=step.runner.name,
                device=step.runner.device,
                stand_in=bool(step.stand_in),
                why=step.stand_in,
                as_parts=list(step.as_parts),
            )
        )
    return records


def _label(graph: Graph, step: Step) -> str:
    first = step.layers[0]
    if subgraph := graph.subgraph_of.get(first.id):
        if len(step.layers) == len(graph.members[subgraph]):
            return subgraph.label
        more = f" and {len(step.layers) - 1:,} more" * (len(step.layers) > 1)
        return f"{subgraph.label}: {first.name}{more}"
    if step.kind in ("input", "output"):
        return f"{'upload' if step.kind == 'input' else 'download'} {first.name}"
    if step.kind == "debug":
        return first.name
    verb = "import" if first.op == "MemImport" else step.kind
    return f"{verb} {first.inputs[0]} to {graph.backend_of[first.id]}"


def _notes(graph: Graph, steps: Sequence[StepTime]) -> Iterator[str]:
    """Each reason for a stand-in once, and the fused layers that were not fused in the run."""
    yield from dict.fromkeys(step.why for step in steps if step.stand_in)
    unfused = [graph.layers[id_] for step in steps for id_ in step.as_parts]
    if unfused:
        kinds = ", ".join(dict.fromkeys(map(_fusion_in_words, unfused)))
        verb = "ran as its parts" if len(unfused) == 1 else "ran as their parts"
        yield f"{count(len(unfused), 'fused layer')} {verb}, for lack of a single kernel: {kinds}."


def _fusion_in_words(layer: Layer) -> str:
    if layer.holds("quantized") and layer.op != "PreCompiled":
        return f"quantized {layer.op_type}"
    has_activation = layer.body and layer.body.kind == "activation"
    return f"{layer.op_type} with {layer.absorbed[-1]}" if has_activation else layer.op_type

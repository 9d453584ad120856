"""Two ways to run the same thing, timed in turns."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence

from whyfuse.errors import RunError
from whyfuse.graph import Subgraph
from whyfuse.runtime.cpu import CpuRunner
from whyfuse.runtime.measure import LEAST_ROUNDS_TO_COMPARE, Time, faster_side, interleaved
from whyfuse.runtime.program import Pass, Program
from whyfuse.runtime.progress import Progress, ignore, part_of
from whyfuse.runtime.records import Comparison, Side
from whyfuse.runtime.runner import Runner, on_host
from whyfuse.runtime.steps import mapping
from whyfuse.runtime.subject import Subject
from whyfuse.runtime.webgpu import find_gpu
from whyfuse.stages.copies import add_copies


class NothingToCompare(RunError):
    """The message says why, and becomes a note of the profile."""


def devices(subject: Subject, seconds: float, progress: Progress) -> Iterator[Comparison]:
    """Each subgraph on CPU kernels, and on GPU kernels with the transfers there and back."""
    gpu, cpu = find_gpu(), CpuRunner()
    if isinstance(gpu, str):
        raise NothingToCompare("CPU and GPU kernels were not compared, because there is no GPU.")
    run, graph = subject.start(), subject.graph
    waiting, count = set(graph.members), len(graph.members)
    for step in run:
        subgraph = graph.subgraph_of.get(step.layers[0].id)
        if subgraph in waiting:
            report = part_of(progress, count - len(waiting), count)
            waiting.remove(subgraph)
            sides = {"CPU": _alone(run, subgraph, cpu), "GPU": _alone(run, subgraph, gpu)}
            yield _compared("devices", subgraph.label, sides, seconds / count, report, subgraph.id)


def _alone(run: Pass, subgraph: Subgraph, runner: Runner) -> Program:
    """A subgraph whose inputs come from the host's memory, and whose outputs go there."""
    layers = run.graph.members[subgraph]
    entering, leaving = run.graph.boundary(layers)
    given = {**run.feeds, **{name: on_host(run.values[name]) for name in entering}}
    values = ChainMap({}, given)
    steps = []
    if runner.has_memory:
        steps.append(mapping("input", layers, runner, entering, entering, runner.upload, values))
    steps += run.maker.computing(layers, runner, values)
    if runner.has_memory:
        steps.append(mapping("output", layers, runner, leaving, leaving, on_host, values))
    return Program(steps, given)


def substitutions(subject: Subject, seconds: float, progress: Progress) -> Iterator[Comparison]:
    """The subgraphs as their backends were offered them, against what they made of them."""
    if not subject.stages["Substitute"].rewrites:
        raise NothingToCompare("No backend substituted a layer, so before and after are the same.")
    before = add_copies(subject.stages["Select"].graph, subject.options).graph
    runs = {"Before": subject.start(before), "After": subject.start()}
    yield whole_runs("substitutions", "Substitutions", runs, seconds, progress)


def fp16(subject: Subject, seconds: float, progress: Progress) -> Iterator[Comparison]:
    half = subject.but(fp16=True)
    if not any(layer.half for layer in half.graph.order):
        raise NothingToCompare("fp32 and fp16 were not compared, because no layer runs in fp16.")
    runs = {"fp32": subject.but(fp16=False).start(), "fp16": half.start()}
    yield whole_runs("fp16", "Precision", runs, seconds, progress)


COMPARISONS: dict[str, Callable[[Subject, float, Progress], Iterator[Comparison]]] = {
    "devices": devices,
    "substitutions": substitutions,
    "fp16": fp16,
}


def whole_runs(
    kind: str, title: str, runs: dict[str, Pass], seconds: float, progress: Progress
) -> Comparison:
    sides = {
        label: run.program(part_of(progress, index, 3))
        for index, (label, run) in enumerate(runs.items())
    }
    return _compared(kind, title, sides, seconds, part_of(progress, 2, 3))


def _compared(
    kind: str,
    title: str,
    programs: dict[str, Program],
    seconds: float,
    progress: Progress,
    subgraph: int | None = None,
) -> Comparison:
    timers = [program.time_whole for program in programs.values()]
    samples = interleaved(timers, seconds, LEAST_ROUNDS_TO_COMPARE, progress)
    sides = [
        _side(label, program, taken)
        for (label, program), taken in zip(programs.items(), samples, strict=True)
    ]
    faster = faster_side(*samples)
    verdict = "no measurable difference"
    if faster is not None:
        ratio = sides[1 - faster].time.ms / sides[faster].time.ms
        verdict = f"{sides[faster].label} is {ratio:,.{2 if ratio < 10 else 0}f} times as fast"
    return Comparison(
        kind=kind,
        title=title,
        subgraph=subgraph,
        sides=sides,
        faster=faster,
        verdict=verdict,
        runs=len(samples[0]),
    )


def _side(label: str, program: Program, samples: Sequence[float]) -> Side:
    steps = program.steps
    transfers = [step.kind != "subgraph" for step in steps]
    transfers_ms = 0.0
    if any(transfers):  # in runs of their own, since a fence after each step slows the whole
        runs = interleaved([program.time_steps], 0, 3, ignore)[0]
        times = zip(Time.of_each(runs), transfers, strict=True)
        transfers_ms = sum(time.ms for time, is_transfer in times if is_transfer)
    reasons = dict.fromkeys(step.stand_in for step in steps if step.stand_in)
    return Side(
        label=label,
        time=Time.of(samples),
        transfers_ms=transfers_ms,
        device=" and ".join(dict.fromkeys(step.runner.device for step in steps)),
        stand_in=bool(reasons),
        why=" ".join(reasons),
    )

"""A model against what the installed ONNX Runtime makes of it, with that run's own profile."""

import json
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import onnx

from whyfuse.comparison.comparison import Comparison
from whyfuse.comparison.contrasts import contrasts
from whyfuse.comparison.facts import RuntimeFacts
from whyfuse.comparison.files import compare_models, sized
from whyfuse.comparison.matching.families import REORDERS
from whyfuse.comparison.probes import open_model, run_session
from whyfuse.comparison.region import Region
from whyfuse.errors import RunError
from whyfuse.graph import ops
from whyfuse.model import Model, load
from whyfuse.onnx_io import ort
from whyfuse.options import choose
from whyfuse.result import Result
from whyfuse.runtime.progress import Progress, part_of
from whyfuse.runtime.seeded import inputs_for

LEVELS = ("basic", "extended", "all")
# Those whose optimized graph can be saved. A provider that compiles its part cannot be shown.
_PROVIDERS = ("CUDAExecutionProvider", "CPUExecutionProvider")
_FEWEST_RUNS, _MOST_RUNS, _SECONDS = 3, 20, 1.5
_MOST_EVENTS = 500_000  # the profiler stops recording at a million
_KERNEL = "_kernel_time"


class _Kernel(NamedTuple):
    ms: float
    provider: str


def compare_with_onnxruntime(
    result: Result, level: str, run: bool, feeds: Mapping[str, Any] | None, progress: Progress
) -> Comparison:
    """`result` gives the model, its sizes, and whyfuse's own decisions."""
    level = choose(level, LEVELS, "optimization level")
    model = sized(result.model, result.options.dims)
    available = ort.onnxruntime().get_available_providers()
    providers = [name for name in _PROVIDERS if name in available]
    kernels: dict[str, _Kernel] = {}
    runs, warnings = 0, []
    with tempfile.TemporaryDirectory(prefix="whyfuse-") as folder:
        progress(0.0, "ONNX Runtime is optimizing")
        saved = Path(folder, "optimized.onnx")
        session = open_model(model, _options(model, level, saved, run), providers)
        try:
            runs = _profile(model, session, feeds, part_of(progress, 1, 3)) if run else 0
        except RunError as error:
            warnings.append(f"There is no profile. {error}")
        finally:
            profile = session.end_profiling()
        del session
        if runs:
            kernels = _kernels(Path(profile), model)
        optimized = load(saved, name=f"ONNX Runtime, {level}")
        comparison = compare_models(model, optimized, runs > 0, feeds, part_of(progress, 2, 3))
    nodes = optimized.source.proto.graph.node
    only = _Kernel(0.0, providers[0] if len(providers) == 1 else "")
    own = [kernels.get(node.name, only) for node in nodes]
    items = {at: x._replace(backend=own[at].provider) for at, x in comparison.after.items.items()}
    facts = RuntimeFacts(
        version=ort.onnxruntime().__version__,
        level=level,
        runs=runs,
        total_ms=sum(kernel.ms for kernel in kernels.values()),
        region_ms=_region_ms(comparison.regions, nodes, own) if runs else {},
        contrasts=list(contrasts(result, comparison)),
    )
    return replace(
        comparison,
        after=comparison.after._replace(items=items),
        onnxruntime=facts,
        warnings=[*comparison.warnings, *warnings],
    )


def _options(model: Model, level: str, saved: Path, profile: bool) -> Any:
    options = ort.session_options()
    levels = ort.onnxruntime().GraphOptimizationLevel
    options.graph_optimization_level = getattr(levels, f"ORT_ENABLE_{level.upper()}")
    options.optimized_model_filepath = str(saved)
    if model.source.weights.locations:
        options.add_session_config_entry(
            "session.optimized_model_external_initializers_file_name", f"{saved.name}.data"
        )
    for name, size in model.dims.items():
        options.add_free_dimension_override_by_name(name, size)
    options.enable_profiling = profile
    options.profile_file_prefix = str(saved.with_name("profile"))
    return options


def _profile(
    model: Model, session: Any, feeds: Mapping[str, Any] | None, progress: Progress
) -> int:
    """Run once to warm up, then some more times; and say how many."""
    graph = model.imported(model.dims, freeze_weights=False)[1].graph
    inputs = inputs_for(graph, feeds)
    progress(0.0, "Profiling")
    with inputs.in_use():
        run_session(model, session, inputs.feeds)
    most = max(_FEWEST_RUNS, min(_MOST_RUNS, _MOST_EVENTS // (20 * len(graph.layers))))
    runs, end = 0, time.monotonic() + _SECONDS
    while runs < _FEWEST_RUNS or (runs < most and time.monotonic() < end):
        run_session(model, session, inputs.feeds)
        runs += 1
        progress(runs / most, "Profiling")
    return runs


def _kernels(profile: Path, model: Model) -> dict[str, _Kernel]:
    """Each node's median after the first run. A control-flow node's time includes its body's."""
    try:
        events = json.loads(profile.read_bytes(), strict=False)
    except ValueError:
        raise RunError(f"ONNX Runtime's profile of {model.name} cannot be read.") from None
    times: dict[str, list[float]] = defaultdict(list)
    providers: dict[str, str] = {}
    end = -1
    nodes = (each for each in events if each["cat"] == "Node" and each["name"].endswith(_KERNEL))
    for event in sorted(nodes, key=lambda each: (each["ts"], -each["dur"])):
        if event["ts"] < end:
            continue
        name = event["name"].removesuffix(_KERNEL)
        if event["args"]["op_name"] in ops.CONTROL_FLOW:
            end = event["ts"] + event["dur"]
        times[name].append(event["dur"] / 1e3)
        providers[name] = event["args"]["provider"]
    return {n: _Kernel(statistics.median(ms[1:] or ms), providers[n]) for n, ms in times.items()}


def _region_ms(
    regions: Sequence[Region], nodes: Sequence[onnx.NodeProto], kernels: Sequence[_Kernel]
) -> dict[int, float]:
    """A reorder that several nodes share is a region of its own; they share its time too."""
    home = {at: index for index, each in enumerate(regions) if each.before for at in each.after}
    readers: dict[str, list[int]] = defaultdict(list)
    for position, index in home.items():
        for name in nodes[position].input:
            readers[name].append(index)
    times: dict[int, float] = defaultdict(float)
    for position, (node, kernel) in enumerate(zip(nodes, kernels, strict=True)):
        served = [home[position]] if position in home else []
        if not served and node.op_type in REORDERS | {"Transpose"}:
            served = readers[node.output[0]]
        for index in served:
            times[index] += kernel.ms / len(served)
    return dict(times)

"""How time and memory grow with the graph, and what opening and toggling real models holds.

    python benchmarks/growth.py [MODEL.onnx...]

Each figure comes from a new process. Reads peak memory as Linux reports it. Exits with 1 if ten
times the nodes cost over twenty times as much, if opening a model peaks above twice its file plus
250 MB, or if the second fifty of a hundred toggles grow memory by over a tenth.
"""

import itertools
import multiprocessing
import re
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import onnx
from models import deep, heavy, split, wide

import whyfuse
from whyfuse.rules import RULES
from whyfuse.view import StageView

SIZES = (1_000, 10_000, 100_000)


def megabytes(field: str) -> float:
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3


def open_model(path: Path) -> tuple[float, float, float, float]:
    """Seconds to load and optimize, and to draw; memory before, and at its peak."""
    load, optimize = whyfuse.load, whyfuse.optimize
    before, start = megabytes("VmRSS"), time.perf_counter()
    result = optimize(load(path))
    optimized = time.perf_counter()
    assert result.findings is not None and StageView(result, "Copies").scene("", with_before=True)
    return optimized - start, time.perf_counter() - optimized, before, megabytes("VmHWM")


def serve(path: Path) -> float:
    """The peak memory of the explorer's process, by the time that it has its first screen."""
    from whyfuse_app.server.app import Explorer
    from whyfuse_app.store.library import Library

    assert "shows" in Explorer().open(Library(path)).answer({})
    return megabytes("VmHWM")


def toggle(path: Path) -> tuple[float, float]:
    """Memory after fifty and after a hundred settings, none of them seen before."""
    model, held = whyfuse.load(path), []
    choices = itertools.product(RULES, (False, True), (False, True), ("split-id", "connected"))
    for rule, fp16, debug, selector in itertools.islice(choices, 100):
        result = whyfuse.optimize(model, disable=[rule], fp16=fp16, debug=debug, selector=selector)
        StageView(result, "Copies").scene("", with_before=False)
        held.append(megabytes("VmRSS"))
    return max(held[:50]), max(held[50:])


def open_and_export(path: Path) -> tuple[float, float, float]:
    """Seconds to open, the peak memory by then, and seconds to export."""
    optimize, start = whyfuse.optimize, time.perf_counter()
    result = optimize(path)
    opened, peak = time.perf_counter(), megabytes("VmHWM")
    result.save(path.with_name("out.onnx"))
    return opened - start, peak, time.perf_counter() - opened


def alone(measure, path: Path):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, path).result()


def grows_linearly(folder: Path) -> bool:
    print("| Graph | Nodes | Load and optimize | Findings and layout | Memory | Growth |")
    print("|---|--:|--:|--:|--:|--:|")
    worst = 0.0
    for build in (deep, wide, split):
        earlier = None
        for nodes in SIZES:
            onnx.save(build(nodes), folder / "model.onnx")
            runs = [alone(open_model, folder / "model.onnx") for _ in range(3)]
            optimizing, drawing, before, peak = map(min, zip(*runs, strict=True))
            costs = (optimizing + drawing, peak - before)
            ratios = [now / then for now, then in zip(costs, earlier or (), strict=False)]
            growth = "time {:.1f}×, memory {:.1f}×".format(*ratios) if ratios else ""
            cells = f"{optimizing:.3f} s | {drawing:.3f} s | {costs[1]:.0f} MB | {growth}"
            print(f"| {build.__name__} | {nodes:,} | {cells} |", flush=True)
            earlier, worst = costs, max([worst, *ratios])
    return worst <= 20


def stays_small(models: list[Path]) -> bool:
    print(
        "\n| Model | File | Peak on opening | After 50 toggles | After 100 |\n|---|--:|--:|--:|--:|"
    )
    holds = True
    for path in models:
        size, peak = path.stat().st_size / 1e6, alone(serve, path)
        halfway, end = alone(toggle, path)
        print(f"| {path.stem} | {size:.0f} MB | {peak:.0f} MB | {halfway:.0f} MB | {end:.0f} MB |")
        holds = holds and peak < 2 * size + 250 and end < 1.1 * halfway
    return holds


def leaves_weights_alone(folder: Path) -> bool:
    opening, peak, exporting = alone(open_and_export, heavy(folder))
    size = (folder / "heavy.data").stat().st_size / 1e9
    print(f"\n{size:.1f} GB of external weights: opens in {opening:.2f} s with {peak:.0f} MB,")
    print(f"and exports in {exporting:.1f} s")
    return peak < 250


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        linear = grows_linearly(Path(scratch))
        lazy = leaves_weights_alone(Path(scratch))
    sys.exit(not (stays_small(list(map(Path, sys.argv[1:]))) and linear and lazy))

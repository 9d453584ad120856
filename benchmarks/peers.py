"""whyfuse beside Netron, ONNX Runtime and onnxslim, taking turns in one run.

    python benchmarks/peers.py MODEL.onnx... [--runs 5] [--only page library]

Needs the `benchmark` extra and `chromium` on PATH. Prints Markdown tables of medians. Every sample
is taken in a new process, so nothing is cached but the stages that a toggle reuses.
"""

import argparse
import io
import multiprocessing
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page, sync_playwright

# Netron looks for updates; nothing here may leave the machine.
OFFLINE = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
COMMANDS = {"whyfuse": ["--no-browser"], "netron": ["--host", "127.0.0.1", "--verbosity", "quiet"]}
PAINTS = {
    "whyfuse": "performance.getEntriesByName('whyfuse:painted').length",
    "netron": "+!!document.querySelector('body.default #canvas .graph-node')",
}
# The mark is set while a frame is drawn, so that frame is on the screen once the next begins.
UNTIL = """async () => {
  const frame = () => new Promise(requestAnimationFrame);
  do await frame(); while (!(%s));
  await frame();
}"""
PATIENCE_S = 180


def until_painted(page: Page, tool: str, times: int) -> None:
    page.evaluate(UNTIL % f"{PAINTS[tool]} >= {times}")


def until_listening(port: int) -> None:
    for _ in range(200 * PATIENCE_S):
        with socket.socket() as probe:
            if not probe.connect_ex(("127.0.0.1", port)):
                return
        time.sleep(0.005)
    raise SystemExit("The server did not start.")


def time_page(browser: Browser, tool: str, model: Path) -> tuple[float, float]:
    """Seconds from the command to the painted graph, and from a click on fp16 to the next."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [shutil.which(tool) or tool, str(model), "--port", str(port), *COMMANDS[tool]]
    with browser.new_context(viewport={"width": 1600, "height": 900}) as context:
        context.add_cookies([{"name": "consent", "value": "1", "url": "http://127.0.0.1"}])
        page = context.new_page()
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
            try:
                until_listening(port)
                page.goto(f"http://127.0.0.1:{port}/", wait_until="commit")
                until_painted(page, tool, 1)
                opened = time.perf_counter() - start
                if tool != "whyfuse":
                    return opened, 0.0
                page.hover("#option-fp16")
                page.wait_for_timeout(300)
                paints, start = page.evaluate(PAINTS[tool]), time.perf_counter()
                page.mouse.down()
                page.mouse.up()
                until_painted(page, tool, paints + 1)
                return opened, time.perf_counter() - start
            finally:
                server.terminate()


def first_optimize(path: Path) -> float:
    from whyfuse import load, optimize

    model, start = load(path), time.perf_counter()
    optimize(model)
    return time.perf_counter() - start


def extended_session(path: Path) -> float:
    from whyfuse.onnx_io.ort import onnxruntime, session_options

    ort, options = onnxruntime(), session_options()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    start = time.perf_counter()
    _session = ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return time.perf_counter() - start


def file_to_file(path: Path) -> float:
    from whyfuse import load, optimize

    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        optimize(load(path)).save(Path(folder, "out.onnx"))
        return time.perf_counter() - start


def slim_file_to_file(path: Path) -> float:
    from whyfuse.onnx_io.ort import onnxruntime

    onnxruntime()  # onnxslim folds with it; this turns its telemetry off, and is not timed
    from onnxslim import slim

    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        start = time.perf_counter()
        slim(str(path), str(Path(folder, "out.onnx")))
        return time.perf_counter() - start


def in_new_process(measure: Callable[[Path], float], model: Path) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, model).result()


def heading(*titles: str) -> None:
    print(f"\n| Model | {' | '.join(titles)} |\n|---|{'--:|' * len(titles)}")


def versus(ours: Sequence[float], theirs: Sequence[float]) -> str:
    return f"{median(ours):.3f} s | {median(theirs) / median(ours):.1f}×"


def compare_pages(models: Sequence[Path], runs: int) -> None:
    heading("Netron opens", "whyfuse opens", "as fast", "whyfuse toggles", "as fast")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        for model in models:
            rounds = [
                (*time_page(browser, "whyfuse", model), time_page(browser, "netron", model)[0])
                for _ in range(runs)
            ]
            opens, toggles, netron = zip(*rounds, strict=True)
            cells = f"{median(netron):.3f} s | {versus(opens, netron)} | {versus(toggles, netron)}"
            print(f"| {model.stem} | {cells} |", flush=True)


def compare_libraries(models: Sequence[Path], runs: int) -> None:
    heading("ORT session", "first `optimize`", "as fast", "onnxslim", "file to file", "as fast")
    sides = (extended_session, first_optimize, slim_file_to_file, file_to_file)
    for model in models:
        rounds = [[in_new_process(side, model) for side in sides] for _ in range(runs)]
        session, optimize, slim, export = zip(*rounds, strict=True)
        cells = f"{median(session):.3f} s | {versus(optimize, session)}"
        print(
            f"| {model.stem} | {cells} | {median(slim):.3f} s | {versus(export, slim)} |",
            flush=True,
        )


if __name__ == "__main__":
    parts = {"page": compare_pages, "library": compare_libraries}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    for part in args.only:
        parts[part](args.models, args.runs)

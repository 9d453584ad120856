"""Each feature's time through the library, the command and the page.

    python benchmarks/features.py MODEL.onnx...

Needs playwright, and chromium on PATH. Every figure is a first use, so nothing is cached but the
optimized result that the library and the page start from. A command also starts Python and loads.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

import whyfuse
from whyfuse.view import StageView
from whyfuse.view.overview import Overview
from whyfuse.view.search import Index

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from explorer import COMMAND, Explorer, started

Features = Iterator[tuple[str, Callable[[], object]]]
PATIENCE_MS = 600_000


def library(model: Path, layer: str, folder: Path) -> Features:
    result = whyfuse.optimize(model)
    yield "Why a layer", lambda: str(result.why(layer))
    yield "Findings", lambda: result.findings
    yield "Fixes for the first", lambda: [result.fixes(each) for each in result.findings[:1]]
    yield "Search", lambda: Index(StageView(result)).find(layer)
    yield "Overview", lambda: Overview(StageView(result)).scene("", set(), None, None)
    yield "Export ONNX", lambda: result.save(folder / "out.onnx")
    yield "Export HTML", result.to_html
    yield "Export DOT", result.to_dot
    yield "Compare with its export", lambda: whyfuse.compare(result.model, folder / "out.onnx")
    yield "Shortest run", lambda: result.profile(seconds=0)


def command(model: Path, layer: str, folder: Path) -> Features:
    def call(name: str, *words: object) -> Callable[[], object]:
        line = [*COMMAND, name, str(model), *map(str, words)]
        return lambda: subprocess.run(line, check=True, capture_output=True)

    yield "Why a layer", call("why", layer)
    yield "Findings", call("optimize")
    yield "Fixes for ten findings", call("why")
    yield "Export ONNX", call("optimize", "-o", folder / "out.onnx")
    yield "Export HTML", call("optimize", "--html", folder / "out.html")
    yield "Export DOT", call("optimize", "--dot", folder / "out.dot")
    yield "Compare with its export", call("compare", folder / "out.onnx", "--no-run")
    yield "Shortest run", call("run", "--seconds", 0)


def page(model: Path, layer: str, browser: Browser) -> Features:
    with started(model) as (_, url), browser.new_page() as tab:
        tab.set_default_timeout(PATIENCE_MS)
        explorer = Explorer(tab, url).open(view="layers")

        def export(kind: str) -> None:
            with tab.expect_download() as download:
                tab.dispatch_event(f"#export-{kind}", "click")
            download.value.path()

        def click(selector: str, until: str = "body:not(.busy)") -> None:
            tab.dispatch_event(selector, "click")
            tab.wait_for_selector(until, state="attached")

        def change(**keys: str) -> None:
            tab.evaluate("(keys) => Whyfuse.set(keys)", keys)
            explorer.settle()

        yield "Overview", lambda: click("#view-overview")
        yield "Search", lambda: change(q=layer)
        yield "Why a layer", lambda: change(go="1", hit="0")
        if tab.locator("#findings .disclosure > button").count():
            tried = "body:not(.busy) #findings:not(:has(.waiting))"
            yield "Fixes for the first", lambda: click("#findings .disclosure > button", tried)
        yield "Export ONNX", lambda: export("onnx")
        yield "Export HTML", lambda: export("html")
        yield "Export DOT", lambda: export("dot")
        yield "A run shows progress", lambda: click("#run-button", "#run-button:text-is('Cancel')")
        yield "A run shows times", lambda: tab.wait_for_selector(".run-bars, #run-strip .failed")
        change(tab="compare", norun="1")
        yield "Compare with ONNX Runtime", lambda: click("#choose-onnxruntime", "#compare-where")


def seconds(action: Callable[[], object]) -> str:
    start = time.perf_counter()
    try:
        action()
    except (whyfuse.WhyfuseError, subprocess.CalledProcessError):
        return "refused"
    return f"{time.perf_counter() - start:.2f}"


def measure(model: Path, browser: Browser) -> dict[tuple[str, str], str]:
    layers = whyfuse.optimize(model).graph.of_kind("compute")
    layer = layers[len(layers) // 2].name
    with tempfile.TemporaryDirectory() as folder:
        ways = {
            "library": library(model, layer, Path(folder)),
            "command": command(model, layer, Path(folder)),
            "page": page(model, layer, browser),
        }
        return {(name, way): seconds(action) for way in ways for name, action in ways[way]}


if __name__ == "__main__":
    models = list(map(Path, sys.argv[1:]))
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        columns = [measure(model, chromium) for model in models]
    print(f"| Seconds | Through | {' | '.join(model.stem for model in models)} |")
    print(f"|---|---|{'--:|' * len(models)}")
    for row in dict.fromkeys(row for column in columns for row in column):
        print(f"| {' | '.join([*row, *(column.get(row, '') for column in columns)])} |")

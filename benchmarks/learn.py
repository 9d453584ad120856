"""How long the Learn tab takes to show a step, and what recording steps costs a selector.

    python benchmarks/learn.py [MODEL.onnx]

Needs `chromium` on PATH. A step is timed in the browser, from the key press to the painted canvas.
Exits with 1 if the slowest twentieth of any algorithm's steps take 50 ms or more.
"""

import argparse
import shutil
import sys
import time
import timeit
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from playwright.sync_api import Page, sync_playwright

from whyfuse.select import SELECTORS
from whyfuse_app.learn.recording import WALK, algorithms

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from conftest import CHROMIUM_FLAGS
from explorer import Explorer, started

MOST_MS, PRESSES, LADDER = 50, 60, 100_000
LISTEN = """() => {
  window.times = [];
  let pressed;
  addEventListener("keydown", (event) => (pressed = event.timeStamp), { capture: true });
  new PerformanceObserver((list) => {
    const [mark] = list.getEntriesByName("whyfuse:step");
    if (!mark || !(mark.startTime > pressed)) return;
    times.push(mark.startTime - pressed);
    pressed = undefined;
  }).observe({ type: "mark" });
}"""


def time_steps(page: Page) -> list[float]:
    """Forwards from the start, then backwards from the end, which replays all earlier steps."""
    page.evaluate(LISTEN)
    keys = [*["ArrowRight"] * (PRESSES // 2), "End", *["ArrowLeft"] * (PRESSES // 2)]
    for done, key in enumerate(keys):
        page.keyboard.press(key)
        page.wait_for_function("(done) => times.length > done", arg=done, polling=7)
    return page.evaluate("times")


def time_page(model: str | None) -> float:
    slowest = 0.0
    with started(*filter(None, [model])) as (_, url), sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS
        )
        explorer = Explorer(browser.new_page(viewport={"width": 1280, "height": 720}), url)
        explorer.open()
        for name in algorithms():
            start = time.perf_counter()
            keys = {"try.algorithm": name, "try.on": "model" if model else "shortcut"}
            explorer.open(tab="learn", learn="stepper", **keys)
            opened = time.perf_counter() - start
            steps = explorer.text("#step-count").split()[-1]
            times = time_steps(explorer.page)
            slow = quantiles(times, n=20)[-1]
            slowest = max(slowest, slow)
            print(
                f"{name:10} {steps:>6} steps, page loaded in {opened:.1f} s; a step shows in "
                f"{median(times):.0f} ms, 95% within {slow:.0f} ms"
            )
        browser.close()
    return slowest


def time_selectors() -> None:
    producers = [[s for s in (node - 1, node - 3) if s >= 0] for node in range(LADDER)]
    selected = [node % 10 != 9 for node in range(LADDER)]
    for name in (name for name in algorithms() if name != WALK):
        select = partial(SELECTORS[name], producers, selected)
        plain, recorded = (
            1e3 * min(timeit.repeat(call, timer=time.process_time, number=1, repeat=3))
            for call in (select, partial(select, lambda step: None))
        )
        print(f"{name:10} {LADDER:,} nodes: {plain:.0f} ms, or {recorded:.0f} ms with a recorder")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", nargs="?")
    slowest = time_page(model := parser.parse_args().model)
    if not model:
        time_selectors()
    return int(slowest >= MOST_MS)


if __name__ == "__main__":
    sys.exit(main())

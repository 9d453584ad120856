"""Frames a second while panning and zooming a model's layers, at every zoom.

    python benchmarks/frames.py MODEL.onnx [--view layers] [--density 2]

Needs playwright, and chromium on PATH. Each frame gets one wheel event, as from a trackpad. The
rate is that of the browser's own frames, so 60 is the most; "paint" is the renderer's share.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

FLAGS = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
FRAMES = 120
MEASURE = """async ([scale, zooms, frames]) => {
  const view = Whyfuse.graph("explore-graph"), pane = view.panes.at(-1);
  const frame = () => new Promise(requestAnimationFrame);
  pane.showWhole(scale);
  view.moved(pane);
  for (let i = 0; i < 5; i++) await frame();
  const paints = [], times = [];
  view.paint = () => {
    const start = performance.now();
    Object.getPrototypeOf(view).paint.call(view);
    paints.push(performance.now() - start);
  };
  const {x, y, width, height} = pane.canvas.getBoundingClientRect();
  for (let i = 0; i <= frames; i++) {
    const way = i % 20 < 10 ? -1 : 1;
    pane.canvas.dispatchEvent(new WheelEvent("wheel", {
      deltaY: way * (zooms ? 3 : 30), ctrlKey: zooms,
      clientX: x + width / 2, clientY: y + height / 2,
    }));
    times.push(await frame());
  }
  delete view.paint;
  return [1000 * frames / (times.at(-1) - times[0]), paints];
}"""


def measure(url: str, density: float) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        size = {"width": 1600, "height": 900}
        page = browser.new_page(viewport=size, device_scale_factor=density)
        page.goto(url)
        page.wait_for_function("performance.getEntriesByName('whyfuse:painted').length")
        page.wait_for_selector("body:not(.busy)")
        whole = page.evaluate("Whyfuse.graph('explore-graph').wholeScale()")
        print(
            "| Zoom | Panning | Zooming | Paint, median | Paint, slowest |\n|---|---|---|---|---|"
        )
        for scale in [x for x in (2, 1, 0.5, 0.28, 0.2, 0.1, 0.03, 0.01) if x > whole] + [whole]:
            (pan, first), (zoom, second) = (
                page.evaluate(MEASURE, [scale, zooms, FRAMES]) for zooms in (False, True)
            )
            paints = first + second
            print(
                f"| {scale:.1%} | {pan:.0f} | {zoom:.0f} "
                f"| {statistics.median(paints):.1f} ms | {max(paints):.1f} ms |"
            )


def main() -> None:
    cli = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    cli.add_argument("model", type=Path)
    cli.add_argument("--view", default="layers", choices=["overview", "layers", "both"])
    cli.add_argument("--density", type=float, default=1, help="device pixels to a CSS pixel")
    args = cli.parse_args()
    command = [sys.executable, "-m", "whyfuse_app", args.model, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = next(x for x in server.stdout.readline().split() if x.startswith("http"))
            measure(f"{url}?view={args.view}", args.density)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()

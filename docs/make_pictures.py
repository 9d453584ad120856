"""Takes the manual's pictures, all but Learn's. benchmarks/models.py fetches Piper.

python docs/make_pictures.py PIPER.onnx
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

DOCS = Path(__file__).parent
sys.path.append(str(DOCS.parent / "tests"))
from explorer import Explorer, explored  # noqa: E402


def take(explorer: Explorer, name: str) -> None:
    explorer.page.mouse.move(0, 0)
    explorer.page.wait_for_timeout(1000)  # for glides, and for fixes that are being tried
    explorer.page.screenshot(path=DOCS / "images" / f"{name}.png")


def samples(explorer: Explorer) -> None:
    take(explorer.open(), "explore")
    explorer.click("#tab-link-timings")
    explorer.click("#run-button")
    explorer.page.wait_for_selector("#chart-fp16 .bars", timeout=120_000)
    take(explorer, "timings")
    take(explorer.open(model="sample:branchy_net").press("m"), "why")
    explorer.open(tab="compare").click("#choose-onnxruntime")
    explorer.page.wait_for_selector("#compare-agreement", timeout=120_000)
    take(explorer.press("n"), "compare")


def piper(explorer: Explorer) -> None:
    take(explorer.open(), "overview")
    explorer.page.emulate_media(color_scheme="dark")
    explorer.press("/").page.keyboard.type("op:Gelu")
    explorer.page.wait_for_timeout(500)
    explorer.press("Enter").click("#view-both")
    take(explorer, "search")


if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for tour, arguments in ((samples, []), (piper, [sys.argv[1]])):
            page = browser.new_page(viewport={"width": 1600, "height": 900})
            with explored(page, *arguments) as explorer:
                tour(explorer)

"""The Timings tab and debug runs, in a browser."""

import csv
import io
import json
import re

import numpy as np
import onnx

from explorer import explored
from runtime.nets import overflowing_net
from support.export_names import NAMES, oddly_named

PATIENCE_MS = 120_000
SEGMENTER = {"model": "sample:tiny_segmenter", "tab": "timings", "backends": "CpuAcc,CpuRef"}


def run(explorer, until):
    explorer.click("#run-button")
    explorer.page.wait_for_selector(until, timeout=PATIENCE_MS)
    return explorer.settle()


def saved(explorer, selector):
    with explorer.page.expect_download(timeout=PATIENCE_MS) as download:
        explorer.page.click(selector)
    return download.value.suggested_filename, download.value.path().read_bytes()


def column(explorer, number):
    return explorer.page.locator(f".layer-times td:nth-child({number})").all_inner_texts()


def test_a_run_fills_the_charts_and_the_table_which_select_in_the_graph(explorer):
    page = explorer.open(**SEGMENTER).page
    assert "Not measured" in explorer.text("#timings-total")
    run(explorer, "#chart-substitutions .bars")
    assert re.match(r"[\d.,]+ ms median of \d+ runs", explorer.text("#timings-total"))
    lanes = page.locator("#chart-timeline .ytick").all_text_contents()
    assert [lane[:6] for lane in lanes] == ["CpuAcc", "CpuRef"]

    times = [float(text.split()[0]) for text in column(explorer, 5)]
    assert (len(times), times) == (6, sorted(times, reverse=True))
    explorer.click("#sort-name")
    assert column(explorer, 2) == sorted(column(explorer, 2))
    explorer.click(".layer-times tr:has-text('context.cumsum')")
    assert explorer.text("#timings-selection .subject") == "context.cumsum"

    bar = page.locator("#chart-timeline .point").first
    bar.scroll_into_view_if_needed()
    bar.hover(force=True)
    page.wait_for_selector("#chart-timeline.selects")
    bar.click(force=True)
    page.wait_for_selector("#timings-selection .subject:text-is('CpuAcc · split 1')")
    assert explorer.view("view.selection.kind", "timings-graph") == "group"

    name, table = saved(explorer, "#save-csv")
    assert (name, b"context.cumsum" in table) == ("Tiny_segmenter.timings.csv", True)
    events = json.loads(saved(explorer, "#save-trace")[1])["traceEvents"]
    assert "CpuRef · split 1" in {event["name"] for event in events}

    explorer.click("#option-debug")
    assert "Not measured" in explorer.text("#timings-total")
    assert not page.locator("#chart-timeline .point, .layer-times").count()


def test_an_overflow_is_named_inspected_and_fixed(page, tmp_path):
    model, feeds = overflowing_net()
    onnx.save(model, tmp_path / "m.onnx")
    np.savez(tmp_path / "wrong.npz", z=feeds["x"])
    np.savez(tmp_path / "large.npz", **feeds)

    def choose(name):
        with page.expect_file_chooser() as chooser:
            page.click("#choose-inputs")
        chooser.value.set_files(tmp_path / name)
        page.wait_for_selector(f"#controls-inputs :text('{name}')")

    with explored(page, tmp_path / "m.onnx", "--fp16", "--debug") as explorer:
        explorer.open(tab="timings")
        choose("wrong.npz")
        assert "choose from x" in run(explorer, "#timings-notes .card-alert").text("#timings-notes")
        choose("large.npz")
        assert "squares" in run(explorer, "#fix-numbers").text("#bad-numbers")

        explorer.click("#tab-link-explore")
        explorer.click("#bad-numbers button.chip:text-is('squares')")
        assert explorer.text(".values .bad") != "0"
        assert page.is_visible(".values .histogram > div >> nth=0")
        explorer.click("#colour-error")
        assert explorer.keys["colour"] == "error"
        squares = np.load(io.BytesIO(saved(explorer, ".values [data-save]")[1]))
        assert (np.isinf(squares) == (feeds["x"] ** 2 > 65520)).all()

        explorer.click("#fix-numbers")
        assert explorer.keys["fp32.squares"] == "1"
        assert "No layer overflows" in run(explorer, "#bad-numbers .card").text("#bad-numbers")


def test_names_stay_text_in_the_table_and_the_csv(page, tmp_path):
    onnx.save(oddly_named(), tmp_path / "m.onnx")
    with explored(page, tmp_path / "m.onnx", "--backends", "CpuAcc,CpuRef") as explorer:
        run(explorer.open(tab="timings"), ".layer-times")
        assert set(NAMES[:4]) < set(column(explorer, 2))
        cells = [*csv.reader(io.StringIO(saved(explorer, "#save-csv")[1].decode()))]
        assert "'=SUM(A1)" in {cell for row in cells for cell in row}
        assert page.evaluate("window.ran") is None

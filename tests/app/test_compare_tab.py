"""The Compare tab's three forms, in a browser."""

import json

import numpy as np
import onnx
from onnx import helper

import whyfuse
from support.net import Net
from whyfuse_app.store.samples import samples

GRAPH = "compare-graph"
MARKUP = "<img src=x onerror=alert(1)>"


def counts(explorer):
    return " ".join(explorer.text(".counts").split())


def wait_for(explorer, selector):
    explorer.page.wait_for_selector(selector, timeout=60_000)
    explorer.settle()


def choose_file(explorer, model, path):
    onnx.save(model, path)
    with explorer.page.expect_file_chooser() as chooser:
        explorer.page.click("#with-file")
    chooser.value.set_files(path)


def saved(explorer, kind, folder):
    explorer.page.click("#export")
    with explorer.page.expect_download() as download:
        explorer.page.click(f"#export-{kind}")
    download.value.save_as(folder / f"saved.{kind}")
    return folder / f"saved.{kind}"


def test_two_files(explorer, tmp_path):
    model = whyfuse.optimize(samples()[0].path).to_onnx()
    model.graph.node[-1].op_type, model.graph.node[-1].name = "Tanh", MARKUP
    choose_file(explorer.open(tab="compare"), model, tmp_path / "edited.onnx")
    wait_for(explorer, "#compare-agreement")
    assert counts(explorer) == "10 → 8 nodes Regions: 2 replaced 6 same"
    assert "The outputs differ" in explorer.text("#compare-agreement")

    explorer.click("#compare-next")
    assert explorer.text("#compare-region") == "Pad + Conv + BatchNorm → Conv"
    assert explorer.view("view.selection.pane", GRAPH) == "before"
    explorer.click("#compare-part")
    assert explorer.text("#compare-where") == "2 of 2"
    assert "first part here" in explorer.text("#compare-inspector")
    assert explorer.page.locator("#compare-inspector img").count() == 0
    explorer.page.keyboard.press("n")
    assert explorer.settle().text("#compare-where") == "1 of 2"

    regions = json.loads(saved(explorer, "json", tmp_path).read_text())["regions"]
    assert regions[0] == {"kind": "replaced", "before": [0, 1, 2], "after": [0], "uncertain": False}
    explorer.click("#compare-swap")
    wait_for(explorer, ".counts:has-text('8 → 10')")

    explorer.page.goto(saved(explorer, "html", tmp_path).as_uri())
    explorer.page.wait_for_selector("text=Conv → Pad + Conv + BatchNorm")
    assert explorer.page.locator(".graph-pane").count() == 2


def test_onnxruntime_takes_one_click(explorer):
    explorer.open(tab="compare").click("#choose-onnxruntime")
    wait_for(explorer, "#compare-profile")
    assert counts(explorer) == "10 → 6 nodes Regions: 2 replaced 4 same"
    assert "CPU took 6 nodes" in explorer.text("#compare-profile")
    explorer.click("#among-neither-0")
    assert "also read by block1.add" in explorer.text("#compare-inspector")
    assert "not ONNX Runtime's own" in explorer.text("#compare-inspector")
    explorer.click("#tint-time")
    assert explorer.view("view.colouring", GRAPH) == "time"

    explorer.pick(1, graph=GRAPH, pane="after")
    assert explorer.text("#compare-region") == "Pad + Conv + BatchNorm + Relu → FusedConv"
    explorer.click("#level-basic")
    wait_for(explorer, "#among-whyfuse-0")
    assert "FusedConv" not in explorer.text("#compare-summary")


def test_a_baseline_stays_while_the_options_change(explorer):
    explorer.open(tab="compare").click("#choose-baseline")
    assert explorer.text("#compare-verdict") == "Every layer is the same."
    explorer.click("#backend-GpuAcc")
    explorer.click("#rule-fuse-activation")
    assert counts(explorer).startswith("6 → 8 layers 3 subgraphs 2 copies")
    assert explorer.text("#among-moves-0").split() == ["GpuAcc", "→", "CpuAcc", "9", "nodes"]
    explorer.click("#among-went-0")
    assert explorer.text("#compare-where") == "1 of 2"

    explorer.click("#compare-start")
    wait_for(explorer, "#compare-timing")
    assert " ms" in explorer.text("#compare-timing")
    explorer.page.reload()
    wait_for(explorer, "#among-moves-0")
    explorer.click("#compare-keep")
    assert explorer.text("#compare-verdict") == "Every layer is the same."
    assert not explorer.page.is_visible("#compare-timing")


def endless():
    net = Net()
    value = helper.make_tensor_value_info
    ends = [[value(f"go{n}", 9, []), value(f"x{n}", 1, None)] for n in (0, 1)]
    nodes = [
        helper.make_node("Identity", ["go0"], ["go1"]),
        helper.make_node("Cos", ["x0"], ["x1"]),
    ]
    body = helper.make_graph(nodes, "body", [value("i", 7, []), *ends[0]], ends[1])
    return net.model(net.op("Loop", np.int64(2**60), np.bool_(True), net.input(), body=body))


def test_a_comparison_that_never_ends_can_be_cancelled_and_done_without_a_run(explorer, tmp_path):
    onnx.save(endless(), tmp_path / "endless.onnx")
    explorer.open(tab="compare").upload(tmp_path / "endless.onnx")
    wait_for(explorer, "#picker-title:has-text('endless')")
    explorer.click("#choose-onnxruntime")
    explorer.page.wait_for_selector("text=Profiling…")
    explorer.click("#compare-cancel")
    assert "was cancelled" in explorer.text("#compare-cover")
    explorer.click("#compare-runs")
    wait_for(explorer, "#compare-profile")
    assert counts(explorer).startswith("1 node")


def test_unrelated_and_damaged_files(explorer, tmp_path):
    net = Net()
    other = net.model(net.op("MatMul", net.input("x", [2, 5]), net.weight(5, 3)))
    choose_file(explorer.open(tab="compare"), other, tmp_path / "other.onnx")
    wait_for(explorer, "#compare-verdict")
    assert explorer.text("#compare-verdict").endswith("other.onnx have nothing in common.")

    (tmp_path / "notes.onnx").write_text("not a model")
    with explorer.page.expect_file_chooser() as chooser:
        explorer.page.click("#compare-pick")
    chooser.value.set_files(tmp_path / "notes.onnx")
    wait_for(explorer, "#notice:has-text('notes.onnx is not an ONNX model')")
    assert "other.onnx" in explorer.text("#compare-controls")

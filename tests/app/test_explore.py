"""The Explore tab, in a browser."""

import re

import pytest

import whyfuse
from whyfuse_app.store.samples import samples

RESULT = whyfuse.optimize(samples()[0].path)
IDS = {
    layer.name: layer.id
    for stage in RESULT.stages.values()
    for layer in stage.graph.layers.values()
}


def counts(explorer):
    return " ".join(explorer.text(".counts").split())


def marked(explorer):
    return explorer.view("view.marks.nodes")


def test_it_opens_on_a_split_a_fusion_and_a_miss(explorer):
    assert counts(explorer.open()) == "10 → 6 layers 3 subgraphs 2 copies 1 missed fusion"
    assert explorer.view("view.panes.length") == 2
    assert explorer.paints == 1
    assert explorer.view("view.selection.id") == IDS["block1.conv"]
    assert "Relu was not fused" in explorer.text("#inspector .card h3")


@pytest.mark.parametrize("sample", samples(), ids=lambda sample: sample.ref)
def test_every_switch_redraws(explorer, sample):
    explorer.open(model=sample.ref, view="layers")
    controls = "option-fp16 backend-NpuAcc layout-NHWC option-debug selector-per-layer"
    for control in [*controls.split(), "rule-fuse-activation", "view-both", "stage-Select"]:
        if control.startswith("rule") and not explorer.page.is_visible(f"#{control}"):
            explorer.click("#open-rules")
        paints = explorer.paints
        explorer.click(f"#{control}")
        assert explorer.paints == paints + 1, control


def test_a_miss_shows_its_checklist_and_marks_its_culprit(explorer):
    explorer.open().pick(IDS["block1.conv"])
    assert "Relu was not fused" in explorer.text("#inspector .card h3")
    assert "2 readers" in explorer.text(".checks [data-passed=false]")
    assert explorer.page.locator(".checks [data-passed=true]").count() > 3
    assert marked(explorer) == [IDS["block1.add"]]
    explorer.click("#inspector .card >> button:text-is('block1.add')")
    assert explorer.view("view.selection.id") == IDS["block1.add"]


def test_a_fix_fuses_and_can_be_undone(explorer):
    explorer.open().page.click("#picker-title")
    explorer.click("text=Branchy net")
    explorer.click("#next-miss")
    assert "fuses 1 site" in explorer.text(".fix")
    explorer.click(".fix")
    assert counts(explorer).endswith("0 missed fusions")
    assert explorer.page.get_attribute("#option-freeze", "aria-checked") == "true"
    explorer.click("#open-history")
    assert "fold-batch-norm merged" in explorer.text("#inspector")
    explorer.click("#notice >> text=Undo")
    assert counts(explorer).endswith("1 missed fusion")
    assert "freeze" not in explorer.keys


def test_a_source_node_says_where_it_went_and_is_followed_there(explorer):
    explorer.open().pick(IDS["stem.bn"], pane="before")
    assert "now in stem.conv" in explorer.text("#inspector")
    explorer.click("#view-layers")
    assert explorer.view("view.selection.id") == IDS["stem.conv"]


def test_a_subgraph_shows_its_edge_and_what_splits_it(explorer):
    explorer.open().pick(2, kind="group")
    assert explorer.text(".subject") == "GpuAcc · split 2"
    assert re.search("context.cumsum.out.*scores", explorer.text("#inspector"), re.DOTALL)
    assert marked(explorer) == [IDS["context.cumsum"]]
    assert len(explorer.view("view.marks.edges")) == 4  # through both copies


def test_two_layers_say_why_they_were_not_fused(explorer):
    explorer.open().pick(IDS["block1.add"])
    explorer.pick(IDS["context.cumsum"], shift=True)
    assert "No rule joins Add and CumSum" in explorer.text("#inspector")


def test_a_pin_moves_a_layer_until_it_is_removed(explorer):
    explorer.open().pick(IDS["block1.relu"])
    explorer.click("#open-pin")
    explorer.click("#pin-CpuAcc")
    assert "1 layer" in explorer.text("#backend-CpuAcc")
    explorer.click(".override .remove")
    assert "layer" not in explorer.text("#backend-CpuAcc")


def test_backends_move_by_key_and_by_drag(explorer):
    page = explorer.open().page
    page.focus("#move-CpuRef")
    for _ in range(2):
        page.keyboard.press("ArrowUp")
        explorer.settle()
    assert explorer.keys["backends"] == "-NpuAcc,CpuRef,GpuAcc,CpuAcc"
    page.drag_and_drop("#move-CpuAcc", "#move-NpuAcc")
    assert explorer.settle().keys["backends"] == "CpuAcc,-NpuAcc,CpuRef,GpuAcc"
    assert "5 layers" in explorer.text(".backends li")


def test_a_size_is_set_refused_and_taken_back(explorer):
    page = explorer.open().page
    for typed in ("2", "many"):
        page.fill(".field input", typed)
        page.keyboard.press("Enter")
        assert explorer.settle().keys["dim.batch"] == "2"
    assert "whole number" in explorer.text("#notice")
    page.wait_for_function("document.querySelector('.field input').value === '2'")
    page.go_back()
    page.wait_for_function("document.querySelector('.field input').value === ''")


def test_findings_and_substitutions_open(explorer):
    explorer.open(model="sample:tiny_segmenter").click("#findings >> text=CumSum splits")
    explorer.page.wait_for_selector("text=With CumSum, GpuAcc would have 1 subgraph")
    assert marked(explorer) == [IDS["context.cumsum"]]
    explorer.click("#open-substitutions")
    explorer.click("#open-rule-fold-pad")
    assert explorer.text(".mini").split()[:3] == ["Pad", "Conv", "BatchNorm"]


def test_a_layer_without_a_backend_is_an_error_and_nothing_runs(explorer):
    explorer.open(model="sample:tiny_segmenter", backends="GpuAcc")
    assert "No backend takes" in explorer.text("#problems")
    assert not explorer.page.locator("#run-button").count()


def test_times_are_measured_and_stay_with_their_options(explorer):
    page = explorer.open(
        model="sample:tiny_segmenter", backends="NpuAcc,CpuRef", **{"dim.batch": 1}
    ).page
    explorer.click("#run-button")
    explorer.click("#run-button:text-is('Cancel')")
    assert explorer.text("#run-button") == "Run"
    explorer.click("#run-button")
    page.wait_for_selector(".run-bars", timeout=120_000)
    assert re.match(r"[\d.,]+ ms\* median of \d+ runs · \S", explorer.text("#run-strip"))
    assert "stand-in for NpuAcc" in explorer.text("#run-strip")
    explorer.settle().click("#colour-time")
    assert "the slowest subgraph" in explorer.text("#legend")
    explorer.click(".run-bars button[title^=CpuRef]")
    assert explorer.text(".subject").startswith("CpuRef")
    assert " ms on " in explorer.text("#inspector")
    explorer.click("#layout-NHWC")
    assert " ms" not in explorer.text(".tab-frame")
    explorer.click("#layout-NCHW")
    assert page.is_visible(".run-bars")

"""The Learn tab in a real browser."""

from urllib.request import urlopen

import onnx
import pytest

from support.net import Net
from whyfuse_app.learn.lesson import lessons

GRAPH = "learn-graph"
IDS = """(({nodes, strings}) => Object.fromEntries(
    Array.from(nodes.id, (id, i) => [strings[nodes.title[i]], id])))(view.panes.at(-1).drawing)"""


def choose(explorer, key, value):
    explorer.click(f'[id="try.{key}-{value}"]')


def click_layers(explorer, *titles):
    for title in titles:
        explorer.pick(explorer.view(IDS, GRAPH)[title], graph=GRAPH)


def counts(explorer):
    return " ".join(explorer.text("#learn-head .counts").split())


def step_to(explorer, words):
    for _ in range(60):
        explorer.page.keyboard.press("ArrowRight")
        if words in explorer.text("#step-why"):
            return
    pytest.fail(f"No step says {words!r}.")


def groups(explorer):
    return [" ".join(x.split()) for x in explorer.page.locator("#step-groups li").all_inner_texts()]


def test_a_lesson_from_prediction_to_the_next(explorer):
    explorer.open(tab="learn", learn="chain")
    assert counts(explorer) == "4 layers"
    explorer.click("#learn-answer-0")
    assert "Not quite" in explorer.text("#learn-right")
    assert counts(explorer) == "4 layers 3 subgraphs 2 copies"
    click_layers(explorer, "Abs")
    assert "Why split 2" in explorer.text("#learn-aside")

    explorer.click("#learn-onward")
    choose(explorer, "set-conv2", "CpuRef")
    choose(explorer, "set-abs", "CpuRef")
    assert counts(explorer) == "4 layers 2 subgraphs 1 copy"
    assert "Solved" not in explorer.text("#learn-right")
    choose(explorer, "set-conv2", "GpuAcc")
    assert "Solved" in explorer.text("#learn-right")

    explorer.click("#learn-step")
    explorer.page.keyboard.press("End")
    assert groups(explorer) == ["id 1 conv1 conv2"]
    explorer.click("#learn-back")
    explorer.click("#learn-onward")
    assert explorer.text(".learn-heading h2") == "The diamond"
    assert "✓" in explorer.text("#learn-to-chain")


def test_every_lesson_fits_a_projector_without_scrolling(explorer):
    hidden = """[...document.querySelectorAll('#learn .left, #learn .right, #learn-aside')]
        .map((column) => column.scrollHeight - column.clientHeight)"""
    explorer.open(tab="learn")
    for name in lessons():
        for button in (f"#learn-to-{name}", "#learn-answer-0", "#learn-onward"):
            explorer.click(button)
            assert explorer.page.evaluate(hidden) == [0, 0, 0], (name, button)


def test_the_stepper_draws_a_refused_merge_and_its_link_keeps_the_step(explorer):
    page = explorer.open(tab="learn", learn="stepper", **{"try.algorithm": "connected"}).page
    step_to(explorer, "Refused")
    ids, position = explorer.view(IDS, GRAPH), explorer.text("#step-count")
    a, b, c, d = (ids[name] for name in "abcd")
    assert "refuse" in explorer.text(".learn-code [aria-current]")
    assert explorer.view("view.marks.edges", GRAPH) == [[a, c], [c, d]]
    assert explorer.view("view.overlay.arcs", GRAPH) == [[d, a, "as one"]]
    assert explorer.view("view.overlay.edge", GRAPH) == [b, d]
    page.wait_for_function("performance.getEntriesByName('whyfuse:step').length")

    page.keyboard.press("End")
    assert groups(explorer) == ["group 1 a b", "group 2 d"]
    page.fill("#step-slider", position.split()[0])
    assert groups(explorer) == ["group 1 a b"]
    page.wait_for_function("(step) => location.search.endsWith(step)", arg=f"step={position[:2]}")
    explorer.open(**explorer.keys)
    assert explorer.text("#step-count") == position

    choose(explorer, "algorithm", "sequence")
    assert explorer.text("#step-count") == "0 / 7"
    page.click("#step-speed", click_count=2)
    page.keyboard.press("Space")
    page.wait_for_selector("#step-why:has-text('Done')")
    assert groups(explorer) == ["group 1 a", "group 2 b", "group 3 d"]


def test_the_stepper_opens_on_an_uploaded_model_whose_names_stay_text(explorer, tmp_path):
    net, name = Net(), "<img src=x onerror=alert(1)>{id}"
    x = net.conv(net.input(), name=name)
    for _ in range(40):
        x = net.op("Sin", net.op("Erf", x))
    onnx.save(net.model(), tmp_path / "mine.onnx")
    explorer.open(tab="learn", learn="stepper", **{"try.on": "model"})
    explorer.upload(tmp_path / "mine.onnx")
    explorer.page.wait_for_selector(".learn-heading:has-text('mine.onnx')")
    step_to(explorer.settle(), name)

    explorer.open(**{**explorer.keys, "try.around": "81", "step": "999"})
    assert len(explorer.view(IDS, GRAPH)) == 30
    assert "41 subgraphs" in explorer.text("#step-why")
    assert groups(explorer)[-1] == "id 41 sin40"


def test_a_sandbox_is_built_from_nothing_and_opens_in_explore(explorer):
    explorer.open(tab="learn", learn="sandbox")
    for button in ("#learn-graph-empty", *["#learn-add"] * 4):
        explorer.click(button)
    assert counts(explorer) == "4 layers 1 subgraph 0 copies"
    click_layers(explorer, "b")
    assert counts(explorer) == "4 layers 3 subgraphs 2 copies"
    choose(explorer, "tool", "remove")
    click_layers(explorer, "d")
    choose(explorer, "tool", "edge")
    click_layers(explorer, "a", "c")
    assert explorer.keys["sketch"] == "a:gpu,b:ref:a,c:gpu:b.a"

    click_layers(explorer, "c", "a")
    assert "c already needs a" in explorer.text("#learn-right .card-alert")
    assert explorer.keys["sketch"] == "a:gpu,b:ref:a,c:gpu:b.a"
    explorer.click("#learn-cut-b-c")
    assert counts(explorer) == "3 layers 2 subgraphs 1 copy"
    explorer.page.go_back()
    explorer.page.wait_for_selector("#learn-cut-b-c")

    explorer.click("#learn-explore")
    explorer.page.wait_for_selector("#tab-explore .counts")
    assert "3 subgraphs 2 copies" in " ".join(explorer.text("#tab-explore .counts").split())


def test_arrow_keys_move_in_a_sandbox_and_only_enter_edits(explorer):
    page = explorer.open(tab="learn", learn="sandbox", sketch="a:gpu").page
    page.focus("#learn-graph .graph-pane canvas")
    for key in ("ArrowDown", "ArrowDown", "ArrowUp"):
        page.keyboard.press(key)
    assert explorer.settle().keys["sketch"] == "a:gpu"
    page.keyboard.press("Enter")
    assert explorer.settle().keys["sketch"] == "a:ref"


def test_groups_by_hand_are_judged_and_selectors_compared(explorer):
    explorer.open(tab="learn", learn="sandbox", **{"try.view": "group"})
    assert "1 above the minimum" in explorer.text("#learn-right")
    click_layers(explorer, "a", "b")
    assert "Valid, and the minimum" in explorer.text("#learn-right")
    click_layers(explorer, "a", "d")
    assert "Not valid: a cycle" in explorer.text("#learn-right")
    assert len(explorer.view("view.marks.edges", GRAPH)) == 2

    explorer.click("#learn-graph-branches")
    choose(explorer, "view", "compare")
    assert explorer.page.locator("#learn-foot h3").all_inner_texts() == [
        "Split id: 3 subgraphs",
        "Connected: 4 subgraphs",
        "Sequence: 6 subgraphs",
    ]
    assert explorer.view("view.panes.length", GRAPH) == 3


def test_a_lessons_graph_is_served_as_a_model(server):
    with urlopen(f"{server.rstrip('/')}/learn/sketch.onnx?learn=diamond") as response:
        model = onnx.load_from_string(response.read())
    assert [node.name for node in model.graph.node] == ["conv", "scan", "add"]

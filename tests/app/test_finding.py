"""Finding one's way in the Explore tab, and its habits, in a browser."""

import onnx

from explorer import explored
from support.towers import loop_with_a_choice, tower
from whyfuse_app.store.samples import samples

MARKUP = "<img src=x onerror=console.error(1)>"
TITLES = """Array.from(view.panes.at(-1).drawing.nodes.title,
  (at) => view.panes.at(-1).drawing.strings[at])"""
UNLABELLED = """[...document.querySelectorAll("button, input, summary, canvas[tabindex]")]
  .filter((x) => !(x.textContent.trim() || x.ariaLabel || x.closest("label")))
  .map((x) => x.outerHTML)"""


def opened(explorer, path, model):
    onnx.save(model, path)
    explorer.open().upload(path)
    explorer.page.wait_for_selector(f"#picker-title >> text={path.name}")
    return explorer.settle()


def place(explorer):
    return explorer.view("view.locate(view.selection)")


def test_a_big_model_is_read_opened_searched_and_linked(explorer, tmp_path):
    page = opened(explorer, tmp_path / "tower.onnx", tower(suffix=MARKUP)).page
    assert "GpuAcc 5 subgraphs" in " ".join(explorer.text(".shares").split())
    assert explorer.text("#splitters") == "CumSum × 4"
    titles = explorer.view(TITLES)
    assert titles[2:4] == ["GpuAcc · split 1", "CpuRef · split 1"]

    box = explorer.view("view.locate({id: view.panes[0].drawing.nodes.id[2]})")
    page.mouse.dblclick(box["x"] + 20, box["y"] + 10)
    assert f"/encoder{MARKUP}/layer.0" in explorer.settle().view(TITLES)
    assert abs(place(explorer)["y"] - box["y"]) < 40  # it opened in place
    explorer.press("Backspace")
    assert explorer.view(TITLES) == titles

    explorer.press("/")
    page.keyboard.type("layer.33/ relu")
    assert explorer.settle().text("#search-tally") == "2"
    assert explorer.text(".match b") == f"/encoder{MARKUP}/layer.33/attention/Conv"
    explorer.press("Enter", "Escape", "n")
    assert explorer.text(".subject").endswith("layer.33/output/Conv")
    assert (explorer.text("#search-tally"), len(explorer.view("view.marks.noted.after"))) == (
        "2 of 2",
        2,
    )
    page.wait_for_function("Whyfuse.graph('explore-graph').frame === null")
    was = place(explorer)
    assert 100 < was["y"] < 700
    explorer.click("#option-fp16")
    assert place(explorer) == was
    assert explorer.text("#change").startswith("fp16 on: 0 → 10 converts")

    keys, titles = explorer.keys, explorer.view(TITLES)
    page.reload()
    page.wait_for_selector(".subject")
    assert (explorer.settle().keys, explorer.view(TITLES)) == (keys, titles)
    assert page.input_value("#search-input") == "layer.33/ relu"
    explorer.press("3")
    assert explorer.view("view.panes[0].linked.size") == 2  # the Conv and the Relu that it was
    explorer.press("f")
    assert explorer.view("view.panes[1].drawing.count") < 10
    page.go_back()
    page.wait_for_selector("#focus-more", state="detached")
    assert not page.locator("img").count()
    assert page.evaluate(UNLABELLED) == []


def test_stages_and_their_rewrites_are_stepped_through_by_key(explorer):
    explorer.open().press("[")
    assert explorer.keys["stage"] == "Substitute"
    assert "2 layers changed" in explorer.text("#trail")
    assert len(explorer.view("view.marks.noted.after")) == 2
    explorer.page.keyboard.type("..")  # sooner than the server answers
    explorer.page.wait_for_selector("#trail >> text=Rewrite 2 of 2")
    assert "head.conv and head.sigmoid became head.conv" in explorer.settle().text("#inspector")
    assert explorer.view("view.panes.map((pane) => pane.marked.noted.size)") == [2, 1]
    explorer.press("Backspace", "]", "m", "ArrowDown", "ArrowDown")
    assert explorer.text(".subject") == "block1.add"
    explorer.press("ArrowDown")
    copy = explorer.keys["sel"]
    explorer.click("#option-fp16")
    assert explorer.keys["sel"] != copy
    assert explorer.text(".subject").endswith("@CpuRef")

    explorer.press("t", "?")
    assert "Next missed fusion" in explorer.text("#shortcuts")
    explorer.page.reload()
    assert explorer.page.get_attribute("html", "data-theme") == "dark"


def test_layers_are_looked_into_and_their_numbers_read(explorer, tmp_path):
    opened(explorer, tmp_path / "loop.onnx", loop_with_a_choice()).pick(2)
    explorer.press("Enter")
    explorer.pick(explorer.view(TITLES).index("If"))
    explorer.click("text=Inside else_branch")
    assert "Sub" in explorer.view(TITLES)
    explorer.press("Backspace", "Backspace")
    assert (explorer.text(".subject"), "inside" in explorer.keys) == ("loop", False)

    explorer.open(model="sample:quantized_net", q="op:conv", hit=0, go=1, open="weights")
    explorer.page.wait_for_selector(".histogram")
    explorer.settle().click("#open-quantization")
    explorer.click("#open-manual")
    for words in ("Standard deviation", "Zero point", "convolution operator"):
        assert words in explorer.text("#inspector")

    explorer.open(model="sample:tiny_segmenter", backends="NpuAcc,CpuRef", **{"dim.batch": 1})
    explorer.press("/", *"precomp", "Enter")
    explorer.click("text=Look inside")
    assert "Conv" in explorer.view(TITLES)


def test_a_model_that_is_exported_again_is_offered_and_keeps_the_settings(page, tmp_path):
    path, model = tmp_path / "net.onnx", onnx.load(samples()[0].path)
    onnx.save(model, path)
    with explored(page, path) as explorer:
        explorer.open().press("m")
        explorer.click("#option-fp16")
        first = model.graph.node[0]
        model.graph.node.insert(0, onnx.helper.make_node("Softmax", first.input[:1], ["soft"]))
        model.graph.node[1].input[0] = "soft"
        onnx.save(model, path)
        explorer.click("#notice >> text=Reload")
        assert explorer.text(".counts").startswith("11 → 7")
        assert (explorer.keys["fp16"], explorer.text(".subject")) == ("1", "block1.conv")
        assert explorer.text("#change").startswith("Reloaded: 6 → 7 layers")


def test_halving_the_pane_keeps_the_selection_and_shows_what_it_was(explorer):
    explorer.open(model="sample:transformer_block", view="layers", q="op:attention", hit=0, go=1)
    explorer.view("view.panes[0].camera.x += 300")
    explorer.click("#view-both")
    explorer.page.wait_for_function("Whyfuse.graph('explore-graph').frame === null")
    in_view = """view.panes.map(({drawing, camera, picked, linked}) =>
      [...linked, ...picked.map(({index}) => index)].some((node) => {
        const {x, y} = drawing.centre(node);
        return WhyfuseGraph.holds(camera.visible(), x, y);
      }))"""
    assert explorer.view(in_view) == [True, True]

"""The page round every tab: its URL, its files and its errors."""

import onnx
import pytest

from explorer import Explorer, started
from whyfuse.backends import profile_text
from whyfuse_app.store.samples import samples

SEGMENTER = samples()[0].path
MARKUP = "<img src=x onerror=console.error(1)></script>{0}&\"'"


def test_reload_and_back_restore_the_view(explorer):
    explorer.open()
    explorer.click("#option-fp16")
    explorer.click("#stage-Assign")
    explorer.pick(5)
    assert explorer.keys == {
        "v": "1",
        "model": "sample:tiny_segmenter",
        "fp16": "1",
        "stage": "Assign",
        "sel": "after.node.5",
    }
    explorer.page.reload()
    explorer.page.wait_for_selector("#inspector >> text=block1.conv")
    explorer.settle()
    assert explorer.view("view.selection.id") == 5
    assert explorer.page.get_attribute("#option-fp16", "aria-checked") == "true"
    explorer.page.go_back()
    explorer.page.wait_for_selector("#stage-Copies[aria-current]")
    explorer.page.go_back()
    explorer.page.wait_for_selector("#option-fp16[aria-checked=false]")


def test_two_tabs_leave_each_other_alone(explorer, browser, server):
    explorer.open()
    with browser.new_context() as context:
        other = Explorer(context.new_page(), server).open(model="sample:branchy_net")
        other.click("#option-debug")
        explorer.click("#backend-GpuAcc")
        assert "9 layers" in other.text("#backend-GpuAcc")
        assert "5 layers" in explorer.text("#backend-CpuAcc")
        assert explorer.page.get_attribute("#option-debug", "aria-checked") == "false"


def test_explore_comes_back_as_it_was_from_every_tab(explorer):
    explorer.open().pick(5)
    for link in explorer.page.locator("#tab-links button").evaluate_all(
        "all => all.map(x => x.id)"
    ):
        explorer.click(f"#{link}")
        assert explorer.page.is_visible(f"#tab-{link.removeprefix('tab-link-')}")
        explorer.click("#tab-link-explore")
        assert explorer.view("view.selection.id") == 5


def test_quick_clicks_all_count_and_keep_the_focus(explorer):
    explorer.open()
    ids = ["option-fp16", "option-debug", "option-fp16", "backend-GpuAcc", "backend-CpuAcc"]
    explorer.page.focus("#backend-CpuAcc")
    explorer.page.evaluate("(ids) => ids.forEach((id) => document.getElementById(id).click())", ids)
    explorer.settle()
    assert explorer.keys["backends"] == "-NpuAcc,-GpuAcc,-CpuAcc,CpuRef"
    assert ("fp16" in explorer.keys, "debug" in explorer.keys) == (False, True)
    assert explorer.page.evaluate("document.activeElement.id") == "backend-CpuAcc"


def test_the_page_asks_no_other_host_and_loads_no_charts(explorer, server):
    asked = []
    explorer.page.on("request", lambda request: asked.append(request.url))
    explorer.open().click("#option-fp16")
    assert all(url.startswith(server) for url in asked)
    assert not [url for url in asked if "plotly" in url or "dash_table" in url]


@pytest.mark.parametrize(
    ("name", "content", "sentence"),
    [
        ("empty.onnx", b"", "empty.onnx is empty."),
        ("notes.txt", b"hello there", "notes.txt is not an ONNX model."),
        ("cut.onnx", SEGMENTER.read_bytes()[:900], "cut.onnx is cut short"),
        ("mine.toml", b"format = 1\nnmae = 'Mine'", "mine.toml: nmae is not a known key"),
    ],
    ids=lambda value: value if isinstance(value, str) and " " not in value else "",
)
def test_a_bad_file_gets_its_sentence_and_changes_nothing(
    explorer, tmp_path, name, content, sentence
):
    (tmp_path / name).write_bytes(content)
    keys, paints = explorer.open().keys, explorer.paints
    explorer.upload(tmp_path / name)
    explorer.page.wait_for_selector("#notice[data-tone=alert]:visible")
    assert explorer.text("#notice p").startswith(sentence)
    assert (explorer.settle().keys, explorer.paints) == (keys, paints)
    explorer.click("#option-fp16")
    assert explorer.keys == keys | {"fp16": "1"}
    assert not explorer.page.is_visible("#notice")


def test_the_last_backend_cannot_be_switched_off(explorer):
    explorer.open(model="sample:tiny_segmenter", backends="CpuRef").click("#backend-CpuRef")
    assert explorer.text("#notice p").startswith("No backend is chosen")
    assert explorer.keys["backends"] == "CpuRef"
    assert not explorer.page.locator("[data-pending]").count()


def test_a_link_that_cannot_be_opened_says_why_and_shows_a_sample(explorer):
    explorer.open(model="upload:0123", v="1")
    assert "no longer here" in explorer.text("#notice p")
    assert explorer.keys["model"] == "sample:tiny_segmenter"


def test_a_model_comes_with_its_weights(explorer, tmp_path):
    path = tmp_path / "z net.onnx"
    onnx.save(onnx.load(SEGMENTER), path, save_as_external_data=True, location="a.data")
    explorer.open().upload(path)
    explorer.page.wait_for_selector("#problems >> text=is missing")
    explorer.upload(tmp_path / "a.data")  # late, or with the model
    explorer.page.wait_for_selector("#problems >> text=is missing", state="detached")
    first = explorer.settle().keys["model"]
    explorer.upload(tmp_path / "a.data", path)
    explorer.page.wait_for_url(lambda url: first not in url)
    assert not explorer.settle().text("#problems")
    assert explorer.settle().text("#picker-title") == "z net.onnx"


def test_a_dropped_profile_goes_first_and_replaces_its_earlier_self(explorer):
    drop = """(text) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([text], "mine.toml"));
      document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    explorer.open()
    for like, layers in (("CpuAcc", 5), ("CpuRef", 9)):
        explorer.page.evaluate(
            drop, profile_text(like).replace(f'name = "{like}"', 'name = "Mine"')
        )
        explorer.page.wait_for_selector(f".backends li:first-child >> text={layers} layers")
        assert explorer.settle().text(".backends").count("Mine") == 1


def test_markup_in_names_stays_text(explorer, tmp_path):
    model = onnx.load(SEGMENTER)
    for node in model.graph.node:
        node.name += MARKUP
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = MARKUP
    onnx.save(model, tmp_path / "odd.onnx")
    explorer.open().upload(tmp_path / "odd.onnx")
    explorer.page.wait_for_selector("#picker-title >> text=odd.onnx")
    explorer.settle().click("#next-miss")
    for selector in ("#open-pin", "#pin-CpuRef", "#open-facts"):
        explorer.click(selector)
    assert explorer.text(".subject") == f"block1.conv{MARKUP}"
    assert "CpuRef" in explorer.text("#inspector .note")
    assert explorer.text(".field span") == MARKUP
    assert not explorer.page.locator("img").count()


def test_the_page_says_when_the_server_has_gone(browser):
    with started() as (process, url), browser.new_context() as context:
        explorer = Explorer(context.new_page(), url).open()
        process.terminate()
        process.wait()
        explorer.click("#option-fp16")
        assert "does not answer" in explorer.text("#notice p")

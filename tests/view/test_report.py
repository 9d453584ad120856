import base64
import gzip
import re
from pathlib import Path

import onnx
import pytest

import whyfuse
from support.export_names import NAMES, oddly_named
from support.net import Net
from whyfuse.text import printable

SEGMENTER = Path(__file__).parents[2] / "sample_models" / "tiny_segmenter.onnx"
PAINTED = "() => performance.getEntriesByName('whyfuse:painted').length > 0"


@pytest.fixture
def show(page, tmp_path):
    """Opens a page from disk with no network. Any other request fails the test."""
    file, requests = tmp_path / "report.html", []
    page.context.set_offline(True)
    page.on("request", lambda request: requests.append(request.url))

    def show(html):
        file.write_bytes(html.encode())
        page.goto(file.as_uri())
        page.frames[-1].wait_for_function(PAINTED)
        return page

    yield show
    assert set(requests) == {file.as_uri()}


def unpacked(html):
    return gzip.decompress(base64.b64decode(re.search(r'gzip">(.*?)<', html)[1])).decode()


def centre_of(page, id_):
    box = page.evaluate("(id) => WhyfuseReport.page.view.locate({id})", id_)
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_it_paints_offline_and_explains_a_layer_as_why_does(show):
    result = whyfuse.optimize(SEGMENTER)
    page, why = show(result.to_html()), result.why("block1.conv")
    assert page.locator(".graph-title").all_inner_texts() == ["Before", "After"]
    assert "CumSum splits GpuAcc" in page.inner_text("#findings")
    page.mouse.click(*centre_of(page, why.layer.id))
    for row in page.locator("#inspector .disclosure > button").all():
        row.click()
    shown = page.text_content("#inspector")
    for line in (line for note in why.notes for line in (note.title, *note.lines, *note.advice)):
        assert str(line).replace("`", "") in shown
    assert page.evaluate("WhyfuseReport.page.view.panes[1].marked.edges.length") > 0
    page.click("#inspector button.chip:text('block1.add')")
    assert page.inner_text(".subject") == "block1.add"


def test_its_policy_allows_no_request():
    policy = re.search(r'Policy" content="(.*?)"', whyfuse.optimize(SEGMENTER).to_html())[1]
    rules = dict(rule.strip().split(" ", 1) for rule in policy.split(";"))
    assert rules["default-src"] == "'none'"
    assert all(re.fullmatch(r"'none'|data:|'sha256-\S+'", value) for value in rules.values())


def test_it_follows_the_system_theme_and_its_button(show, page):
    corner = "document.querySelector('canvas').getContext('2d').getImageData(1, 1, 1, 1).data[0]"
    page.emulate_media(color_scheme="dark")
    show(whyfuse.optimize(SEGMENTER).to_html())
    assert page.evaluate(corner) < 50
    page.click("#theme")
    page.wait_for_function(f"() => {corner} > 200")


def test_a_removed_node_is_found_in_the_model_as_it_was(show):
    page = show(whyfuse.optimize(SEGMENTER).to_html())
    page.click("#view-layers")
    page.keyboard.press("/")
    page.keyboard.type("stem.bn")
    assert page.inner_text(".subject") == "stem.bn"
    assert page.get_attribute("#view-both", "aria-pressed") == "true"
    assert "fold-batch-norm merged" in page.inner_text("#inspector")


def test_a_big_model_opens_on_its_overview_and_a_box_leads_to_its_layers(show):
    net = Net()
    x = net.input()
    for index in range(400):
        x = net.op("CumSum", x, 1) if index == 200 else net.op("Tanh", x, name=f"t{index}")
    page = show(whyfuse.optimize(net.model()).to_html())
    assert page.get_attribute("#view-overview", "aria-pressed") == "true"
    box = page.evaluate("WhyfuseReport.page.view.panes[0].drawing.nodes.id.findLast((x) => x < 0)")
    page.mouse.click(*centre_of(page, box))
    assert "waits for cumsum on CpuRef" in page.text_content("#inspector")
    page.mouse.dblclick(*centre_of(page, box))
    assert page.inner_text(".subject") == "t201"


def test_times_come_with_their_device_and_say_what_was_a_stand_in(show):
    settings = {"backends": ["NpuAcc", "CpuRef"], "dims": {"batch": 1}}
    result = whyfuse.optimize(SEGMENTER, **settings)
    profile = result.profile(seconds=0.05)
    page = show(result.to_html(profile))
    strip = page.inner_text("#run-strip")
    assert profile.steps[0].device in strip
    assert "stand-in for NpuAcc" in strip
    assert page.locator(".run-bars > *").count() == len(profile.steps)
    page.click("#colour-time")
    assert "ms*" in page.inner_text(".legend")
    with pytest.raises(whyfuse.WhyfuseError, match="another result"):
        result.rerun(backends=["CpuRef"]).to_html(profile)


def test_names_stay_text(show):
    model = whyfuse.load(oddly_named(), name="</title><script>window.ran=1</script>")
    page = show(whyfuse.optimize(model).to_html())
    assert page.title() == f"{model.name} · whyfuse"
    for name in map(printable, NAMES):
        page.fill("#find", name)
        assert page.text_content(".subject") == name
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]


def test_it_holds_no_weights():
    def report(seed):
        net = Net(seed=seed)
        return whyfuse.optimize(net.model(net.batch_norm(net.conv(net.input())))).to_html()

    assert report(1) == report(2)


def test_it_holds_no_path(tmp_path):
    net = Net()
    model = net.model(net.conv(net.input()))
    weight = model.graph.initializer[0]
    onnx.external_data_helper.set_external_data(weight, str(tmp_path / "weights.bin"))
    weight.ClearField("raw_data")
    (tmp_path / "m.onnx").write_bytes(model.SerializeToString())
    html = whyfuse.optimize(tmp_path / "m.onnx").to_html()
    assert "weights.bin" in unpacked(html)
    assert tmp_path.name not in html + unpacked(html)


def test_a_notebook_shows_it_in_a_sandbox(show):
    page = show(f"<meta charset=utf-8>{whyfuse.optimize(oddly_named())._repr_html_()}")
    assert page.get_attribute("iframe", "sandbox") == "allow-scripts"
    assert page.frames[-1].evaluate("origin") == "null"
    assert "2 subgraphs" in page.frames[-1].inner_text(".counts")

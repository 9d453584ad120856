import base64
import json
import struct
from pathlib import Path
from xml.etree import ElementTree

import onnx
import pytest

import whyfuse
from support.checks import assert_close, run_in_ort
from support.export_names import oddly_named
from support.net import Net, feeds_for

SEGMENTER = Path(__file__).parents[2] / "sample_models" / "tiny_segmenter.onnx"
# The share of a part of the canvas that a picture of it shows in another colour.
UNLIKE_THE_CANVAS = """async (source) => {
  const image = Object.assign(new Image(), {src: source});
  await image.decode();
  const view = Whyfuse.graph("explore-graph"), {canvas} = view.panes[0];
  const across = view.panes.reduce((sum, {camera}) => sum + camera.width, 0);
  const pixels = (from, scale) => {
    const context = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    context.drawImage(from, 0, 0, from.width * scale, from.height * scale);
    return context.getImageData(0, 40, canvas.width, canvas.height - 40).data;
  };
  const a = pixels(canvas, 1), b = pixels(image, across / image.width);
  const drawn = a.filter((value, i) => value !== a[i % 4]).length;
  return a.filter((value, i) => Math.abs(value - b[i]) > 20).length / drawn;
}"""
ROWS_WITH_LAYERS = """async (source) => {
  const image = Object.assign(new Image(), {src: source});
  await image.decode();
  const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
  context.drawImage(image, 0, 0);
  const {data} = context.getImageData(image.width >> 1, 0, 1, image.height);
  return [...Array(image.height).keys()].filter((y) => data[4 * y] - data[4 * y + 2] > 25);
}"""


def export(explorer, kind):
    explorer.page.click("#export")
    with explorer.page.expect_download() as download:
        explorer.page.click(f"#export-{kind}")
    return download.value.suggested_filename, Path(download.value.path()).read_bytes()


def as_url(data, kind):
    return f"data:image/{kind.replace('svg', 'svg+xml')};base64,{base64.b64encode(data).decode()}"


def texts_of(svg):
    return [each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")]


def id_of(name):
    return whyfuse.optimize(SEGMENTER).why(name).layer.id


def upload(explorer, model, path):
    onnx.save(model, path)
    explorer.open().upload(path)
    explorer.page.wait_for_function("location.search.includes('upload')")
    explorer.settle().click("#view-layers")


def chain(length):
    net = Net()
    x = net.input()
    for index in range(length):
        x = net.op("Tanh", x, name=f"t{index}")
    return net.model()


def test_data_and_model_follow_the_options(explorer):
    explorer.open(backends="CpuAcc,CpuRef")
    result = whyfuse.optimize(SEGMENTER, backends=["CpuAcc", "CpuRef"])
    assert json.loads(export(explorer, "json")[1])["layers"] == result.to_dict()["layers"]
    assert export(explorer, "dot")[1].decode().split("\n")[1:] == result.to_dot().split("\n")[1:]
    name, data = export(explorer, "onnx")
    source = onnx.load(SEGMENTER)
    feeds = feeds_for(source, batch=1)
    assert name.endswith(".optimized.onnx")
    assert_close(run_in_ort(onnx.load_from_string(data), feeds), run_in_ort(source, feeds))


def test_the_subgraph_is_that_of_the_selection(explorer):
    explorer.open(model="sample:tiny_segmenter")
    explorer.page.click("#export")
    assert explorer.page.is_disabled("#export-subgraph")
    for selection in ("after.group.1", f"after.node.{id_of('context.cumsum')}"):
        name, data = export(explorer.open(sel=selection), "subgraph")
        assert name.endswith(".CpuRef-1.onnx")
        assert [node.op_type for node in onnx.load_from_string(data).graph.node] == ["CumSum"]
    explorer.open(sel=f"after.node.{id_of('image')}").page.click("#export")
    explorer.page.click("#export-subgraph")
    explorer.page.wait_for_selector("#notice:has-text('in no subgraph')")


def test_the_report_opens_on_what_the_user_saw(explorer, tmp_path):
    page, id_ = explorer.page, id_of("block1.conv")
    explorer.open(view="layers", colour="type", sel=f"after.node.{id_}")
    explorer.view("view.zoom(1.7)")
    state = "[view.selection, view.colouring, view.panes.map((x) => x.camera.scale)]"
    seen = explorer.view(state)
    (tmp_path / "report.html").write_bytes(export(explorer, "html")[1])
    page.context.set_offline(True)
    page.goto((tmp_path / "report.html").as_uri())
    assert page.inner_text(".subject") == "block1.conv"
    assert page.evaluate(f"() => ((view) => {state})(WhyfuseReport.page.view)") == seen


@pytest.mark.parametrize(("kind", "theme"), [("svg", "light"), ("svg", "dark"), ("png", "dark")])
def test_a_picture_of_the_view_looks_like_the_canvas(explorer, kind, theme):
    explorer.page.emulate_media(color_scheme=theme)
    explorer.open(view="layers", sel=f"after.node.{id_of('block1.conv')}").view("view.zoom(1.5)")
    picture = as_url(export(explorer, f"view-{kind}")[1], kind)
    assert explorer.page.evaluate(UNLIKE_THE_CANVAS, picture) < 0.08


def test_a_whole_graph_is_never_cut(explorer, tmp_path):
    upload(explorer, chain(900), tmp_path / "long.onnx")
    assert {f"t{index}" for index in range(900)} <= set(texts_of(export(explorer, "whole-svg")[1]))
    png = export(explorer, "whole-png")[1]
    explorer.page.wait_for_selector("#notice:has-text('% of its size')")
    height = struct.unpack(">I", png[20:24])[0]
    rows = explorer.page.evaluate(ROWS_WITH_LAYERS, as_url(png, "png"))
    assert height < explorer.view("view.panes[0].drawing.height")
    assert rows[0] < 150 and rows[-1] > height - 200


def test_a_browser_with_a_smaller_canvas_gets_a_smaller_png(explorer, tmp_path):
    upload(explorer, chain(100), tmp_path / "long.onnx")
    explorer.page.evaluate("""() => {
      const {getContext} = HTMLCanvasElement.prototype;
      HTMLCanvasElement.prototype.getContext = function (...how) {
        return this.height > 2048 ? null : getContext.apply(this, how);
      };
    }""")
    png = export(explorer, "whole-png")[1]
    explorer.page.wait_for_selector("#notice:has-text('% of its size')")
    assert 1000 < struct.unpack(">I", png[20:24])[0] <= 2048


def test_names_stay_text_in_svg(explorer, tmp_path):
    upload(explorer, oddly_named(), tmp_path / "odd.onnx")
    svg = export(explorer, "whole-svg")[1]
    tags = {each.tag.partition("}")[2] for each in ElementTree.fromstring(svg).iter()}
    assert tags == {"svg", "g", "clipPath", "path", "text"}
    for part in ("<b>in</b>", "</script> · ", "=SUM(A1)", "<!-- ]]> 名", "end\\"):
        assert any(part in text for text in texts_of(svg)), part


def test_copy_link(explorer):
    page = explorer.open(fp16="1").page
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click("#export")
    page.click("#export-link")
    page.wait_for_selector("#notice:has-text('Link copied')")
    assert page.evaluate("navigator.clipboard.readText()") == page.evaluate("location.href")

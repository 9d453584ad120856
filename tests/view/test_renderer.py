import json
from pathlib import Path

import pytest

from whyfuse.view import Badge, Cluster, Drawing, Edge, Group, Node, Shape, pack_pane, pack_scene
from whyfuse.view.palette import RAMP, backend_colours, ramp_colour

ASSETS = Path(__file__).parents[2] / "assets"
MARKUP = "<img src=x onerror=alert(1)></script>"
MOUNT = """
window.calls = {onSelect: [], onHover: [], onOpen: [], onPaint: []};
const record = Object.entries(calls).map(([name, list]) => [name, (value) => list.push(value)]);
window.view = WhyfuseGraph.mount(document.querySelector("main"), Object.fromEntries(record));
"""
PIXEL = """([x, y]) => {
  const canvas = document.elementFromPoint(x, y), {left, top} = canvas.getBoundingClientRect();
  const [r, g, b] = canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data;
  return "#" + ((1 << 24) + (r << 16) + (g << 8) + b).toString(16).slice(1);
}"""


def chain(ids, counterparts=lambda i: ()):
    ids = list(ids)
    nodes = [
        Node(
            i, Shape.LAYER, "Conv", f"layer{i}", (), (1, 5, 2, 19), 0, counterparts=counterparts(i)
        )
        for i in ids
    ]
    return Drawing(nodes, list(map(Edge, ids, ids[1:])), [Group(40, "GpuAcc · split 1")])


def diamond():
    nodes = [
        Node(0, Shape.TERMINAL, "image"),
        Node(1, Shape.LAYER, MARKUP, MARKUP, (MARKUP, "Relu"), group=0, badge=Badge.MISSED),
        Node(2, Shape.SUMMARY, "Scope", "3 layers\n1 ms", badge=Badge.ERROR),
        Node(3, Shape.PILL, "copy"),
        Node(4, Shape.LAYER, "Add"),
    ]
    edges = [Edge(*pair, "1×3") for pair in [(0, 1), (0, 2), (1, 3), (2, 4), (3, 4)]]
    return Drawing(nodes, edges, [Group(40, MARKUP)], [Cluster(MARKUP, [1, 4])])


def fused_pairs():
    return chain(range(400), lambda i: (i // 2,)), chain(range(200), lambda i: (2 * i, 2 * i + 1))


class Graph:
    def __init__(self, page):
        self.page = page

    def show(self, *drawings, subject="model"):
        names = ["before", "after"][-len(drawings) :]
        scene = pack_scene(list(map(pack_pane, drawings, names)), subject)
        painted = len(self.calls("onPaint"))
        self.do("view.show(JSON.parse(arg))", json.dumps(scene))
        assert len(self.calls("onPaint")) == painted + 1

    def do(self, script, arg=None):
        self.page.evaluate(f"(arg) => {{ {script} }}", arg)
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => done()))")
        self.page.wait_for_function("view.frame === null")

    def calls(self, name):
        return self.page.evaluate(f"calls.{name}")

    def box(self, id, **target):
        return self.page.evaluate("(target) => view.locate(target)", {"id": id, **target})

    def middle(self, id, **target):
        box = self.box(id, **target)
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def click(self, id, **target):
        self.page.mouse.click(*self.middle(id, **target))

    def colour_at(self, x, y):
        return self.page.evaluate(PIXEL, [x, y])

    def variable(self, name):
        style = "getComputedStyle(document.querySelector('main'))"
        return self.page.evaluate(f"{style}.getPropertyValue('--graph-{name}')")


@pytest.fixture
def graph(page):
    page.set_content("<body style='margin: 0'><main style='height: 100vh'></main>")
    page.add_style_tag(path=ASSETS / "graph.css")
    for script in sorted(ASSETS.glob("graph*.js")):
        page.add_script_tag(path=script)
    page.add_script_tag(content=MOUNT)
    return Graph(page)


def node(id, **more):
    return {"pane": "after", "kind": "node", "id": id, **more}


def test_clicks_pick_nodes_pairs_and_groups(graph, page):
    graph.show(diamond())
    graph.click(1)
    page.keyboard.down("Shift")
    graph.click(4)
    page.keyboard.up("Shift")
    outline = graph.box(40, kind="group")
    page.mouse.click(outline["x"] + 30, outline["y"] + 13)
    page.mouse.click(5, 400)
    page.mouse.click(outline["x"], outline["y"] + 60)
    group = node(40, kind="group")
    assert graph.calls("onSelect") == [node(1), node(1, second=4), group, None, group]
    page.mouse.dblclick(*graph.middle(2))
    assert graph.calls("onOpen") == [node(2)]


def test_a_tooltip_shows_markup_as_text(graph, page):
    graph.show(diamond())
    page.mouse.move(*graph.middle(1))
    assert page.inner_text(".graph-tooltip strong") == MARKUP
    assert page.locator("img").count() == 0
    assert graph.calls("onHover") == [node(1)]


def test_arrow_keys_follow_edges(graph, page):
    graph.show(diamond())
    graph.click(3)
    across = "ArrowRight" if graph.middle(2) > graph.middle(1) else "ArrowLeft"
    for key in ["ArrowUp", across, "ArrowDown", "Escape"]:
        page.keyboard.press(key)
    assert graph.calls("onSelect") == [node(3), node(1), node(2), node(4), None]


def test_a_drag_pans_without_picking_and_zoom_holds_the_pointer(graph, page):
    graph.show(chain(range(100)))
    x, y = map(round, graph.middle(5))
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 40, y - 100, steps=4)
    page.mouse.up()
    width = graph.box(5)["width"]
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.wait_for_function(f"view.locate({{id: 5}}).width > {width}")
    assert graph.middle(5) == pytest.approx((x + 40, y - 100), abs=1.5)
    assert graph.calls("onSelect") == []


def test_two_fingers_pinch(graph, page):
    graph.show(chain(range(100)))
    width = graph.box(5)["width"]
    devtools = page.context.new_cdp_session(page)
    for kind, spread in [("touchStart", 50), ("touchMove", 100)]:
        fingers = [{"x": 620 + side * spread, "y": 300, "id": side + 1} for side in (-1, 1)]
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    graph.do("")
    assert graph.box(5)["width"] == pytest.approx(2 * width)


def test_a_long_graph_opens_readable_at_its_top_and_fit_shows_it_all(graph, page):
    graph.show(chain(range(3000)))
    assert 0 < graph.box(0)["y"] < 80 and graph.box(0)["width"] > 150
    page.get_by_label("Fit the whole graph").click()
    graph.do("")
    assert 0 < graph.box(0)["y"] < graph.box(2999)["y"] < 720
    assert graph.colour_at(*graph.middle(1500)) == graph.variable(1)


def test_the_minimap_moves_the_view_and_the_group_label_stays(graph, page):
    graph.show(chain(range(1001)))
    page.click(".graph-minimap")
    graph.do("")
    assert graph.middle(500)[1] == pytest.approx(360, abs=10)
    page.mouse.click(graph.box(40, kind="group")["x"] + 20, 17)
    assert graph.calls("onSelect") == [node(40, kind="group")]


def test_a_new_scene_keeps_the_place_and_selection_of_the_same_subject(graph):
    graph.show(chain(range(0, 400, 2)))
    graph.do("view.reveal({id: 300}); view.select({id: 300})")
    place = graph.middle(300)
    graph.show(chain(range(400)))
    assert graph.middle(300) == pytest.approx(place)
    assert graph.page.evaluate("view.selection") == node(300)
    graph.show(chain(range(400)), subject="another")
    assert graph.box(0)["y"] > 0
    assert graph.calls("onSelect") == [None]


def test_panes_stay_on_corresponding_layers(graph, page):
    graph.show(*fused_pairs())
    page.mouse.move(900, 300)
    page.mouse.wheel(0, graph.middle(100)[1] - 360)
    page.wait_for_function("view.locate({id: 100}).y < 720")
    graph.do("")
    assert graph.middle(200, pane="before")[1] == pytest.approx(360, abs=100)
    graph.click(104)
    graph.do("")
    box = graph.box(209, pane="before")
    assert 0 < box["y"] < 720 - box["height"]
    beside = [graph.colour_at(box["x"] - gap, box["y"] + 20) for gap in (2, 3, 4)]
    assert min(beside) < "#80"  # the dark ring


def test_colours_follow_the_colouring_the_theme_and_marks(graph):
    graph.show(chain(range(3)))
    x, y = graph.middle(1)
    light = graph.variable("1-fill")
    assert graph.colour_at(x, y) == light
    graph.do("document.documentElement.dataset.theme = 'dark'")
    assert graph.colour_at(x, y) == graph.variable("1-fill") != light
    graph.do("view.setColouring('time')")
    assert graph.colour_at(x, y) == graph.variable("19-fill")
    graph.do("view.mark({edges: [[1, 2]]})")
    assert graph.colour_at(x, y + 32) == graph.variable("alert")


def test_every_palette_index_has_its_colours(graph):
    assert ramp_colour(0) == RAMP[0] and ramp_colour(1) == RAMP[-1]
    assert backend_colours(["Z", "GpuAcc", "A"]) == backend_colours(["A", "Z"])
    for index in range(RAMP[-1] + 1):
        assert all(graph.variable(f"{index}{part}") for part in ("", "-fill", "-ink"))


def test_it_follows_resizes_and_survives_an_empty_or_hidden_scene(graph, page):
    graph.show(Drawing([], []), Drawing([], []))
    page.mouse.click(300, 300)
    for key in ["ArrowDown", "+", "0"]:
        page.keyboard.press(key)
    graph.show(chain(range(3)))
    graph.do("document.body.hidden = true")
    page.set_viewport_size({"width": 640, "height": 480})
    graph.do("document.body.hidden = false")
    assert graph.middle(1) == pytest.approx((300, 240), abs=10)

import random

import networkx as nx
import pytest

import whyfuse
from support.net import Net
from support.towers import tower
from whyfuse.trace import STAGES
from whyfuse.view import StageView
from whyfuse.view.boxes import Box
from whyfuse.view.colours import Times
from whyfuse.view.overview import Overview, is_big


def overview_of(model, stage="Copies", **settings):
    return Overview(StageView(whyfuse.optimize(model, **settings), stage))


def boxes(drawing):
    return [node for node in drawing.nodes if node.id < 0]


def test_a_box_has_its_subgraphs_facts_and_an_edge_its_bytes():
    overview = overview_of(tower(16))
    drawing = overview.drawing(times=Times({0: 1.5, 1: 0.25}, stand_ins={0}))
    assert [(x.title, x.subtitle, x.chips) for x in boxes(drawing)[:2]] == [
        (
            "GpuAcc · split 1",
            "48 layers\n1.50 ms on a stand-in\n/encoder",
            ("Conv 16", "Softmax 16", "Mul 16"),
        ),
        ("CpuRef · split 1", "1 CumSum · 1 finding\n0.250 ms", ()),
    ]
    assert [edge.label for edge in drawing.edges] == ["576 B"] * 4


def test_a_box_opens_into_scopes_and_then_layers():
    overview = overview_of(tower(16))
    first = boxes(overview.drawing())[0].id
    drawing = overview.drawing({first})
    scopes = [node for node in drawing.nodes if node.group == 0]
    assert [node.title for node in scopes] == [f"/encoder/layer.{n}" for n in range(8)]
    assert [group.label for group in drawing.groups] == ["GpuAcc · split 1"]
    (cluster,) = overview.drawing({first, scopes[3].id}).clusters
    assert (cluster.label, len(cluster.nodes)) == ("/encoder/layer.3", 6)


def test_converts_cut_no_scope_and_boxes_keep_their_ids():
    def scopes(**settings):
        overview = overview_of(tower(16), **settings)
        return [(x.id, x.title) for x in boxes(overview.drawing({boxes(overview.drawing())[0].id}))]

    assert scopes(fp16=True, debug=True) == scopes()


def test_tiny_subgraphs_fold_and_nameless_layers_come_in_stretches():
    assert len(boxes(overview_of(tower(40), selector="per-layer").drawing())) == 10
    net = Net()
    x = net.input()
    for _ in range(200):
        x = net.op("Softmax", x)
    titles = [box.title for box in boxes(overview_of(net.model()).drawing())]
    assert titles[:2] == ["softmax to softmax20", "softmax21 to softmax40"]


def test_only_big_models_open_on_it():
    imported = (whyfuse.optimize(tower(n)).stages["Import"].graph for n in (10, 40))
    assert list(map(is_big, imported)) == [False, True]


@pytest.mark.parametrize("seed", range(12))
def test_whatever_is_open_each_layer_is_drawn_once_and_there_is_no_cycle(seed):
    chance, net = random.Random(seed), Net()
    tensors = [net.input()]
    for number in range(150):
        op = chance.choice(["Mul", "Mul", "Softmax", "CumSum"])
        inputs = chance.choices(tensors[-6:], k=1 + (op == "Mul")) + [1] * (op == "CumSum")
        name = f"/{chance.choice('aab')}/{chance.choice('ccd')}/{number}"
        tensors.append(net.op(op, *inputs, name=name))
    overview = overview_of(
        net.model(*tensors[-6:]),
        chance.choice(STAGES) if seed % 3 == 0 else "Copies",
        backends=["GpuAcc", "CpuRef"][: 1 + seed % 2],
        selector=chance.choice(["split-id", "connected", "sequence", "per-layer"]),
        fp16=chance.random() < 0.5,
    )
    opened = set()
    for _ in range(5):
        drawing = overview.drawing(opened)
        assert set(overview.drawn_as(opened).values()) == {node.id for node in drawing.nodes}
        outer = {x.id: x.id if x.group < 0 else f"group {x.group}" for x in drawing.nodes}
        assert nx.is_directed_acyclic_graph(nx.DiGraph(edge[:2] for edge in drawing.edges))
        between = [(outer[a], outer[b]) for a, b, _ in drawing.edges if outer[a] != outer[b]]
        assert nx.is_directed_acyclic_graph(nx.DiGraph(between))
        assert overview.scene("m", opened)["panes"][0]["height"] > 0
        shown = [item for item, _ in overview.boxes.shown(opened) if isinstance(item, Box)]
        opened |= {box.id for box in shown if chance.random() < 0.6}

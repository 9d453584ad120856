import re
from pathlib import Path

import networkx as nx

import whyfuse
from support.export_names import NAMES, oddly_named
from whyfuse.text import printable

SEGMENTER = Path(__file__).parents[2] / "sample_models" / "tiny_segmenter.onnx"
QUOTED = r'"((?:[^"\\]|\\.)*)"'


def test_dot_has_every_layer_edge_and_subgraph():
    result = whyfuse.optimize(SEGMENTER)
    layers, dot = result.to_dict()["layers"], result.to_dot()
    assert set(map(int, re.findall(r"^ +(\d+) \[", dot, re.M))) == {x["id"] for x in layers}
    edges = {(int(a), int(b)) for a, b in re.findall(r"(\d+) -> (\d+)", dot)}
    assert edges == {(source, x["id"]) for x in layers for source in x["inputs"]}
    assert re.findall(rf"graph \[label={QUOTED}", dot) == [x.label for x in result.graph.members]
    assert dot.count("(missed fusion)") == 1


def test_dot_keeps_names_inside_their_strings():
    dot = whyfuse.optimize(oddly_named()).to_dot()
    assert all(line.isprintable() for line in dot.split("\n"))
    assert re.fullmatch(r"[\w\s\[\]{}=.]*", re.sub(rf"{QUOTED}|\d+ -> \d+", "", dot))
    shown = [
        re.sub(r"\\(.)", lambda match: {"n": "\n", "\\": "\\", '"': '"'}[match[1]], label)
        for label in re.findall(rf"label={QUOTED}", dot)
    ]
    for name in NAMES:
        assert any(f"\n{printable(name).replace('&', '&amp;')} · " in label for label in shown)


def test_networkx_graph_carries_the_annotations():
    graph = whyfuse.optimize(SEGMENTER, dims={"batch": 1}).to_networkx()
    ids = {name: id_ for id_, name in graph.nodes(data="name")}
    stem, conv = graph.nodes[ids["stem.conv"]], graph.nodes[ids["block1.conv"]]
    assert nx.is_directed_acyclic_graph(graph)
    assert (stem["op"], stem["backend"], stem["split_id"]) == ("Conv", "GpuAcc", 1)
    assert stem["absorbed"] == ["Pad", "BatchNormalization", "Relu"]
    assert conv["missed"] == [{"rule": "fuse-activation", "reason": "fan-out"}]
    edge = graph.edges[ids["stem.conv"], ids["block1.conv"]]
    assert (edge["shapes"], edge["bytes"]) == ([(1, 32, 112, 112)], 4 * 32 * 112 * 112)
    assert len(graph.graph["subgraphs"]) == 3


def test_networkx_graph_guesses_no_bytes_for_open_sizes():
    graph = whyfuse.optimize(SEGMENTER).to_networkx()
    assert {size for _, _, size in graph.edges(data="bytes")} == {None}

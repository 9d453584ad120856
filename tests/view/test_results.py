from pathlib import Path

import networkx as nx
import pytest

import whyfuse
from whyfuse.trace import STAGES
from whyfuse.view import COLOURINGS, Badge, StageView
from whyfuse.view.colours import Times
from whyfuse.view.drawing import NO_GROUP
from whyfuse.view.palette import NEUTRAL, RAMP

SAMPLES = Path(__file__).parents[2] / "sample_models"


def segmenter(**settings):
    return whyfuse.optimize(SAMPLES / "tiny_segmenter.onnx", dims={"batch": 1}, **settings)


def named(drawing, name):
    return next(node for node in drawing.nodes if node.subtitle.split(" ·")[0] == name)


def test_a_fused_layer_shows_and_points_to_what_it_was():
    view = StageView(segmenter())
    after, before = view.drawing(), view.drawing_before()
    stem = named(after, "stem.conv")
    parts = [named(before, f"stem.{part}") for part in ("pad", "conv", "bn", "relu")]
    assert stem.chips == ("Pad", "BatchNorm", "Relu")
    assert stem.counterparts == tuple(part.id for part in parts)
    assert {(part.counterparts, part.colours) for part in parts} == {((stem.id,), stem.colours)}
    assert ("became stem.conv", stem.counterparts) in before.clusters
    assert [node.title for node in after.nodes].count("copy 1.6 MB") == 2


def test_a_miss_is_marked_from_the_stage_that_missed_it():
    result = segmenter()
    badges = [named(StageView(result, name).drawing(), "block1.conv").badge for name in STAGES]
    assert badges == [Badge.NONE] * 5 + [Badge.MISSED] * 3


def test_a_layer_without_a_backend_is_marked():
    drawing = StageView(segmenter(backends=["GpuAcc"])).drawing()
    assert named(drawing, "context.cumsum").badge == Badge.ERROR


def test_time_colours_follow_layers_where_they_were_timed():
    view, time = StageView(segmenter()), COLOURINGS.index("time")

    def colours(times):
        drawing = view.drawing(times)
        return [named(drawing, name).colours[time] for name in ("stem.conv", "context.cumsum")]

    assert colours(None) == [NEUTRAL, NEUTRAL]
    assert colours(Times({0: 9.0, 1: 0.1})) == [RAMP[-1], RAMP[0]]
    stem = named(view.drawing(), "stem.conv").id
    assert colours(Times({0: 0.1, 1: 9.0}, {stem: 1.0})) == [RAMP[-1], NEUTRAL]


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.onnx")), ids=lambda path: path.stem)
@pytest.mark.parametrize("selector", ["split-id", "sequence"])
def test_outlines_form_no_cycle_at_any_stage(path, selector):
    result = whyfuse.optimize(path, debug=True, fp16=True, layout="NHWC", selector=selector)
    for name, stage in result.stages.items():
        drawing = StageView(result, name).drawing()
        assert {node.id for node in drawing.nodes} == stage.graph.layers.keys()
        box = {x.id: x.id if x.group == NO_GROUP else f"group {x.group}" for x in drawing.nodes}
        ends = ((box[edge.source], box[edge.target]) for edge in drawing.edges)
        assert nx.is_directed_acyclic_graph(nx.DiGraph([(a, b) for a, b in ends if a != b]))

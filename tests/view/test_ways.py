"""Search, excerpts, insides, replay and following, on the samples."""

import pytest

import whyfuse
from support.towers import loop_with_a_choice
from whyfuse.view import StageView
from whyfuse.view.excerpts import all_that_feeds, neighbourhood
from whyfuse.view.following import differences, same_layer
from whyfuse.view.inside import graph_inside, insides
from whyfuse.view.replay import changed_by, step_of
from whyfuse.view.search import Index
from whyfuse_app.store.samples import samples

RESULT = whyfuse.optimize(samples()[0].path, dims={"batch": 1})


def named(graph, name):
    return next(layer for layer in graph.order if layer.name == name)


def names(graph, ids):
    return sorted(graph.layers[id_].name for id_ in ids if graph.layers[id_].kind == "compute")


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("BLOCK1.RELU", ["block1.relu"]),
        ("stem.bn", ["stem.conv"]),
        ("op:relu", ["stem.conv", "block1.relu"]),
        ("tensor:block1.conv.out", ["block1.conv"]),
        ("cpuref op:cum", ["context.cumsum"]),
        ("backend:cpuref", ["context.cumsum"]),
        ("fan-out", ["block1.conv"]),
        ("reason:splits", ["context.cumsum"]),
        (".*", []),
        (" ", []),
    ],
)
def test_search(query, found):
    assert [match.layer.name for match in Index(StageView(RESULT)).find(query)] == found


def test_a_copy_is_no_step_and_only_ancestors_feed():
    graph = RESULT.graph
    near = neighbourhood(graph, [named(graph, "context.cumsum").id], 1)
    assert names(graph, near) == ["block1.add", "context.cumsum", "head.conv"]
    feeding = all_that_feeds(graph, named(graph, "block1.relu").id)
    assert names(graph, feeding) == ["block1.conv", "block1.relu", "stem.conv"]


def test_bodies_open_at_any_depth_with_their_shapes():
    result = whyfuse.optimize(loop_with_a_choice())
    source, loop = result.model.source, named(result.graph, "loop")
    body = graph_inside(source, result.graph, loop, 0)
    choice = named(body, "choice")
    assert (insides(loop), insides(choice)) == (["body"], ["then_branch", "else_branch"])
    branch = graph_inside(source, body, choice, 1)
    assert [x.name for x in branch.order] == ["carried", "outer.out", "inner_Sub", "Sub"]
    assert branch.tensors["Sub"].shape == (2,)


@pytest.mark.parametrize("sample", samples(), ids=lambda sample: sample.ref)
@pytest.mark.parametrize("backends", [["GpuAcc", "CpuRef"], ["NpuAcc", "CpuAcc", "CpuRef"]])
def test_a_stages_last_rewrite_gives_the_stage_and_parts_are_wired(sample, backends):
    model = whyfuse.load(sample.path)
    settings = {"fp16": True, "debug": True, "layout": "NHWC", "backends": backends}
    result = whyfuse.optimize(model, dims=dict.fromkeys(model.open_dims, 1), **settings)

    def wiring(graph):
        return {id_: (x.op, graph.producers_of(x)) for id_, x in graph.layers.items()}

    for name, stage in result.stages.items():
        if stage.rewrites:
            last = step_of(StageView(result, name), len(stage.rewrites) - 1)
            assert wiring(last.now) == wiring(stage.graph) != wiring(last.was), name
    for layer in filter(insides, result.graph.order):
        inside = graph_inside(model.source, result.graph, layer, 0)
        assert len(names(inside, inside.layers)) == len(layer.body.layers)
        assert all(inside.producers_of(each) for each in inside.of_kind("output"))


def test_a_stage_marks_what_it_changed():
    def changed(stage):
        view = StageView(RESULT, stage)
        return names(view.after, changed_by(view))

    assert changed("Import") == []
    assert changed("Select") == ["stem.conv"]  # a backend folds a Pad before it selects
    assert changed("Assign") == ["context.cumsum"]
    assert changed("Substitute") == ["head.conv", "stem.conv"]


def test_a_copy_is_followed_to_its_like_or_else_to_its_producer():
    copy = named(RESULT.graph, "context.cumsum.out@GpuAcc")
    half = RESULT.rerun(fp16=True).graph
    there = same_layer(copy, RESULT.graph, half)
    assert (there.kind, there.id != copy.id) == ("copy", True)
    assert half.producer(there.inputs[0]).name == "context.cumsum"
    plain = RESULT.rerun(backends=["CpuRef"])
    assert same_layer(copy, RESULT.graph, plain.graph).name == "context.cumsum"
    assert {"3 → 1 subgraphs", "2 → 0 copies"} < set(differences(RESULT, plain))
    assert differences(RESULT, RESULT.rerun(selector="connected")) == []


def test_a_node_in_a_body_leads_to_the_layer_that_holds_it():
    (match,) = Index(StageView(whyfuse.optimize(loop_with_a_choice()))).find("inner_sub")
    assert (match.layer.name, match.field, match.text) == ("loop", "inside", "inner_Sub")

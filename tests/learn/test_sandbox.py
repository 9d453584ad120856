import random
from itertools import product

import numpy as np
import pytest

from whyfuse import WhyfuseError
from whyfuse_app.learn.grouping import Grouping, fewest_subgraphs
from whyfuse_app.learn.sandbox import MOST_LAYERS, Sandbox, presets

DIAMOND = Sandbox.parse("a:gpu,b:gpu:a,c:ref:a,d:gpu:b.c")


def edited_at_random(seed, edits, most_layers=MOST_LAYERS):
    rng, sandbox = random.Random(seed), Sandbox({}).with_layer()
    for _ in range(edits):
        one, other = rng.choices(list(sandbox.layers), k=2)
        edit = rng.choice(["add", "add", "edge", "edge", "backend", "backend", "remove"])
        if edit == "add" and len(sandbox.layers) < most_layers:
            sandbox = sandbox.with_layer(rng.choice([one, one, ""]))
        elif edit == "backend":
            sandbox = sandbox.with_next_backend(one)
        elif edit == "remove" and one != other:
            sandbox = sandbox.without_layer(one)
        elif one in sandbox.layers[other].reads:
            sandbox = sandbox.without_edge(one, other)
        elif not sandbox.way_back(one, other):
            sandbox = sandbox.with_edge(one, other)
    return sandbox


@pytest.mark.parametrize("seed", range(25))
def test_any_edited_sandbox_has_a_link_and_is_optimized_as_drawn(seed):
    sandbox = edited_at_random(seed, 40)
    assert Sandbox.parse(str(sandbox)).layers == sandbox.layers
    result = sandbox.optimized("split-id")
    graph = result.stages["Substitute"].graph
    drawn = {
        layer.name: (
            graph.backend_of[layer.id],
            tuple(name for i in graph.producers_of(layer) if (name := graph.layers[i].name) != "x"),
        )
        for layer in graph.of_kind("compute")
    }
    assert drawn == sandbox.layers
    by_hand = Grouping(sandbox, ([x.name for x in layers] for layers in graph.members.values()))
    verdict = by_hand.judge()
    assert verdict.is_valid
    assert verdict.minimum <= verdict.subgraphs == result.counts.subgraphs


def test_a_sandbox_is_a_model_that_runs():
    result = DIAMOND.optimized("split-id").rerun(backends=["CpuAcc", "CpuRef"])
    y = result.run({"x": np.ones((1, 8, 32, 32), np.float32)})["y"]
    assert y.shape == (1, 8, 32, 32)
    assert np.isfinite(y).all()
    assert y.any()


@pytest.mark.parametrize(
    ("source", "target", "reason"),
    [
        ("d", "a", "`a` cannot read `d`: `d` already needs `a`, by way of `b`, so each"),
        ("b", "a", "`b` already needs `a`, so each"),
        ("a", "a", "cannot read its own output"),
    ],
)
def test_an_edge_that_closes_a_cycle_is_refused(source, target, reason):
    with pytest.raises(WhyfuseError, match=reason):
        DIAMOND.with_edge(source, target)


def test_an_edge_may_lead_to_a_layer_that_was_added_earlier():
    assert str(DIAMOND.with_edge("c", "b")) == "a:gpu,c:ref:a,b:gpu:a.c,d:gpu:b.c"


def test_readers_of_a_removed_layer_take_over_its_inputs():
    assert str(DIAMOND.without_layer("b").without_layer("c")) == "a:gpu,d:gpu:a"


@pytest.mark.parametrize(
    "text",
    [
        *(
            "a",
            "a:tpu",
            "a:gpu:b",
            "a:gpu:a",
            "a:gpu,a:ref",
            "x:gpu",
            "<b>:gpu",
            "a:gpu,",
            "a:gpu:.",
        ),
        ",".join(f"n{i}:gpu" for i in range(MOST_LAYERS + 1)),
    ],
)
def test_a_broken_link_gets_a_sentence(text):
    with pytest.raises(WhyfuseError, match="sandbox"):
        Sandbox.parse(text)


@pytest.mark.parametrize(
    ("groups", "mixed", "cycle", "subgraphs"),
    [
        ("", (), set(), 4),
        ("a.b,unknown.names", (), set(), 3),
        ("a.b.d", (), {("a", "c"), ("c", "d")}, 2),
        ("b.c", ("b", "c"), set(), 3),
    ],
)
def test_verdict_on_groups_made_by_hand(groups, mixed, cycle, subgraphs):
    verdict = Grouping.parse(DIAMOND, groups).judge()
    assert (verdict.mixed, set(verdict.cycle), verdict.subgraphs) == (mixed, cycle, subgraphs)
    assert verdict.minimum == 3


def test_two_clicks_unite_groups_and_the_same_two_part_them():
    grouping = Grouping(DIAMOND).toggled("a", "b").toggled("d", "b")
    assert str(grouping) == "a.b.d"
    assert str(grouping.toggled("b", "d")) == "a.b"


@pytest.mark.parametrize("seed", range(25))
def test_the_minimum_is_the_least_of_all_valid_groupings(seed):
    sandbox = edited_at_random(seed, 30, most_layers=6)
    fewest, names = fewest_subgraphs(sandbox), list(sandbox.layers)

    def can_do_with(count):
        # Groups that can run can be numbered so that no edge leads to a lower number.
        for numbers in product(range(count), repeat=len(names)):
            number = dict(zip(names, numbers, strict=True))
            backends = {(number[name], cell.backend) for name, cell in sandbox.layers.items()}
            if len(backends) == len(set(numbers)) and all(
                number[source] <= number[target] for source, target in sandbox.digraph.edges
            ):
                return True
        return False

    assert can_do_with(fewest)
    assert not can_do_with(fewest - 1)


def test_presets_show_what_they_say():
    branches, crossing = (Sandbox.parse(presets()[x].graph) for x in ("branches", "crossing"))
    counts = [branches.optimized(x).counts.subgraphs for x in ("split-id", "connected", "sequence")]
    assert counts == [3, 4, 6]
    valid = [Grouping.parse(crossing, x).judge().is_valid for x in ("a.d", "b.c", "a.d,b.c")]
    assert valid == [True, True, False]
    assert fewest_subgraphs(crossing) == 3


def test_taking_backends_in_turn_can_miss_the_minimum():
    sandbox = Sandbox.parse("a:ref,b:gpu:a,c:gpu,d:ref:c,e:gpu:d")
    assert (sandbox.optimized("split-id").counts.subgraphs, fewest_subgraphs(sandbox)) == (4, 3)


def test_a_layer_named_like_an_op_is_pinned_alone():
    graph = Sandbox.parse("conv:ref,b:gpu:conv").optimized("split-id").graph
    assert [subgraph.backend for subgraph in graph.members] == ["CpuRef", "GpuAcc"]

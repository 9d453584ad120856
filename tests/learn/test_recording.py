from functools import cache
from pathlib import Path
from string import Formatter

import pytest

import whyfuse
from whyfuse_app.learn.recording import WALK, algorithms, record
from whyfuse_app.learn.sandbox import Sandbox, presets
from whyfuse_app.learn.turn import NEIGHBOURS, Turn, as_selected, backends_in_turn

SAMPLES = sorted((Path(__file__).parents[2] / "sample_models").glob("*.onnx"))
SELECTORS = [name for name in algorithms() if name != WALK]
load = cache(whyfuse.load)


def final_labels(run):
    changes = [each for step in run["steps"] for each in step["labels"]] + run["lastLabels"]
    return dict(changes)


def final_groups(run):
    groups = {}
    for node, label in final_labels(run).items():
        if run["selected"][node]:
            groups.setdefault(label, set()).add(run["names"][node])
    return groups


def whole(turn, name, **how):
    return record(turn, name, range(len(turn.nodes)), **how)


def preset(name):
    return Turn.of(Sandbox.parse(presets()[name].graph).optimized("split-id"), "GpuAcc")


@pytest.mark.parametrize("selector", SELECTORS)
@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_the_steps_end_in_the_subgraphs_that_explore_shows(path, selector):
    result = whyfuse.optimize(load(path), selector=selector)
    members = result.stages["Select"].graph.members
    for backend in backends_in_turn(result):
        groups = final_groups(whole(Turn.of(result, backend), selector))
        real = {x.split_id: {y.name for y in members[x]} for x in members if x.backend == backend}
        assert sorted(map(sorted, groups.values())) == sorted(map(sorted, real.values()))
        assert selector != "split-id" or groups == real


@pytest.mark.parametrize("name", algorithms())
def test_every_step_has_its_line_and_all_that_its_sentence_needs(name):
    turns = [Turn.of(whyfuse.optimize(load(path)), "GpuAcc") for path in SAMPLES]
    for turn in [*turns, *map(preset, presets())]:
        for shown in (range(len(turn.nodes)), turn.near(turn.first_exit())[2:]):
            run = record(turn, name, shown)
            for step in run["steps"]:
                line, sentence = run["says"][step["says"]]
                assert 1 <= line <= len(run["code"])
                fields = {field for _, field, _, _ in Formatter().parse(sentence) if field}
                assert fields <= {*step, "backend", "id"}
                assert bool(step.get("cycle")) == (step["says"] == "refuse")


@pytest.mark.parametrize("selector", SELECTORS)
def test_a_neighbourhood_ends_with_the_labels_of_the_whole_model(selector):
    turn = Turn.of(whyfuse.optimize(load(SAMPLES[0])), "GpuAcc")
    everywhere = final_labels(whole(turn, selector))
    for centre in range(len(turn.nodes)):
        shown = turn.near(centre)[centre // 2 : centre + 3]
        labels = final_labels(record(turn, selector, shown))
        assert {shown[place]: label for place, label in labels.items()} == {
            node: everywhere[node] for node in shown if node in everywhere
        }


def test_a_neighbourhood_is_the_nearest_layers():
    chain = Turn(None, "", [], [[], *([node] for node in range(99))], [])
    assert chain.near(50) == list(range(35, 35 + NEIGHBOURS))


def test_every_final_layer_has_a_neighbourhood():
    result = whyfuse.optimize(load(SAMPLES[0]), backends=["NpuAcc", "GpuAcc", "CpuRef"], debug=True)
    selected = result.stages["Select"].graph.layers
    assert all(as_selected(result, id_) in selected for id_ in result.graph.layers)
    assert as_selected(result, 10**9) is None


def test_the_walk_finds_other_groups_in_reverse_order():
    forwards, backwards = (whole(preset("shortcut"), WALK, backwards=b) for b in (False, True))
    assert (len(final_groups(forwards)), len(final_groups(backwards))) == (4, 3)
    assert "4 subgraphs, where the fewest possible is 3" in forwards["ending"]


def test_a_walk_that_is_stopped_says_how_far_it_had_to_go():
    words = ["a:gpu", "b:gpu:a"]
    words += [
        f"{c}:gpu:{a}.{b}"
        for a, b, c in zip("abcdefghijklmnop", "bcdefghijklmnopq", "cdefghijklmnopqr", strict=True)
    ]
    turn = Turn.of(Sandbox.parse(",".join(words)).optimized("split-id"), "GpuAcc")
    run = whole(turn, WALK)
    assert run["steps"][-1]["says"] == "stop"
    assert run["ending"].startswith("Stopped after 2,000 visits. The whole walk needs 9,349;")

import json
from pathlib import Path

import pytest

import whyfuse
from support.random_nets import RandomNet

SEGMENTER = Path(__file__).parents[2] / "sample_models" / "tiny_segmenter.onnx"
BASELINE = whyfuse.optimize(SEGMENTER)


def test_a_pin_moves_a_layer_and_costs_a_fusion_a_subgraph_and_a_copy():
    data = whyfuse.compare(BASELINE, BASELINE.rerun(pin={"Sigmoid": "CpuRef"})).to_dict()
    facts = json.loads(json.dumps(data))["settings"]
    assert facts["changed"] == {"pin": ["none", "Sigmoid=CpuRef"]}
    assert [(x["before"], x["after"], x["sources"]) for x in facts["moved"]] == [
        ("GpuAcc", "CpuRef", [9])
    ]
    assert [(x["rule"], x["came"], x["sites"]) for x in facts["rules"]] == [
        ("fuse-activation", False, [[8, 9]])
    ]
    assert [(x["subgraphs"], x["copies"]) for x in facts["counts"]] == [(3, 2), (4, 3)]
    assert {x["title"] for x in data["summary"]} == {"Conv(Sigmoid) → Conv + Sigmoid", "Copy added"}


def test_a_copy_stays_the_same_copy_behind_a_convert():
    titles = [each.title for each in whyfuse.compare(BASELINE, BASELINE.rerun(fp16=True)).summary]
    assert "Convert added" in titles
    assert not {"Copy added", "Copy removed"} & set(titles)


def test_results_of_one_file_that_was_loaded_twice_are_two_settings():
    comparison = whyfuse.compare(BASELINE, whyfuse.optimize(SEGMENTER))
    assert comparison.settings
    assert comparison.headline == "Every layer is the same."


def test_a_result_against_a_model_stands_for_its_export():
    comparison = whyfuse.compare(SEGMENTER, BASELINE)
    assert [change.title for change in comparison.summary] == ["Pad + Conv + BatchNorm → Conv"]


def test_both_are_timed_and_a_stand_in_is_named():
    results = [
        BASELINE.rerun(backends=[*first, "CpuAcc", "CpuRef"], dims={"batch": 1})
        for first in ([], ["NpuAcc"])
    ]
    comparison = whyfuse.compare(*results, run=True)
    baseline, current = comparison.settings.timing.sides
    assert min(baseline.time.ms, current.time.ms) > 0
    assert current.stand_in
    assert "ms (stand-in): " in str(comparison)


@pytest.mark.parametrize("seed", range(25))
def test_every_layer_is_in_one_region_with_those_that_share_its_sources(seed):
    net = RandomNet(seed)
    model = whyfuse.load(net.model(*net.outputs))
    results = [whyfuse.optimize(model, **net.settings()) for _ in range(2)]
    comparison = whyfuse.compare(*results)
    region_of = {}
    for side, result in enumerate(results):
        layers = result.graph.layers
        inner = [id_ for id_, layer in layers.items() if layer.kind not in ("input", "output")]
        assert sorted(id_ for x in comparison.regions for id_ in x.sides[side]) == sorted(inner)
        for index, region in enumerate(comparison.regions):
            for source in (source for id_ in region.sides[side] for source in layers[id_].sources):
                assert region_of.setdefault(source, index) == index
    assert whyfuse.compare(results[0], results[0]).kinds.keys() <= {"same"}
    assert comparison.to_html().startswith("<!DOCTYPE html>")

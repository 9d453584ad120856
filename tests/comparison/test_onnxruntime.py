import json
import pickle
from pathlib import Path

import onnx
import pytest

import whyfuse
from support.net import Net

SAMPLES = Path(__file__).parents[2] / "sample_models"
SEGMENTER = SAMPLES / "tiny_segmenter.onnx"


@pytest.fixture(scope="module")
def segmenter():
    return whyfuse.compare(SEGMENTER, onnxruntime="extended", run=True)


def test_it_shows_what_was_fused_and_by_which_provider(segmenter):
    assert [change.title for change in segmenter.summary] == [
        "Pad + Conv + BatchNorm + Relu → FusedConv",
        "Conv + Sigmoid → FusedConv",
    ]
    nodes = segmenter.to_dict()["onnxruntime"]["nodes"]
    assert {node["provider"] for node in nodes} == {"CPUExecutionProvider"}
    assert segmenter.agreement.agree


def test_a_site_that_neither_fused_has_whyfuses_diagnosis_labelled_as_such(segmenter):
    (contrast,) = segmenter.to_dict()["onnxruntime"]["contrasts"]
    assert (contrast["fused_by"], contrast["ops"]) == ("neither", "Conv + Relu")
    assert "also read by `block1.add`" in contrast["diagnosis"]
    assert "whyfuse's diagnosis, not ONNX Runtime's own" in str(segmenter)


def test_it_is_plain_data(segmenter):
    data = pickle.loads(pickle.dumps(segmenter)).to_dict()
    assert data == json.loads(json.dumps(segmenter.to_dict()))


def test_each_side_lists_what_only_it_fused():
    def fused_by(result, level):
        facts = whyfuse.compare(result, onnxruntime=level).onnxruntime
        return {(x.fused_by, x.ops): str(x.diagnosis) for x in facts.contrasts}

    assert ("whyfuse", "Conv + Sigmoid") in fused_by(whyfuse.optimize(SEGMENTER), "basic")
    without = fused_by(whyfuse.optimize(SEGMENTER, disable=["fuse-activation"]), "extended")
    assert "switched off" in without["onnxruntime", "Conv + Sigmoid"]


def test_a_reason_of_whyfuses_own_backends_is_not_offered_as_a_diagnosis():
    result = whyfuse.optimize(SEGMENTER, pin={"Sigmoid": "CpuRef"})
    contrasts = whyfuse.compare(result, onnxruntime="basic").onnxruntime.contrasts
    assert [each.ops for each in contrasts if each.fused_by == "neither"] == ["Conv + Relu"]


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("*.onnx")), ids=lambda path: path.stem)
def test_the_profile_lands_on_source_nodes_with_every_optimization_on(sample):
    comparison = whyfuse.compare(sample, onnxruntime="all", run=True)
    data = comparison.to_dict()
    on_sources = sum(region.get("ms", 0) for region in data["regions"] if region["before"])
    assert on_sources >= 0.95 * data["onnxruntime"]["total_ms"] > 0


def test_missing_and_repeated_names_and_external_weights(tmp_path):
    net = Net()
    model = net.model(net.op("Cos", net.op("Cos", net.op("Relu", net.conv(net.input(), out=16)))))
    for node, name in zip(model.graph.node, ["", "", 'a "b"', 'a "b"'], strict=True):
        node.name = name
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="weights")
    comparison = whyfuse.compare(tmp_path / "m.onnx", onnxruntime="extended", run=True)
    assert comparison.kinds == {"replaced": 1, "same": 2}
    assert len(comparison.onnxruntime.region_ms) == 3
    assert comparison.agreement.agree
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.onnx", "weights"]


def test_a_model_that_loads_but_fails_to_run_has_no_profile():
    net = Net()
    model = net.model(net.op("Reshape", net.input("x", ["n", 4]), [3, 7]))
    comparison = whyfuse.compare(model, onnxruntime="all", run=True)
    assert comparison.kinds == {"same": 1}
    assert "There is no profile" in comparison.warnings[0]


def test_refusals_are_one_sentence():
    net = Net()
    model = net.model(net.op("Mystery", net.input(), domain="my.ops"))
    with pytest.raises(whyfuse.WhyfuseError, match=r"ONNX Runtime cannot load net: .*Mystery"):
        whyfuse.compare(model, onnxruntime="all")
    with pytest.raises(whyfuse.WhyfuseError, match="did you mean 'extended'"):
        whyfuse.compare(model, onnxruntime="extnded")
    with pytest.raises(whyfuse.WhyfuseError, match="either a second model or ONNX Runtime"):
        whyfuse.compare(model)

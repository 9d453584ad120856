from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import whyfuse
from support.checks import assert_close, run_in_ort
from support.net import Net, feeds_for

SAMPLES = sorted((Path(__file__).parents[2] / "sample_models").glob("*.onnx"))
NPU_FIRST = ["NpuAcc", "GpuAcc", "CpuAcc", "CpuRef"]
SETTINGS = {
    "default": {},
    "fp16": {"fp16": True},
    "precompiled": {"backends": NPU_FIRST},
    "per-layer": {"selector": "per-layer", "layout": "NHWC", "debug": True},
}


def chained(result, feeds):
    """Every tensor that the subgraphs give, each run as a model of its own."""
    values = dict(feeds)
    for subgraph in result.to_dict()["subgraphs"]:
        model = result.to_onnx(subgraph["id"])
        onnx.checker.check_model(model, full_check=True)
        assert [value.name for value in model.graph.output] == subgraph["outputs"]
        needed = {v.name: values[v.name] for v in model.graph.input if v.name in values}
        values |= run_in_ort(model, needed)
    graph = result.stages["Substitute"].graph
    return {layer.name: values[layer.inputs[0]] for layer in graph.of_kind("output")}


def split_net(batch="batch", **weight):
    net = Net()
    x = net.op("Relu", net.conv(net.input("x", [batch, 4, 6, 6]), name="first"))
    x = net.op("CumSum", x, 1)
    return net.model(net.conv(x, weight=net.weight(4, 4, 3, 3, name="w", **weight)))


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_the_subgraphs_in_a_row_compute_what_the_model_does(path, settings):
    source, model = onnx.load(path), whyfuse.load(path)
    # NpuAcc takes only fixed sizes.
    dims = dict.fromkeys(model.open_dims, 2) if settings == "precompiled" else {}
    result = whyfuse.optimize(model, dims=dims, **SETTINGS[settings])
    feeds = feeds_for(source, **dims)
    is_rounded = settings == "fp16" or "quantized" in path.name
    assert_close(chained(result, feeds), run_in_ort(source, feeds), 2e-2 if is_rounded else 1e-4)


def test_a_precompiled_layer_is_written_as_what_it_holds():
    result = whyfuse.optimize(split_net(1), backends=NPU_FIRST)
    assert "PreCompiled" in [layer.op for layer in result.graph.order]
    assert [node.op_type for node in result.to_onnx("NpuAcc:1").graph.node] == ["Conv", "Relu"]


def test_open_sizes_stay_open_and_set_ones_are_asked_for():
    def batch(**settings):
        model = whyfuse.optimize(split_net(), **settings).to_onnx("GpuAcc:2")
        dim = model.graph.input[0].type.tensor_type.shape.dim[0]
        return dim.dim_param or dim.dim_value

    assert (batch(), batch(dims={"batch": 5})) == ("batch", 5)


def test_it_holds_only_its_own_weights_and_they_stay_overridable():
    source = split_net(overridable=True)
    result = whyfuse.optimize(source)
    assert "w" not in [each.name for each in result.to_onnx("GpuAcc:1").graph.initializer]
    feeds = feeds_for(source) | {"w": np.ones((4, 4, 3, 3), np.float32)}
    assert_close(chained(result, feeds), run_in_ort(source, feeds))


def test_sequences_and_captured_tensors_cross_the_edge():
    net = Net()
    x = net.op("Relu", net.input("x", [2, 3]), name="relu")
    out = helper.make_tensor_value_info("inner", TensorProto.FLOAT, [2, 3])
    branch = helper.make_graph([helper.make_node("Neg", [x], ["inner"])], "branch", [], [out])
    chosen = net.op("If", net.input("c", [], bool), then_branch=branch, else_branch=branch)
    source = net.model(net.op("SequenceAt", net.op("SequenceConstruct", x, chosen), 1))
    feeds = feeds_for(source)
    result = whyfuse.optimize(source, selector="per-layer")
    assert_close(chained(result, feeds), run_in_ort(source, feeds))


def test_a_subgraph_that_is_not_there_is_refused_with_those_that_are():
    with pytest.raises(whyfuse.WhyfuseError, match="there are GpuAcc:1, CpuRef:1, GpuAcc:2"):
        whyfuse.optimize(split_net()).to_onnx("GpuAcc:3")


def test_an_input_of_unknown_type_is_refused():
    net = Net()
    odd = net.op("Odd", net.input(), domain="custom", name="odd")
    result = whyfuse.optimize(net.model(net.op("Relu", odd)))
    with pytest.raises(whyfuse.WhyfuseError, match=r"'odd\.out' is unknown"):
        result.to_onnx("CpuRef:1")

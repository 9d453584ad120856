import numpy as np
import pytest
from onnx import TensorProto, numpy_helper

import whyfuse
from support import patterns
from support.checks import CPU, backend_of, checked, layer_named, ops_of
from support.net import Net, feeds_for
from support.profiles import backend


def converts(result):
    return [layer.inputs[0] for layer in result.graph.order if layer.kind == "convert"]


def test_converts_stand_at_the_ends_and_constants_follow_their_layer():
    net = Net()
    net.op("Abs", net.conv(net.input()))
    result = checked(net.model(), fp16=True)
    assert converts(result) == ["x", "abs.out"]
    assert {t.data_type for t in result.to_onnx().graph.initializer} == {TensorProto.FLOAT16}


def test_fp32_on_an_earlier_backend_beats_fp16_on_a_later_one():
    net = Net()
    x = net.op("Abs", net.input())
    net.op("Neg", net.op("MatMul", net.op("MatMul", x, x), x))
    result = checked(net.model(), fp16=True)
    assert backend_of(result, "matmul") == "GpuAcc" and not layer_named(result, "matmul").half
    # None stands between the two that fell back, and they share the one after the Abs.
    assert converts(result) == ["x", "abs.out", "matmul2.out", "neg.out"]


@pytest.mark.parametrize("through", [TensorProto.FLOAT16, TensorProto.INT32])
@pytest.mark.parametrize("fp16", [False, True])
def test_the_models_own_casts_never_cancel(through, fp16):
    net = Net()
    net.op("Cast", net.op("Cast", net.input(), to=through), to=TensorProto.FLOAT)
    assert ops_of(checked(net.model(), tolerance=1e-9, fp16=fp16)) == ["Cast", "Cast"]


def test_a_mask_beyond_the_range_of_fp16_stays_finite():
    net = Net()
    x, mask = net.input(), net.op("Mul", net.input("hidden", [1, 1, 1, 6]), patterns.LOWEST)
    net.op("Abs", patterns.attention(net, x, x, x, mask=mask))
    model = net.model()
    feeds = feeds_for(model) | {"hidden": np.float32([0, 0, 0, 1, 1, 0]).reshape(1, 1, 1, 6)}
    result = checked(model, feeds, fp16=True)
    assert all(
        np.isfinite(numpy_helper.to_array(t)).all() for t in result.to_onnx().graph.initializer
    )
    why = result.stages["fp16"].kept_wide[layer_named(result, "mul").id]
    assert "-3.4e+38" in str(why) and layer_named(result, "abs").half


def test_large_weights_beyond_the_range_of_fp16_are_refused_by_name():
    net = Net()
    net.op("MatMul", net.input("x", [1, 100]), net.weight(100, 100, high=1e6, name="big"))
    with pytest.raises(whyfuse.WhyfuseError, match=r"'big' reach .* beyond fp16"):
        whyfuse.optimize(net.model(), fp16=True).to_onnx()


def test_a_layer_kept_in_fp32_keeps_those_after_it_from_overflowing():
    net = Net()
    x = net.input()
    net.op("Sqrt", net.op("Mul", x, x))
    feeds = {"x": 1000 * feeds_for(net.model())["x"]}
    assert not converts(checked(net.model(), feeds, fp16=True, keep_fp32=["mul"]))


def test_the_parts_of_a_layer_norm_stay_in_fp32():
    net = Net()
    patterns.layer_norm(net, net.input())
    parts = backend(
        "Parts",
        '[[ops]]\nnames = ["ReduceMean", "Sub", "Pow", "Add", "Sqrt", "Div", "Mul"]\n'
        'types = ["float32", "float16"]',
    )
    feeds = {"x": 1000 * feeds_for(net.model())["x"]}
    result = checked(net.model(), feeds, backends=[parts, *CPU], fp16=True)
    assert len(ops_of(result)) == 9 and not converts(result)


@pytest.mark.parametrize(
    ("dtype", "backends", "words"),
    [
        (np.float32, ["NpuAcc", *CPU], "the first backend, NpuAcc, has no fp16"),
        (np.int32, CPU, "the model has no fp32 layer"),
    ],
)
def test_it_says_why_fp16_was_not_applied(dtype, backends, words):
    net = Net()
    net.op("Neg", net.input(dtype=dtype))
    assert words in str(checked(net.model(), backends=backends, fp16=True).warnings[0])

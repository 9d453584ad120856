"""Models on which a careless rule gives wrong numbers."""

import numpy as np
import pytest
from onnx import TensorProto

import whyfuse
from rules.sites import pad, qdq, quantized_conv, transposed
from support import patterns
from support.checks import CPU, checked, ops_of
from support.net import Net, feeds_for


def test_convs_that_share_a_weight_fold_their_own_batch_norms():
    net = Net()
    x, weight = net.input(), net.weight(4, 4, 3, 3)
    ends = [net.batch_norm(net.conv(x, weight=weight, bias=False)) for _ in range(2)]
    assert ops_of(checked(net.model(*ends))) == ["Conv", "Conv"]


def test_a_weight_that_the_caller_overrides_is_folded_only_on_request():
    net = Net()
    net.batch_norm(net.conv(net.input()), scale=net.weight(4, name="gamma", overridable=True))
    model = net.model()
    assert len(ops_of(checked(model, feeds_for(model) | {"gamma": np.float32([1, 2, 3, 4])}))) == 2
    assert ops_of(checked(model, freeze_weights=True)) == ["Conv"]


def test_a_transpose_of_equal_axes_moves_data_and_stays_for_its_second_reader():
    net = Net()
    swapped = transposed(net, net.input(), [0, 1, 3, 2])
    net.op("Sub", transposed(net, swapped, [0, 1, 3, 2]), swapped)
    assert ops_of(checked(net.model())) == ["Transpose", "Sub"]


@pytest.mark.parametrize("op", ["Unsqueeze", "Squeeze"])
def test_a_reshape_of_unknown_rank_is_not_taken_for_an_identity(op):
    net = Net()
    net.op("Neg", net.op(op, net.op("Abs", net.input(shape=None)), axes=[0]))
    checked(net.model(), {"x": np.ones((1, 2), np.float32)}, backends=CPU)


@pytest.mark.parametrize("batch", [1, 5])
def test_an_open_batch_is_never_guessed(batch):
    net = Net()
    x = net.input(shape=["n", 4, 6, 6])
    target = net.op("Concat", net.op("Gather", net.op("Shape", x), [0]), [-1], axis=0)
    model = net.model(net.op("Reshape", net.conv(x), target))
    assert ops_of(checked(model, feeds_for(model, n=batch))) == ["Conv", "Reshape"]


def test_a_pad_is_not_folded_across_a_dequantize_with_another_zero_point():
    net = Net()
    padded = net.op("QuantizeLinear", pad(net, qdq(net, net.input())), 1 / 16, np.uint8(128))
    qdq(net, quantized_conv(net, net.op("DequantizeLinear", padded, 1 / 16, np.uint8(120))))
    assert "Pad" in ops_of(checked(net.model()))


@pytest.mark.parametrize(("value", "folds"), [(128, True), (0, False)])
def test_a_pad_of_integers_folds_if_it_fills_with_the_zero_point(value, folds):
    net = Net()
    padded = pad(
        net, net.op("QuantizeLinear", net.input(), 1 / 16, np.uint8(128)), value=np.uint8(value)
    )
    qdq(net, quantized_conv(net, net.op("DequantizeLinear", padded, 1 / 16, np.uint8(128))))
    assert ("Pad" not in ops_of(checked(net.model()))) == folds


def test_attention_does_not_swallow_its_own_operands():
    net = Net()
    x = net.input()
    weights = net.op("Softmax", net.op("MatMul", x, x))
    assert "Attention" not in ops_of(checked(net.model(net.op("MatMul", weights, weights))))
    scaled = net.op("Mul", x, 0.5)
    model = net.model(net.op("MatMul", net.op("Softmax", net.op("MatMul", scaled, scaled)), x))
    assert ops_of(checked(model)) == ["Mul", "Attention"]


def test_a_long_pattern_that_misses_is_one_miss():
    net = Net()
    model = net.model(patterns.layer_norm(net, net.input()), "norm/sqrt.out")
    assert [miss.rule.name for miss in checked(model).misses] == ["fuse-layer-norm"]


def test_a_random_op_with_a_constant_input_stays_in_the_export():
    net = Net()
    patterns.silu(net, net.op("Add", net.input(), net.op("RandomNormalLike", net.weight(6))))
    result = whyfuse.optimize(net.model())
    assert "RandomNormalLike" in [node.op_type for node in result.to_onnx().graph.node]
    first, second = (result.run(feeds_for(net.model())).popitem()[1] for _ in range(2))
    assert first.shape == second.shape == (1, 4, 6, 6)


def test_eight_bit_floats_are_folded_by_value():
    net = Net(21)
    small = net.op("Cast", net.weight(6, high=9), to=TensorProto.FLOAT8E4M3FN)
    net.op("Add", net.input(), net.op("Cast", small, to=TensorProto.FLOAT))
    assert ops_of(checked(net.model())) == ["Add"]


def test_max_and_min_of_an_unknown_type_stay():
    net = Net()
    net.op("Min", 6.0, net.op("Max", 0.0, net.op("Thing", net.input(), domain="my")))
    assert ops_of(whyfuse.optimize(net.model())) == ["my::Thing", "Max", "Min"]

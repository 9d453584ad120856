"""Each rule fires, and the model then computes the same."""

import numpy as np
import pytest

from rules.cases import pool
from rules.sites import (
    NCHW,
    NHWC,
    SITES,
    add_mul_add,
    attention,
    depth_to_space,
    pad,
    qdq,
    quantized_conv,
    transposed,
)
from support import patterns
from support.checks import CPU, checked, ops_of, rules_applied
from support.net import Net, feeds_for
from whyfuse.rules import RULES


def test_every_rule_has_a_site():
    assert SITES.keys() == RULES.keys()


@pytest.mark.parametrize("fp16", [False, True])
@pytest.mark.parametrize(("rule", "opset"), [(r, o) for r in SITES for o in SITES[r].opsets])
def test_the_rule_fires(rule, opset, fp16):
    result = checked(SITES[rule].net(opset=opset).model(), backends=CPU, fp16=fp16)
    assert rule in rules_applied(result)
    assert ops_of(result) == SITES[rule].left.split()


@pytest.mark.parametrize("floats", [np.float16, np.float64])
@pytest.mark.parametrize(
    "rule", ["max-min-to-clip", "fuse-matmul-bias", "fuse-silu", "fuse-rms-norm", "fuse-attention"]
)
def test_the_rule_fires_in_a_model_of_other_floats(rule, floats):
    model = SITES[rule].net(floats=floats).model()
    assert rule in rules_applied(checked(model, tolerance=5e-3 if floats is np.float16 else 1e-9))


@pytest.mark.parametrize("rule", SITES)
def test_a_rule_that_is_switched_off_says_so(rule):
    result = checked(SITES[rule].net().model(), backends=CPU, disable=[rule])
    assert rule not in rules_applied(result)
    reasons = [r for miss in result.misses if miss.rule.name == rule for r in miss.reasons]
    assert f"The rule {rule} is switched off." in {str(reason.message) for reason in reasons}


def dense(net, x, **how):
    return net.op("Gemm", net.op("Reshape", x, [36, 4]), net.weight(4, 4), net.weight(4), **how)


QUANTIZED = "QuantizeLinear Conv DequantizeLinear"
FORMS = {
    "pad, conv, batch norm and relu": (
        lambda n, x: n.op("Relu", n.batch_norm(n.conv(pad(n, x)))),
        "Conv",
    ),
    "pad into depthwise": (lambda n, x: n.conv(pad(n, x), group=4), "Conv"),
    "pad into valid conv": (lambda n, x: n.conv(pad(n, x), auto_pad="VALID"), "Conv"),
    "pad with axes": (lambda n, x: n.conv(pad(n, x, [1, 2], axes=[-1])), "Conv"),
    "pad into max pool": (lambda n, x: pool(n, pad(n, x, value=-np.inf), "MaxPool"), "MaxPool"),
    "pad into average pool": (lambda n, x: pool(n, pad(n, x), "AveragePool"), "AveragePool"),
    "quantized pad": (
        lambda n, x: qdq(n, quantized_conv(n, qdq(n, pad(n, qdq(n, x))))),
        QUANTIZED,
    ),
    "quantized relu": (
        lambda n, x: qdq(n, n.op("Relu", qdq(n, quantized_conv(n, qdq(n, x))))),
        QUANTIZED,
    ),
    "relu on unrounded sums": (
        lambda n, x: qdq(n, n.op("Relu", quantized_conv(n, qdq(n, x)))),
        QUANTIZED,
    ),
    "weights alone are quantized": (quantized_conv, "Conv"),
    "batch norm into gemm": (
        lambda n, x: n.batch_norm(dense(n, x, alpha=0.5, beta=2.0, transB=1)),
        "Reshape Gemm",
    ),
    "relu into gemm": (lambda n, x: n.op("Relu", dense(n, x)), "Reshape Gemm"),
    "batch norm into conv transpose": (
        lambda n, x: n.batch_norm(n.op("ConvTranspose", x, n.weight(4, 3, 2, 2), group=2), 6),
        "ConvTranspose",
    ),
    "mul, add and relu into batch norm": (
        lambda n, x: n.op(
            "Relu", n.op("Add", n.op("Mul", n.batch_norm(x), 2.0), n.weight(4, 1, 1))
        ),
        "BatchNormalization",
    ),
    "relu after add, mul, add": (lambda n, x: n.op("Relu", add_mul_add(n, x)), "AddMulAdd"),
    "min, then max": (lambda n, x: n.op("Max", n.op("Min", x, 0.5), -0.5), "Clip"),
    "pixel shuffle": (
        lambda n, _: depth_to_space(
            n, n.input("y", [1, 8, 3, 5]), (1, 2, 2, 2, 3, 5), (1, 2, 6, 10), crd=True
        ),
        "DepthToSpace",
    ),
    "gelu, half first": (lambda n, x: patterns.gelu(n, x, order=1), "Gelu"),
    "gelu, half on the gate": (lambda n, x: patterns.gelu(n, x, order=2), "Gelu"),
    "tanh gelu": (patterns.tanh_gelu, "Gelu"),
    "tanh gelu without pow": (lambda n, x: patterns.tanh_gelu(n, x, power=False), "Gelu"),
    "hard sigmoid gate": (patterns.hard_swish, "HardSwish"),
    "bare layer norm": (lambda n, x: patterns.layer_norm(n, x, affine=0), "LayerNormalization"),
    "layer norm over two axes": (
        lambda n, x: patterns.layer_norm(n, x, axes=(2, 3)),
        "LayerNormalization",
    ),
    "bare rms norm": (lambda n, x: patterns.rms_norm(n, x, affine=0), "RMSNormalization"),
    "transposes round a gelu": (
        lambda n, x: transposed(n, patterns.gelu(n, transposed(n, x, NHWC)), NCHW),
        "Gelu",
    ),
    "masked attention": (
        lambda n, x: attention(n, x, mask=n.input("mask", [1, 1, 1, 6]), empty=0.0),
        "Transpose Attention",
    ),
}


@pytest.mark.parametrize("fp16", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_other_forms_become_one_layer(form, fp16):
    build, left = FORMS[form]
    net = Net(18)
    build(net, net.input())
    assert ops_of(checked(net.model(), backends=CPU, fp16=fp16)) == left.split()


@pytest.mark.parametrize("op", ["Add", "Sub", "Mul", "Div"])
def test_only_the_gpu_fuses_an_activation_into_arithmetic(op):
    net = Net()
    net.op("Relu", net.op(op, net.input(), net.weight(6, low=1, high=2)))
    assert ops_of(checked(net.model())) == [op]
    assert ops_of(checked(net.model(), backends=CPU)) == [op, "Relu"]


def test_the_sum_of_add_mul_add_may_have_other_readers():
    net = Net()
    model = net.model(add_mul_add(net, net.input()), "add.out")
    assert ops_of(checked(model, feeds_for(model), backends=CPU)) == ["AddMulAdd"]

"""For each rule, the smallest model where it fires."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from support import patterns
from support.net import Net

NHWC, NCHW = [0, 2, 3, 1], [0, 3, 1, 2]


class Example(NamedTuple):
    build: Callable
    left: str  # the ops that are left on CpuAcc
    inner: str = ""  # a layer whose output the rule does away with
    opsets: tuple[int, ...] = (9, 13, 21)

    def net(self, **how):
        net = Net(**how)
        self.build(net, net.input())
        return net


def transposed(net, x, *perms):
    for perm in perms:
        x = net.op("Transpose", x, perm=perm)
    return x


def pad(net, x, pads=(0, 0, 1, 0, 0, 0, 1, 2), **how):
    return net.op("Pad", x, pads=list(pads), **how)


def add_mul_add(net, x, other=None, factor=None):
    total = net.op("Add", x, other or net.input("y"))
    return net.op("Add", net.op("Mul", total, factor or net.weight(6)), net.weight(6))


def depth_to_space(net, x, blocks=(1, 2, 2, 1, 6, 6), result=(1, 1, 12, 12), crd=False):
    perm = [0, 1, 4, 2, 5, 3] if crd else [0, 3, 4, 1, 5, 2]
    return net.op("Reshape", transposed(net, net.op("Reshape", x, blocks), perm), result)


def quantized_conv(net, x, **how):
    return net.conv(x, weight=net.quantized_weight(4, 4, 3, 3, scale=1 / 256), bias=False, **how)


def qdq(net, x, scale=1 / 16, zero_point=128, dtype=np.uint8):
    """With powers of two for scales, no sum is rounded differently by another kernel."""
    return net.qdq(x, scale, zero_point, dtype)


def attention(net, x, **how):
    return patterns.attention(net, x, net.input("k"), net.input("v"), **how)


SITES = {
    "fold-constants": Example(
        lambda n, x: n.op("Mul", x, transposed(n, n.op("Tanh", n.weight(6, 6)), [1, 0])), "Mul"
    ),
    "remove-dead-layers": Example(lambda n, x: (n.op("Exp", x), n.op("Neg", x)), "Neg"),
    "remove-identity": Example(
        lambda n, x: n.op("Neg", n.op("Dropout", n.op("Identity", x))), "Neg"
    ),
    "remove-expand": Example(
        lambda n, x: n.op("Add", x, n.op("Expand", n.input("y", [6]), [1, 4, 6, 6])), "Add"
    ),
    "max-min-to-clip": Example(lambda n, x: n.op("Min", 1.0, n.op("Max", x, 0.0)), "Clip", "max"),
    "fix-reshape-target": Example(
        lambda n, _: n.op(
            "Reshape", n.input("y", ["n", 6]), n.op("Shape", n.input("z", ["n", 2, 3]))
        ),
        "Reshape",
    ),
    "merge-reshapes": Example(
        lambda n, x: n.op("Reshape", n.op("Reshape", x, [8, 18]), [0, 2, -1]), "Reshape"
    ),
    "transpose-to-reshape": Example(lambda n, x: transposed(n, x, [1, 2, 0, 3]), "Reshape"),
    "cancel-transposes": Example(lambda n, x: n.op("Neg", transposed(n, x, NHWC, NCHW)), "Neg"),
    "merge-transposes": Example(
        lambda n, x: n.op("Transpose", transposed(n, x, NHWC)), "Transpose"
    ),
    "move-transpose-up": Example(
        lambda n, x: transposed(n, n.op("Mul", transposed(n, x, NHWC), n.weight(6, 4)), NCHW), "Mul"
    ),
    "squash-siblings": Example(
        lambda n, x: n.op("Concat", transposed(n, x, NHWC), transposed(n, x, NHWC), axis=1),
        "Transpose Concat",
    ),
    "depth-to-space": Example(depth_to_space, "DepthToSpace", "transpose"),
    "fold-batch-norm": Example(lambda n, x: n.batch_norm(n.conv(x), epsilon=0.1), "Conv", "conv"),
    "fold-mul-add": Example(lambda n, x: n.op("Mul", n.weight(4, 1, 1), n.conv(x)), "Conv", "conv"),
    "fuse-matmul-bias": Example(
        lambda n, x: n.op("Add", n.op("MatMul", x, n.weight(6, 5)), n.weight(5)),
        "FullyConnected",
        "matmul",
    ),
    "fuse-gelu": Example(patterns.gelu, "Gelu", "gelu/erf"),
    "fuse-silu": Example(patterns.silu, "Swish", "silu/sigmoid"),
    "fuse-hard-swish": Example(patterns.clipped_hard_swish, "HardSwish", "swish/clip"),
    "fuse-layer-norm": Example(patterns.layer_norm, "LayerNormalization", "norm/sqrt"),
    "fuse-rms-norm": Example(patterns.rms_norm, "RMSNormalization", "norm/sqrt"),
    "fuse-attention": Example(
        lambda n, x: attention(n, x, axis=3), "Transpose Attention", "attention/softmax"
    ),
    "absorb-quantization": Example(
        lambda n, x: qdq(n, quantized_conv(n, qdq(n, x))),
        "QuantizeLinear Conv DequantizeLinear",
        "conv",
        (10, 13, 21),
    ),
    "permute-depthwise-weights": Example(lambda n, x: n.conv(x, group=4, out=8), "Conv"),
    "fold-weight-permute": Example(lambda n, x: n.conv(x, group=4), "Conv"),
    "fold-pad": Example(lambda n, x: n.conv(pad(n, x)), "Conv", "pad"),
    "fuse-activation": Example(
        lambda n, x: n.op("Clip", n.conv(x), min=-0.5, max=0.5), "Conv", "conv"
    ),
    "fuse-add-mul-add": Example(add_mul_add, "AddMulAdd", "mul"),
    "chain-reduce": Example(
        lambda n, x: n.op("ReduceMean", x, axes=[1, -2], keepdims=0), "ReduceMean ReduceMean"
    ),
    "remove-reshape": Example(
        lambda n, x: n.op("Neg", n.op("Flatten", n.op("Abs", x))), "Abs Neg", "abs"
    ),
}

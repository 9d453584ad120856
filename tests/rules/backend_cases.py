"""Where the guards of the backends' rules fail."""

import numpy as np

from rules.cases import case, fed, pool
from rules.sites import (
    add_mul_add,
    pad,
    qdq,
    quantized_conv,
)
from support.checks import CPU
from support.profiles import backend
from whyfuse.rules import RULES

for rule, host, other in [
    ("fuse-activation", "conv", "clip"),
    ("fuse-add-mul-add", "add", "mul"),
    ("remove-reshape", "flatten", "abs"),
    ("fold-pad", "conv", "pad"),
]:
    words = f"`{host}` is on CpuAcc but `{other}` is on CpuRef"
    case(rule, "different-backend", words, other, pin={other: "CpuRef"})
    # A Pad is folded before selection, so it is apart only from a layer that comes later.
    late = {"backends": ["CpuAcc", "NpuAcc"], "pin": {"conv": "NpuAcc"}}
    late["backend_options"] = {"NpuAcc": {"weight_budget": 0}}
    apart = late if rule == "fold-pad" else {"selector": "per-layer"}
    case(
        rule,
        "different-subgraph",
        f"`{host}` and `{other}` are in different subgraphs of CpuAcc",
        other,
        **apart,
    )

for rule in (name for name, each in RULES.items() if each.phase != "simplify"):
    others = '[[rules]]\nname = "permute-depthwise-weights"' * (rule == "fold-weight-permute")
    plain = backend("Plain", f"all_ops = true\n{others}")
    case(
        rule,
        "backend-lacks-rule",
        f"Plain does not have {rule} for any layer",
        "",
        backends=[plain],
    )


case("permute-depthwise-weights", "other-layout", "CpuAcc works in NHWC", "", layout="NHWC")
case(
    "fold-weight-permute",
    "not-constant",
    "weight of `conv`, `w`, is a model input",
    "w",
    lambda n, x: n.conv(x, group=4, weight=fed(n, "w", 4, 1, 3, 3)),
)

rule = "fold-pad"
case(
    rule,
    "layer-in-between",
    "Relu `relu` stands between `pad` and `conv`",
    "relu",
    lambda n, x: n.conv(n.op("Relu", pad(n, x))),
)
case(
    rule,
    "not-constant",
    "value of `pad`, `fill`, is a model input",
    "fill",
    lambda n, x: n.conv(pad(n, x, value=fed(n, "fill"))),
)
case(
    rule,
    "pad-value",
    "`pad` pads with 1.5, but the padding of `conv` counts as 0",
    "pad",
    lambda n, x: n.conv(pad(n, x, value=1.5)),
)
case(
    rule,
    "pad-value",
    "`pad` pads in reflect mode",
    "pad",
    lambda n, x: n.conv(pad(n, x, mode="reflect")),
)
case(
    rule,
    "pad-value",
    "pads with 0, but the padding of `pool` counts as -inf",
    "pad",
    lambda n, x: pool(n, pad(n, x)),
)
case(
    rule, "pad-amount", "`pad` crops by 2", "pad", lambda n, x: n.conv(pad(n, x, [0, 0, 1, -2] * 2))
)
case(
    rule,
    "pad-amount",
    "`pad` adds to the batch or channels",
    "pad",
    lambda n, x: n.conv(pad(n, x, [0, 1, 0, 0] * 2), 6),
)
case(
    rule,
    "pad-conflict",
    "`conv` works out its padding|SAME_UPPER",
    "conv",
    lambda n, x: n.conv(pad(n, x), auto_pad="SAME_UPPER"),
)
case(
    rule,
    "pad-conflict",
    "padding [1, 0, 1, 2] round a window of 2×2",
    "pool",
    lambda n, x: pool(n, pad(n, x), "AveragePool", 2),
)
case(
    rule,
    "pad-conflict",
    "`pool` has ceil_mode",
    "pool",
    lambda n, x: pool(n, pad(n, x), "AveragePool", ceil_mode=1),
)
case(
    rule,
    "pad-conflict",
    "`pool` leaves padding out",
    "pool",
    lambda n, x: pool(n, pad(n, x), "AveragePool", 4, pads=[1] * 4),
)
case(
    rule,
    "quantization-mismatch",
    "scale 0.0625 and zero point 128|scale 0.125 and zero point 100",
    "pad",
    lambda n, x: qdq(n, quantized_conv(n, qdq(n, pad(n, qdq(n, x)), 1 / 8, 100))),
)
case(
    rule,
    "type-mismatch",
    "`pad` reads uint8 but writes int8",
    "pad",
    lambda n, x: qdq(n, quantized_conv(n, qdq(n, pad(n, qdq(n, x)), 1 / 8, 0, np.int8))),
)

rule = "fuse-activation"
case(
    rule,
    "layer-in-between",
    "MaxPool `pool` stands between `conv` and `relu`",
    "pool",
    lambda n, x: n.op("Relu", pool(n, n.conv(x))),
)
case(
    rule,
    "type-mismatch",
    "`conv` runs in fp16 but `clip` in fp32",
    "clip",
    fp16=True,
    keep_fp32=["clip"],
)
case(
    rule,
    "different-backend",
    "`conv` is on NpuAcc but `elu` is on CpuAcc",
    "elu",
    lambda n, x: n.op("Elu", n.conv(x)),
    backends=["NpuAcc", *CPU],
)
case(
    rule,
    "backend-lacks-rule",
    "CpuAcc does not have fuse-activation for Add",
    "",
    lambda n, x: n.op("Relu", n.op("Add", x, x)),
)
case(
    rule,
    "unsupported-activation",
    "only Clip and Relu into BatchNormalization, not the Elu `elu`",
    "elu",
    lambda n, x: n.op("Elu", n.batch_norm(x)),
)
case(
    rule,
    "already-fused",
    "`conv` already took in the Relu `relu`",
    "conv",
    lambda n, x: n.op("Tanh", n.op("Relu", n.conv(x))),
)
case(
    rule,
    "not-constant",
    "upper bound of `clip`, `top`, is a model input",
    "top",
    lambda n, x: n.op("Clip", n.conv(x), max=fed(n, "top")),
)
case(
    rule,
    "type-mismatch",
    "`conv` gives uint8 but `relu` gives int8",
    "relu",
    lambda n, x: qdq(n, n.op("Relu", qdq(n, quantized_conv(n, qdq(n, x)))), 1 / 16, 0, np.int8),
)
case(
    rule,
    "quantization-mismatch",
    "scale 0.0625 and zero point 128|scale 0.125 and zero point 128",
    "relu",
    lambda n, x: qdq(n, n.op("Relu", qdq(n, quantized_conv(n, qdq(n, x)))), 1 / 8),
)


def quantized_add_mul_add(net, x):
    total = qdq(net, net.op("Add", qdq(net, x), qdq(net, net.input("y"))))
    scaled = qdq(
        net, net.op("Mul", total, net.quantized_weight(6, scale=1 / 64)), 1 / 16, 0, np.int8
    )
    qdq(net, net.op("Add", scaled, net.quantized_weight(6, scale=1 / 64)))


rule = "fuse-add-mul-add"
case(
    rule,
    "not-constant",
    "multiplier of `mul`, `k`, is also listed as a model input",
    "mul",
    lambda n, x: add_mul_add(n, x, factor=n.weight(6, name="k", overridable=True)),
)
case(
    rule,
    "broadcast",
    "`add` adds the shapes 1×4×6×6 and 6",
    "add",
    lambda n, x: add_mul_add(n, x, fed(n, "y", 6)),
)
case(
    rule,
    "not-per-channel",
    "`k` has the shape 4×1×1|last axis of 1×4×6×6",
    "mul",
    lambda n, x: add_mul_add(n, x, factor=n.weight(4, 1, 1, name="k")),
)
case(
    rule, "type-mismatch", "`add` writes uint8 but `mul` writes int8", "mul", quantized_add_mul_add
)

rule = "chain-reduce"
case(
    rule,
    "not-constant",
    "axes of `sum`, `axes`, is a model input",
    "axes",
    lambda n, x: n.op("ReduceSum", x, fed(n, "axes", 2, dtype=np.int64), name="sum"),
    runs=False,
)
case(
    rule,
    "not-chainable",
    "`mean` is an integer mean",
    "mean",
    lambda n, x: n.op("ReduceMean", fed(n, "y", 3, 3, dtype=np.int32), name="mean"),
)
for op in ("ReduceSumSquare", "ReduceL2", "ReduceLogSum"):
    chaining = backend("Chaining", 'all_ops = true\n[[rules]]\nname = "chain-reduce"')
    case(
        rule,
        "not-chainable",
        f"`all` is a {op}",
        "all",
        lambda n, x, op=op: n.op(op, n.op("Abs", x), name="all"),
        backends=[chaining],
    )

rule = "remove-reshape"
case(
    rule,
    "not-constant",
    "target of `reshape`, `to`, is a model input",
    "to",
    lambda n, x: n.op("Neg", n.op("Reshape", n.op("Abs", x), fed(n, "to", 2, dtype=np.int64))),
    runs=False,
)
case(
    rule,
    "graph-output",
    "`flatten` writes the model output `flatten.out`",
    "flatten.out",
    lambda n, x: n.op("Flatten", n.op("Abs", x)),
)

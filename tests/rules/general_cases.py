"""Where the guards of the general rules fail, and those that keep a tensor for its readers."""

import ml_dtypes
import numpy as np

from rules.cases import broken, case, fed, with_
from rules.sites import (
    NCHW,
    NHWC,
    SITES,
    attention,
    depth_to_space,
    qdq,
    quantized_conv,
    transposed,
)
from support import patterns

for rule, site in SITES.items():
    if site.inner:
        inner = f"{site.inner}.out"

        def spied(net, x, site=site, inner=inner):
            last = site.build(net, x)
            net.op(
                "Concat",
                net.op("Flatten", net.op("Neg", inner, name="spy"), axis=0),
                net.op("Flatten", last, axis=0),
                axis=1,
            )

        case(rule, "fan-out", f"output of `{site.inner}` is also read by `spy`", "spy", spied)
        case(
            rule,
            "graph-output",
            f"`{site.inner}` is the model output `{inner}`",
            inner,
            outputs=[inner],
        )

for rule, host in {
    "max-min-to-clip": "max",
    "depth-to-space": "reshape",
    "fold-batch-norm": "conv",
    "fold-mul-add": "conv",
    "fuse-matmul-bias": "matmul",
    "fuse-gelu": "gelu/erf",
    "fuse-silu": "silu/sigmoid",
    "fuse-hard-swish": "swish/clip",
    "fuse-layer-norm": "norm/mean",
    "fuse-rms-norm": "norm/variance",
    "fuse-attention": "attention/softmax",
}.items():
    bfloat16 = {"opset": 22, "floats": ml_dtypes.bfloat16}
    case(rule, "type-mismatch", f"`{host}` computes in bfloat16", host, net=bfloat16, runs=False)

rule = "fold-constants"
case(
    rule,
    "random",
    "`dice` draws new numbers",
    "dice",
    lambda n, x: n.op("RandomNormalLike", n.weight(2), name="dice"),
    runs=False,
)
case(
    rule,
    "unknown-op",
    "`own` (`Thing`)",
    "own",
    lambda n, x: n.op("Thing", n.weight(2), name="own", domain="my"),
    runs=False,
)
case(
    rule,
    "unknown-shape",
    "`y` at `shape` has the shape n×2",
    "shape",
    lambda n, x: n.op("Shape", fed(n, "y", "n", 2)),
)
case(
    rule,
    "too-large",
    "`ones`|4,000 GB|limit is 1.1 GB",
    "ones",
    lambda n, x: n.op("ConstantOfShape", [10**6, 10**6], name="ones"),
    runs=False,
)
case(
    rule,
    "quantized-weights",
    "gives weights to `conv`",
    "conv",
    lambda n, x: quantized_conv(n, qdq(n, x)),
)

rule = "remove-identity"
case(
    rule,
    "training-mode",
    "`dropout` may be in training mode",
    "dropout",
    lambda n, x: n.op("Dropout", x, 0.5, True),
    runs=False,
)
case(
    rule,
    "fan-out",
    "mask of `dropout` is read by `not`",
    "not",
    lambda n, x: n.op("Not", n.op("Dropout", x, outputs=2)[1]),
)

rule = "remove-expand"
case(
    rule,
    "changes-shape",
    "Without `expand`, `add` would give 1×4×6×6 and not 2×4×6×6",
    "expand",
    lambda n, x: n.op("Add", x, n.op("Expand", x, [2, 1, 1, 1])),
)

rule = "max-min-to-clip"
case(
    rule,
    "not-constant",
    "lower bound of `max`, `low`, is a model input",
    "low",
    lambda n, x: n.op("Min", n.op("Max", x, fed(n, "low")), 1.0),
)
case(
    rule,
    "empty-range",
    "`max` and `min`|lower bound 2 and the upper bound 1",
    "max min",
    lambda n, x: n.op("Min", n.op("Max", x, 2.0), 1.0),
)

case(
    "fix-reshape-target",
    "unknown-shape",
    "`reshape` has the shape b×a",
    "reshape",
    lambda n, x: n.op("Reshape", fed(n, "y", "a", "b"), n.op("Shape", fed(n, "z", "b", "a"))),
)
case(
    "merge-reshapes",
    "unknown-shape",
    "`second` has the shape 1×1×a×b",
    "second",
    lambda n, x: n.op(
        "Unsqueeze", n.op("Unsqueeze", fed(n, "y", "a", "b"), [0]), [0], name="second"
    ),
)
case(
    "transpose-to-reshape",
    "unknown-shape",
    "`transpose` has the shape a×b×1",
    "transpose",
    lambda n, x: transposed(n, fed(n, "y", 1, "a", "b"), [1, 2, 0]),
)
case(
    "move-transpose-up",
    "no-gain",
    "Above `sum`, `transpose2`|as many Transposes",
    "sum",
    lambda n, x: transposed(
        n,
        n.op("Sum", transposed(n, x, NHWC), fed(n, "y", 1, 6, 6, 4), fed(n, "z", 1, 6, 6, 4)),
        NCHW,
    ),
)
case(
    "depth-to-space",
    "changes-shape",
    "1×4×6×6 into 1×1×6×24 by blocks of 1×4",
    "reshape",
    with_(depth_to_space, blocks=(1, 1, 4, 1, 6, 6), result=(1, 1, 6, 24)),
)

rule = "fold-batch-norm"
case(
    rule,
    "layer-in-between",
    "The Relu `relu` stands between `conv` and `bn`",
    "relu",
    lambda n, x: n.batch_norm(n.op("Relu", n.conv(x)), name="bn"),
)
case(
    rule,
    "not-constant",
    "scale of `bn`, `gamma`, is also listed as a model input",
    "bn",
    lambda n, x: n.batch_norm(
        n.conv(x), scale=n.weight(4, name="gamma", overridable=True), name="bn"
    ),
)
case(
    rule,
    "training-mode",
    "`bn` works out its statistics",
    "bn",
    lambda n, x: n.op("Neg", n.batch_norm(n.conv(x), training_mode=1, outputs=3, name="bn")[0]),
    runs=False,
)
case(
    rule,
    "unknown-shape",
    "the number of channels|`conv`",
    "conv",
    lambda n, x: n.batch_norm(n.conv(x, weight=fed(n, "w", "c", 4, 3, 3))),
    runs=False,
)

rule = "fold-mul-add"
case(
    rule,
    "not-constant",
    "weight of `conv`, `w`, is a model input",
    "w",
    lambda n, x: n.op("Mul", n.conv(x, weight=fed(n, "w", 4, 4, 3, 3)), 2.0),
)
case(
    rule,
    "training-mode",
    "`bn` works out its statistics",
    "bn",
    lambda n, x: n.op("Mul", n.batch_norm(x, training_mode=1, outputs=3, name="bn")[0], 2.0),
    runs=False,
)
case(
    rule,
    "not-per-channel",
    "`row` has the shape 6|4 channels of `conv`",
    "mul",
    lambda n, x: n.op("Mul", n.conv(x), n.weight(6, name="row")),
)
case(
    rule,
    "not-finite",
    "`huge` holds an infinity",
    "mul",
    lambda n, x: n.op("Mul", n.conv(x), n.const(np.inf, name="huge")),
)

case(
    "fuse-matmul-bias",
    "not-per-channel",
    "`b` has the shape 6×5|6×5 matrix",
    "add",
    lambda n, x: n.op("Add", n.op("MatMul", x, n.weight(6, 5)), n.weight(6, 5, name="b")),
)

for rule, build, layer, operand, value, wanted in [
    ("fuse-gelu", patterns.gelu, "gelu/div", "root", 1.5, "Gelu has 1.414214"),
    ("fuse-hard-swish", patterns.clipped_hard_swish, "swish/add", "shift", 2.5, "HardSwish has 3"),
    ("fuse-layer-norm", patterns.layer_norm, "norm/pow", "power", 4.0, "LayerNormalization has 2"),
    ("fuse-rms-norm", patterns.rms_norm, "norm/pow", "power", 4.0, "RMSNormalization has 2"),
    ("fuse-attention", attention, "attention/div", "divisor", None, None),
]:
    case(
        rule,
        "not-scalar",
        f"`{layer}` uses|with the shape 6",
        layer,
        with_(build, **{operand: [2.0] * 6}),
    )
    if value:
        case(
            rule,
            "pattern-constant",
            f"`{layer}` has {value:g} where {wanted}",
            layer,
            with_(build, **{operand: value}),
        )
case(
    "fuse-hard-swish",
    "pattern-constant",
    "`swish/gate` has 0.2 where HardSwish has 0.1666667",
    "swish/gate",
    with_(patterns.hard_swish, alpha=0.2),
)

for rule, layer, op, expected in [
    ("fuse-gelu", "gelu/add", "Sub", "Add"),
    ("fuse-layer-norm", "norm/sqrt", "Exp", "Sqrt"),
    ("fuse-rms-norm", "norm/sqrt", "Exp", "Sqrt"),
    ("fuse-attention", "attention/values", "Mul", "IsNaN or MatMul"),
]:
    words = f"After them it expects {expected}, but finds the {op} `{layer}`"
    case(rule, "pattern-differs", words, layer, broken(SITES[rule].build, layer, op))

for rule, build, mean in [
    ("fuse-layer-norm", patterns.layer_norm, "norm/mean"),
    ("fuse-rms-norm", patterns.rms_norm, "norm/variance"),
]:
    case(
        rule,
        "unsupported-axes",
        f"`{mean}` averages over the axes [2]",
        mean,
        with_(build, axes=[2]),
    )
    case(
        rule,
        "unknown-shape",
        "sizes that are normalized|2×n",
        "norm/mean" if "layer" in rule else "norm/pow",
        lambda n, x, build=build: build(n, fed(n, "y", 2, "n"), affine=0),
    )
case(
    "fuse-attention",
    "unsupported-axes",
    "`attention/softmax` works on axis 2 of 4",
    "attention/softmax",
    with_(attention, axis=2),
)

case(
    "absorb-quantization",
    "not-constant",
    "scale of|`step`, is a model input",
    "step",
    lambda n, x: qdq(n, n.op("Relu", qdq(n, x)), fed(n, "step")),
    runs=False,
)

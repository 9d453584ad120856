"""What optimizers keep of an op, and what they may fold into its neighbours."""

from functools import lru_cache

from whyfuse.graph import ops

INPUT, OUTPUT = "model input", "model output"
CUT = "equal value"  # stands on a tensor that a run found in both models
MARKERS = frozenset({INPUT, OUTPUT, CUT})

WEIGHTED = ops.named("Conv ConvTranspose MatMul")
COMMUTATIVE = ops.named("Add Mul Max Min Mean And Or Xor Equal")
AFFINE = ops.ARITHMETIC | {"BatchNormalization", "Neg"}
# Those that can take a scale or a shift into their own constants.
SCALABLE = WEIGHTED | AFFINE | ops.named("LayerNormalization RMSNormalization Attention")
REORDERS = ops.named("ReorderInput ReorderOutput")
PASSING = REORDERS | ops.named("Identity Dropout Cast MemcpyFromHost MemcpyToHost")
MOVERS = ops.named("Reshape Transpose Expand")
CONVERTERS = ops.named("QuantizeLinear DequantizeLinear DynamicQuantizeLinear")
# Optimizers move these past other ops, so they say the least about where a step is.
RESTLESS = PASSING | MOVERS | CONVERTERS
SIZE_READERS = ops.named("Shape Size")

_ALIASES = {"Sum": "Add", **dict.fromkeys(ops.RESHAPES, "Reshape")}


@lru_cache(maxsize=1024)
def family_of(op: str) -> str:
    """One name for an op and its fused, quantized and re-laid-out variants."""
    for part, family in (
        ("ConvTranspose", "ConvTranspose"),
        ("Conv", "Conv"),
        ("MatMul", "MatMul"),
        ("Gemm", "MatMul"),
    ):
        if part in op:
            return family
    return _ALIASES.get(op) or op.removeprefix("QLinear").removeprefix("Nhwc")

"""Facts about ONNX ops that several parts of the optimizer need."""

from functools import lru_cache

import onnx


def named(words: str) -> frozenset[str]:
    return frozenset(words.split())


ACTIVATIONS = named(
    "Relu Clip LeakyRelu Elu Sigmoid HardSigmoid Tanh Softplus HardSwish Gelu Swish"
)
# One data input, and each output element depends on that input element alone.
UNARY = ACTIVATIONS | named(
    "Abs Neg Sign Floor Ceil Round Sqrt Reciprocal Exp Log Erf Sin Cos Tan Asin Acos Atan Sinh Cosh"
    " Asinh Acosh Atanh Selu Celu Softsign ThresholdedRelu Mish"
)
ARITHMETIC = named("Add Sub Mul Div")
COMPARISONS = named("Equal Less LessOrEqual Greater GreaterOrEqual")
# Elementwise over inputs that broadcast against each other.
BROADCASTING = ARITHMETIC | COMPARISONS | named("Pow Mod Max Min Sum Mean And Or Xor Where")
REDUCTIONS = named(
    "ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceLogSum"
    " ReduceLogSumExp ReduceSumSquare"
)
RESHAPES = named("Reshape Flatten Squeeze Unsqueeze")
POOLS = named("MaxPool AveragePool LpPool GlobalMaxPool GlobalAveragePool GlobalLpPool")
SOFTMAXES = named("Softmax LogSoftmax Hardmax")
RANDOM = named(
    "RandomNormal RandomNormalLike RandomUniform RandomUniformLike Multinomial Bernoulli"
)
CONTROL_FLOW = named("If Loop Scan SequenceMap")
# Fused ops that compute in fp32 inside, whatever they read and write, as real kernels do.
WIDE_INSIDE = named("LayerNormalization RMSNormalization")

# The input that gives a layer its type, where that is not the first.
DATA_SLOT = {"Where": 1}

# Attributes that became inputs: the opset in which they did, and their slots from 1 on.
_BECAME_INPUTS: dict[str, tuple[int, tuple[str, ...]]] = {
    **dict.fromkeys(REDUCTIONS, (18, ("axes",))),
    **dict.fromkeys(("ReduceSum", "Squeeze", "Unsqueeze"), (13, ("axes",))),
    "Split": (13, ("split",)),
    "Clip": (11, ("min", "max")),
    "Pad": (11, ("pads", "value", "axes")),
    "Slice": (10, ("starts", "ends", "axes", "steps")),
    "Reshape": (5, ("shape",)),
}
TYPED_LIKE_DATA = named("min max value")  # the other parameters are int64


@lru_cache(maxsize=1024)
def parameter_slots(op: str, opset: int) -> dict[str, int]:
    """The parameters that are inputs in this opset and were attributes before, by slot."""
    since, names = _BECAME_INPUTS.get(op, (0, ()))
    return {name: slot for slot, name in enumerate(names, 1)} if opset >= since else {}


def opset_of_inputs(op: str) -> int:
    """The opset in which some of an op's attributes became inputs, or 0."""
    return _BECAME_INPUTS.get(op, (0, ()))[0]


def float_slots_kept_wide(op: str) -> range:
    """The inputs that stay fp32 when the layer runs in fp16."""
    return range(1, 3) if op in ("Resize", "Upsample") else range(0)


@lru_cache(maxsize=4096)
def schema_of(op_type: str, opset: int, domain: str = "") -> onnx.defs.OpSchema | None:
    if not 0 < opset < 2**31 or not onnx.defs.has(op_type, opset, domain):
        return None
    return onnx.defs.get_schema(op_type, opset, domain)


@lru_cache(maxsize=1)
def standard_ops() -> frozenset[str]:
    return frozenset(schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain)

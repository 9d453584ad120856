"""The long patterns, spelled out as exporters write them. Each layer is named `scope/step`."""

import math

import numpy as np

LOWEST = float(np.finfo(np.float32).min)


def _scoped(net, scope):
    return lambda op, step, *inputs, **given: net.op(op, *inputs, name=f"{scope}/{step}", **given)


def gelu(net, x, scope="gelu", root=1.4142135, one=1.0, order=0):
    op = _scoped(net, scope)
    gate = op("Add", "add", op("Erf", "erf", op("Div", "div", x, root)), one)
    if order == 0:
        return op("Mul", "half", op("Mul", "mul", x, gate), 0.5)
    if order == 1:
        return op("Mul", "mul", op("Mul", "half", x, 0.5), gate)
    return op("Mul", "mul", x, op("Mul", "half", 0.5, gate))


def tanh_gelu(net, x, scope="gelu", power=True):
    op = _scoped(net, scope)
    cube = op("Pow", "cube", x, 3.0) if power else op("Mul", "cube", x, op("Mul", "square", x, x))
    inner = op("Add", "sum", x, op("Mul", "small", 0.044715, cube))
    curve = op("Tanh", "tanh", op("Mul", "scale", math.sqrt(2 / math.pi), inner))
    return op("Mul", "half", 0.5, op("Mul", "mul", x, op("Add", "add", 1.0, curve)))


def silu(net, x, scope="silu"):
    op = _scoped(net, scope)
    return op("Mul", "mul", x, op("Sigmoid", "sigmoid", x))


def hard_swish(net, x, scope="swish", alpha=1 / 6):
    op = _scoped(net, scope)
    return op("Mul", "mul", x, op("HardSigmoid", "gate", x, alpha=alpha))


def clipped_hard_swish(net, x, scope="swish", shift=3.0):
    op = _scoped(net, scope)
    ramp = op("Clip", "clip", op("Add", "add", x, shift), min=0.0, max=6.0)
    return op("Div", "div", op("Mul", "mul", x, ramp), 6.0)


def layer_norm(net, x, scope="norm", size=6, axes=(-1,), epsilon=1e-5, power=2.0, affine=2):
    """`affine` is how many of the scale and the shift follow."""
    op, shape = _scoped(net, scope), [size] * len(axes)
    centred = op("Sub", "sub", x, op("ReduceMean", "mean", x, axes=list(axes)))
    variance = op("ReduceMean", "variance", op("Pow", "pow", centred, power), axes=list(axes))
    y = op("Div", "div", centred, op("Sqrt", "sqrt", op("Add", "add", variance, epsilon)))
    if affine > 0:
        y = op("Mul", "scale", y, net.weight(*shape))
    return op("Add", "shift", y, net.weight(*shape)) if affine > 1 else y


def rms_norm(net, x, scope="norm", size=6, axes=(-1,), epsilon=1e-6, power=2.0, affine=1):
    op = _scoped(net, scope)
    variance = op("ReduceMean", "variance", op("Pow", "pow", x, power), axes=list(axes))
    root = op("Sqrt", "sqrt", op("Add", "add", variance, epsilon))
    y = op("Mul", "mul", x, op("Div", "div", 1.0, root))
    return op("Mul", "scale", net.weight(*[size] * len(axes)), y) if affine else y


def attention(
    net, q, k, v, scope="attention", mask=None, seen=None, divisor=2.0, axis=-1, empty=None
):
    """`mask` is added, `seen` chooses, and rows that are masked whole become `empty`."""
    op = _scoped(net, scope)
    keys = op("Transpose", "keys", k, perm=[0, 1, 3, 2])
    scores = op("Div", "div", op("MatMul", "scores", q, keys), divisor)
    if seen:
        scores = op("Where", "where", seen, scores, LOWEST)
    if mask:
        scores = op("Add", "mask", scores, mask)
    weights = op("Softmax", "softmax", scores, axis=axis)
    if empty is not None:
        weights = op("Where", "safe", op("IsNaN", "empty", weights), empty, weights)
    return op("MatMul", "values", weights, v)

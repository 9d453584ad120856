"""Models and checks that several of these test files use."""

import numpy as np

import whyfuse
from support.checks import assert_close, run_in_ort
from support.net import Net, feeds_for


def split_net():
    """GpuAcc, then a CumSum that only CpuRef takes, then GpuAcc again."""
    net = Net()
    x = net.op("Relu", net.conv(net.input("x", ["n", 4, 5, 6]), name="conv"), name="relu")
    summed = net.op("CumSum", x, np.int64(3), name="sum")
    return net.model(net.op("Add", net.conv(summed, name="head"), x, name="add"))


def overflowing_net():
    """Inputs and outputs fit in fp16, but the squares between them do not."""
    net = Net()
    x = net.input("x", [2, 16])
    squares = net.op("Mul", x, x, name="squares")
    rms = net.op("Sqrt", net.op("ReduceMax", squares, axes=[1]))
    model = net.model(net.op("Div", x, rms, name="y"))
    return model, {"x": 400 * feeds_for(model)["x"]}


def agrees(model, feeds=None, tolerance=1e-4, **settings):
    """See that a run gives ONNX Runtime's outputs, and return its profile."""
    feeds = feeds_for(model) if feeds is None else feeds
    result = whyfuse.optimize(model, **settings)
    assert_close(result.run(feeds), run_in_ort(model, feeds), tolerance)
    return result.profile(feeds, seconds=0)


def _gelu(net, x):
    curve = net.op("Erf", net.op("Div", x, 2**0.5))
    return net.op("Mul", net.op("Mul", x, net.op("Add", curve, 1.0)), 0.5)


def _tanh_gelu(net, x):
    inner = net.op("Add", x, net.op("Mul", net.op("Pow", x, 3.0), 0.044715))
    curve = net.op("Tanh", net.op("Mul", inner, 0.79788456))
    return net.op("Mul", net.op("Mul", x, net.op("Add", curve, 1.0)), 0.5)


def _rms_norm(net, x):
    variance = net.op("ReduceMean", net.op("Pow", x, 2.0), axes=[-1])
    spread = net.op("Sqrt", net.op("Add", variance, 0.01))
    return net.op("Mul", net.op("Div", x, spread), net.weight(6))


def _layer_norm(net, x):
    centred = net.op("Sub", x, net.op("ReduceMean", x, axes=[-1]))
    return net.op("Add", _rms_norm(net, centred), net.weight(6))


# Each becomes one layer, which both ONNX Runtime's CPU and its WebGPU have one kernel for.
ONE_KERNEL = {
    "gelu": _gelu,
    "tanh-gelu": _tanh_gelu,
    "silu": lambda net, x: net.op("Mul", x, net.op("Sigmoid", x)),
    "rms-norm": _rms_norm,
    "layer-norm": _layer_norm,
    "relu": lambda net, x: net.op("Relu", net.conv(x, bias=False)),
    "clip": lambda net, x: net.op("Clip", net.conv(x), min=-0.5, max=0.75),
    "open-clip": lambda net, x: net.op("Clip", net.conv(x), max=0.75),
    "leaky-relu": lambda net, x: net.op("LeakyRelu", net.conv(x), alpha=0.3),
    "hard-sigmoid": lambda net, x: net.op("HardSigmoid", net.conv(x), alpha=0.4, beta=0.1),
    "sigmoid": lambda net, x: net.op("Sigmoid", net.conv(x)),
    "depthwise": lambda net, x: net.op("Tanh", net.conv(x, group=4)),
}


def one_kernel_net(name, opset=13):
    net = Net(opset)
    return net.model(ONE_KERNEL[name](net, net.input()))

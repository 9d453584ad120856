"""Build the sample models beside this file: `python sample_models/build.py`.

The weights are random, not trained, and scaled so that every tensor stays of moderate size.
"""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike, NDArray
from onnx import TensorProto, helper, numpy_helper

Shape = Sequence[int | str]


class Net:
    """A model under construction. Methods take and return the names of tensors."""

    def __init__(self, opset: int = 17) -> None:
        self.opset = opset
        self.graph = onnx.GraphProto()
        # Unlike a Generator's, this stream is the same in every NumPy release.
        self.random = np.random.RandomState(0)

    def input(self, name: str, shape: Shape, dtype: int = TensorProto.FLOAT) -> str:
        self.graph.input.append(helper.make_tensor_value_info(name, dtype, shape))
        return name

    def output(self, name: str, shape: Shape) -> None:
        """Make the last layer's result an output of the model."""
        self.graph.node[-1].output[0] = name
        self.graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))

    def op(self, op: str, name: str, *inputs: str, **attributes: Any) -> str:
        self.graph.node.append(helper.make_node(op, inputs, [f"{name}.out"], name, **attributes))
        return f"{name}.out"

    def stored(self, name: str, value: ArrayLike, dtype: DTypeLike = np.float32) -> str:
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def constant(self, name: str, value: ArrayLike, dtype: DTypeLike = np.float32) -> str:
        """A Constant node, which is how PyTorch's exporter writes a literal."""
        return self.op("Constant", name, value=numpy_helper.from_array(np.asarray(value, dtype)))

    def uniform(self, name: str, shape: Sequence[int], spread: float, mean: float = 0) -> str:
        return self.stored(name, self.random.uniform(mean - spread, mean + spread, shape))

    def weight(self, layer: str, shape: Sequence[int], fan_in: int, gain: float = 1) -> str:
        return self.uniform(f"{layer}.weight", shape, gain * math.sqrt(3 / fan_in))

    def bias(self, layer: str, size: int) -> str:
        return self.uniform(f"{layer}.bias", [size], 0.1)

    def conv(
        self,
        name: str,
        x: str,
        shape: Sequence[int],
        bias: bool = True,
        gain: float = 1,
        **attributes: Any,
    ) -> str:
        parameters = [self.weight(name, shape, math.prod(shape[1:]), gain)]
        if bias:
            parameters.append(self.bias(name, shape[0]))
        return self.op("Conv", name, x, *parameters, kernel_shape=shape[2:], **attributes)

    def batch_norm(self, name: str, x: str, channels: int) -> str:
        scale = self.uniform(f"{name}.weight", [channels], 0.3, mean=1)
        bias = self.bias(name, channels)
        mean = self.uniform(f"{name}.running_mean", [channels], 0.2)
        variance = self.uniform(f"{name}.running_var", [channels], 0.4, mean=1)
        return self.op("BatchNormalization", name, x, scale, bias, mean, variance)

    def pad(self, name: str, x: str) -> str:
        """One row or column of zeros on each side of an image."""
        return self.op("Pad", name, x, self.stored(f"{name}.pads", [0, 0, 1, 1] * 2, np.int64))

    def model(self, name: str) -> onnx.ModelProto:
        self.graph.name = name
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(
            self.graph, opset_imports=opsets, ir_version=8, producer_name="whyfuse"
        )


def tiny_segmenter() -> Net:
    net = Net()
    x = net.pad("stem.pad", net.input("image", ["batch", 3, 224, 224]))
    x = net.conv("stem.conv", x, [32, 3, 3, 3], bias=False, strides=[2, 2])
    x = net.op("Relu", "stem.relu", net.batch_norm("stem.bn", x, 32))
    skip = net.conv("block1.conv", x, [32, 32, 3, 3], pads=[1] * 4)
    x = net.op("Add", "block1.add", net.op("Relu", "block1.relu", skip), skip)
    x = net.op("CumSum", "context.cumsum", x, net.stored("context.cumsum.axis", 3, np.int64))
    # The head undoes the growth of a sum over 112 columns.
    net.op("Sigmoid", "head.sigmoid", net.conv("head.conv", x, [10, 32, 1, 1], gain=1 / 112))
    net.output("scores", ["batch", 10, 112, 112])
    return net


def mobilenet_block() -> Net:
    net = Net(opset=13)  # Up to here, PyTorch writes HardSwish as a HardSigmoid and a Mul.
    zero, six = net.stored("relu6.min", 0), net.stored("relu6.max", 6)

    x = net.input("image", ["batch", 3, 112, 112])
    x = net.conv("stem.conv", x, [16, 3, 3, 3], bias=False, strides=[2, 2], pads=[1] * 4)
    x = net.batch_norm("stem.bn", x, 16)
    gate = net.op("HardSigmoid", "stem.hardswish.gate", x, alpha=1 / 6)
    skip = net.op("Mul", "stem.hardswish.mul", x, gate)

    x = net.conv("expand.conv", skip, [64, 16, 1, 1], bias=False, gain=2)
    x = net.op("Clip", "expand.relu6", net.batch_norm("expand.bn", x, 64), zero, six)

    x = net.pad("depthwise.pad", x)
    x = net.conv("depthwise.conv", x, [64, 1, 3, 3], bias=False, gain=2, group=64)
    x = net.op("Max", "depthwise.relu6.max", net.batch_norm("depthwise.bn", x, 64), zero)
    x = net.op("Min", "depthwise.relu6.min", x, six)

    gate = net.op("ReduceMean", "se.squeeze", x, axes=[2, 3])
    gate = net.op("Relu", "se.relu", net.conv("se.reduce", gate, [16, 64, 1, 1]))
    gate = net.op("Sigmoid", "se.sigmoid", net.conv("se.expand", gate, [64, 16, 1, 1]))
    x = net.op("Mul", "se.scale", x, gate)

    x = net.conv("project.conv", x, [16, 64, 1, 1], bias=False)
    net.op("Add", "residual.add", net.batch_norm("project.bn", x, 16), skip)
    net.output("features", ["batch", 16, 56, 56])
    return net


def linear(net: Net, name: str, x: str, inputs: int, outputs: int) -> str:
    x = net.op("MatMul", f"{name}.matmul", x, net.weight(name, [inputs, outputs], inputs))
    return net.op("Add", f"{name}.add", net.bias(name, outputs), x)


def layer_norm(net: Net, name: str, x: str, width: int) -> str:
    centred = net.op("Sub", f"{name}.centre", x, net.op("ReduceMean", f"{name}.mean", x, axes=[-1]))
    x = net.op("Pow", f"{name}.square", centred, net.constant(f"{name}.two", 2))
    x = net.op("ReduceMean", f"{name}.variance", x, axes=[-1])
    x = net.op("Add", f"{name}.add_epsilon", x, net.constant(f"{name}.epsilon", 1e-5))
    x = net.op("Div", f"{name}.div", centred, net.op("Sqrt", f"{name}.sqrt", x))
    x = net.op("Mul", f"{name}.scale", x, net.uniform(f"{name}.weight", [width], 0.3, mean=1))
    return net.op("Add", f"{name}.shift", x, net.bias(name, width))


def gelu(net: Net, name: str, x: str) -> str:
    gate = net.op("Div", f"{name}.div", x, net.constant(f"{name}.sqrt_two", math.sqrt(2)))
    gate = net.op("Erf", f"{name}.erf", gate)
    gate = net.op("Add", f"{name}.add", gate, net.constant(f"{name}.one", 1))
    x = net.op("Mul", f"{name}.mul", x, gate)
    return net.op("Mul", f"{name}.halve", x, net.constant(f"{name}.half", 0.5))


def unsqueeze(net: Net, name: str, x: str, axis: int) -> str:
    return net.op("Unsqueeze", name, x, net.constant(f"{name}.axes", [axis], np.int64))


def view(net: Net, name: str, x: str, inner_sizes: Sequence[int]) -> str:
    """`x.view(x.size(0), x.size(1), *inner_sizes)`."""
    sizes = []
    for axis, label in enumerate([f"{name}.batch", f"{name}.sequence"]):
        shape = net.op("Shape", f"{label}.shape", x)
        index = net.constant(f"{label}.axis", axis, np.int64)
        size = net.op("Gather", f"{label}.gather", shape, index, axis=0)
        sizes.append(unsqueeze(net, f"{label}.unsqueeze", size, 0))
    for axis, inner in enumerate(inner_sizes, 2):
        sizes.append(net.constant(f"{name}.size{axis}", [inner], np.int64))
    return net.op("Reshape", f"{name}.reshape", x, net.op("Concat", f"{name}.dims", *sizes, axis=0))


def transformer_block() -> Net:
    net = Net(opset=14)  # LayerNormalization came with opset 17.
    heads, head_size, width, hidden = 4, 16, 64, 128
    skip = net.input("hidden_states", ["batch", "sequence", width])

    mask = net.input("attention_mask", ["batch", "sequence"], TensorProto.INT64)
    mask = unsqueeze(net, "mask.per_query", unsqueeze(net, "mask.per_head", mask, 1), 2)
    mask = net.op("Cast", "mask.cast", mask, to=TensorProto.FLOAT)
    mask = net.op("Sub", "mask.invert", net.constant("mask.one", 1), mask)
    mask = net.op("Mul", "mask.scale", mask, net.constant("mask.lowest", np.finfo("f4").min))

    def project(name: str, perm: list[int]) -> str:
        x = view(net, name, linear(net, name, skip, width, width), [heads, head_size])
        return net.op("Transpose", f"{name}.transpose", x, perm=perm)

    query = project("attention.query", [0, 2, 1, 3])
    key = project("attention.key", [0, 2, 3, 1])
    value = project("attention.value", [0, 2, 1, 3])
    x = net.op("MatMul", "attention.scores", query, key)
    x = net.op("Div", "attention.scale", x, net.constant("attention.sqrt_size", head_size**0.5))
    x = net.op("Softmax", "attention.softmax", net.op("Add", "attention.mask", x, mask), axis=-1)
    x = net.op("MatMul", "attention.context", x, value)
    x = net.op("Transpose", "attention.merge.transpose", x, perm=[0, 2, 1, 3])
    x = linear(net, "attention.output", view(net, "attention.merge", x, [width]), width, width)
    skip = layer_norm(net, "attention.norm", net.op("Add", "attention.residual", x, skip), width)

    x = gelu(net, "mlp.gelu", linear(net, "mlp.up", skip, width, hidden))
    x = linear(net, "mlp.down", x, hidden, width)
    layer_norm(net, "mlp.norm", net.op("Add", "mlp.residual", x, skip), width)
    net.output("last_hidden_state", ["batch", "sequence", width])
    return net


def quantization(net: Net, name: str, scale: ArrayLike, dtype: DTypeLike = np.int8) -> list[str]:
    zero_points = np.zeros(np.shape(scale))
    return [
        net.stored(f"{name}.scale", scale),
        net.stored(f"{name}.zero_point", zero_points, dtype),
    ]


def quantized(net: Net, name: str, x: str, scale: float) -> str:
    """The Quantize and Dequantize pair that marks `x` as an int8 tensor."""
    parameters = quantization(net, name, scale)
    x = net.op("QuantizeLinear", f"{name}.quantize", x, *parameters)
    return net.op("DequantizeLinear", f"{name}.dequantize", x, *parameters)


def quantized_parameters(
    net: Net, layer: str, shape: Sequence[int], input_scale: float
) -> list[str]:
    """An int8 weight and an int32 bias, each with a scale for every output channel."""

    def dequantize(name: str, values: NDArray[Any], scales: NDArray[Any], dtype: DTypeLike) -> str:
        inputs = net.stored(name, values, dtype), *quantization(net, name, scales, dtype=dtype)
        return net.op("DequantizeLinear", f"{name}.dequantize", *inputs, axis=0)

    limit = math.sqrt(3 / math.prod(shape[1:]))
    scales = net.random.uniform(0.7, 1.3, shape[0]).astype(np.float32) * np.float32(limit / 127)
    weight = net.random.uniform(-127, 127, shape).round()
    bias = net.random.uniform(-500, 500, shape[0]).round()
    return [
        dequantize(f"{layer}.weight", weight, scales, np.int8),
        dequantize(f"{layer}.bias", bias, scales * np.float32(input_scale), np.int32),
    ]


def quantized_net() -> Net:
    net = Net()
    signed, positive = 1 / 32, 1 / 64

    def conv(name: str, x: str, shape: Sequence[int]) -> str:
        parameters = quantized_parameters(net, name, shape, signed)
        x = net.op("Conv", name, x, *parameters, kernel_shape=shape[2:], strides=[2, 2])
        return quantized(net, name, x, signed)

    x = quantized(net, "image", net.input("image", ["batch", 3, 64, 64]), signed)
    x = net.op("Relu", "block1.relu", conv("block1.conv", x, [16, 3, 3, 3]))
    x = quantized(net, "block1.relu", x, signed)
    x = net.op("Relu", "block2.relu", conv("block2.conv", x, [32, 16, 3, 3]))
    x = quantized(net, "block2.relu", x, positive)
    x = quantized(net, "head.pool", net.op("GlobalAveragePool", "head.pool", x), positive)
    x = quantized(net, "head.flatten", net.op("Flatten", "head.flatten", x), positive)
    parameters = quantized_parameters(net, "head.fc", [10, 32], positive)
    quantized(net, "head.fc", net.op("Gemm", "head.fc", x, *parameters, transB=1), 1 / 100)
    net.output("logits", ["batch", 10])
    return net


def branchy_net() -> Net:
    net = Net()
    x = net.input("image", ["batch", 3, 64, 64])
    x = net.conv("stem.conv", x, [16, 3, 3, 3], strides=[2, 2], pads=[1] * 4)
    stem = net.op("Relu", "stem.relu", x)

    narrow = net.op("Relu", "mix.narrow.relu", net.conv("mix.narrow.conv", stem, [8, 16, 1, 1]))
    wide = net.conv("mix.wide.conv", stem, [16, 16, 3, 3], bias=False, pads=[1] * 4)
    # A stored weight that is also an input is only a default, so nothing may be folded into it.
    net.input("mix.wide.conv.weight", [16, 16, 3, 3])
    wide = net.op("Relu", "mix.wide.relu", net.batch_norm("mix.wide.bn", wide, 16))
    scan = net.op("CumSum", "mix.scan.cumsum", stem, net.stored("mix.scan.axis", 2, np.int64))
    scan = net.conv("mix.scan.conv", scan, [8, 16, 1, 1], gain=1 / 32)
    mixed = net.op("Concat", "mix.concat", narrow, wide, scan, axis=1)

    x = net.op("Einsum", "classes.pool", mixed, equation="nchw->nc")
    weight = net.weight("classes.fc", [10, 32], 32, gain=4 / (32 * 32))
    x = net.op("Gemm", "classes.fc", x, weight, net.bias("classes.fc", 10), transB=1)
    net.op("Softmax", "classes.softmax", x, axis=1)
    net.output("classes", ["batch", 10])

    x = net.conv("heatmap.conv", net.op("Trilu", "heatmap.triangle", mixed), [1, 32, 1, 1])
    net.op("Sigmoid", "heatmap.sigmoid", x)
    net.output("heatmap", ["batch", 1, 32, 32])
    return net


def build_all() -> dict[str, onnx.ModelProto]:
    """Every sample, by file name."""
    builders: list[Callable[[], Net]] = [
        tiny_segmenter,
        mobilenet_block,
        transformer_block,
        quantized_net,
        branchy_net,
    ]
    return {f"{build.__name__}.onnx": build().model(build.__name__) for build in builders}


if __name__ == "__main__":
    for file, model in build_all().items():
        onnx.save(model, Path(__file__).with_name(file))

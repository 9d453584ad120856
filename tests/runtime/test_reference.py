"""CpuRef against ONNX Runtime, above all where onnx.reference had to be replaced."""

import itertools

import numpy as np
import onnx
import pytest
from onnx import helper

import whyfuse
from runtime.nets import agrees
from support.net import Net

SCALES = np.float32([1, 1, 2, 1.5])
OLD_FORMS = {
    "softmax": lambda net, x: net.op("Softmax", x),
    "softmax-axis-0": lambda net, x: net.op("Softmax", x, axis=0),
    "log-softmax": lambda net, x: net.op("LogSoftmax", x, axis=2),
    "hardmax": lambda net, x: net.op("Hardmax", x),
    "batch-norm": lambda net, x: net.batch_norm(x, momentum=0.5, epsilon=0.1),
    "pad": lambda net, x: net.op("Pad", x, pads=[0, 0, 1, 2, 0, 0, 0, 1], value=1.5),
    "clip": lambda net, x: net.op("Clip", x, min=-0.25),
    "slice": lambda net, x: net.op("Slice", x, starts=[1], ends=[-1], axes=[3]),
    "unsqueeze": lambda net, x: net.op("Unsqueeze", x, axes=[2, 0]),
    "squeeze": lambda net, x: net.op("Squeeze", net.op("ReduceMax", x, axes=[1, 2]), axes=[2, 1]),
    "reduce": lambda net, x: net.op("ReduceSum", x, axes=[1, 3], keepdims=0),
    "split": lambda net, x: net.op("Split", x, split=[1, 3], axis=1, outputs=2)[1],
    "lrn": lambda net, x: net.op("LRN", x, size=3, alpha=0.5),
    "conv": lambda net, x: net.conv(x, group=2, dilations=[2, 1], strides=[1, 2]),
    "conv-transpose": lambda net, x: net.op(
        "ConvTranspose", x, net.weight(4, 3, 3, 2), net.weight(6), group=2, strides=[2, 2]
    ),
    "instance-norm": lambda net, x: net.op(
        "InstanceNormalization", x, net.weight(4), net.weight(4)
    ),
    "prelu": lambda net, x: net.op("PRelu", x, net.weight(4, 1, 1)),
}


def agrees_on_reference(model, **keywords):
    profile = agrees(model, backends=["CpuRef"], **keywords)
    assert profile.notes == []  # no layer fell to another runner


@pytest.mark.parametrize("opset", [7, 9, 11, 13, 17])
def test_old_opsets(opset):
    net = Net(opset)
    x = net.input("x", [2, 4, 5, 6])
    outputs = [form(net, x) for form in OLD_FORMS.values()]
    if opset >= 10:
        outputs.append(net.op("Slice", x, starts=[-9], ends=[-99], axes=[3], steps=[-1]))
        outputs += [net.qdq(x), net.op("Erf", net.op("Mul", x, net.op("Abs", x)))]
    agrees_on_reference(net.model(*outputs), tolerance=1e-5)


@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize("opset", [7, 9, 10, 11, 13])
def test_old_ways_to_resize(opset, mode):
    net = Net(opset)
    x = net.input("x", [1, 2, 5, 6])
    if opset < 10:
        net.op("Upsample", x, scales=SCALES if opset == 9 else SCALES.tolist(), mode=mode)
    else:
        net.op("Resize", x, *[np.float32([])] * (opset > 10), SCALES, mode=mode)
    agrees(net.model(), backends=["CpuRef"])


@pytest.mark.parametrize("op", ["MaxPool", "AveragePool", "LpPool"])
def test_pooling(op):
    net = Net(19)
    x = net.op("Sub", net.input("x", [2, 3, 9, 8]), 5.0)  # so that padding must not win a maximum
    forms = itertools.product(
        ([3, 2], [2, 2]),
        ([1, 1], [2, 3]),
        ([0] * 4, [1, 0, 1, 1]),
        ([1, 1], [2, 1]),
        (0, 1),
        (0, 1),
    )
    outputs = [
        net.op(
            op,
            x,
            kernel_shape=kernel,
            strides=strides,
            pads=pads,
            dilations=dilations,
            ceil_mode=ceil,
            **({"count_include_pad": counted} if op == "AveragePool" else {}),
        )
        for kernel, strides, pads, dilations, ceil, counted in forms
    ]
    for auto_pad in ("SAME_UPPER", "SAME_LOWER", "VALID"):
        outputs.append(net.op(op, x, kernel_shape=[2, 3], strides=[2, 2], auto_pad=auto_pad))
    agrees_on_reference(net.model(*outputs))


def test_fp16_is_computed_in_fp32_and_rounded_after_each_layer():
    net = Net()
    x = net.input("x", [4096], np.float16)
    back = net.op("Sub", net.op("Add", x, np.float16(4096)), np.float16(4096))
    running = net.op("CumSum", x, np.int64(0))
    result = whyfuse.optimize(net.model(back, running), backends=["CpuRef"])
    outputs = result.run({"x": np.ones(4096, np.float16)})
    assert not outputs[back].any()  # 4097 rounds to 4096
    assert outputs[running][-1] == 4096  # a sum that is kept in fp16 stops at 2048


@pytest.mark.parametrize(("op", "gates"), [("RNN", 1), ("GRU", 3), ("LSTM", 4)])
@pytest.mark.parametrize("form", ["sequence_lens", "clip", "activations"])
@pytest.mark.parametrize("in_a_body", [False, True])
def test_what_the_reference_would_pass_over_goes_to_onnxruntime(op, gates, form, in_a_body):
    net = Net()
    given = {"sequence_lens": np.int32([5, 2]), "clip": 0.3, "activations": ["Relu"] * gates}
    given["activations"] = given["activations"][: max(gates - 1, 1)]
    weights = [net.weight(1, 4 * gates, size) for size in (3, 4)]
    y = net.op(op, net.input("x", [5, 2, 3]), *weights, hidden_size=4, **{form: given[form]})
    if in_a_body:
        result = helper.make_tensor_value_info(y, onnx.TensorProto.FLOAT, None)
        body = helper.make_graph([net.graph.node.pop()], "body", [], [result])
        net.op("If", net.input("on", [], bool), then_branch=body, else_branch=body)
    (step,) = agrees(net.model(), backends=["CpuRef"]).steps
    assert (step.runner, step.stand_in) == ("onnxruntime-cpu", True)


def test_an_old_roi_align_and_a_nearest_crop():
    net = Net(opset=13)
    x, boxes = net.input(), np.float32([[0, 0, 5, 5], [1, 1, 4, 3]])
    aligned = net.op("RoiAlign", x, boxes, np.int64([0, 0]), output_height=2, output_width=2)
    roi, mode = np.float32([0, 0, 0.4, 0.6, 1, 1, 0.6, 0.8]), "tf_crop_and_resize"
    crop = net.op("Resize", x, roi, "", np.int64([1, 4, 3, 3]), coordinate_transformation_mode=mode)
    agrees(net.model(aligned, crop), backends=["CpuRef"])

"""Models to find one's way in: deep ones with scoped names, and one with control flow."""

import numpy as np
from onnx import TensorProto, helper

from support.net import Net


def tower(blocks=40, split_every=8, suffix=""):
    """Eight layers a block. A CumSum, which only CpuRef takes, follows some of the blocks."""
    net = Net()
    x = net.input()
    for block in range(blocks):
        for part in ("attention", "output"):
            scope = f"/encoder{suffix}/layer.{block}/{part}"
            y = net.op("Relu", net.conv(x, name=f"{scope}/Conv"), name=f"{scope}/Relu")
            y = net.op("Softmax", y, name=f"{scope}/Softmax")
            x = net.op("Mul", x, y, name=f"{scope}/Mul")
        if block % split_every == split_every - 1 and block < blocks - 1:
            x = net.op("CumSum", x, np.int64(1), name=f"/encoder{suffix}/sum.{block}/CumSum")
    return net.model()


def loop_with_a_choice():
    """A Loop whose body holds an If. Both branches read a tensor from the top of the model."""

    def value(name, dtype=TensorProto.FLOAT, shape=(2,)):
        return helper.make_tensor_value_info(name, dtype, shape)

    def branch(op):
        node = helper.make_node(op, ["carried", "outer.out"], [op], f"inner_{op}")
        return helper.make_graph([node], op, [], [value(op)])

    nodes = [
        helper.make_node("Identity", ["on"], ["go_on"], "keep"),
        helper.make_node(
            "If", ["on"], ["next"], "choice", then_branch=branch("Add"), else_branch=branch("Sub")
        ),
    ]
    on, go_on = (value(name, TensorProto.BOOL, ()) for name in ("on", "go_on"))
    inputs = [value("turn", TensorProto.INT64, ()), on, value("carried")]
    body = helper.make_graph(nodes, "body", inputs, [go_on, value("next")])
    net = Net()
    outer = net.op("Relu", net.input("x", [2]), name="outer")
    net.op("Loop", np.int64(3), np.bool_(True), outer, name="loop", body=body)
    return net.model()

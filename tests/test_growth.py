"""Work grows with the graph's size, not with its square. It is counted, not timed."""

import pytest

import whyfuse
from support.checks import CPU, checked, ops_of
from support.net import Net
from whyfuse.graph import Layer

FAILING = {
    "backends": ["CpuAcc", "NpuAcc", "CpuRef"],
    "pin": {"Conv": "NpuAcc"},
    "backend_options": {"NpuAcc": {"weight_budget": 0}},
    "selector": "sequence",
    "fp16": True,
}


def deep(step):
    def build(net, x, count):
        for _ in range(count):
            x = step(net, x)

    return build


def wide(step):
    return lambda net, x, count: net.op("Concat", *(step(net, x) for _ in range(count)), axis=1)


SHAPES = {
    "split": deep(lambda n, x: n.op("Add", x, n.op("Cos", n.conv(x)))),
    "transposes": deep(lambda n, x: n.op("Transpose", x, perm=[0, 2, 3, 1])),
    "folds": deep(lambda n, x: n.batch_norm(x)),
    "wide convs": wide(lambda n, x: n.op("Cos", n.conv(x))),
    "wide fusions": wide(lambda n, x: n.op("Relu", n.conv(x))),
    "wide siblings": wide(lambda n, x: n.op("Identity", n.op("Flatten", x))),
}


def model_of(shape, count):
    net = Net()
    SHAPES[shape](net, net.input(), count)
    return net.model()


@pytest.mark.parametrize(
    "settings", [{"fp16": True, "debug": True, "layout": "NHWC"}, FAILING], ids=["", "failing"]
)
@pytest.mark.parametrize("shape", SHAPES)
def test_four_times_the_layers_write_about_four_times_the_records(shape, settings, monkeypatch):
    written = []

    def counting(original):
        def method(*arguments, **changes):
            layer = original(*arguments, **changes)
            written[-1] += len(layer.inputs) + len(layer.sources)
            return layer

        return method

    for name in ("reading", "_replace"):
        monkeypatch.setattr(Layer, name, counting(getattr(Layer, name)))
    for count in (300, 1200):
        written.append(0)
        whyfuse.optimize(model_of(shape, count), **settings).to_onnx()
    assert written[1] < 6 * written[0]


@pytest.mark.parametrize("settings", [{"debug": True}, FAILING], ids=["", "failing"])
@pytest.mark.parametrize("shape", [name for name in SHAPES if "wide" in name])
def test_a_wide_layer_keeps_its_inputs_in_order(shape, settings):
    checked(model_of(shape, 70), **settings)


def test_a_chain_of_constants_deeper_than_the_stack_folds():
    net = Net()
    value = net.weight(6)
    for _ in range(3001):
        value = net.op("Neg", value)
    net.op("Add", net.input(), value)
    assert ops_of(checked(net.model(), backends=CPU)) == ["Add"]

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import whyfuse
from support.net import Net
from support.random_nets import RandomNet


def apart(model):
    """The model without its weights, and those as arrays."""
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    model.graph.ClearField("initializer")
    return model, weights


def assert_saved_whole(result, path):
    result.save(path)
    (saved, weights), (expected, expected_weights) = apart(onnx.load(path)), apart(result.to_onnx())
    assert saved == expected
    assert list(weights) == list(expected_weights)
    for name, array in weights.items():
        np.testing.assert_array_equal(array, expected_weights[name], strict=True)


@pytest.mark.parametrize("seed", range(40))
def test_the_file_holds_what_to_onnx_gives(seed, tmp_path):
    net = RandomNet(seed)
    assert_saved_whole(
        whyfuse.optimize(net.model(*net.outputs), **net.settings()), tmp_path / "m.onnx"
    )


@pytest.mark.parametrize("shape", [(), (0,), (31,), (32,), (4095,), (4096,), (600, 1000)])
def test_weights_of_every_size_of_header(shape, tmp_path):
    net = Net()
    model = net.model(net.op("Add", net.input("x", shape), net.weight(*shape)))
    assert_saved_whole(whyfuse.optimize(model), tmp_path / "m.onnx")

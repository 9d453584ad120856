import numpy as np

import whyfuse
from support.net import Net


def test_a_rank_that_was_lost_is_found_again():
    net = Net()
    unknown = net.op(
        "Squeeze", net.input("x", [1, "n", 4, 6, 6]), net.input("axes", [None], np.int64)
    )
    outputs = net.conv(unknown, out=8), net.op("Transpose", unknown, perm=[0, 2, 3, 1])
    tensors = whyfuse.optimize(net.model(*outputs)).stages["Import"].graph.tensors
    assert tensors[unknown].shape is None
    assert [tensors[name].rank for name in outputs] == [4, 4]
    assert tensors[outputs[0]].shape[1] == 8


def test_a_signal_without_its_last_axis_is_a_valid_stft():
    net = Net()
    spectrum = net.op("STFT", net.input("x", [1, 64]), np.int64(4), net.weight(16), np.int64(16))
    model = net.model("x")
    model.graph.output.add(name=spectrum).type.tensor_type.elem_type = 1
    result = whyfuse.optimize(model)
    feeds = {"x": np.ones((1, 64), np.float32)}
    assert not result.warnings
    assert (
        result.graph.tensors[spectrum].shape == result.run(feeds)[spectrum].shape == (1, 13, 9, 2)
    )

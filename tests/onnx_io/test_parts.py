"""Large files, whose weights are read apart from the rest. Here every file counts as large."""

import io
import random

import numpy as np
import onnx
import pytest
from google.protobuf.message import DecodeError
from onnx import TensorProto, helper

import whyfuse
from support.checks import assert_close, run_in_ort
from support.net import Net, feeds_for
from support.random_nets import RandomNet
from whyfuse.onnx_io import file, parts


@pytest.fixture(autouse=True)
def all_is_large(monkeypatch):
    monkeypatch.setattr(file, "MANY_WEIGHTS_BYTES", 0)
    monkeypatch.setattr(parts, "LARGE_BYTES", 16)


def saved(model, path):
    onnx.save(model, path)
    return whyfuse.load(path)


def joined(data):
    model, raw_data = parts.read_parts(io.BytesIO(data), len(data))
    for position, each in raw_data.items():
        model.graph.initializer[position].raw_data = each
    return model


def outcome(parse, data):
    try:
        return parse(data).SerializeToString()
    except DecodeError:
        return None


@pytest.mark.parametrize("seed", range(30))
def test_it_reads_and_refuses_what_protobuf_does(seed):
    dice, net = random.Random(seed), RandomNet(seed)
    whole = net.model(*net.outputs).SerializeToString()
    assert joined(whole).SerializeToString() == whole
    for _ in range(30):
        data = bytearray(whole[: dice.choice([None, None, dice.randrange(1, len(whole))])])
        data[dice.randrange(len(data))] = dice.randrange(256)
        data = bytes(data)
        assert outcome(joined, data) == outcome(onnx.ModelProto.FromString, data)


def test_it_runs_exports_and_compares_with_its_weights(tmp_path):
    net = Net()
    model = net.model(net.op("Relu", net.batch_norm(net.conv(net.input()))))
    result, feeds = whyfuse.optimize(saved(model, tmp_path / "a.onnx")), feeds_for(model)
    assert len(result.model.source.raw_data) == 6
    expected = run_in_ort(model, feeds)
    assert_close(result.run(feeds), expected, 1e-4)
    assert_close(run_in_ort(result.to_onnx(), feeds), expected, 1e-4)
    assert whyfuse.compare(result.model, model, run=True).agreement.agree

    model.graph.initializer[0].raw_data = bytes(len(model.graph.initializer[0].raw_data))
    other = whyfuse.optimize(saved(model, tmp_path / "b.onnx"))
    assert whyfuse.compare(result, other, run=True).agreement.agree is False


@pytest.mark.parametrize("name", ["BOOL", "INT4", "BFLOAT16", "FLOAT16", "INT64", "COMPLEX64"])
def test_weights_of_any_type(name, tmp_path):
    array = np.arange(64).reshape(8, 8) % 2
    array = array.astype(helper.tensor_dtype_to_np_dtype(getattr(TensorProto, name)))
    net = Net(opset=21)
    model = saved(net.model(net.op("Transpose", net.const(array, name="w"))), tmp_path / "m.onnx")
    assert model.source.raw_data
    np.testing.assert_array_equal(model.source.graph.value("w").array(), array, strict=True)

import io
import subprocess
import sys
import zipfile

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import whyfuse
from support import patterns
from support.checks import assert_close, checked, ops_of, run_in_ort
from support.net import Net, feeds_for
from whyfuse import limits
from whyfuse.errors import ModelError


def conv_relu(**how):
    net = Net(**how)
    net.op("Relu", net.batch_norm(net.conv(net.input())))
    return net.model()


def zipped(name):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(name, "")
    return data.getvalue()


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (None, "does not exist"),
        (b"", "is empty"),
        (conv_relu().SerializeToString()[:300], "cut short"),
        (b"hello, world", "not an ONNX model"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"\x1c\0\0\0TFL3\0\0", "TensorFlow Lite"),
        (zipped("archive/data.pkl"), "PyTorch checkpoint"),
        (zipped("model.onnx"), "zip archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_model_is_named_for_what_it_is(data, words, tmp_path):
    path = tmp_path / "m.onnx"
    if data is not None:
        path.write_bytes(data)
    with pytest.raises(ModelError, match=f"m.onnx .*{words}"):
        whyfuse.load(path)


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        ([("b", "a"), ("a", "b")], "has a cycle"),
        ([("x", "b"), ("x", "b")], "'b' is defined twice"),
        ([("nowhere", "b")], "reads the tensor 'nowhere'"),
    ],
)
def test_a_broken_graph_is_refused(nodes, words):
    net = Net()
    net.input()
    net.graph.node.extend(helper.make_node("Neg", [given], [made]) for given, made in nodes)
    net.graph.output.add(name="b")
    with pytest.raises(ModelError, match=words):
        whyfuse.load(helper.make_model(net.graph))


@pytest.mark.filterwarnings("ignore:The onnxtxt format is experimental")
@pytest.mark.parametrize("suffix", [".textproto", ".json", ".onnxtxt"])
def test_text_formats_load(suffix, tmp_path):
    onnx.save(conv_relu(), path := tmp_path / f"模型 1{suffix}")
    assert ops_of(whyfuse.optimize(path)) == ["Conv"]


@pytest.mark.parametrize("name", ["", "same", 'слой/層: "a b"'])
def test_nodes_may_be_unsorted_and_have_any_names(name):
    model = conv_relu()
    feeds, expected = feeds_for(model), run_in_ort(model, feeds_for(model))
    model.graph.node.reverse()
    for node in model.graph.node:
        node.name = name
    exported = whyfuse.optimize(model).to_onnx()
    assert exported.graph.node[0].name == (name or "Conv_2")
    assert_close(run_in_ort(exported, feeds), expected)


def test_weights_listed_as_inputs_are_constants_before_ir_4():
    net = Net(8)
    net.op("Softmax", net.batch_norm(net.conv(net.input())))
    for stored in net.graph.initializer:
        net.input(stored.name, stored.dims)
    model = net.model()
    model.ir_version = 3
    assert ops_of(checked(model)) == ["Conv", "Softmax"]


def test_a_body_follows_the_outer_tensors_that_it_reads():
    net = Net()
    seen = net.op("Identity", net.batch_norm(net.conv(net.input())))
    result = helper.make_tensor_value_info("r", TensorProto.FLOAT, None)
    branches = {
        key: helper.make_graph([helper.make_node(op, [seen], ["r"])], key, [], [result])
        for key, op in (("then_branch", "Neg"), ("else_branch", "Abs"))
    }
    model = net.model(net.op("If", net.input("flag", [], bool), **branches))
    for fp16 in (False, True):
        assert ops_of(checked(model, fp16=fp16)) == ["Conv", "If"]


def with_functions(bodies):
    """A model that calls the first of some functions, each given as the ops that it chains."""
    net = Net()
    model = net.model(net.op(next(iter(bodies)), net.conv(net.input()), domain="local"))
    for name, ops in bodies.items():
        nodes = [
            helper.make_node(op, [f"t{i}"], [f"t{i + 1}"], domain="local" * (op in bodies))
            for i, op in enumerate(ops)
        ]
        made = helper.make_function(
            "local", name, ["t0"], [f"t{len(ops)}"], nodes, model.opset_import
        )
        model.functions.append(made)
    model.graph.output[0].type.tensor_type.elem_type = TensorProto.FLOAT
    return model


def test_local_functions_are_expanded_and_fused():
    assert ops_of(checked(with_functions({"F": ["G", "Neg"], "G": ["Relu"]}))) == ["Conv", "Neg"]


def test_functions_past_the_limits_are_refused_before_they_are_expanded():
    with pytest.raises(ModelError, match="call themselves"):
        whyfuse.load(with_functions({"F": ["F"]}))
    doubling = {f"F{i}": [f"F{i + 1}"] * 2 for i in range(40)} | {"F40": ["Neg"]}
    with pytest.raises(ModelError, match=f"whyfuse opens up to {limits.NODES:,}"):
        whyfuse.load(with_functions(doubling))


def test_bodies_nested_past_the_limit_are_refused():
    model = conv_relu()
    graph = model.graph
    for _ in range(400):
        node = graph.node.add(op_type="If")
        graph = node.attribute.add(name="then_branch", type=onnx.AttributeProto.GRAPH).g
    with pytest.raises(ModelError, match=f"nest over {limits.BODY_DEPTH} deep"):
        whyfuse.load(model)


def test_a_file_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 100)
    onnx.save(conv_relu(), path := tmp_path / "m.onnx")
    with pytest.raises(ModelError, match="save the model with external weights"):
        whyfuse.load(path)


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with setrlimit")
def test_a_constant_past_the_limit_is_never_computed(tmp_path):
    net = Net()
    one = helper.make_tensor("", TensorProto.INT64, [1], [1])
    ones = net.op("ConstantOfShape", [10**5, 10**5], value=one)
    size = net.op("Reshape", net.op("ReduceMax", ones), [1])
    onnx.save(net.model(net.op("ConstantOfShape", size)), path := tmp_path / "m.onnx")
    script = (
        "import resource, sys, whyfuse\n"
        "resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))\n"
        "print(*(node.op_type for node in whyfuse.optimize(sys.argv[1]).to_onnx().graph.node))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    assert printed.startswith("ConstantOfShape ReduceMax")


def test_the_runtimes_own_ops_get_their_types_from_their_signatures():
    net = Net()
    patterns.silu(net, net.op("FastGelu", net.input(), domain="com.microsoft"))
    model = net.model()
    model.graph.output[0].type.tensor_type.elem_type = TensorProto.FLOAT
    assert ops_of(checked(model)) == ["com.microsoft::FastGelu", "Swish"]


def test_an_einsum_broadcasts_and_a_range_counts_as_in_a_run():
    net = Net()
    product = net.op("Einsum", net.input(), net.weight(2, 4, 6, 3), equation="abcd,abde->abce")
    model = net.model(net.op("Shape", product), net.op("Shape", net.op("Range", -1.0, 0.7, 0.1)))
    sizes = run_in_ort(whyfuse.optimize(model).to_onnx(), feeds_for(model))
    assert [each.tolist() for each in sizes.values()] == [[2, 4, 6, 3], [17]]


def test_a_slice_of_an_open_axis_has_a_size_of_its_own():
    net = Net(10)
    x = net.input(shape=["n", 6])
    net.op("Expand", net.op("Slice", x, [0], [1], [0]), net.op("Shape", x))
    assert "Expand" in ops_of(checked(net.model()))


def test_attention_over_an_open_length_gives_no_fixed_one():
    net = Net(23)
    x, past = net.input(shape=[1, 2, "n", 4]), net.input("past", [1, 2, 5, 4])
    outputs = net.op("Attention", x, x, x, "", past, past, outputs=4)
    model = net.model(*(net.op("Shape", each) for each in outputs))
    feeds = feeds_for(model)
    exported = whyfuse.optimize(model).to_onnx()
    np.testing.assert_equal(run_in_ort(exported, feeds), run_in_ort(model, feeds))


def test_a_stale_declared_size_is_not_believed():
    net = Net()
    made = net.op("FastGelu", net.input(shape=["n", 6]), domain="com.microsoft")
    model = net.model(net.op("Shape", made))
    model.graph.value_info.append(helper.make_tensor_value_info(made, TensorProto.FLOAT, [1, 6]))
    assert whyfuse.optimize(model).run(feeds_for(model, n=5))["shape.out"].tolist() == [5, 6]


@pytest.mark.parametrize(
    ("opset", "op", "given"),
    [
        (9, "Unsqueeze", {"axes": [-1]}),
        (9, "Concat", {"axis": -1}),
        (9, "Upsample", {"scales": [1.0, 1.0, 7 / 3, 5 / 3]}),
        (13, "Resize", {"scales": [1.0, 1.0, 5 / 6, 2.0]}),
        (13, "Squeeze", {"axes": np.int64([])}),
        (13, "Slice", {"starts": [-1], "ends": [2**63 - 1], "axes": [3], "steps": [-1]}),
        (
            13,
            "ConvTranspose",
            {"W": np.ones((4, 1, 3, 3), "f4"), "output_shape": [5, 5], "strides": [1, 1]},
        ),
        (12, "MaxPool", {"kernel_shape": [2, 2], "strides": [3, 3], "ceil_mode": 1}),
        (
            19,
            "AveragePool",
            {"kernel_shape": [2, 2], "dilations": [3, 3], "auto_pad": "SAME_UPPER"},
        ),
    ],
)
def test_a_folded_shape_is_the_one_that_a_run_gives(opset, op, given):
    net = Net(opset)
    model = net.model(net.op("Shape", net.op(op, net.input(), **given)))
    model.graph.output[0].type.tensor_type.ClearField("shape")
    feeds = feeds_for(model)
    exported = whyfuse.optimize(model).to_onnx()
    np.testing.assert_equal(run_in_ort(exported, feeds), run_in_ort(model, feeds))

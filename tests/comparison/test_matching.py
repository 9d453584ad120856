"""Pairs of small models, built so that the right regions are known."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import whyfuse
from comparison.pairs import changes, compared, optimized_by_onnxruntime
from support import patterns
from support.disguise import disguised
from support.net import Net

LIGHT = Path(onnx.__file__).parent / "backend/test/data/light"


def stack(blocks=4, seed=0, without=(), edit=None):
    """Blocks of Conv, BatchNorm and Relu, whose weights follow from the seed alone."""
    net = Net(seed=seed)
    x = net.input()
    for n in range(blocks):
        weight, scale = net.weight(4, 4, 3, 3), net.weight(4, low=0.5, high=1.5)
        rest = [net.weight(4), net.weight(4), net.weight(4, low=0.5, high=1.5)]
        if n not in without:
            x = net.conv(x, weight=weight, bias=False, name=f"conv{n}")
            x = net.op("BatchNormalization", x, scale, *rest, name=f"norm{n}")
            x = net.op("Relu", x, name=f"relu{n}")
    model = net.model(net.op("Softmax", x, name="end"))
    if edit:
        edit(
            {node.name: node for node in model.graph.node},
            {t.name: t for t in model.graph.initializer},
        )
    return model


def one(build, opset=17, inputs="x"):
    net = Net(opset)
    made = build(net, *(net.input(name) for name in inputs))
    return net.model(*([made] if isinstance(made, str) else made))


def test_one_changed_weight_among_thousands_is_seen():
    def nudge(nodes, weights):
        tensor = weights[nodes["conv2"].input[1]]
        array = numpy_helper.to_array(tensor).copy()
        array.flat[77] = np.nextafter(array.flat[77], np.float32(9))
        tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))

    assert changes(stack(), stack(edit=nudge)) == {("changed", "conv2", "conv2")}
    (region,) = (each for each in compared(stack(), stack(edit=nudge)).regions if each.differences)
    assert [each.aspect for each in region.differences] == ["weights"]


@pytest.mark.parametrize(("old", "new"), [(1, 2), (-1, -2)])
def test_a_changed_attribute_is_seen_with_both_values(old, new):
    models = [one(lambda net, x, a=a: net.op("Softmax", x, axis=a)) for a in (old, new)]
    assert compared(*models).to_dict()["regions"][0]["differences"] == [
        {"aspect": "attributes", "what": "axis", "before": str(old), "after": str(new)}
    ]


def test_defaults_that_are_spelled_out_are_no_change():
    spelled = {"group": 1, "strides": [1, 1], "dilations": [1, 1], "kernel_shape": [3, 3]}
    assert not changes(one(Net.conv), one(lambda net, x: net.conv(x, **spelled)))


def test_an_attribute_that_became_an_input_is_no_change():
    models = [one(lambda net, x: net.op("ReduceMean", x, axes=[1]), opset) for opset in (13, 18)]
    assert not changes(*models)


def test_a_default_that_differs_between_opsets_is_a_change():
    models = [one(lambda net, x: net.op("Softmax", x), opset) for opset in (11, 13)]
    assert changes(*models) == {("changed", "softmax", "softmax")}


def test_swapped_operands_count_only_where_their_order_does():
    def both(op):
        first = one(lambda net, x, y: net.op(op, net.op("Cos", x), net.op("Sin", y)), inputs="xy")
        second = onnx.ModelProto.FromString(first.SerializeToString())
        second.graph.node[2].input.reverse()
        return first, second

    assert not changes(*both("Add"))
    assert changes(*both("Sub")) == {("changed", "sub", "sub")}


def test_swapped_weights_are_two_changes_and_no_move():
    def swap(nodes, _):
        first, second = nodes["conv0"].input, nodes["conv3"].input
        first[1], second[1] = second[1], first[1]

    assert changes(stack(), stack(edit=swap)) == {
        ("changed", f"conv{n}", f"conv{n}") for n in (0, 3)
    }


def test_a_removed_block_is_found_by_the_weights_that_stay():
    (found,) = changes(stack(), stack(without=[1]))
    assert found[0] == "removed"
    assert {"conv1", "norm1"} < set(found[1].split())


def test_a_removed_block_is_found_through_folded_weights():
    folded = whyfuse.optimize(stack(without=[1])).to_onnx()
    found = changes(stack(), folded)
    for n in (2, 3):
        assert ("replaced", f"conv{n} norm{n}", f"conv{n}") in found


def test_a_retrained_model_is_matched_by_its_structure():
    expected = {("changed", f"{op}{n}", f"{op}{n}") for op in ("conv", "norm") for n in range(4)}
    assert changes(stack(), stack(seed=1)) == expected


def test_which_of_some_retrained_blocks_went_is_not_guessed():
    regions = compared(stack(), stack(seed=1, without=[1])).regions
    (region,) = (each for each in regions if each.kind != "same")
    assert region.doubt
    assert len(region.before) >= 11


def test_parallel_layers_that_nothing_tells_apart_are_one_uncertain_region():
    def build(seed):
        net = Net(seed=seed)
        x = net.input()
        return net.model(net.op("Relu", net.op("Add", net.conv(x), net.conv(x))))

    assert changes(build(0), build(1)) == {("replaced?", "conv conv2", "conv conv2")}


def test_a_scale_that_either_neighbour_could_hold_widens_the_region():
    def build(net, x, scaled):
        x = net.conv(x)
        return net.conv(net.op("Mul", x, 2.0) if scaled else x)

    before = one(lambda net, x: build(net, x, True))
    net = Net(seed=1)
    after = net.model(build(net, net.input(), False))
    assert changes(before, after) == {("replaced?", "conv mul conv2", "conv conv2")}


def test_a_pad_goes_with_the_conv_after_it_and_a_norm_with_the_one_before():
    def build(net, x):
        x = net.op("Pad", net.batch_norm(net.conv(x), name="norm"), pads=[0, 0, 1, 1] * 2)
        return net.batch_norm(net.conv(x, pads=[0] * 4), name="norm2")

    model = one(build)
    assert changes(model, whyfuse.optimize(model).to_onnx()) == {
        ("replaced", "conv norm", "conv"),
        ("replaced", "pad conv2 norm2", "conv2"),
    }


def test_an_unknown_fused_op_replaces_its_pattern():
    def build(net, x, is_fused):
        x = net.conv(x)
        x = net.op("Mystery", x, domain="my.ops") if is_fused else patterns.silu(net, x, "s")
        return net.conv(x)

    models = [one(lambda net, x, f=f: build(net, x, f)) for f in (False, True)]
    assert changes(*models) == {("replaced", "s/sigmoid s/mul", "mystery")}


def test_merged_duplicates_are_one_region():
    def build(net, x, copies):
        made = [net.op("Cos", x) for _ in range(copies)]
        return net.op("Sub", net.op("Relu", made[0]), net.op("Tanh", made[-1]))

    models = [one(lambda net, x, n=n: build(net, x, n)) for n in (2, 1)]
    assert changes(*models) == {("replaced", "cos cos2", "cos")}


def with_constant_node(value):
    def build(net, x):
        tensor = numpy_helper.from_array(np.float32(value))
        return net.op("Mul", x, net.op("Constant", value=tensor))

    return one(build)


def test_constant_nodes_are_nodes():
    assert compared(with_constant_node(2), with_constant_node(2)).kinds == {"same": 2}
    assert ("changed", "constant", "constant") in changes(*map(with_constant_node, (2, 3)))
    stored = one(lambda net, x: net.op("Mul", x, 2.0))
    assert changes(with_constant_node(2), stored) == {("removed", "constant", "")}


def branching(op):
    def build(net, x):
        def body(inner, kind):
            node = helper.make_node(kind, [x], [inner])
            return helper.make_graph([node], inner, [], [onnx.ValueInfoProto(name=inner)])

        bodies = {"then_branch": body(f"{op}1", op), "else_branch": body(f"{op}2", "Neg")}
        return net.op("If", net.input("flag", [], bool), **bodies)

    return one(build)


def test_bodies_are_compared_by_what_they_compute():
    assert whyfuse.compare(branching("Cos"), disguised(branching("Cos"))[0]).kinds == {"same": 1}
    assert changes(branching("Cos"), branching("Sin")) == {("changed", "if", "if")}


def test_a_call_of_a_local_function_is_one_node():
    def calling(op):
        model = one(lambda net, x: net.op("Relu", net.op("Both", x, domain="local")))
        nodes = [helper.make_node("Neg", ["a"], ["b"]), helper.make_node(op, ["b"], ["c"])]
        model.functions.append(
            helper.make_function("local", "Both", ["a"], ["c"], nodes, model.opset_import[:1])
        )
        return model

    assert not changes(calling("Cos"), calling("Cos"))
    assert changes(calling("Cos"), calling("Sin")) == {("changed", "both", "both")}


def test_inputs_are_told_apart_by_their_use_when_their_names_and_order_are_gone():
    model = one(lambda net, x, y: net.op("Sub", net.op("Cos", x), y), inputs="xy")
    copy, _ = disguised(model)
    copy.graph.input.reverse()
    assert whyfuse.compare(model, copy).kinds == {"same": 2}


def test_changes_to_inputs_and_outputs_are_told():
    before = one(lambda net, x: [net.op("Cos", x), net.op("Sin", x)])
    after = onnx.ModelProto.FromString(before.SerializeToString())
    after.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    after.graph.node[0].output[0], after.graph.node[1].output[0] = "sin.out", "cos.out"
    comparison = whyfuse.compare(before, after)
    assert comparison.kinds["same"] < 2 or "now gives another tensor" in str(comparison)
    assert "`x` was float32 1×4×6×6 and is float32 batch×4×6×6" in str(comparison)


def test_models_with_nothing_in_common_say_so():
    net = Net()
    x = net.op("Relu", net.op("MatMul", net.input("x", [2, 5]), net.weight(5, 3)))
    other = net.model(net.op("Sigmoid", x))
    comparison = compared(stack(1), other)
    assert comparison.headline == "net and net have nothing in common."
    assert comparison.kinds == {"removed": 1, "added": 1}
    assert not whyfuse.compare(LIGHT / "light_resnet50.onnx", LIGHT / "light_vgg19.onnx").is_related


def test_missing_weights_are_compared_by_shape_with_a_warning(tmp_path):
    onnx.save(
        stack(), tmp_path / "a.onnx", save_as_external_data=True, location="w", size_threshold=0
    )
    assert whyfuse.compare(tmp_path / "a.onnx", stack()).kinds == {"same": 13}
    (tmp_path / "w").unlink()
    comparison = whyfuse.compare(tmp_path / "a.onnx", stack(), run=True)
    assert comparison.kinds == {"same": 13}
    assert "by shape and type alone" in comparison.warnings[0]
    assert comparison.agreement.agree is None


@pytest.mark.parametrize("level", ["extended", "all"])
@pytest.mark.parametrize("name", ["squeezenet", "shufflenet"])
def test_real_architectures_whose_weights_are_all_alike(name, level, tmp_path):
    model = onnx.load(LIGHT / f"light_{name}.onnx")
    optimized = optimized_by_onnxruntime(model, level, tmp_path)
    regions = whyfuse.compare(model, disguised(optimized, interface=False)[0]).regions
    small = sum(len(region.after) for region in regions if 1 <= len(region.before) <= 6)
    assert small >= 0.95 * len(optimized.graph.node)


def test_a_deep_graph_needs_no_recursion():
    def chain(net, x, op):
        for _ in range(3000):
            x = net.op(op, x)
        return net.op("Cos", x)

    models = one(lambda net, x: chain(net, x, "Identity")), one(lambda net, x: net.op("Cos", x))
    assert whyfuse.compare(*models).kinds == {"removed": 3000, "same": 1}

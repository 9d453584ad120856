import numpy as np
import onnx
import pytest
from onnx import helper

import whyfuse
from support import patterns
from support.checks import checked, run_in_ort
from support.net import Net, feeds_for
from whyfuse.graph import ops
from whyfuse.onnx_io import upgrade


def exported_ops(result):
    return [node.op_type for node in result.to_onnx().graph.node]


@pytest.mark.parametrize(
    ("build", "op", "opset"),
    [
        (patterns.hard_swish, "HardSwish", 14),
        (patterns.layer_norm, "LayerNormalization", 17),
        (patterns.gelu, "Gelu", 20),
        (patterns.rms_norm, "RMSNormalization", 23),
        (patterns.silu, "Swish", 24),
    ],
)
def test_a_pattern_is_written_as_its_standard_op_and_the_rest_raised(build, op, opset):
    net = Net(9)
    x = net.op("Pad", build(net, net.input()), pads=[0, 0, 1, 1] * 2, value=0.5)
    x = net.op("Slice", net.op("Clip", x, min=-0.25), starts=[1], ends=[7], axes=[3])
    x = net.op("ReduceSum", net.op("Split", x, outputs=2, axis=1)[1], axes=[2])
    x = net.op("ReduceMax", net.op("Squeeze", net.op("Unsqueeze", x, axes=[0]), axes=[1]), axes=[1])
    result = checked(net.model(net.op("Softmax", x, axis=3)))
    assert exported_ops(result)[0] == op and result.to_onnx().opset_import[0].version == opset


@pytest.mark.parametrize(
    ("opset", "op", "given"),
    [
        (11, "Softmax", {"axis": 1}),
        (9, "Upsample", {"scales": [1.0, 1.0, 2.0, 2.0]}),
        (17, "GlobalLpPool", {}),
        (25, "Neg", {}),
    ],
)
def test_the_opset_is_not_raised_past_what_would_change_or_not_run(opset, op, given):
    net = Net(opset)
    net.op(op, patterns.silu(net, net.input()), **given)
    assert exported_ops(checked(net.model())) == ["Sigmoid", "Mul", op]


def test_every_change_of_a_schema_is_known_to_the_upgrade():
    """An op that lost an attribute, changed a default or was dropped is rewritten or not raised."""
    rewritten = {("BatchNormalization", 9)}

    def defaults(schema):
        return {
            key: each.default_value.SerializeToString() for key, each in schema.attributes.items()
        }

    for new in onnx.defs.get_all_schemas_with_history():
        op, opset = new.name, new.since_version
        old = (
            None if new.domain or not 7 < opset <= upgrade._NEWEST else ops.schema_of(op, opset - 1)
        )
        if old and (new.deprecated or not defaults(old).items() <= defaults(new).items()):
            stops = opset in upgrade._CHANGED_MEANING.get(op, ())
            assert stops or ops.opset_of_inputs(op) == opset or (op, opset) in rewritten, (
                op,
                opset,
            )


@pytest.mark.parametrize("shape", [[2, 4, 6, 6], ["n", 4, "length", 6]])
@pytest.mark.parametrize("fill", [-1e4, patterns.LOWEST, -np.inf, None])
def test_attention_is_the_standard_op_and_right_for_rows_that_are_masked_whole(shape, fill):
    net = Net()
    x, mask_shape = net.input(shape=shape), [shape[0], 1, 1, shape[2]]
    masking = {
        "seen" if fill is None else "mask": net.input("m", mask_shape, None if fill else bool)
    }
    model = net.model(patterns.attention(net, x, x, x, empty=0.0, **masking))
    feeds = feeds_for(model)
    feeds["m"][0] = feeds["m"][1, ..., 0] = fill or False
    assert "Attention" in exported_ops(checked(model, feeds, tolerance=1e-3))


@pytest.mark.parametrize("how", [{"empty": 0.5}, {"divisor": -2.0}, {"mask": "wider"}])
def test_attention_that_the_standard_op_cannot_do_is_written_as_its_parts(how):
    net = Net()
    x = net.input()
    net.input("wider", [2, 1, 6, 6])
    patterns.attention(net, x, x, x, **how)
    assert "Softmax" in exported_ops(checked(net.model()))


def test_outputs_keep_their_names_whatever_they_come_to_read():
    net = Net()
    x = net.input()
    made = net.op("Neg", x)
    twins = [net.op("Identity", each) for each in (x, made, made, net.weight(2))]
    checked(net.model(*twins, made))


def test_metadata_stays_and_sizes_that_were_set_are_asked_for():
    net = Net()
    model = net.model(net.op("Neg", net.input(shape=["n", "m"])))
    helper.set_model_props(model, {"labels": "cat, dog"})
    exported = whyfuse.optimize(model, dims={"n": 3}).to_onnx()
    assert exported.metadata_props == model.metadata_props
    assert [
        d.dim_value or d.dim_param for d in exported.graph.input[0].type.tensor_type.shape.dim
    ] == [3, "m"]
    assert run_in_ort(exported, feeds_for(model, m=5))["neg.out"].shape == (3, 5)


def test_an_output_that_borrows_the_name_of_an_inputs_size_gets_its_own():
    net = Net()
    model = net.model(net.op("Tile", net.input(shape=["n"]), [2]))
    model.graph.output[0].type.tensor_type.shape.dim[0].dim_param = "n"
    (output,) = checked(model, dims={"n": 3}).to_onnx().graph.output
    assert output.type.tensor_type.shape.dim[0].dim_value == 6

import numpy as np
import onnx

import whyfuse
from support.net import Net
from support.notes import names


def titles(result):
    return [str(finding.title) for finding in result.findings]


def test_the_segmenter_has_a_split_and_a_miss(segmenter):
    split, miss = segmenter.findings
    assert (str(split.title), split.brief) == ("CumSum splits GpuAcc", "2 copies")
    assert split.cost.bytes == 2 * 32 * 112 * 112 * 4
    assert (miss.brief, names(segmenter, miss.layers)) == ("1 site", ["block1.conv"])


def test_debug_layers_do_not_change_the_findings(segmenter):
    with_debug = segmenter.rerun(debug=True).findings
    assert [(f.key, f.cost) for f in with_debug] == [(f.key, f.cost) for f in segmenter.findings]


def test_an_op_at_the_end_leaves_the_backend_but_does_not_split_it():
    net = Net()
    result = whyfuse.optimize(net.model(net.op("Cos", net.conv(net.input()))))
    assert titles(result) == ["Cos does not run on GpuAcc"]


def test_sites_of_one_cause_are_one_finding_and_the_backends_own_ways_come_last():
    net = Net()
    x = net.input()
    for _ in range(48):
        x = net.op("Relu", net.op("Add", net.conv(x), x))
    exposed = net.conv(x, name="exposed")
    model = net.model(exposed, net.op("Relu", exposed))
    first, second = whyfuse.optimize(model, backends=["CpuAcc", "CpuRef"]).findings
    assert (first.brief, first.changeable) == ("1 site", True)
    assert (second.brief, second.changeable) == ("48 sites", False)
    assert "CpuAcc lacks the rule for Add" in str(second.title)


def test_a_clean_model_has_none():
    net = Net()
    model = net.model(net.op("Relu", net.batch_norm(net.conv(net.input()))))
    assert whyfuse.optimize(model).findings == []


def test_a_layer_that_cannot_run_comes_first(sample):
    assert titles(sample("tiny_segmenter", backends=["GpuAcc"]))[0] == "No backend takes CumSum"


def test_failed_subgraphs_and_pins_are_findings(segmenter):
    tight = {"NpuAcc": {"weight_budget": 2000}}
    failed = segmenter.rerun(backends=["NpuAcc", "CpuAcc", "CpuRef"], backend_options=tight)
    assert "NpuAcc failed a subgraph" in titles(failed)
    assert "Pins move layers to CpuAcc" in titles(segmenter.rerun(pin={"block1.add": "CpuAcc"}))


def transformer(blocks):
    """Blocks of LayerNorm and GELU as PyTorch writes them."""
    net = Net(opset=11)
    x = net.input("x", [1, 5, 8])
    for block in range(blocks):

        def op(kind, *inputs, name, block=block, **parameters):
            return net.op(kind, *inputs, name=f"{block}/{name}", **parameters)

        centred = op("Sub", x, op("ReduceMean", x, name="ln/mean", axes=[-1]), name="ln/sub")
        variance = op(
            "ReduceMean", op("Pow", centred, 2.0, name="ln/pow"), name="ln/var", axes=[-1]
        )
        root = op("Sqrt", op("Add", variance, 1e-5, name="ln/eps"), name="ln/sqrt")
        scaled = op("Mul", op("Div", centred, root, name="ln/div"), net.weight(8), name="ln/scale")
        x = op("Add", scaled, net.weight(8), name="ln/shift")
        x = op(
            "Add", op("MatMul", x, net.weight(8, 8), name="fc/mm"), net.weight(8), name="fc/bias"
        )
        curve = op("Erf", op("Div", x, 2**0.5, name="gelu/div"), name="gelu/erf")
        gated = op("Mul", x, op("Add", curve, 1.0, name="gelu/add"), name="gelu/mul")
        x = op("Mul", gated, 0.5, name="gelu/half")
    return net, x


def test_three_faults_in_long_patterns_are_exactly_three_findings():
    net, y = transformer(4)
    assert whyfuse.optimize(net.model(y)).findings == []
    spy = net.op("Neg", "0/ln/sqrt.out", name="spy")
    model = net.model(y, spy, "1/gelu/add.out")
    divisor = next(node.input[1] for node in model.graph.node if node.name == "2/gelu/div")
    stored = next(tensor for tensor in model.graph.initializer if tensor.name == divisor)
    stored.CopyFrom(onnx.numpy_helper.from_array(np.float32(1.5), divisor))
    result = whyfuse.optimize(model)
    found = {
        reason.code: (finding.misses[0].rule.name, [layer.name for layer in reason.culprits])
        for finding in result.findings
        for reason in finding.misses[0].reasons
    }
    assert len(result.findings) == 3
    assert found == {
        "fan-out": ("fuse-layer-norm", ["spy"]),
        "graph-output": ("fuse-gelu", ["1/gelu/add.out"]),
        "pattern-constant": ("fuse-gelu", ["2/gelu/div"]),
    }
    flawed = {name for finding in result.findings for name in names(result, finding.layers)}
    assert flawed == {"0/ln/sqrt", "1/gelu/add", "2/gelu/div"}
    # The Erf that is left over splits the graph, and the miss is charged for that.
    assert [f.cost.copies for f in result.findings if "GELU" in str(f.title)] == [2, 2]


def test_blockers_are_ranked_by_what_taking_them_saves():
    net = Net()
    x = net.input()
    for op in ("Cos", "Erf", "Erf", "Erf"):
        x = net.op(op, net.conv(x))
    result = whyfuse.optimize(net.model(net.conv(x)))
    assert [str(blocker.message) for blocker in result.blockers()] == [
        "With Erf, GpuAcc would have 2 subgraphs, not 5, and 6 fewer copies.",
        "With Cos, GpuAcc would have 4 subgraphs, not 5, and 2 fewer copies.",
    ]


def test_ops_that_only_help_together_say_so():
    net = Net()
    pair = net.op("Erf", net.op("Cos", net.conv(net.input())))
    (blocker,) = whyfuse.optimize(net.model(net.conv(pair))).blockers(["Cos"])
    assert str(blocker.message) == (
        "With Cos, GpuAcc would still have 2 subgraphs, and the same number of copies. "
        "With Cos and Erf, GpuAcc would have 1 subgraph, not 2, and 2 fewer copies."
    )


def test_open_sizes_are_one_cause_for_a_backend_that_needs_fixed_ones():
    net = Net()
    model = net.model(net.op("Relu", net.conv(net.input("x", ["n", 4, 6, 6]))))
    result = whyfuse.optimize(model, backends=["NpuAcc", "CpuAcc", "CpuRef"])
    assert (titles(result), result.blockers()) == (["NpuAcc needs every size to be known"], [])
    assert str(result.fixes(result.findings[0])[0]) == "Set `n` to 1: gives NpuAcc 2 more layers"


def test_attention_whose_mask_is_added_in_another_shape_is_a_near_miss():
    net = Net()
    q, k, v = (net.input(name, [4, 3, 3]) for name in "qkv")
    windows = net.op("Reshape", net.op("MatMul", q, k), np.int64([2, 2, 3, 3]))
    masked = net.op("Add", windows, net.input("mask", [2, 1, 3, 3]))
    weights = net.op("Softmax", net.op("Reshape", masked, np.int64([4, 3, 3]), name="back"))
    result = whyfuse.optimize(net.model(net.op("MatMul", weights, v)))
    (miss,) = (each for each in result.misses if each.rule.name == "fuse-attention")
    assert [layer.name for layer in miss.reasons[0].culprits] == ["back"]


def test_a_pad_before_an_unsqueeze_is_not_judged_by_the_convs_axes():
    net = Net()
    padded = net.op("Pad", net.input("x", [1, 8]), pads=[0, 2, 0, 2])
    net.op("Conv", net.op("Unsqueeze", padded, axes=[1]), net.weight(2, 1, 3))
    (miss,) = (each for each in whyfuse.optimize(net.model()).misses if each.rule.joins)
    assert [reason.code for reason in miss.reasons] == ["layer-in-between"]
    assert not any("height" in str(check.claim) for check in miss.checklist())


def test_integer_ops_are_pointed_to_the_qdq_form():
    net = Net()
    net.op("MatMulInteger", net.input("x", [2, 2], np.uint8), np.ones((2, 2), np.uint8))
    assert "QDQ" in str(whyfuse.optimize(net.model()).findings[0].advice[0])

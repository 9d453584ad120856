import pytest

import whyfuse
from rules.sites import NCHW, NHWC, pad, transposed
from support import patterns
from support.checks import CPU, backend_of, checked, layer_named, ops_of, rules_applied
from support.net import Net
from support.profiles import backend
from whyfuse.select import SELECTORS

TINY_BUDGET = {"NpuAcc": {"weight_budget": 10}}
GELU_PARTS = '[[ops]]\nnames = ["Div", "Erf", "Add", "Mul"]\ntypes = ["float32", "float16"]'


def test_each_refusal_is_recorded_in_order():
    net = Net()
    net.op("Cos", net.conv(net.input(shape=["n", 4, 6, 6])))
    result = checked(net.model(), backends=["NpuAcc", "GpuAcc", *CPU])

    def refusals(name):
        return [str(x.message) for x in result.placements[layer_named(result, name).id].refusals]

    assert refusals("cos") == [f"{name} has no Cos" for name in ("NpuAcc", "GpuAcc", "CpuAcc")]
    assert refusals("conv") == ["NpuAcc needs every size to be known, and `x` is n×4×6×6"]


def test_a_pin_by_name_beats_one_by_op_and_a_refused_pin_warns():
    net = Net()
    net.op("Cos", net.op("Sin", net.op("Sin", net.input())))
    pin = {"Sin": "CpuRef", "sin2": "CpuAcc", "cos": "GpuAcc", "Sinn": "CpuAcc"}
    result = checked(net.model(), pin=pin)
    assert [backend_of(result, name) for name in ("sin", "sin2")] == ["CpuRef", "CpuAcc"]
    typo, refused = map(str, result.warnings)
    assert "`Sinn` has no effect" in typo and "did you mean" in typo
    assert refused == "The pin of `cos` to GpuAcc was not followed: GpuAcc has no Cos."


def test_a_layer_that_no_backend_takes_is_an_error_of_the_result():
    net = Net()
    net.op("Relu", net.conv(net.input()), domain="com.example")
    result = whyfuse.optimize(net.model())
    assert ops_of(result) == ["Conv", "com.example::Relu"]
    assert "`Relu` from the domain `com.example`" in result.to_dict()["errors"][0]


@pytest.mark.parametrize("fp16", [False, True])
def test_a_backend_that_lacks_the_whole_gets_the_parts(fp16):
    net = Net()
    transposed(net, patterns.gelu(net, transposed(net, net.input(), NHWC)), NCHW)
    result = checked(net.model(), backends=[backend("Parts", GELU_PARTS), *CPU], fp16=fp16)
    assert ops_of(result) == ["Div", "Erf", "Add", "Mul", "Mul"]
    assert result.graph.tensors["gelu/erf.out"].shape == (1, 4, 6, 6)


@pytest.mark.parametrize("selector", SELECTORS)
def test_subgraphs_that_feed_each_other_are_cut(selector):
    net = Net()
    a, b = net.conv(net.input("a")), net.conv(net.input("b"))
    ends = net.op("Add", a, net.op("Sin", b)), net.op("Add", b, net.op("Sin", a))
    result = checked(net.model(*ends), selector=selector, pin={"Sin": "CpuRef"})
    assert len(result.graph.members) >= 3


def test_the_npu_compiles_each_subgraph_into_one_layer():
    net = Net()
    net.conv(net.op("Cos", net.conv(net.op("Relu", net.conv(net.input())))))
    result = checked(net.model(), backends=["NpuAcc", *CPU])
    assert ops_of(result) == ["PreCompiled", "Cos", "PreCompiled"]
    assert [x.split_id for x in result.graph.members if x.backend == "NpuAcc"] == [1, 2]
    assert result.to_dict()["backend_ms"].keys() == {"NpuAcc", "CpuRef"}


@pytest.mark.parametrize("fp16", [False, True])
def test_a_failed_subgraph_is_optimized_again_where_it_lands(fp16):
    net = Net()
    net.op("Relu", net.conv(pad(net, net.input()), group=4))
    pin = {"Conv": "NpuAcc", "Relu": "NpuAcc"}
    padding = backend("Padding", '[[ops]]\nnames = ["Neg"]\ntypes = ["float16"]')
    backends = [padding, "NpuAcc", *CPU]
    result = checked(
        net.model(), backends=backends, pin=pin, backend_options=TINY_BUDGET, fp16=fp16
    )
    assert ops_of(result) == ["Conv"] and backend_of(result, "conv") == "CpuAcc"
    assert layer_named(result, "conv").half == fp16
    assert [x.kind for x in result.graph.order].count("convert") == 2 * fp16
    assert not result.misses
    assert list(map(str, result.warnings)) == [
        "NpuAcc holds up to 10 B of weights in a subgraph, and this one has 160 B. "
        "Its 2 layers, from `conv` on, went to CpuAcc."
    ]


def test_the_last_resort_is_never_ignored():
    net = Net()
    net.conv(net.input())
    options = {"CpuRef": {"weight_budget": 0}}
    result = checked(net.model(), backends=["CpuRef"], backend_options=options)
    assert backend_of(result, "conv") == "CpuRef" and "last resort" in str(result.warnings[0])


def links(result):
    graph = result.graph
    return [(x.op, graph.backend_of[x.id]) for x in graph.order if x.kind in ("copy", "permute")]


def test_each_backend_that_reads_a_tensor_gets_one_copy_or_import():
    net = Net()
    x = net.op("Cos", net.input())
    model = net.model(*(net.op(op, x) for op in ("Abs", "Neg", "Exp", "Sin")))
    result = checked(model, pin={"Exp": "CpuAcc", "Sin": "CpuAcc"})
    assert sorted(links(result)) == [("MemCopy", "GpuAcc"), ("MemImport", "CpuAcc")]


def test_a_permute_stands_wherever_the_layout_changes():
    net = Net()
    net.conv(net.op("Cos", net.conv(net.input())))
    result = checked(net.model(), layout="NHWC")
    assert links(result) == [("Permute", name) for name in ("GpuAcc", "CpuRef", "GpuAcc", "GpuAcc")]


def test_a_debug_layer_on_cpu_ref_follows_every_tensor():
    net = Net()
    net.op("Neg", net.conv(net.input()))
    result = checked(net.model(), debug=True)
    debugs = [x for x in result.graph.order if x.kind == "debug"]
    assert [result.graph.backend_of[x.id] for x in debugs] == ["CpuRef"] * 3
    assert len(result.graph.members) == 1


def test_stages_are_reused_until_an_option_that_they_read_changes():
    net = Net()
    net.conv(net.input())
    model = whyfuse.load(net.model())
    plain, debugged = whyfuse.optimize(model), whyfuse.optimize(model, debug=True)
    shared = [name for name, stage in plain.stages.items() if stage is debugged.stages[name]]
    assert shared == ["Import", "Simplify", "fp16", "Assign", "Select", "Substitute"]
    assert "insert-debug" not in rules_applied(whyfuse.optimize(model))

import weakref
from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import parser

import whyfuse
from runtime.nets import ONE_KERNEL, agrees, one_kernel_net, split_net
from support.checks import CPU, assert_close, run_in_ort
from support.net import Net, feeds_for
from whyfuse import runtime
from whyfuse.backends import find_backend
from whyfuse.onnx_io import ort
from whyfuse.runtime.execute import subject_of

SETTINGS = [
    {},
    {"backends": CPU},
    {"backends": ["CpuRef"]},
    {"backends": ["NpuAcc", *CPU], "dims": {"n": 3}},
    {"debug": True},
    {"selector": "per-layer", "layout": "NHWC"},
    {"debug": True, "layout": "NHWC"},
]


def parsed(graph, opset=18):
    return parser.parse_model(f'<ir_version: 9, opset_import: ["": {opset}]> g {graph}')


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_a_split_model_gives_the_originals_outputs(settings):
    agrees(split_net(), **settings)


@pytest.mark.parametrize("backends", [["GpuAcc", *CPU], ["CpuRef"]])
def test_fp16_stays_close(backends):
    agrees(split_net(), tolerance=1e-2, fp16=True, backends=backends)


@pytest.mark.parametrize("fp16", [False, True])
@pytest.mark.parametrize("name", ONE_KERNEL)
def test_a_fused_layer_runs_as_one_kernel(name, fp16):
    profile = agrees(one_kernel_net(name), None, 1e-2 if fp16 else 1e-4, backends=CPU, fp16=fp16)
    [step] = profile.steps
    assert len(step.layers) == 1 + 2 * fp16
    assert (step.runner, step.as_parts, step.stand_in) == ("onnxruntime-cpu", [], False)


@pytest.mark.parametrize("activation", ["Relu", "LeakyRelu", "Elu", "HardSigmoid", "Softplus"])
def test_a_gemm_takes_its_activation_along(activation):
    net = Net()
    gemm = net.op("Gemm", net.input("x", [3, 5]), net.weight(4, 5), net.weight(4), transB=1)
    [step] = agrees(net.model(net.op(activation, gemm)), backends=CPU).steps
    assert (len(step.layers), step.as_parts, step.stand_in) == (1, [], False)


def test_a_fused_layer_without_a_kernel_is_said_to_run_as_parts():
    net = Net()
    profile = agrees(net.model(net.op("Elu", net.conv(net.input()))), backends=CPU)
    assert profile.steps[0].as_parts == profile.steps[0].layers
    assert "Conv with Elu" in profile.notes[0]


def test_a_layer_without_a_kernel_is_a_stand_in_step_of_its_own():
    backend = whyfuse.Backend(replace(find_backend("CpuRef").profile, runner="onnxruntime-cpu"))
    model = parsed(
        "(double[3] x) => (double[3] y) {a = Neg(x) b = Asinh(a) c = Atan(b) y = Neg(c)}"
    )
    result, x = whyfuse.optimize(model, backends=[backend]), np.array([1.0, -2.0, 3.0])
    np.testing.assert_allclose(result.run({"x": x})["y"], np.arctan(np.arcsinh(x)))
    steps = result.profile(seconds=0).steps
    assert [(step.runner, len(step.layers), step.stand_in) for step in steps] == [
        ("onnxruntime-cpu", 1, False),
        ("reference", 2, True),
        ("onnxruntime-cpu", 1, False),
    ]
    assert "no kernel for Asinh (float64) and Atan (float64)" in steps[1].why


def test_cpuref_hands_onnx_runtimes_own_ops_to_it():
    net = Net()
    gelu = net.op("Gelu", net.input(), domain="com.microsoft")
    profile = agrees(net.model(net.op("Neg", gelu)), backends=["CpuRef"])
    assert [(step.runner, step.stand_in) for step in profile.steps] == [
        ("onnxruntime-cpu", True),
        ("reference", False),
    ]


def step_values(model, **settings):
    """Each step, with the first value that it read and the first that it gave."""
    run = subject_of(whyfuse.optimize(model, **settings), feeds_for(model))[0].start()
    return [(step, run.values[step.inputs[0]], run.values[step.outputs[0]]) for step in run]


def test_a_copy_moves_bytes_and_an_import_does_not():
    for backends, op in ((["GpuAcc", "CpuRef"], "MemCopy"), (CPU, "MemImport")):
        copies = [
            each for each in step_values(split_net(), backends=backends) if each[0].kind == "copy"
        ]
        assert [step.layers[0].op for step, _, _ in copies] == [op, op]
        assert all(np.shares_memory(a, b) == (op == "MemImport") for _, a, b in copies)


def test_nhwc_tensors_are_really_nhwc_and_their_runner_is_a_stand_in():
    steps = step_values(split_net(), backends=CPU, layout="NHWC")
    (permute, nchw, nhwc), (subgraph, _, made) = steps[:2]
    assert permute.kind == "permute" and nhwc.flags.c_contiguous
    np.testing.assert_array_equal(nhwc, nchw.transpose(0, 2, 3, 1))
    assert made.shape == (3, 5, 6, 4) and "transposed" in subgraph.stand_in


def test_a_tensor_is_freed_after_its_last_reader():
    net = Net()
    x = net.input()
    for _ in range(6):
        x = net.op("Sin", x)
    model = net.model()
    result = whyfuse.optimize(model, selector="per-layer")
    run, made = subject_of(result, feeds_for(model))[0].start(), []
    for step in run:
        made.append(weakref.ref(run.values[step.outputs[0]]))
        assert sum(each() is not None for each in made) <= 2
    assert len(made) == 6


def test_outputs_that_are_inputs_or_constants_are_copies():
    model = parsed(
        "(float[2] x, float[2] unused) => (float[2] x, float[2] c, float[2] y) "
        "<float[2] c = {1, 2}> {y = Identity(x)}"
    )
    result, x = whyfuse.optimize(model), np.float32([3, 4])
    for output in result.run({"x": x}).values():
        output[:] = 0
    again = result.run({"x": x})
    assert {name: value.tolist() for name, value in again.items()} == {
        "x": [3, 4],
        "c": [1, 2],
        "y": [3, 4],
    }
    assert result.profile(seconds=0, layers=True, numbers=True).to_dict()["total_ms"] >= 0


@pytest.mark.parametrize("settings", [{}, {"fp16": True}, {"backends": ["CpuRef"]}], ids=str)
def test_a_stored_weight_can_be_overridden(settings):
    net = Net()
    weight = net.weight(4, 4, 3, 3, name="w", overridable=True)
    model = net.model(net.op("Relu", net.conv(net.input(), weight=weight)))
    for more in ({}, {"w": np.full((4, 4, 3, 3), 0.25, np.float32)}):
        agrees(model, feeds_for(model) | more, 1e-2, **settings)


def test_a_subgraph_that_nothing_reads_still_runs():
    model = parsed("(float[2] x) => (float[2] y) {dead = Atan(x) y = Neg(x)}")
    assert len(agrees(model, backends=CPU, disable=["remove-dead-layers"]).steps) == 3


@pytest.mark.parametrize("settings", [{}, {"debug": True, "selector": "per-layer"}], ids=str)
def test_sequences_and_control_flow_cross_backends(settings):
    model = parsed("""(float[2] x, int64 n) => (float[2] y, float[?] sums) {
        r = Relu(x)
        s = SequenceConstruct(x, r)
        first = SequenceAt(s, n)
        y, sums = Loop<body = b (int64 i, bool go, float[2] v) => (bool on, float[2] w, float t) {
            on = Identity(go)
            w = Add(v, r)
            t = ReduceSum<keepdims = 0>(w)
        }>(n, "", first)
    }""")
    for trips in (0, 1):
        agrees(model, {"x": np.float32([-1, 2]), "n": np.array(trips)}, **settings)


def test_an_optional_input_may_be_left_out():
    result = whyfuse.optimize(
        parsed("(optional(float[2]) x) => (bool y) {y = OptionalHasElement(x)}")
    )
    assert not result.run({})["y"]
    assert result.run({"x": np.float32([1, 2])})["y"]


def test_a_stale_shape_in_the_file_rejects_nothing():
    net = Net()
    gelu = net.op("Gelu", net.input("x", ["n", 4]), domain="com.microsoft")
    model = net.model(net.op("Neg", gelu))
    feeds, expected = feeds_for(model), run_in_ort(model, feeds_for(model))
    model.graph.value_info.append(onnx.helper.make_tensor_value_info(gelu, 1, [1, 4]))
    assert_close(whyfuse.optimize(model).run(feeds), expected)


def test_large_weights_go_beside_the_model():
    net = Net()
    agrees(net.model(net.op("MatMul", net.input("x", [2, 90]), net.weight(90, 80))))


def test_a_failing_layer_is_named_in_one_plain_line():
    net = Net()
    ids = net.input("ids", [2], np.int64)
    model = net.model(net.op("Neg", net.op("Gather", net.weight(5, 3), ids, name="lookup")))
    for backends in (CPU, ["CpuRef"]):
        with pytest.raises(
            whyfuse.WhyfuseError, match=r"^Layer 'lookup' \(Gather\).*idx=9"
        ) as info:
            whyfuse.optimize(model, backends=backends).run({"ids": np.array([1, 9])})
        assert "ONNXRuntimeError" not in str(info.value) and "\n" not in str(info.value)


def test_what_cannot_run_says_why(tmp_path):
    net = Net()
    model = net.model(net.op("Mystery", net.input(), domain="vendor"))
    with pytest.raises(whyfuse.WhyfuseError, match=r"No backend takes .*Mystery"):
        whyfuse.optimize(model).run(feeds_for(model))
    path = tmp_path / "m.onnx"
    onnx.save(split_net(), path, save_as_external_data=True, location="w.bin", size_threshold=0)
    (tmp_path / "w.bin").unlink()
    with pytest.raises(whyfuse.WhyfuseError, match=r"w\.bin"):
        whyfuse.optimize(path).profile()


def test_a_backend_can_bring_its_own_runner():
    class Board(runtime.Runner):
        name, device = "board", "A test board"

        def compile(self, piece):
            if any(layer.op == "Add" for layer in piece.layers):
                raise runtime.NoKernel
            session = ort.cpu_session(piece.to_onnx())
            return lambda values: session.run(None, dict(zip(piece.inputs, values, strict=True)))

    class Mine(whyfuse.Backend):
        def runner(self):
            return Board()

    profile = agrees(split_net(), backends=[Mine(find_backend("CpuAcc").profile), "CpuRef"])
    ran = [(s.runner, s.stand_in) for s in profile.steps if s.kind == "subgraph"]
    assert ran == [
        ("board", False),
        ("reference", False),
        ("board", False),
        ("onnxruntime-cpu", True),
    ]
    assert profile.steps[0].device == "A test board"

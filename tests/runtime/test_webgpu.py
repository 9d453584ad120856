"""The real GPU path, on a software adapter where there is no GPU."""

import numpy as np
import pytest

from runtime.nets import ONE_KERNEL, one_kernel_net, overflowing_net, split_net
from runtime.sample_jobs import gpu_unless_allowed, homes_of_outputs, run_and_profile
from support.checks import assert_close, run_in_ort
from support.net import Net, feeds_for
from whyfuse.jobs import find_devices


@pytest.fixture
def agrees(on_gpu):
    def check(model, keywords=(), **settings):
        feeds = feeds_for(model)
        outputs, profile = on_gpu(run_and_profile, model, feeds, settings, **dict(keywords))
        assert_close(outputs, run_in_ort(model, feeds), 2e-2 if settings.get("fp16") else 1e-4)
        assert (profile.numbers.first_bad, profile.numbers.notice) == (None, "")
        return profile

    return check


@pytest.fixture
def needs_fp16(on_gpu):
    if "no fp16" in on_gpu(find_devices)[0].note:
        pytest.skip("This adapter has no fp16. Name Mesa's lavapipe in VK_DRIVER_FILES.")


@pytest.mark.parametrize("settings", [{}, {"layout": "NHWC"}, {"debug": True}], ids=str)
def test_gpuacc_runs_on_webgpu(agrees, on_gpu, settings):
    steps = [step for step in agrees(split_net(), **settings).steps if step.backend == "GpuAcc"]
    gpu = on_gpu(find_devices)[0]
    assert {(step.runner, step.device) for step in steps} == {("webgpu", gpu.device)}
    assert gpu.stand_in == ("software" in gpu.device)
    assert all(step.stand_in for step in steps) or not gpu.stand_in


def test_a_software_adapter_is_used_only_when_asked_for(on_gpu):
    refused = "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER=1 allows it" in on_gpu(gpu_unless_allowed)
    assert refused == on_gpu(find_devices)[0].stand_in


def test_a_chain_of_layers_with_large_weights_is_right(agrees):
    net = Net()
    x = net.input("x", [1, 32, 8, 8])
    for _ in range(4):
        x = net.op("Concat", net.conv(x, 32, 16), net.conv(x, 32, 16, kernel=1), axis=1)
    agrees(net.model())


def test_tensors_stay_on_the_device_and_copies_move_them(on_gpu):
    model = split_net()
    assert on_gpu(homes_of_outputs, model, feeds_for(model), {"selector": "per-layer"}) == [
        ("input", True),
        ("subgraph", True),
        ("subgraph", True),
        ("copy", False),
        ("subgraph", False),
        ("copy", True),
        ("subgraph", True),
        ("subgraph", True),
        ("output", False),
    ]


@pytest.mark.parametrize("name", ONE_KERNEL)
def test_a_fused_layer_runs_as_one_kernel(agrees, name):
    _, step, _ = agrees(one_kernel_net(name)).steps
    assert (step.runner, len(step.layers), step.as_parts) == ("webgpu", 1, [])


def test_fused_kernels_run_in_fp16(agrees, needs_fp16):
    for name in ONE_KERNEL:
        _, step, _ = agrees(one_kernel_net(name), fp16=True).steps
        assert (step.runner, step.as_parts) == ("webgpu", []), name


def test_fp16_runs_on_the_cpu_only_where_the_adapter_lacks_it(agrees, on_gpu):
    steps = agrees(split_net(), fp16=True).steps
    fell = [step for step in steps if step.runner == "onnxruntime-cpu"]
    assert bool(fell) == ("no fp16" in on_gpu(find_devices)[0].note)
    assert all(step.stand_in and "float16" in step.why for step in fell)


def test_a_residual_add_runs_as_its_parts(agrees):
    net = Net()
    x = net.input()
    profile = agrees(net.model(net.op("Relu", net.op("Add", net.conv(x), x))))
    assert len(profile.steps[1].as_parts) == 1 and "Add with Relu" in profile.notes[-1]


def test_a_layer_with_no_gpu_kernel_is_a_cpu_step_of_its_own(agrees):
    net = Net()
    pooled = net.op("GlobalLpPool", net.conv(net.input()))
    steps = agrees(net.model(net.op("Sigmoid", pooled))).steps[1:-1]
    assert [step.runner for step in steps] == ["webgpu", "onnxruntime-cpu", "webgpu"]
    assert steps[1].stand_in and "no kernel for GlobalLpPool" in steps[1].why


def test_forms_that_the_plugin_computes_wrongly_are_kept_from_it(agrees):
    net = Net()
    backwards = net.op("Slice", net.input(), starts=[3], ends=[2], axes=[3], steps=[-1])
    agrees(net.model(backwards, net.batch_norm(net.input("rows", [2, 4]))))


def test_sizes_are_worked_out_between_gpu_layers(agrees):
    net = Net()
    x = net.op("Relu", net.input("x", ["n", "m", 4]))
    rows = net.op("Mul", net.op("Slice", net.op("Shape", x), starts=[0], ends=[1]), np.int64(2))
    agrees(net.model(net.op("Reshape", x, net.op("Concat", rows, np.int64([-1]), axis=0))))


def test_each_subgraph_is_compared_with_its_transfers(agrees):
    comparisons = agrees(split_net(), {"compare": "devices"}).comparisons
    assert [each.subgraph for each in comparisons] == [0, 1, 2]
    for cpu, gpu in (each.sides for each in comparisons):
        assert (cpu.label, gpu.label, cpu.stand_in) == ("CPU", "GPU", False)
        assert cpu.transfers_ms == 0 < gpu.transfers_ms


def test_fp16_really_overflows(on_gpu, needs_fp16):
    model, feeds = overflowing_net()
    outputs, profile = on_gpu(run_and_profile, model, feeds, {"fp16": True})
    assert not np.allclose(outputs["y.out"], run_in_ort(model, feeds)["y.out"], atol=0.1)
    bad = profile.numbers.first_bad
    assert (bad.kind, bad.name, bad.fix.works) == ("overflow", "squares", True)

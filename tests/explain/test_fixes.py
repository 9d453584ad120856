import numpy as np

import whyfuse
from support.net import Net
from support.notes import note_on


def fixes_for(result, layer):
    return result.fixes(note_on(result.why(layer), "missed"))


def conv_relu(**conv):
    net = Net()
    x = net.input()
    for _ in range(3):
        x = net.op("Relu", net.conv(x, **conv))
    return net.model(x)


def test_no_setting_is_offered_where_only_the_model_can_change(segmenter):
    assert [segmenter.fixes(finding) for finding in segmenter.findings if finding.misses] == [[]]


def test_a_rule_is_switched_on():
    result = whyfuse.optimize(conv_relu(), disable=["fuse-activation"])
    (fix,) = fixes_for(result, "conv")
    assert str(fix) == "Switch fuse-activation on: fuses 3 sites"
    assert result.rerun(**fix.settings).counts.layers == 3


def test_overridable_weights_are_frozen(sample):
    result = sample("branchy_net")
    (fix,) = fixes_for(result, "mix.wide.conv")
    assert fix.settings == {"freeze_weights": True}
    assert "BatchNormalization" in result.rerun(**fix.settings).why("mix.wide.conv").layer.absorbed


def test_a_pin_that_keeps_two_layers_apart_is_removed():
    result = whyfuse.optimize(conv_relu(), pin={"relu2": "CpuRef"})
    fix = fixes_for(result, "conv2")[0]
    assert str(fix) == "Unpin `relu2`: fuses 1 site, removes 2 copies and 2 subgraphs"


def test_a_backend_that_has_the_rule_is_put_first():
    net = Net()
    x = net.input()
    model = net.model(net.op("Relu", net.op("Add", net.conv(x), x)))
    result = whyfuse.optimize(model, backends=["CpuAcc", "GpuAcc", "CpuRef"])
    best, pin = fixes_for(result, "add")
    assert best.settings == {"backends": ["GpuAcc", "CpuAcc", "CpuRef"]}
    assert pin.effect == "fuses 1 site, adds 2 copies and 1 subgraph"


def test_the_selector_is_changed():
    (fix,) = fixes_for(whyfuse.optimize(conv_relu(), selector="per-layer"), "conv")
    assert (fix.settings, fix.fused) == ({"selector": "split-id"}, 3)


def test_a_fix_is_not_offered_if_another_guard_still_fails():
    net = Net()
    conv = net.conv(net.input(), name="conv")
    result = whyfuse.optimize(net.model(conv, net.op("Relu", conv)), disable=["fuse-activation"])
    assert fixes_for(result, "conv") == []


def test_two_obstacles_get_one_fix_for_both():
    result = whyfuse.optimize(conv_relu(), selector="per-layer", disable=["fuse-activation"])
    (fix,) = fixes_for(result, "conv")
    assert fix.settings == {"selector": "split-id", "disable": []}


def test_precisions_are_made_to_agree():
    result = whyfuse.optimize(conv_relu(), fp16=True, keep_fp32=["relu3"])
    assert all(fix.fused == 1 for fix in fixes_for(result, "conv3"))
    assert {"fp16": False} in [fix.settings for fix in fixes_for(result, "conv3")]


def test_sizes_are_set():
    net = Net()
    x = net.input("x", ["batch", 4])
    model = net.model(net.op("Add", x, net.op("Cast", net.op("Size", x), to=1)))
    result = whyfuse.optimize(model)
    (fix,) = result.fixes(next(f for f in result.findings if f.kind == "sizes"))
    assert str(fix) == "Set `batch` to 1: removes 2 layers"


def test_the_last_resort_is_switched_on(sample):
    result = sample("tiny_segmenter", backends=["GpuAcc"])
    (fix,) = result.fixes(result.findings[0])
    assert fix.effect.startswith("lets the model run")
    assert not result.rerun(**fix.settings).errors


def test_sizes_that_a_backend_needs_are_set(sample):
    result = sample("tiny_segmenter", backends=["NpuAcc", "CpuAcc", "CpuRef"])
    finding = next(f for f in result.findings if f.constraint == "static-shapes")
    assert [fix.settings for fix in result.fixes(finding)] == [{"dims": {"batch": 1}}]


def test_sizes_that_the_model_cannot_take_are_not_offered():
    net = Net()
    x, y = net.input("x", [1, "a"]), net.input("y", [1, "b"])
    total = net.op("Add", net.op("Concat", x, x, axis=1), y)  # so b is twice a
    size = net.op("Mul", net.op("Shape", x), np.int64([1, 2]))
    result = whyfuse.optimize(net.model(net.op("Reshape", total, size), size))
    (finding,) = (each for each in result.findings if each.kind == "sizes")
    assert result.fixes(finding) == []

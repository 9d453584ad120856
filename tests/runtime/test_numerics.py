import json

import numpy as np
import pytest

import whyfuse
from runtime.nets import overflowing_net, split_net
from support.checks import CPU, assert_close, run_in_ort
from support.net import Net, feeds_for
from whyfuse.runtime import tensor_value
from whyfuse.runtime.statistics import BINS, WHOLLY_WRONG, error_of, statistics_of


def numbers_of(model, feeds=None, **settings):
    profile = whyfuse.optimize(model, **settings).profile(feeds, seconds=0)
    json.dumps(profile.to_dict(), allow_nan=False)
    return profile.numbers


def test_statistics_set_the_finite_values_apart():
    seen = statistics_of(np.float16([0, 0, -2, 6, np.nan, np.inf, -np.inf, 1]))
    assert (seen.min, seen.max, seen.mean) == (-2, 6, 1)
    assert (seen.zeros, seen.nans, seen.infinities) == (0.25, 1, 2)
    assert {i: n for i, n in enumerate(seen.histogram) if n} == {0: 1, 8: 2, 12: 1, BINS - 1: 1}


@pytest.mark.parametrize("values", [[], [np.nan], [3.0, 3.0], [-1.7e308, 1.7e308], [True]])
def test_statistics_of_odd_tensors(values):
    seen = statistics_of(np.array(values))
    assert sum(seen.histogram) == np.isfinite(values).sum()
    json.dumps(vars(seen), allow_nan=False)


def test_an_error_is_a_share_of_the_largest_value():
    assert error_of(np.array([1.0, 10, -np.inf]), np.array([2.0, 10, -np.inf])) == 0.1
    assert error_of(np.array([np.inf]), np.array([1.0])) == WHOLLY_WRONG
    assert error_of(np.array([1.0]), np.array([-np.inf])) == WHOLLY_WRONG
    assert error_of(np.array([1, 2, 3, 900]), np.array([1, 2, 3, 4])) == 0.25


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
def test_debug_records_every_tensor_beside_the_originals(layout):
    model = split_net()
    feeds = feeds_for(model)
    numbers = numbers_of(model, feeds, debug=True, layout=layout)
    tensors = {each.name: each for each in numbers.tensors}
    assert list(tensors) == ["x", "relu.out", "sum.out", "head.out", "add.out"]
    assert all(each.error < 1e-5 for each in numbers.tensors[1:])
    assert (numbers.first_bad, numbers.notice) == (None, "")
    expected = run_in_ort(model, feeds)["add.out"]
    assert tensors["add.out"].shape == list(expected.shape)
    assert tensors["add.out"].statistics.max == pytest.approx(expected.max(), 1e-4)
    assert 0.2 < tensors["relu.out"].statistics.zeros < 0.8


@pytest.mark.parametrize("debug", [False, True])
@pytest.mark.parametrize("backends", [["GpuAcc", *CPU], CPU, ["CpuRef"]])
def test_the_first_overflow_is_named_and_its_fix_works(backends, debug):
    model, feeds = overflowing_net()
    numbers = numbers_of(model, feeds, backends=backends, fp16=True, debug=debug)
    bad = numbers.first_bad
    assert (bad.kind, bad.name, bad.fix.works) == ("overflow", "squares", True)
    assert "`y.out` differs by 100%" in numbers.notice  # although it is finite
    assert bool(numbers.tensors) == debug
    fixed = whyfuse.optimize(
        model, backends=backends, fp16=True, debug=True, keep_fp32=bad.fix.keep_fp32
    )
    assert_close(fixed.run(feeds), run_in_ort(model, feeds), 1e-2)


def test_an_input_beyond_fp16_is_fixed_at_its_readers():
    net = Net()
    x = net.input("x", [4])
    model = net.model(net.op("Log", x, name="log"), net.op("Sqrt", x, name="root"))
    bad = numbers_of(model, {"x": np.float32([1, 2, 3, 1e6])}, fp16=True).first_bad
    assert (bad.kind, bad.tensor) == ("overflow", "x:fp16")
    assert (bad.fix.keep_fp32, bad.fix.works) == (["log", "root"], True)


def test_a_divergence_is_fixed_where_the_precision_was_lost():
    net = Net()
    x = net.input("x", [64])
    lifted = net.op("Add", x, 2048.0, name="lift")
    model = net.model(net.op("Sin", lifted, name="sin"))
    bad = numbers_of(model, fp16=True).first_bad
    assert (bad.kind, bad.name) == ("diverges", "sin")
    assert (bad.fix.keep_fp32, bad.fix.works) == (["lift", "sin"], True)


def test_a_nan_of_the_models_own_is_not_blamed_on_fp16():
    net = Net()
    model = net.model(net.op("Neg", net.op("Sqrt", net.input("x", [2]), name="root")))
    numbers = numbers_of(model, {"x": np.float32([-1, 4])}, fp16=True)
    assert (numbers.first_bad.kind, numbers.first_bad.name) == ("nan", "root")
    assert (numbers.first_bad.fix, numbers.notice) == (None, "")


def test_random_values_are_no_divergence():
    net = Net()
    x = net.input()
    noise = net.op("RandomNormalLike", x, name="noise")
    numbers = numbers_of(net.model(net.op("Add", noise, x, name="add")), debug=True)
    assert numbers.first_bad is None and numbers.output_errors == {"add.out": 0}


def test_one_tensor_comes_in_the_models_layout():
    model = split_net()
    feeds = feeds_for(model)
    nchw, nhwc = (
        tensor_value(whyfuse.optimize(model, layout=layout), "relu.out", feeds)
        for layout in ("NCHW", "NHWC")
    )
    assert nchw.shape == (3, 4, 5, 6) and nchw.min() == 0 < nchw.max()
    np.testing.assert_array_equal(nchw, nhwc)
    for name, message in (("conv.out", "fused or folded away"), ("relu.ot", "did you mean")):
        with pytest.raises(whyfuse.WhyfuseError, match=message):
            tensor_value(whyfuse.optimize(model), name, feeds)

import csv
import io
import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

import whyfuse
from runtime.nets import split_net
from support.checks import CPU
from support.net import Net
from whyfuse.runtime.measure import Time, faster_side, interleaved
from whyfuse.runtime.progress import ignore


def profiled(model=None, keywords=(), **settings):
    result = whyfuse.optimize(model or split_net(), **settings)
    return result, result.profile(seconds=0, **dict(keywords))


def test_every_layer_is_in_one_step_and_stand_ins_say_why():
    result, profile = profiled()
    data = json.loads(json.dumps(profile.to_dict(), allow_nan=False))
    timed = sorted(id_ for step in data["steps"] for id_ in step["layers"])
    assert timed == sorted(x.id for x in result.graph.order if x.kind not in ("input", "output"))
    assert [(step["label"], step["subgraph"], step["stand_in"]) for step in data["steps"]] == [
        ("GpuAcc · split 1", 0, True),
        ("copy relu.out to CpuRef", None, True),
        ("CpuRef · split 1", 1, False),
        ("copy sum.out to GpuAcc", None, True),
        ("GpuAcc · split 2", 2, True),
    ]
    assert all(0 < s["low_ms"] <= s["ms"] <= s["high_ms"] and s["device"] for s in data["steps"])
    assert data["notes"] == ["No GPU was found. The CPU ran GpuAcc."]
    assert (data["seeded"], data["assumed"], data["runs"]) == (True, {"n": 1}, 5)
    assert "n=1" in str(profile) and "stand-in" in str(profile)


def test_steps_that_do_not_add_up_are_pointed_out():
    _, profile = profiled()
    steps = [replace(step, time=Time(2, 2, 2)) for step in profile.steps]
    assert replace(profile, steps=steps, total=Time(10.5, 10, 11)).mismatch == ""
    assert "add up to 10.00 ms, not 20.00" in str(
        replace(profile, steps=steps, total=Time(20, 9, 30))
    )


def test_with_debug_on_the_times_say_that_layers_ran_alone():
    _, profile = profiled(debug=True)
    assert all(len(step.layers) == 1 for step in profile.steps)
    assert "layer by layer" in profile.notes[0]


def test_layers_and_comparisons_are_plain_data_and_report_progress():
    seen = []
    keywords = {
        "layers": True,
        "compare": ["devices", "substitutions", "fp16"],
        "progress": lambda fraction, label: seen.append(fraction),
    }
    _, profile = profiled(keywords=keywords, backends=CPU)
    assert [each.label for each in profile.layers] == ["conv", "sum", "head", "add"]
    assert [[side.label for side in each.sides] for each in profile.comparisons] == [
        ["Before", "After"],
        ["fp32", "fp16"],
    ]
    assert any("there is no GPU" in note for note in profile.notes)
    assert pickle.loads(pickle.dumps(profile)) == profile
    assert seen == sorted(seen) and (seen[0], seen[-1]) == (0, 1)


@pytest.mark.parametrize("keywords", [{"seconds": -1}, {"seconds": np.nan}, {"compare": "gpu"}])
def test_wrong_keywords_are_refused(keywords):
    with pytest.raises(whyfuse.WhyfuseError):
        whyfuse.optimize(split_net()).profile(**keywords)


def test_exports_keep_a_models_names_as_text():
    net = Net()
    net.op("Neg", net.input(), name="=HYPERLINK(1),\x1b[2J\n")
    _, profile = profiled(net.model(), {"layers": True})
    rows = list(csv.DictReader(io.StringIO(profile.to_csv())))
    assert [row["kind"] for row in rows] == ["subgraph", "layer"]
    assert rows[1]["label"].startswith("'=HYPERLINK(1),")
    assert float(rows[0]["ms"]) == profile.steps[0].time.ms
    assert "\x1b" not in str(profile) + profile.to_csv()


def test_the_trace_lays_steps_end_to_end_in_a_lane_for_each_backend():
    _, profile = profiled()
    events = json.loads(json.dumps(profile.to_trace()))["traceEvents"]
    lanes = {event["tid"]: event["args"]["name"] for event in events if event["ph"] == "M"}
    slices = [event for event in events if event["ph"] == "X"]
    assert [lanes[each["tid"]] for each in slices] == [step.backend for step in profile.steps]
    ends = [each["ts"] + each["dur"] for each in slices]
    assert [each["ts"] for each in slices[1:]] == pytest.approx(ends[:-1])
    assert slices[0]["name"].endswith("(stand-in)")


def test_sides_warm_up_and_then_take_turns():
    calls = []
    sides = [lambda: calls.append("a") or len(calls), lambda: calls.append("b") or len(calls)]
    assert interleaved(sides, 0, 3, ignore) == [[3, 6, 7], [4, 5, 8]]
    assert Time.of([1, 2, 3, 4, 100]) == (3, 2, 4)


def test_a_difference_inside_the_noise_is_none():
    noisy, other = np.random.default_rng(0).normal(10, 1, (2, 30))
    assert faster_side(noisy, other) is None
    assert faster_side(noisy, other + 3) == 0
    assert faster_side(noisy + 3, other) == 1
    assert faster_side([10.0] * 30, [10.1] * 30) is None  # steady, but too small to trust
    assert faster_side([10.0] * 3, [20.0] * 3) is None  # too few

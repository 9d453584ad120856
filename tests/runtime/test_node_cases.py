"""ONNX's own node cases. A seeded sample runs; WHYFUSE_ALL_CASES=1 runs them all."""

import os
import random
import warnings

import numpy as np
import onnx
from onnx import numpy_helper

import whyfuse
from whyfuse.onnx_io import ort

SAMPLE = 200
ALWAYS = ("test_if_opt", "test_range_int32_type_negative_delta_expanded")
# It passes only if the float16 tensors between its nodes are left unrounded.
EXCEPTIONS = {"test_attention_4d_causal_fp16_expanded"}


def value_of(given):
    if isinstance(given, list):
        return [value_of(each) for each in given]
    if isinstance(given, onnx.TensorProto):
        return numpy_helper.to_array(given)
    return None if given is None else np.asarray(given)


def same(got, want, case):
    if isinstance(want, list):
        return len(got) == len(want) and all(map(same, got, want, [case] * len(want)))
    if want is None or not isinstance(got, np.ndarray):
        return got is want
    if want.dtype.kind in "OUS":
        return got.tolist() == want.tolist()
    return (got.dtype, got.shape) == (want.dtype, want.shape) and np.allclose(
        got.astype(float), want.astype(float), case.rtol, case.atol, equal_nan=True
    )


def passes_in_ort(case, feeds, expected):
    try:
        return same(ort.cpu_session(case.model).run(None, feeds), expected, case)
    except Exception:
        return False


def test_whyfuse_passes_what_onnx_runtime_passes():
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings(action="ignore"):
        cases = sorted(collect_testcases(), key=lambda case: case.name)
    if not os.environ.get("WHYFUSE_ALL_CASES"):
        cases = random.Random(0).sample(cases, SAMPLE) + [c for c in cases if c.name in ALWAYS]
    passed, failed = [], []
    for case in cases:
        given, expected = (value_of(list(each)) for each in case.data_sets[0])
        feeds = {v.name: each for v, each in zip(case.model.graph.input, given, strict=True)}
        if case.name not in EXCEPTIONS and passes_in_ort(case, feeds, expected):
            outputs = list(whyfuse.optimize(case.model).run(feeds).values())
            (passed if same(outputs, expected, case) else failed).append(case.name)
    assert failed == []
    assert len(passed) > len(cases) / 2

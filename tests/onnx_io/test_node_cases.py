"""ONNX's own cases for each op, exported. WHYFUSE_EVERY=1 tries all, and not every 12th."""

import os
import warnings

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases

import whyfuse
from support.checks import assert_close, assert_sound, run_in_ort

EVERY = int(os.environ.get("WHYFUSE_EVERY", 12))
RANDOM = ("bernoulli", "random", "training_dropout")
# These give their masked scores as an output, where the op itself writes its type's lowest number.
SHOW_THE_LOWEST = "qk_matmul_bias"


@pytest.fixture(scope="module")
def cases():
    with warnings.catch_warnings(action="ignore"):
        return collect_testcases()[::EVERY]


def arrays(case):
    given = zip(case.model.graph.input, case.data_sets[0][0], strict=True)
    return {
        value.name: numpy_helper.to_array(x) if isinstance(x, onnx.TensorProto) else np.asarray(x)
        for value, x in given
        if value.type.HasField("tensor_type")
    }


def with_stored_inputs(model, feeds):
    stored = onnx.ModelProto()
    stored.CopyFrom(model)
    stored.graph.initializer.extend(numpy_helper.from_array(x, name) for name, x in feeds.items())
    del stored.graph.input[:]
    return stored


def numbers(outputs):
    return {k: x for k, x in outputs.items() if isinstance(x, np.ndarray) and x.dtype != object}


@pytest.mark.parametrize("mode", ["fed", "stored", "fp16"])
def test_the_export_passes_each_case_that_the_original_passes(cases, mode):
    compared = 0
    for case in cases:
        model, feeds = case.model, arrays(case)
        if mode == "stored" and len(feeds) == len(model.graph.input):
            model, feeds = with_stored_inputs(model, feeds), {}
        result = whyfuse.optimize(model, fp16=mode == "fp16")
        assert_sound(result.to_dict(), len(model.graph.node))
        exported = result.to_onnx()
        try:
            expected = numbers(run_in_ort(model, feeds))
        except Exception:  # it has no kernel, or the case feeds a sequence
            continue
        actual = numbers(run_in_ort(exported, feeds))
        if not any(word in case.name for word in (*RANDOM, *[SHOW_THE_LOWEST] * (mode == "fp16"))):
            halves = mode == "fp16" or any(x.dtype == np.float16 for x in expected.values())
            print(case.name)
            assert_close(actual, expected, 2e-2 if halves else 1e-4)
            compared += 1
    assert compared > len(cases) / 2

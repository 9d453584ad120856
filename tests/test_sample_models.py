import os
import runpy
import tomllib
from pathlib import Path

import numpy as np
import onnx
import pytest

from whyfuse.select import SELECTORS

FOLDER = Path(__file__).parents[1] / "sample_models"
SAMPLES = tomllib.loads((FOLDER / "samples.toml").read_text(encoding="utf-8"))["sample"]
FILES = [sample["file"] for sample in SAMPLES]
SIZES = {"batch": 2, "sequence": 9}


@pytest.fixture(scope="module")
def built():
    return runpy.run_path(str(FOLDER / "build.py"))["build_all"]()


def sized(shape):
    return tuple(SIZES.get(size, size) for size in shape)


def test_the_list_the_script_and_the_folder_name_the_same_files(built):
    assert list(built) == FILES
    assert {path.name for path in FOLDER.glob("*.onnx")} == set(FILES)
    assert all(sample["title"] and sample["shows"] for sample in SAMPLES)


@pytest.mark.parametrize("file", FILES)
def test_file_is_what_the_script_builds(file, built):
    is_current = onnx.load(FOLDER / file) == built[file]
    assert is_current, "run sample_models/build.py"


@pytest.mark.parametrize("file", FILES)
def test_file_is_small_and_valid(file):
    onnx.checker.check_model(FOLDER / file, full_check=True)
    assert (FOLDER / file).stat().st_size < 200_000


@pytest.mark.parametrize("file", FILES)
def test_outputs_have_their_declared_shapes_and_a_moderate_size(file):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    session = onnxruntime.InferenceSession(FOLDER / file, providers=["CPUExecutionProvider"])
    rng, feeds = np.random.default_rng(0), {}
    for arg in session.get_inputs():
        values = rng.standard_normal(sized(arg.shape), np.float32)
        feeds[arg.name] = (values > -1).astype(np.int64) if "mask" in arg.name else values
    for arg, output in zip(session.get_outputs(), session.run(None, feeds), strict=True):
        assert output.shape == sized(arg.shape)
        assert np.abs(output).max() < 20
        assert output.std() > 0.02


def test_each_selector_splits_the_branchy_net_differently():
    nodes = onnx.load(FOLDER / "branchy_net.onnx").graph.node
    writer = {node.output[0]: position for position, node in enumerate(nodes)}
    producers = [[writer[name] for name in node.input if name in writer] for node in nodes]
    selected = [node.op_type not in ("CumSum", "Einsum", "Trilu") for node in nodes]
    counts = {name: len(select(producers, selected)) for name, select in SELECTORS.items()}
    assert counts == {"split-id": 3, "connected": 4, "sequence": 7, "per-layer": 13}

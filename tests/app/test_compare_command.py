import json
from pathlib import Path

import onnx
import pytest

import whyfuse
from whyfuse_app.cli import main

SEGMENTER = Path(__file__).parents[2] / "sample_models" / "tiny_segmenter.onnx"


@pytest.fixture
def compare(capsys):
    return lambda *words: (main(["compare", *map(str, words)]), *capsys.readouterr())


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    path = tmp_path_factory.mktemp("compare") / "exported.onnx"
    whyfuse.optimize(SEGMENTER).save(path)
    return path


def test_two_files(compare, exported):
    status, out, err = compare(SEGMENTER, exported, "--dim", "batch=2")
    assert (status, err) == (0, "")
    assert "Pad + Conv + BatchNorm → Conv, once, at `stem.pad`" in out
    assert "The outputs agree" in out


def test_json_is_the_librarys(compare, exported):
    _, out, _ = compare(SEGMENTER, exported, "--json", "--no-run")
    assert json.loads(out) == whyfuse.compare(SEGMENTER, exported).to_dict()


def test_onnxruntime(compare):
    _, out, _ = compare(SEGMENTER, "--onnxruntime", "--level", "basic")
    assert "Only whyfuse fused" in out
    assert "lands on source nodes" in out


def test_a_baseline(compare):
    _, out, _ = compare(SEGMENTER, "--baseline=--pin Sigmoid=CpuRef", "--no-run")
    assert "CpuRef → GpuAcc, 1 node" in out
    assert "4 → 3 subgraphs, 3 → 2 copies" in out


def test_a_name_cannot_control_the_terminal(compare, exported, tmp_path):
    model = onnx.load(SEGMENTER)
    model.graph.node[0].name = "\x1b[2Jpad"
    onnx.save(model, tmp_path / "odd.onnx")
    _, out, _ = compare(tmp_path / "odd.onnx", exported, "--no-run")
    assert "\\x1b[2Jpad" in out


def test_the_report_is_never_written_over_a_model(compare, exported):
    before = exported.read_bytes()
    status, _, err = compare(SEGMENTER, exported, "--no-run", "--html", exported)
    assert (status, exported.read_bytes()) == (2, before)
    assert "is one of the inputs" in err


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "exactly one of"),
        ([SEGMENTER, "--onnxruntime"], "exactly one of"),
        (["nowhere.onnx"], "does not exist"),
        ([SEGMENTER, "--fp16"], "only --dim applies"),
        ([SEGMENTER, "--dim", "bach=1"], "did you mean 'batch'"),
        ([SEGMENTER, "--level", "all"], "needs --onnxruntime"),
        (["--baseline=--fp17"], "not an optimizer option"),
        (["--baseline=--pin"], "cannot be read"),
    ],
)
def test_bad_arguments_get_one_sentence(compare, words, complaint):
    status, out, err = compare(SEGMENTER, *words)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert complaint in err

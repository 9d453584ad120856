import json
import shutil
from pathlib import Path

import onnx
import pytest

import whyfuse
from whyfuse.backends import profile
from whyfuse_app.cli import main

SEGMENTER = Path(__file__).parents[2] / "sample_models" / "tiny_segmenter.onnx"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SEGMENTER, "m.onnx")
    shutil.copy(Path(profile.__file__).parent / "profiles" / "CpuRef.toml", "b.toml")


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_it_writes_what_the_library_gives():
    flags = "--html a.html --dot a.dot --report a.json -o a.onnx --subgraph CpuRef:1"
    assert main(["optimize", "m.onnx", *flags.split()]) == 0
    result, written = whyfuse.optimize("m.onnx"), files()
    assert written["a.html"].decode() == result.to_html()
    assert written["a.dot"].decode() == result.to_dot()
    assert json.loads(written["a.json"])["layers"] == result.to_dict()["layers"]
    assert [node.op_type for node in onnx.load("a.onnx").graph.node] == ["CumSum"]


@pytest.mark.parametrize(
    ("flags", "sentence"),
    [
        *((f"{flag} m.onnx", "one of the inputs") for flag in ("--html", "--dot", "--report")),
        ("-o m.onnx --subgraph 0", "one of the inputs"),
        ("--backends b.toml -o b.toml", "one of the inputs"),
        ("--backends b.toml --dot b.toml", "one of the inputs"),
        ("--html a --dot ./a", "the same file"),
        ("--html missing/a.html", "cannot be written"),
        ("--subgraph 0", "needs -o"),
        ("--time", "needs --html"),
        ("-o a.onnx --subgraph 9", "no subgraph '9'"),
    ],
)
def test_a_refusal_is_one_sentence_and_changes_no_file(flags, sentence, capsys):
    before = files()
    assert main(["optimize", "m.onnx", *flags.split()]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert sentence in line
    assert files() == before

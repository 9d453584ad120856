import json
import os
import subprocess
import sys
from pathlib import Path

import onnx
import pytest

import whyfuse
from support.net import Net
from whyfuse_app.cli import main

SEGMENTER = Path(__file__).parents[2] / "sample_models" / "tiny_segmenter.onnx"


@pytest.fixture
def command(capsys):
    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run


def test_optimize_summarizes(command):
    status, out, err = command("optimize", SEGMENTER)
    assert (status, err) == (0, "")
    assert "10 → 6 layers, 3 subgraphs, 2 copies, 1 missed fusion" in out
    assert "CumSum splits GpuAcc" in out


def test_the_options_reach_the_optimizer(command):
    _, out, _ = command(
        "optimize", "--json", "--backends", "cpuacc, CpuRef", SEGMENTER, "--fp16", "--debug",
        "--selector", "sequence", "--layout", "nhwc", "--dim", "batch=2",
        "--pin", "Sigmoid=CpuRef", "--disable", "fold-pad", "--keep-fp32", "head.conv",
    )  # fmt: skip
    expected = whyfuse.optimize(
        whyfuse.load(SEGMENTER, {"batch": 2}),
        backends=["CpuAcc", "CpuRef"],
        fp16=True,
        debug=True,
        selector="sequence",
        layout="NHWC",
        pin={"Sigmoid": "CpuRef"},
        disable=["fold-pad"],
        keep_fp32=["head.conv"],
    ).to_dict()
    assert json.loads(out)["layers"] == expected["layers"]


def test_a_backend_option_is_passed_on(command):
    _, _, err = command(
        "optimize", SEGMENTER, "--dim", "batch=1", "--backends", "NpuAcc,CpuRef",
        "--backend-option", "NpuAcc.weight_budget=2_000",
    )  # fmt: skip
    assert "holds up to 2.0 kB" in err


def test_optimize_exports_but_never_over_its_input(command, tmp_path):
    target = tmp_path / "mein Modell ü.onnx"
    assert command("optimize", SEGMENTER, "-o", target)[0] == 0
    assert "BatchNormalization" not in {node.op_type for node in onnx.load(target).graph.node}
    written = target.read_bytes()
    assert command("optimize", target, "-o", target)[0] == 2
    assert target.read_bytes() == written


@pytest.mark.parametrize(
    ("limit", "why"),
    [
        (
            ["--max-subgraphs", "2"],
            "3 subgraphs, and the limit is 2. The main cause: CumSum splits",
        ),
        (["--max-copies", "0"], "2 copies, and the limit is 0"),
        (["--forbid-backend", "cpuref"], "`context.cumsum`: GpuAcc has no CumSum."),
        (["--forbid-miss", "fuse-activation"], "is also read by `block1.add`"),
        (["--backends", "GpuAcc", "--max-copies", "9"], "No backend takes `context.cumsum`"),
    ],
)
def test_past_a_limit_it_fails_and_says_why(command, limit, why):
    status, _, err = command("optimize", SEGMENTER, *limit)
    assert status == 1
    assert why in err


def test_within_its_limits_it_passes(command):
    limits = "--max-subgraphs 3 --max-copies 2 --forbid-backend CpuAcc --forbid-miss fold-pad"
    assert command("optimize", SEGMENTER, *limits.split())[0] == 0


def test_why_gives_the_librarys_answers(command):
    result = whyfuse.optimize(whyfuse.load(SEGMENTER))
    assert command("why", SEGMENTER, "block1.conv")[1].strip() == str(result.why("block1.conv"))
    data = json.loads(command("why", SEGMENTER, "stem.conv", "head.conv", "--json")[1])
    assert [note.pop("fixes") for note in data["notes"]] == [[], []]
    assert data == result.why("stem.conv", "head.conv").to_dict()


def test_why_without_a_layer_lists_findings_and_tried_fixes(command):
    _, out, _ = command("why", SEGMENTER, "--disable", "fold-pad")
    assert out.startswith("1. CumSum splits GpuAcc")
    assert "With CumSum, GpuAcc would have 1 subgraph, not 2, and 2 fewer copies." in out
    assert "Tried: Switch fold-pad on: fuses 1 site." in out
    assert json.loads(command("why", SEGMENTER, "--json")[1])["blockers"][0]["op"] == "CumSum"


def test_a_printed_profile_is_one_to_start_from(command, tmp_path):
    assert "GpuAcc" in command("backends")[1]
    profile = tmp_path / "mine.toml"
    profile.write_text(command("backends", "NpuAcc")[1].replace('"NpuAcc"', '"Mine"'))
    assert command("backends", profile)[1].startswith("Mine")
    _, out, _ = command(
        "optimize", SEGMENTER, "--dim", "batch=1", "--backends", f"{profile},CpuRef"
    )
    assert "Mine: " in out


def test_a_backend_can_be_a_python_class(command, tmp_path):
    (tmp_path / "mine.toml").write_text('name = "Mine"\nall_ops = true\n')
    (tmp_path / "mine.py").write_text(
        "import pathlib, whyfuse\n"
        "class Mine(whyfuse.Backend):\n"
        "    def __init__(self):\n"
        "        super().__init__(pathlib.Path(__file__).with_suffix('.toml'))\n"
    )
    _, out, _ = command("optimize", SEGMENTER, "--backends", f"{tmp_path / 'mine.py'}:Mine")
    assert "Mine: 9 layers in 1 subgraph" in out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["optimize", "nowhere.onnx"], "nowhere.onnx does not exist"),
        (["optimize", __file__], "not an ONNX model"),
        (["optimize"], "required: model"),
        (["optimise", SEGMENTER], "did you mean 'optimize'"),
        (["optimize", SEGMENTER, "--backends", "GpuAc"], "did you mean 'GpuAcc'"),
        (["optimize", SEGMENTER, "--backends", ""], "No backend is chosen"),
        (["optimize", SEGMENTER, "--backends", "nowhere.py:Mine"], "cannot be loaded"),
        (["optimize", SEGMENTER, "--backends", "..:Mine"], "cannot be loaded"),
        (["optimize", SEGMENTER, "--backends", "~nobody-here/x.toml"], "x.toml"),
        (["optimize", "~nobody-here/m.onnx"], "does not exist"),
        (["optimize", SEGMENTER, "-o", ""], "not the name of a file"),
        (["optimize", SEGMENTER, "-o", "new/"], "not the name of a file"),
        (["optimize", SEGMENTER, "--dim", "batch"], "--dim NAME=N"),
        (["optimize", SEGMENTER, "--dim", "batch=one"], "whole number"),
        (["optimize", SEGMENTER, "--dim", "bach=1"], "did you mean 'batch'"),
        (["optimize", SEGMENTER, "--forbid-miss", "fold-pads"], "did you mean 'fold-pad'"),
        (["why", SEGMENTER, "stem.cnv"], "did you mean 'stem.conv'"),
    ],
)
def test_bad_input_gets_one_sentence(command, words, cause):
    status, out, err = command(*words)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_names_reach_the_terminal_as_text(tmp_path):
    net = Net()
    name = "\x1b[2J卷积\n"
    onnx.save(net.model(net.op("Cos", net.conv(net.input()), name=name)), tmp_path / "m.onnx")
    done = subprocess.run(
        [sys.executable, "-m", "whyfuse_app", "why", tmp_path / "m.onnx"],
        capture_output=True,
        env={**os.environ, "PYTHONIOENCODING": "ascii"},
        check=True,
    )
    assert rb"`\x1b[2J\u5377\u79ef\n`" in done.stdout

"""What the commands write, and what they leave alone."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import onnx
import pytest
from onnx import parser

from explorer import COMMAND
from whyfuse.backends.registry import profile_text
from whyfuse_app.cli import main

SEGMENTER = Path(__file__).parents[2] / "sample_models" / "tiny_segmenter.onnx"
WRITERS = [
    ["optimize", "-o"],
    ["optimize", "--html"],
    ["run", "--seconds", "0", "--csv"],
    ["run", "--seconds", "0", "--outputs"],
    ["compare", "--onnxruntime", "--no-run", "--html"],
]
ENDLESS = """<ir_version: 8, opset_import: ["": 17]> m (float[1] x) => (float[1] y) {
    turns = Constant<value = int64 {9000000000000}>()
    y = Loop(turns, , x) <body = b (int64 i, bool on, float[1] a) => (bool go, float[1] z) {
        go = Identity(on)
        z = Neg(a)
    }>
}"""
INTERRUPTED_IN_A_RUN = """
import os, signal, sys, threading
import whyfuse.comparison.probes as probes, whyfuse_app.cli as cli
run = probes.run_session
def run_and_interrupt(*arguments):
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    return run(*arguments)
probes.run_session = run_and_interrupt
sys.exit(cli.main())
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and signals")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SEGMENTER, "m.onnx")
    Path("mine.toml").write_text(profile_text("CpuAcc"), "utf-8")
    return tmp_path


@pytest.mark.parametrize("words", WRITERS, ids=" ".join)
@pytest.mark.parametrize("victim", ["m.onnx", "mine.toml"])
def test_nothing_that_is_read_is_written_over(words, victim, capsys):
    os.link(victim, "alias")
    was = Path(victim).read_bytes()
    for name in (victim, "alias"):
        assert main([*words, name, "m.onnx", "--backends", "mine.toml,CpuRef"]) == 2
        assert "is one of the inputs" in capsys.readouterr().err
    assert Path(victim).read_bytes() == was


def test_a_baselines_profile_is_an_input_too():
    assert (
        main(["compare", "m.onnx", "--baseline=--backends mine.toml", "--html", "mine.toml"]) == 2
    )
    assert Path("mine.toml").read_text("utf-8") == profile_text("CpuAcc")


@pytest.mark.parametrize("name", ["模型 и copy.onnx", "out.json", "out.textproto"])
def test_onnx_loads_what_is_written_under_any_name(name):
    assert main(["optimize", "m.onnx", "-o", name]) == 0
    onnx.checker.check_model(onnx.load(name))


@posix
def test_a_link_is_written_through_and_a_private_file_stays_private(folder):
    (folder / "real.onnx").touch(0o600)
    (folder / "link.onnx").symlink_to("real.onnx")
    (folder / "loop").symlink_to("loop")
    assert [main(["optimize", "m.onnx", "-o", name]) for name in ("link.onnx", "loop")] == [0, 2]
    assert (folder / "link.onnx").is_symlink() and onnx.load("real.onnx").graph.node
    assert (folder / "real.onnx").stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_behind_standard_output_is_one_sentence():
    with Path("/dev/full").open("w") as full:
        line = [*COMMAND, "optimize", "m.onnx", "--json"]
        done = subprocess.run(line, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "whyfuse: error: The disk is full.\n")


@posix
def test_ctrl_c_ends_a_comparison_that_is_inside_onnxruntime(folder):
    onnx.save(parser.parse_model(ENDLESS), "endless.onnx")
    line = [sys.executable, "-c", INTERRUPTED_IN_A_RUN, "compare", "endless.onnx", "--onnxruntime"]
    done = subprocess.run(line, env={**os.environ, "TMPDIR": str(folder)}, timeout=120)
    assert (done.returncode, list(folder.glob("whyfuse-*"))) == (130, [])

import json

import numpy as np
import onnx
import pytest

from runtime.nets import overflowing_net
from support.checks import assert_close, run_in_ort
from whyfuse_app.cli import main


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `whyfuse run` on a model that overflows in fp16, in a folder with its inputs."""
    monkeypatch.chdir(tmp_path)
    model, feeds = overflowing_net()
    onnx.save(model, "m.onnx")
    np.savez("x.npz", **feeds)

    def run(*words):
        status = main(["run", "m.onnx", "--inputs", "x.npz", "--seconds", "0", *words])
        return status, *capsys.readouterr()

    return run


def test_run_prints_the_table_and_writes_its_files(command, tmp_path):
    status, out, _ = command(
        *("--outputs", "y.npz", "--csv", "t.csv", "--trace", "t.json", "--layers"),
        *("--tensor", "squares.out", "s.npy", "--compare", "fp16"),
    )
    assert status == 0
    assert all(words in out for words in ("GpuAcc · split 1", "stand-in", "squares", "Precision"))
    model, feeds = overflowing_net()
    assert_close(dict(np.load("y.npz")), run_in_ort(model, feeds))
    np.testing.assert_allclose(np.load("s.npy"), feeds["x"] ** 2)
    assert (tmp_path / "t.csv").read_bytes().startswith(b"kind,label")
    assert json.loads((tmp_path / "t.json").read_text())["traceEvents"]


def test_an_fp16_run_says_when_it_strays(command):
    _, out, _ = command("--fp16")
    assert "`squares` is the first layer that overflows" in out and "differs by" in out
    _, out, err = command("--fp16", "--json")
    assert json.loads(out)["numbers"]["first_bad"]["fix"]["keep_fp32"] == ["squares"]
    assert "differs by" in err
    assert "overflows" not in command("--fp16", "--keep-fp32", "squares")[1]


@pytest.mark.parametrize(
    "words", [["--outputs", "x.npz"], ["--csv", "m.onnx"], ["--csv", "a", "--trace", "a"]]
)
def test_no_file_is_written_over_an_input_or_another(command, tmp_path, words):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, err = command(*words)
    assert status == 2 and err.count("\n") == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_devices_says_why_one_is_missing(capsys):
    assert main(["devices"]) == 0
    assert "webgpu (runs GpuAcc): missing\n  No GPU was found." in capsys.readouterr().out
    assert main(["devices", "--json"]) == 0
    assert [bool(each["device"]) for each in json.loads(capsys.readouterr().out)] == [0, 1, 1]

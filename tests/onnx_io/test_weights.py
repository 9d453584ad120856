"""External weights, and saving."""

import onnx
import pytest

import whyfuse
from support.checks import assert_close, ops_of, run_in_ort
from support.net import Net, feeds_for
from whyfuse import limits
from whyfuse.onnx_io.weights import Weights


def new_model():
    net = Net()
    net.batch_norm(net.conv(net.input(), out=128, kernel=5), 128)
    return net.model()


def saved(folder, location="weights.bin"):
    """The model's file, which says that its weights, saved as weights.bin, are at `location`."""
    folder.mkdir(parents=True, exist_ok=True)
    path, model = folder / "model.onnx", new_model()
    onnx.save(model, path, save_as_external_data=True, location="weights.bin")
    for entry in (entry for stored in model.graph.initializer for entry in stored.external_data):
        entry.value = location if entry.key == "location" else entry.value
    path.write_bytes(model.SerializeToString())
    return path


def assert_same_numbers(model):
    feeds = feeds_for(new_model())
    assert_close(run_in_ort(model, feeds), run_in_ort(new_model(), feeds))


def test_weights_are_found_beside_the_model_and_read_only_to_be_written(tmp_path, monkeypatch):
    saved(tmp_path / "a b")
    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as patch:
        patch.delattr(Weights, "_external_bytes")
        result = whyfuse.optimize("a b/model.onnx")
        assert not whyfuse.optimize(result.model, fp16=True).to_dict()["warnings"]
    monkeypatch.chdir(tmp_path.parent)
    assert_same_numbers(result.to_onnx())


def test_without_its_weights_a_model_is_shown_but_not_exported(tmp_path):
    path = saved(tmp_path, "gone.bin")
    result = whyfuse.optimize(path)
    assert ops_of(result) == ["Conv"] and "'gone.bin' is missing" in str(result.warnings[0])
    with pytest.raises(whyfuse.WhyfuseError, match=r"gone\.bin"):
        result.save(tmp_path / "out.onnx")
    assert {each.name for each in tmp_path.iterdir()} == {"model.onnx", "weights.bin"}


def test_a_weights_file_that_is_cut_short_is_named(tmp_path):
    path = saved(tmp_path)
    (tmp_path / "weights.bin").write_bytes(b"short")
    with pytest.raises(whyfuse.WhyfuseError, match=r"'weights\.bin' is cut short"):
        whyfuse.optimize(path).to_onnx()


@pytest.mark.parametrize("location", ["../weights.bin", "..\\weights.bin", "{outside}", "link"])
def test_weights_outside_the_models_folder_are_not_read(location, tmp_path):
    outside = saved(tmp_path).with_name("weights.bin")
    path = saved(tmp_path / "inner", location.format(outside=outside))
    path.with_name("link").symlink_to(outside)
    with pytest.raises(whyfuse.WhyfuseError, match="outside the model's folder"):
        whyfuse.optimize(path).to_onnx()


def test_a_cache_whose_files_are_links_opens(tmp_path):
    blobs, snapshot = saved(tmp_path / "blobs").parent, tmp_path / "snapshots" / "main" / "onnx"
    snapshot.mkdir(parents=True)
    for name, blob in (("model.onnx", "3f2a"), ("weights.bin", "9c41")):
        (blobs / name).rename(blobs / blob)
        (snapshot / name).symlink_to(f"../../../blobs/{blob}")
    assert_same_numbers(whyfuse.optimize(snapshot / "model.onnx").to_onnx())


@pytest.mark.parametrize("name", ["model.onnx", "weights.bin", "link"])
def test_a_model_is_never_saved_over_its_own_files(name, tmp_path):
    path = saved(tmp_path)
    (tmp_path / "link").symlink_to(path)
    before = (tmp_path / name).read_bytes()
    with pytest.raises(whyfuse.WhyfuseError, match="is one of the inputs"):
        whyfuse.optimize(path).save(tmp_path / name)
    assert (tmp_path / name).read_bytes() == before


def test_weights_that_one_file_cannot_hold_are_saved_beside_it(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    whyfuse.optimize(new_model()).save(path := tmp_path / "out.onnx")
    assert path.stat().st_size < 10_000 < (tmp_path / "out.onnx.data").stat().st_size
    assert_same_numbers(onnx.load(path))

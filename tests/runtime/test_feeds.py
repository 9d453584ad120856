import pickle

import numpy as np
import pytest

import whyfuse
from support.net import Net
from whyfuse.runtime import load_feeds
from whyfuse.runtime.execute import subject_of

ONES = np.ones((2, 4), np.float32)


def pair(**dims):
    net = Net()
    net.op("Add", net.input("left", ["n", 4]), net.input("right", ["n", 4]))
    return whyfuse.optimize(net.model(), dims=dims)


@pytest.mark.parametrize(
    ("feeds", "message"),
    [
        ({"left": ONES}, "'right' is missing; it must be float32 n×4"),
        ({"left": ONES, "rigth": ONES}, "no input named 'rigth'; did you mean 'right'"),
        ({"left": ONES, "right": ONES.astype(float)}, "must be float32 n×4, not float64 2×4"),
        ({"left": ONES, "right": ONES[:, :3]}, "must be float32 n×4, not float32 2×3"),
        ({"left": ONES, "right": ONES[0]}, "must be float32 n×4, not float32 4"),
        ({"left": ONES, "right": ONES.tolist()}, "must be a NumPy array, float32 n×4, not a list"),
        ({"left": ONES, "right": ONES[:1]}, "n is 2 in the input 'left' but 1 in 'right'"),
        ([ONES, ONES], "a dict of arrays by name, not a list"),
    ],
)
def test_wrong_feeds_are_told_what_was_expected(feeds, message):
    with pytest.raises(whyfuse.WhyfuseError, match=message):
        pair().run(feeds)


def test_feeds_must_have_a_size_that_was_set():
    with pytest.raises(whyfuse.WhyfuseError, match="must be float32 5×4, not float32 2×4"):
        pair(n=5).run({"left": ONES, "right": ONES})


def test_a_view_is_read_as_it_looks():
    view = np.arange(16, dtype=np.float32).reshape(4, 4).T[::-2]
    [output] = pair().run({"left": view, "right": ONES}).values()
    np.testing.assert_array_equal(output, view + 1)


def test_an_npz_is_loaded_and_nothing_in_it_is_unpickled(tmp_path):
    np.savez(tmp_path / "good.npz", left=ONES)
    np.testing.assert_array_equal(load_feeds(tmp_path / "good.npz")["left"], ONES)
    np.savez(tmp_path / "objects.npz", left=np.array([{}], object))
    np.save(tmp_path / "one.npy", ONES)
    (tmp_path / "pickle.npz").write_bytes(pickle.dumps({"left": ONES}))
    for name, message in {
        "objects.npz": "no Python objects",
        "pickle.npz": "not an .npz file",
        "one.npy": "not an .npz file",
        "missing.npz": "cannot be read",
    }.items():
        with pytest.raises(whyfuse.WhyfuseError, match=f"{name} .*{message}"):
            load_feeds(tmp_path / name)


def test_seeded_inputs_fit_their_use():
    net = Net()
    ids = net.op("Unsqueeze", net.input("ids", ["batch", "tokens"], np.int64), axes=[0])
    model = net.model(
        net.op("Gather", net.weight(7, 2), ids),
        net.op("Neg", net.input("attention_mask", ["batch", "tokens"], np.int64)),
        net.op("Neg", net.input("lengths", ["batch"], np.int64)),
        net.op("Log", net.input("power", [50])),
        net.conv(net.input("image", ["batch", "c", "h", 8])),
    )
    inputs = subject_of(whyfuse.optimize(model), None)[1]
    feeds = inputs.feeds
    assert inputs.assumed == {"batch": 1, "tokens": 128, "c": 4, "h": 224}
    assert set(feeds["ids"].flat) == set(range(7))
    assert feeds["attention_mask"].all() and feeds["lengths"] == [128]
    assert feeds["power"].min() > 0 > feeds["image"].min()
    again = subject_of(whyfuse.optimize(model), None)[1].feeds
    assert all(np.array_equal(again[name], feeds[name]) for name in feeds)


def test_a_decoders_mask_covers_its_past_and_its_new_tokens():
    net = Net()
    new, past = (net.input(name, ["batch", f"{name}_sequence"]) for name in ("new", "past"))
    mask = net.input("mask", ["batch", "past_sequence + 1"])
    model = net.model(net.op("Mul", net.op("Concat", past, new, axis=1), mask))
    assert whyfuse.optimize(model).profile(seconds=0).assumed["past_sequence + 1"] == 256


def test_a_run_that_fails_on_assumed_sizes_names_them():
    net = Net()
    model = net.model(net.op("Reshape", net.input("x", [2, "length"]), np.int64([7, -1])))
    with pytest.raises(whyfuse.WhyfuseError, match="seeded, with length=128 assumed; set other"):
        whyfuse.optimize(model).profile(seconds=0)

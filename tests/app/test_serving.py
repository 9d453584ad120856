"""One server for many people, on a machine that fills up or is interrupted."""

import gc
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from explorer import started
from support.towers import tower
from whyfuse_app.server.app import Explorer
from whyfuse_app.store.cache import Cache
from whyfuse_app.store.library import Library
from whyfuse_app.store.samples import samples

DIRECT = build_opener(ProxyHandler({}))
WATCHED = """
import sys
contacts = []
events = ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto")
sys.addaudithook(lambda event, args: event in events and contacts.append(args))
from whyfuse_app.wsgi import application
client = application.test_client()
for path in ("/", "/_dash-layout", "/whyfuse.js", "/news"):
    assert client.get(path).status_code == 200
for body in sys.argv[1:]:
    answer = client.post("/answer", data=body, content_type="application/json")
    assert "shows" in answer.json
print(contacts)
"""


def post(url, data, kind="application/octet-stream"):
    with DIRECT.open(Request(url, data, {"Content-Type": kind})) as answer:
        return json.load(answer)


def ask(url, **request):
    return post(f"{url}answer", json.dumps(request).encode(), "application/json")


@pytest.fixture
def library():
    with closing(Library()) as library:
        yield library


def test_thirty_clients_get_their_own_answers_and_see_no_other_upload(server):
    def attend(number):
        model, mark = tower(1 + number % 4, suffix=f"~{number}~"), f"~{number}~"
        ref = post(f"{server}upload?name={mark}.onnx", model.SerializeToString())["ref"]
        seen, shown = [], {}
        for options in ({}, {"fp16": "1"}, {"selector": "per-layer"}):
            params = {"model": ref, **options}
            shown = ask(server, params=params, previous=shown.get("params", {}), client=mark)
            seen.append(json.dumps(shown, ensure_ascii=False))
            layers = 1 + number % 4
            assert f"{8 * layers} → {(8 if 'selector' in options else 6) * layers}" in seen[-1]
            assert ("to fp16" in seen[-1]) == ("fp16" in options)
        return ref, "".join(seen)

    with ThreadPoolExecutor(30) as pool:
        refs, seen = zip(*pool.map(attend, range(30)), strict=True)
    with DIRECT.open(f"{server}_dash-layout") as answer:
        public = answer.read().decode()
    for number, text in enumerate(seen):
        known = [n for n in range(30) if f"~{n}~" in text + public or refs[n] in text + public]
        assert known == [number]


def test_a_hundred_toggles_hold_no_more_than_thirty(library):
    shell, shown = Explorer().open(library), {}

    def toggle(sizes):
        nonlocal shown
        for size in sizes:
            params = {"model": samples()[0].ref, "dim.batch": str(size), "q": "conv"}
            shown = shell.answer({"params": params, "previous": shown.get("params", {})})
        gc.collect()
        return sys.getallocatedblocks()

    start = toggle([1])
    full, later = toggle(range(2, 32)), toggle(range(32, 132))
    assert later - full < (full - start) / 2


def test_a_heavy_value_pushes_several_out_but_never_itself():
    cache = Cache(4, weigh=int)
    for key, weight in zip("abcd", (1, 1, 3, 9), strict=True):
        cache.get(key, lambda weight=weight: weight)
        assert cache.has(key)
        assert cache.has("a") == (key in "ab")


def test_the_process_contacts_no_host():
    tabs = ("explore", "timings", "compare", "learn")
    bodies = [json.dumps({"params": {"tab": tab}, "patient": True}) for tab in tabs]
    assert subprocess.check_output([sys.executable, "-c", WATCHED, *bodies]).strip() == b"[]"


def test_a_full_disk_is_one_sentence_and_leaves_no_part_of_a_file(library, monkeypatch):
    def fill(source, file, size):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    explorer = Explorer()
    explorer.open(library)
    client = explorer.server.test_client()
    free = shutil.disk_usage(tempfile.gettempdir()).free
    assert "too full" in client.get(f"/upload/room?bytes={2 * free}").json["error"]
    assert not client.get("/upload/room?bytes=10").json["error"]
    id_ = library.uploads.add("", "m.onnx", io.BytesIO(b"x"))
    monkeypatch.setattr(shutil, "copyfileobj", fill)
    answer = client.post(f"/upload?name=m.data&ref=upload:{id_}", data=b"weights").json
    assert answer == {"error": "m.data cannot be stored: No space left on device."}
    assert [file.name for file in library.uploads.files(id_)[0].parent.iterdir()] == ["m.onnx"]


def test_a_half_written_file_leaves_the_model_and_a_whole_one_drops_lost_sizes(tmp_path):
    path = tmp_path / "m.onnx"
    path.write_bytes(samples()[0].path.read_bytes())
    shell = Explorer().open(Library(path))
    params = shell.answer({"params": {"dim.batch": "2", "debug": "1"}})["params"]
    request = {"params": params, "previous": params, "action": "reload"}
    assert not shell.library.news()
    path.write_bytes(path.read_bytes()[:900])
    assert "cut short" in shell.answer(request)["error"]
    assert shell.library.news()
    assert shell.answer({"params": params})["edition"] == 0
    path.write_bytes(tower(1).SerializeToString())
    assert shell.answer(request)["params"] == {"v": "1", "model": "file:m.onnx", "debug": "1"}
    assert not shell.library.news()


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="it finds workers in /proc")
def test_ctrl_c_during_a_run_leaves_no_worker():
    def children(pid):
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        return [int(word) for each in lists for word in each.read_text().split()]

    def is_alive(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except OSError:
            return False

    with started(stderr=subprocess.PIPE, start_new_session=True) as (process, url):
        ask(url, params={"model": "onnx:resnet50", "backends": "CpuRef"}, action="run")
        while not (workers := children(process.pid)):
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        assert (process.wait(), process.stderr.read()) == (0, "")
        assert not list(filter(is_alive, workers))

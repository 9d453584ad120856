"""The server, without a browser."""

import io
import os
import signal
import socket
import subprocess
import sys
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import whyfuse
from explorer import COMMAND, started
from whyfuse.backends import find_backend
from whyfuse_app import state, tabs
from whyfuse_app.server.app import Explorer
from whyfuse_app.store.cache import Cache
from whyfuse_app.store.library import Library
from whyfuse_app.store.samples import architectures, samples

SEGMENTER, BRANCHY = samples()[0], samples()[-1]
EXTRA_TAB = """
from dash import html
from whyfuse_app.panels import Page, Panel, Tab

opened = []

def page():
    opened.append(True)
    said = Panel("said", lambda visit: visit.params["word"], ["word"])
    return Page(lambda: html.Div([html.P(id="said")]), [said])

TAB = Tab("extra", "Extra", 99, page)
"""


@pytest.fixture
def library():
    library = Library()
    yield library
    library.close()


def client_of(library, hosts=()):
    explorer = Explorer(hosts)
    explorer.open(library)
    return explorer.server.test_client()


@pytest.fixture
def shell(library):
    return Explorer().open(library)


@pytest.mark.parametrize(
    ("hosts", "headers", "status"),
    [
        ([], {"Host": "127.0.0.1:8050", "Origin": "http://127.0.0.1:8050"}, 200),
        ([], {"Host": "[::1]:8050"}, 200),
        ([], {"Host": "other.example"}, 403),
        ([], {"Host": "192.0.2.7"}, 403),
        ([], {"Host": "localhost:8050", "Origin": "http://localhost:9000"}, 403),
        ([], {"Host": "localhost", "Origin": "null"}, 403),
        (["lab.example"], {"Host": "lab.example:80"}, 200),
        (["0.0.0.0"], {"Host": "192.0.2.7:8050"}, 200),
        (["0.0.0.0"], {"Host": "other.example"}, 403),
    ],
)
def test_only_its_own_host_and_origin_are_answered(library, hosts, headers, status):
    assert client_of(library, hosts).get("/", headers=headers).status_code == status


@pytest.mark.parametrize(
    "params",
    [
        {"model": str(SEGMENTER.path)},
        {"model": f"file:{SEGMENTER.path}"},
        {"model": "upload:.."},
        {"model": SEGMENTER.ref, "backends": "PROFILE"},
    ],
)
def test_a_url_names_no_path(shell, tmp_path, params):
    profile = tmp_path / "mine.toml"
    profile.write_text(whyfuse.backends.profile_text("CpuRef"))
    params = {key: value.replace("PROFILE", str(profile)) for key, value in params.items()}
    assert shell.answer({"params": params}).keys() == {"serial", "error"}


@pytest.mark.parametrize("name", ["", "..", "../up.onnx", "a\\b.onnx", "a\0.onnx", "x" * 300])
def test_an_upload_has_a_plain_name(library, name):
    answer = client_of(library).post("/upload", query_string={"name": name}, data=b"x").json
    assert answer.keys() == {"error"}


def test_odd_values_of_a_tabs_keys_are_ignored(shell):
    odd = {"tab": "?", "stage": "?", "view": "?", "colour": "time", "open": ",finding-,"}
    odd |= {
        "boxes": "x,-1,²",
        "focus": "0.5",
        "inside": "5.0,x",
        "step": "99",
        "hit": "?",
        "go": "1",
    }
    for sel in (
        "?",
        "after.node.999",
        "x.group.9",
        "before.node.1.999",
        "after.node.5.5",
        "after.node.-7",
        "now.node.1",
    ):
        for view in ("?", "overview"):
            assert "shows" in shell.answer({"params": {**odd, "view": view, "sel": sel}})


def test_a_link_from_a_newer_version_is_refused(shell):
    assert "newer" in shell.answer({"params": {"v": "2"}})["error"]


@pytest.mark.parametrize("sample", samples(), ids=lambda sample: sample.ref)
def test_everything_drawn_at_any_stage_can_be_inspected(shell, library, sample):
    params = {"model": sample.ref, "fp16": "1", "layout": "NHWC", "view": "both"}
    params |= {"backends": "NpuAcc,GpuAcc,CpuRef", "dim.batch": "1"}
    if "batch" not in library.model(sample.ref).open_dims:
        del params["dim.batch"]
    stamps = {}
    params["open"] = (
        "facts,weights,quantization,manual,pin,backend,subgraph,history,precision,untidied"
    )
    for name in ("Import", "Select", "Copies"):
        graph = library.optimized(params).result.stages[name].graph
        pane = "before" if name == "Import" else "after"
        picks = [f"{pane}.node.{id_}" for id_ in graph.layers]
        for sel in picks + [f"after.group.{each.id}" for each in graph.members]:
            update = shell.answer(
                {"params": {**params, "stage": name, "sel": sel}, "stamps": stamps}
            )
            assert "error" not in update, (name, sel)
            stamps = update["stamps"]


def test_only_the_panels_that_changed_are_sent(shell):
    first = shell.answer({"params": {"model": BRANCHY.ref}})
    update = shell.answer(
        {"params": first["params"] | {"colour": "type"}, "stamps": first["stamps"]}
    )
    assert {id_ for how, id_, _ in update["shows"] if how != "focus"} == {
        "legend",
        "controls-colour",
    }


def test_fixes_are_tried_only_after_the_answer_that_the_user_waits_for(shell, library, monkeypatch):
    params = {"model": BRANCHY.ref}
    result = library.optimized(params).result
    params["sel"] = f"after.node.{result.misses[0].site.host.id}"
    tried = []
    monkeypatch.setattr(result, "fixes", lambda about: tried.append(about) or [])
    first = shell.answer({"params": params})
    assert first["again"] and not tried
    assert not shell.answer({"params": params, "stamps": first["stamps"], "patient": True})["again"]
    assert len(tried) == 1


def test_a_tab_is_found_by_being_there_and_loads_when_opened(library, tmp_path, monkeypatch):
    (tmp_path / "extra.py").write_text(EXTRA_TAB)
    monkeypatch.setattr(tabs, "__path__", [*tabs.__path__, str(tmp_path)])
    shell = Explorer().open(library)
    opened = sys.modules.pop("whyfuse_app.tabs.extra").opened
    stamps = shell.answer({})["stamps"]
    assert not opened
    update = shell.answer({"params": {"tab": "extra", "word": "hello"}, "stamps": stamps})
    assert update["shows"][0][2]["said"].children == "hello"
    assert opened == [True]


def test_the_page_can_be_served_before_onnx_is_imported():
    script = (
        "import sys; from whyfuse_app.server.app import Explorer;"
        "assert Explorer().server.test_client().get('/').status_code == 200;"
        "print(sorted({'numpy', 'onnx'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_options_survive_the_url():
    settings = {
        "backends": ["CpuAcc", "NpuAcc"],
        "fp16": True,
        "debug": True,
        "selector": "sequence",
        "layout": "NHWC",
        "pin": {"a.b=c,d": "CpuAcc"},
        "disable": ["fold-pad", "fuse-gelu"],
        "dims": {"batch": 3},
        "freeze_weights": True,
        "keep_fp32": ["x.y"],
    }
    library = Library(SEGMENTER.path, settings)
    assert library.optimized(library.start).result.options == whyfuse.options.Options.of(**settings)
    assert state.among(library.start, state.OPTION_KEYS) == tuple(sorted(library.start.items()))


def test_a_file_that_changed_is_not_timed_beside_its_old_graph(tmp_path):
    path = tmp_path / "m.onnx"
    path.write_bytes(SEGMENTER.path.read_bytes())
    shell = Explorer().open(Library(path))
    shell.answer({})
    path.write_bytes(BRANCHY.path.read_bytes())
    assert "has changed" in shell.answer({"action": "run"})["error"]


def test_a_class_that_the_worker_could_not_import_is_shown_but_not_run():
    class Local(whyfuse.Backend):
        pass

    settings = {"backends": [Local(find_backend("CpuRef").profile)]}
    with closing(Library(SEGMENTER.path, settings)) as library:
        shell = Explorer().open(library)
        assert "error" not in shell.answer({})
        assert "use `whyfuse run`" in shell.answer({"action": "run"})["error"]


def test_the_oldest_upload_makes_room(library):
    first = library.uploads.files(library.uploads.add("", "m.onnx", io.BytesIO(b"x")))[0]
    for _ in range(100):
        library.uploads.add("", "m.onnx", io.BytesIO(b"x"))
    assert not first.exists()


def test_the_onnx_package_has_its_architectures():
    assert "ResNet-50" in [each.title for each in architectures()]


def test_the_cache_computes_once_keeps_no_failure_and_is_bounded():
    cache, calls, go = Cache(2), [], threading.Event()
    with ThreadPoolExecutor(4) as pool:
        answers = [
            pool.submit(cache.get, "a", lambda: (calls.append(1), go.wait())) for _ in range(4)
        ]
        go.set()
    assert ([each.result() for each in answers], calls) == ([(None, True)] * 4, [1])
    cache.get("b", int)
    with pytest.raises(ZeroDivisionError):
        cache.get("c", lambda: 1 / 0)
    assert [cache.has(key) for key in "abc"] == [True, True, False]
    cache.get("c", int)
    assert [cache.has(key) for key in "abc"] == [False, True, True]


def test_the_wsgi_entry_point_serves_the_page():
    from whyfuse_app.wsgi import application

    assert application.test_client().get("/_dash-layout").json["props"]["id"] == "shell"


def refusal(*arguments):
    ended = subprocess.run([*COMMAND, *arguments, "--no-browser"], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout, ended.stderr.count("\n")) == (2, "", 1)
    return ended.stderr


def test_a_busy_port_is_one_sentence():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in refusal("--port", str(taken.getsockname()[1]))


def test_a_bad_model_is_one_sentence(tmp_path):
    assert "does not exist" in refusal(str(tmp_path / "gone.onnx"), "--port", "0")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_it_ends_cleanly_and_removes_uploads(tmp_path, ending):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with started(env=environment, stderr=subprocess.PIPE) as (process, url):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        direct.open(f"{url}upload?name=m.onnx", b"bytes").close()
        assert list(tmp_path.rglob("m.onnx"))
        process.send_signal(ending)
        assert (process.wait(), process.stderr.read()) == (0, "")
    assert not list(tmp_path.iterdir())

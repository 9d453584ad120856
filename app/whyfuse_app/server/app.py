"""The Dash application: the shell, its assets and its routes.

It is built in two steps. The page and its scripts can be served after the first, so the browser
starts up while the second imports the optimizer and loads the model.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import quote

import orjson
from dash import Dash, html
from flask import Flask, Response, request
from werkzeug.local import LocalProxy

from whyfuse.errors import WhyfuseError
from whyfuse.view.assets import ASSETS, joined_assets
from whyfuse_app.export.route import add_export_route
from whyfuse_app.server.guard import install_guard
from whyfuse_app.store.uploads import UPLOAD, lack_of_room
from whyfuse_app.tabs import find_tabs

if TYPE_CHECKING:
    from whyfuse_app.shell import Shell
    from whyfuse_app.store.library import Library

# Dash puts these on every page, and nothing here needs them.
_UNUSED_SCRIPTS = re.compile(r'<script src="[^"]*(/dash_table/|/polyfill@)[^"]*"></script>')


class _Dash(Dash):
    def interpolate_index(self, *args: Any, **parts: Any) -> Any:
        parts["scripts"] = _UNUSED_SCRIPTS.sub("", parts["scripts"])
        return super().interpolate_index(*args, **parts)  # type: ignore[no-untyped-call]


class Explorer:
    def __init__(self, hosts: Collection[str] = ()) -> None:
        self.server = Flask(__name__, static_folder=None)  # the WSGI application
        self._shell: Future[Shell] = Future()
        self._library = cast("Library", LocalProxy(lambda: self._shell.result().library))
        self._tabs = find_tabs()
        install_guard(self.server, hosts)
        self._dash = _Dash(
            __name__,
            server=self.server,  # type: ignore[arg-type]
            assets_folder=str(ASSETS),
            include_assets_files=False,
            include_pages_meta=False,
            index_string=_index(),
            title="whyfuse",
            update_title=None,
            add_log_handler=False,
        )
        self._dash.layout = html.Div()
        self.server.before_request(self._await_layout)
        self.server.get("/whyfuse.<any(js, css):kind>")(_assets)
        self.server.post("/answer")(self._answer)
        self.server.post("/upload")(self._upload)
        self.server.get("/upload/room")(self._room)
        self.server.get("/news")(self._news)
        add_export_route(self.server, self._library)
        for tab in self._tabs.values():
            if tab.register:
                tab.register(self._dash, self._library)

    def open(self, library: Library) -> Shell:
        """The second step. Requests that need it have been waiting."""
        from whyfuse_app.shell import Shell

        shell = Shell(library, self._tabs)
        self._dash.layout = shell.layout()
        self._shell.set_result(shell)
        return shell

    def _answer(self) -> Response:
        """A route, not a callback: Dash's scheduling in the browser doubles the time of a toggle,
        and would hold the first request back until the shell is drawn."""
        update = self._shell.result().answer(request.get_json())
        body = orjson.dumps(update, _as_data, orjson.OPT_SERIALIZE_NUMPY)
        return Response(body, mimetype="application/json")

    def _await_layout(self) -> None:
        if request.path.endswith("/_dash-layout"):
            self._shell.result()

    def _news(self) -> dict[str, Any]:
        """Of the model that the command line named."""
        library = self._library
        edition = library.edition(library.given.ref) if library.given else 0
        return {"change": library.news(), "edition": edition}

    def _room(self) -> dict[str, str]:
        """Asked before a drop is sent: on a full disk, waitress could only hang up."""
        return {"error": lack_of_room(request.args.get("bytes", 0, int))}

    def _upload(self) -> dict[str, str]:
        """The body is one file. Further files of a drop name the `ref` that the first was given."""
        id_ = request.args.get("ref", "").removeprefix(UPLOAD)
        try:
            id_ = self._library.uploads.add(id_, request.args.get("name", ""), request.stream)
        except WhyfuseError as error:
            return {"error": str(error)}
        return {"ref": UPLOAD + id_}


def _index() -> str:
    # The icon is inline because a browser asks for it again whenever the address changes.
    page = (Path(__file__).parent / "index.html").read_text(encoding="utf-8")
    return page.replace("{%icon%}", quote(joined_assets("icon.svg")))


def _assets(kind: str) -> Response:
    """All the files as one, since each request costs the first paint some milliseconds."""
    text = joined_assets(f"graph*.{kind}", f"shell*.{kind}", f"*.{kind}")
    return Response(text, mimetype="text/css" if kind == "css" else "text/javascript")


def _as_data(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value.to_plotly_json()

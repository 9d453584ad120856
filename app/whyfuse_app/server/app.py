"""The Dash application: the shell, its assets and the upload route."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from dash import Dash
from flask import Flask, Response, request

from whyfuse import WhyfuseError
from whyfuse.view.assets import ASSETS, joined_assets
from whyfuse_app.server.guard import install_guard
from whyfuse_app.server.library import UPLOAD, Library
from whyfuse_app.shell import Shell
from whyfuse_app.tabs import find_tabs

# Dash puts these on every page, and nothing here needs them.
_UNUSED_SCRIPTS = re.compile(r'<script src="[^"]*(/dash_table/|/polyfill@)[^"]*"></script>')


class Explorer(NamedTuple):
    server: Flask  # the WSGI application
    shell: Shell


class _Dash(Dash):
    def interpolate_index(self, *args: Any, **parts: Any) -> Any:
        parts["scripts"] = _UNUSED_SCRIPTS.sub("", parts["scripts"])
        return super().interpolate_index(*args, **parts)  # type: ignore[no-untyped-call]


def create_explorer(library: Library, hosts: Collection[str] = ()) -> Explorer:
    server = Flask(__name__, static_folder=None)
    install_guard(server, hosts)
    app = _Dash(
        __name__,
        server=server,  # type: ignore[arg-type]
        assets_folder=str(ASSETS),
        include_assets_files=False,
        include_pages_meta=False,
        index_string=(Path(__file__).parent / "index.html").read_text(encoding="utf-8"),
        title="whyfuse",
        update_title=None,
        suppress_callback_exceptions=True,
        add_log_handler=False,
    )
    shell = Shell(library, find_tabs())
    shell.install(app)

    @server.get("/whyfuse.<any(js, css):kind>")
    def assets(kind: str) -> Response:
        """All the files as one, since each request costs the first paint some milliseconds."""
        text = joined_assets(f"graph*.{kind}", f"shell*.{kind}", f"*.{kind}")
        return Response(text, mimetype="text/css" if kind == "css" else "text/javascript")

    @server.post("/upload")
    def upload() -> dict[str, str]:
        """The body is one file. Further files of a drop name the `ref` that the first was given."""
        id_ = request.args.get("ref", "").removeprefix(UPLOAD)
        try:
            id_ = library.uploads.add(id_, request.args.get("name", ""), request.stream)
        except WhyfuseError as error:
            return {"error": str(error)}
        return {"ref": UPLOAD + id_}

    return Explorer(server, shell)

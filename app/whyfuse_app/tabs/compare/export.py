"""The comparison that a page shows, as a file to download."""

import io
import json

import flask

from whyfuse import WhyfuseError
from whyfuse_app.store.library import Library
from whyfuse_app.tabs.compare.request import comparison_of
from whyfuse_app.visit import Visit


def download(library: Library, kind: str) -> flask.Response:
    params = {"model": "", **flask.request.args.to_dict()}
    try:
        comparison = comparison_of(Visit(library, params, params.get("client", "")))
    except WhyfuseError as error:
        return flask.Response(str(error), 404, mimetype="text/plain")
    if comparison is None:
        return flask.Response("That comparison is not finished.", 404, mimetype="text/plain")
    text = comparison.to_html() if kind == "html" else json.dumps(comparison.to_dict())
    file = io.BytesIO(text.encode())
    return flask.send_file(file, as_attachment=True, download_name=f"comparison.{kind}")

"""The comparison that a page shows, as a file to download."""

import io
import json
from typing import Any

import flask

from whyfuse import WhyfuseError
from whyfuse_app.store.library import Library
from whyfuse_app.tabs.compare.request import comparison_of
from whyfuse_app.ui.attachments import attachment
from whyfuse_app.visit import Visit


def download(library: Library, kind: str, asked: dict[str, Any]) -> flask.Response:
    try:
        comparison = comparison_of(Visit(library, asked["params"], asked["client"]))
    except WhyfuseError as error:
        return flask.jsonify(error=str(error))
    if comparison is None:
        return flask.jsonify(error="There is no finished comparison to export.")
    text = comparison.to_html() if kind == "html" else json.dumps(comparison.to_dict())
    return attachment(f"comparison.{kind}", io.BytesIO(text.encode()))

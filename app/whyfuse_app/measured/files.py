"""The files that a run gives. assets/timings_files.js asks for them."""

import io
import json
from pathlib import Path
from typing import Any

import flask
from werkzeug.utils import secure_filename

from whyfuse.errors import RunError, WhyfuseError
from whyfuse_app.measured.timing import profile_of, tensor_bytes
from whyfuse_app.store.library import Library
from whyfuse_app.ui.attachments import attachment
from whyfuse_app.visit import Visit

_LONGEST_STEM = 120


def send_run_file(library: Library, kind: str, asked: dict[str, Any]) -> flask.Response:
    """The file as an attachment, or JSON: with an `error`, or empty if it was cancelled."""
    visit = Visit(library, asked["params"], asked["client"])
    try:
        if kind == "npy":
            return _tensor(visit, asked["tensor"])
        profile, stem = profile_of(visit), Path(visit.result.model.name).stem
        if profile is None:
            raise RunError("These times are no longer here; run again.")
    except WhyfuseError as error:
        return flask.jsonify(error=str(error))
    if kind == "csv":
        return _attachment(profile.to_csv().encode(), stem, "timings.csv")
    return _attachment(json.dumps(profile.to_trace()).encode(), stem, "trace.json")


def _tensor(visit: Visit, name: str) -> flask.Response:
    content = tensor_bytes(visit, name)
    return flask.jsonify({}) if content is None else _attachment(content, name, "npy")


def _attachment(content: bytes, stem: str, ending: str) -> flask.Response:
    name = f"{secure_filename(stem)[-_LONGEST_STEM:] or 'whyfuse'}.{ending}"
    return attachment(name, io.BytesIO(content))

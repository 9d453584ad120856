"""The files of the Export menu that the server makes. The browser draws the pictures itself."""

import io
import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any, TypedDict
from zipfile import ZipFile

from flask import Response, jsonify

from whyfuse import Result, WhyfuseError
from whyfuse.graph import Subgraph
from whyfuse.view.report import Opening, Target
from whyfuse.view.report_result import result_html
from whyfuse_app.measured.timing import profile_of
from whyfuse_app.store.library import Library
from whyfuse_app.tabs.explore.look import Look
from whyfuse_app.ui.attachments import attachment
from whyfuse_app.visit import Visit


class Asked(TypedDict):
    params: dict[str, str]
    client: str
    places: dict[str, Any]


def download(library: Library, kind: str, asked: Asked) -> Response:
    try:
        look = Look(Visit(library, asked["params"], asked["client"]))
        return attachment(*_file(look, kind, asked))
    except WhyfuseError as error:
        return jsonify(error=str(error))


def _file(look: Look, kind: str, asked: Asked) -> tuple[str, IO[bytes]]:
    result = look.result
    stem = result.model.name.removesuffix(".onnx")
    if kind == "onnx":
        return _model(result, f"{stem}.optimized")
    if kind == "subgraph":
        subgraph = _selected_subgraph(look)
        return _model(result, f"{stem}.{subgraph.backend}-{subgraph.split_id}", subgraph.id)
    if kind == "html":
        text = _report(look, asked)
    else:
        text = result.to_dot() if kind == "dot" else json.dumps(result.to_dict())
    return f"{stem}.{kind}", io.BytesIO(text.encode())


def _report(look: Look, asked: Asked) -> str:
    visit, target = look.visit, look.target
    selection = target and Target(target.pane, target.kind, target.id)
    opening = Opening(look.mode, visit.params.get("colour", ""), selection, asked["places"])
    return result_html(look.result, profile_of(visit), look.view.stage, opening)


def _selected_subgraph(look: Look) -> Subgraph:
    """The one that is selected, or that the selected layer ended up in."""
    result = look.result
    homes = map(result.graph.subgraph_of.get, result.lineage.final_ids(look.layers))
    subgraph = look.subgraph or next(filter(None, homes), None)
    if subgraph is None:
        raise WhyfuseError("The selection is in no subgraph; select one, or one of its layers.")
    return subgraph


def _model(result: Result, stem: str, subgraph: int | None = None) -> tuple[str, IO[bytes]]:
    """A model too large for one file comes zipped with its weights."""
    download = TemporaryFile()  # noqa: SIM115 (the response closes it)
    with TemporaryDirectory() as folder:
        model = Path(folder, "model.onnx")
        result.save(model, subgraph)
        files = list(model.parent.iterdir())
        if files == [model]:
            with model.open("rb") as file:
                shutil.copyfileobj(file, download)
        else:
            with ZipFile(download, "w") as archive:
                for each in files:
                    archive.write(each, each.name)
    download.seek(0)
    return f"{stem}.{'onnx' if files == [model] else 'zip'}", download

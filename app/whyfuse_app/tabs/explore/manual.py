"""An op's own documentation, from the onnx package."""

import inspect
import re

import onnx
from dash import html
from dash.development.base_component import Component

from whyfuse.graph import Layer
from whyfuse.graph.ops import schema_of
from whyfuse_app.ui.components import disclosure, note
from whyfuse_app.visit import Visit

_LINK = re.compile(r"\[([^\]]*)\]\([^)]*\)")
_IS_LAID_OUT = re.compile(r"^(\s{2,}|\s*[-*] |\s*\d+[.)] )", re.MULTILINE)


def manual_rows(visit: Visit, layer: Layer) -> list[Component]:
    opset = visit.result.model.source.opsets.get(layer.domain, 0)
    # A rule may make an op that came after the model's opset.
    newest = onnx.defs.onnx_opset_version()
    schemas = (schema_of(layer.op_type, each, layer.domain) for each in (opset, newest))
    schema = next(filter(None, schemas), None) if layer.kind == "compute" else None
    if schema is None or not schema.doc:
        return []

    def content() -> list[Component]:
        parts = _paragraphs(schema.doc or "")
        described = {
            "Inputs": [(each.name, each.description) for each in schema.inputs],
            "Attributes": [(name, each.description) for name, each in schema.attributes.items()],
        }
        for title, entries in described.items():
            parts += [html.H4(title)] * bool(entries)
            parts += (note(html.B(name), f" {_plain(about)}") for name, about in entries)
        return parts

    since = f"ONNX opset {schema.since_version}"
    return [disclosure(visit, "manual", f"What {layer.op_type} does", since, content)]


def _paragraphs(doc: str) -> list[Component]:
    parts: list[Component] = []
    for index, piece in enumerate(inspect.cleandoc(doc).split("```")):
        for block in filter(str.strip, [piece] if index % 2 else piece.split("\n\n")):
            if index % 2 or _IS_LAID_OUT.search(block):
                parts.append(html.Pre(block.strip("\n"), className="manual"))
            else:
                parts.append(html.P(_plain(block)))
    return parts


def _plain(markdown: str) -> str:
    return _LINK.sub(r"\1", markdown).replace("**", "").replace("`", "")

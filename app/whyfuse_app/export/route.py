"""The route from which the Export menu gets its files."""

from __future__ import annotations

from typing import TYPE_CHECKING

from flask import Flask, Response, request

if TYPE_CHECKING:
    from whyfuse_app.store.library import Library


def add_export_route(server: Flask, library: Library) -> None:
    @server.post("/export/<any(html, onnx, subgraph, json, dot):kind>")
    def export(kind: str) -> Response:
        from whyfuse_app.export.downloads import download

        return download(library, kind, request.get_json())

"""A file as assets/shell_downloads.js expects it. JSON with an `error` takes its place."""

from typing import IO
from urllib.parse import quote

from flask import Response, send_file


def attachment(name: str, file: IO[bytes]) -> Response:
    response = send_file(file, "application/octet-stream")
    response.headers["X-File-Name"] = quote(name)
    return response

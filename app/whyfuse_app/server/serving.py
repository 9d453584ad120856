"""Serves the explorer under waitress until Ctrl-C or SIGTERM."""

import logging
import socket
import threading
import time
from collections.abc import Callable

from waitress.server import create_server

from whyfuse_app.server.app import create_explorer
from whyfuse_app.server.library import Library

_THREADS = 16
_UPLOAD_BYTES = 64 * 2**30  # for one file; external weights can be very large


def serve(listener: socket.socket, library: Library, host: str, ready: Callable[[], None]) -> None:
    """Calls `ready` once the first model has loaded. Raises a WhyfuseError if it does not."""
    explorer = create_explorer(library, [host])
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(
        explorer.server, sockets=[listener], threads=_THREADS, max_request_body_size=_UPLOAD_BYTES
    )
    # The browser fetches and starts its scripts while this thread works out the first screen.
    threading.Thread(target=server.run, daemon=True).start()
    try:
        library.optimized(library.start)
        ready()
        explorer.shell.answer({})
        while True:
            time.sleep(3600)  # unlike a lock, this lets Ctrl-C through on every system
    finally:
        library.close()

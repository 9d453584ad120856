"""Serves the explorer under waitress until it is interrupted."""

from __future__ import annotations

import gc
import logging
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING

from waitress.server import create_server

from whyfuse.gc_pause import gc_paused
from whyfuse_app.server.app import Explorer

if TYPE_CHECKING:
    from whyfuse_app.store.library import Library

_THREADS = 16
_UPLOAD_BYTES = 64 * 2**30  # for one file; external weights can be very large


def serve(
    listener: socket.socket, host: str, opener: Callable[[], Library], ready: Callable[[], None]
) -> None:
    """Calls `ready` once the first model has loaded. Raises a WhyfuseError if it does not."""
    with gc_paused():
        explorer = Explorer([host])
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(
        explorer.server, sockets=[listener], threads=_THREADS, max_request_body_size=_UPLOAD_BYTES
    )
    # A request waits for the interpreter many times, and each wait is this long on a busy server.
    sys.setswitchinterval(0.0005)
    threading.Thread(target=server.run, daemon=True).start()
    with gc_paused():
        library = opener()
        shell = explorer.open(library)
        gc.freeze()  # modules last for ever, so no collection needs to look at them again
    with closing(library):
        with gc_paused():
            library.optimized(library.start)
            ready()
            shell.answer({})  # the first screen is then in the cache
        while True:
            time.sleep(3600)  # unlike a lock, this lets Ctrl-C through on every system

"""`whyfuse [MODEL]`: serve the explorer, and open it in a browser."""

import argparse
import contextlib
import errno
import gc
import os
import signal
import socket
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from whyfuse.errors import OptionError
from whyfuse.gc_pause import gc_paused
from whyfuse_app.commands.settings import add_settings, settings_from
from whyfuse_app.commands.status import STATUS

if TYPE_CHECKING:
    from whyfuse_app.store.library import Library

_USUAL_PORT = 8050
_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}  # where to reach a server on every address


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", nargs="?", type=Path, metavar="MODEL", help="an ONNX file (default: a sample)")
    add("--port", type=int, metavar="N", help=f"default: {_USUAL_PORT}, or any free one")
    add("--host", default="127.0.0.1", metavar="H", help="where to listen (default: 127.0.0.1)")
    add("--no-browser", action="store_true", help="only print the address")
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    settings = settings_from(args)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Bound first: a busy port is told at once, and an early browser waits instead of failing.
    with _listen(args.host, args.port) as listener, contextlib.suppress(KeyboardInterrupt):
        host = _LOOPBACK.get(args.host, args.host)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"

        def ready() -> None:
            STATUS.stop()
            print(f"whyfuse is at {url} (Ctrl-C stops it)", flush=True)
            if not args.no_browser:
                import webbrowser

                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

        def opener() -> "Library":
            from whyfuse_app.store.library import Library

            return Library(args.model, settings)

        with gc_paused():
            from whyfuse_app.server.serving import serve

            gc.freeze()  # or the first collection would go through all of Dash
        serve(listener, args.host, opener, ready)
    return 0


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if port is None:
        with contextlib.suppress(OSError):
            return socket.create_server((host, _USUAL_PORT), family=family)
    elif not 0 <= port < 2**16:
        raise OptionError(f"The port must be from 0 to 65535, not {port}.")
    try:
        return socket.create_server((host, port or 0), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise OptionError(f"Port {port} is in use; choose another with --port.") from None
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise OptionError(f"The server cannot listen on {host}: {why}.") from None

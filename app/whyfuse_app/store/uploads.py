"""Files that browsers sent. Each drop has a folder, under an id that only its sender is told."""

import secrets
import shutil
import tempfile
import threading
from collections import OrderedDict
from pathlib import Path
from typing import IO

from werkzeug.security import safe_join

from whyfuse.errors import WhyfuseError

UPLOAD = "upload:"  # begins what a URL calls a drop
_MOST_DROPS = 100
_CHUNK_BYTES = 1 << 20


def lack_of_room(nbytes: int) -> str:
    """Why a drop of this size does not fit, or nothing. The server spools a file, then keeps it."""
    try:
        free = shutil.disk_usage(tempfile.gettempdir()).free
    except FileNotFoundError:  # no folder took even a few bytes
        free = 0
    if free >= 2 * nbytes:
        return ""
    return (
        f"The server's disk is too full for this: it needs {2 * nbytes / 1e6:,.1f} MB, "
        f"and {free / 1e6:,.1f} MB are free."
    )


def _store(stream: IO[bytes], path: Path) -> None:
    file = path.open("xb")
    try:
        with file:
            shutil.copyfileobj(stream, file, _CHUNK_BYTES)
    except OSError:
        path.unlink()
        raise


class Uploads:
    def __init__(self) -> None:
        self._root: tempfile.TemporaryDirectory[str] | None = None
        self._drops: OrderedDict[str, list[Path]] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, id_: str, name: str, stream: IO[bytes]) -> str:
        """Keep a file with the others of its drop, or in a new one if `id_` is empty."""
        if not name.isprintable() or name in ("", ".", "..") or {"/", "\\"} & set(name):
            raise WhyfuseError(f"{name!r} cannot be the name of a file.")
        try:
            id_ = id_ or self._new_drop()
            files = self.files(id_)
            path = safe_join(str(self._folder(id_)), name)
            if path is None:
                raise WhyfuseError(f"{name!r} cannot be the name of a file.")
            _store(stream, Path(path))
        except OSError as error:
            raise WhyfuseError(f"{name} cannot be stored: {error.strerror}.") from None
        files.append(Path(path))
        return id_

    def files(self, id_: str) -> list[Path]:
        """A drop's files, in the order in which they came."""
        with self._lock:
            if id_ not in self._drops:
                raise WhyfuseError("That uploaded file is no longer here; open it again.")
            self._drops.move_to_end(id_)
            return self._drops[id_]

    def close(self) -> None:
        if self._root:
            self._root.cleanup()

    def _folder(self, id_: str) -> Path:
        # A TemporaryDirectory also removes itself when the interpreter exits.
        self._root = self._root or tempfile.TemporaryDirectory(
            prefix="whyfuse-", ignore_cleanup_errors=True
        )
        return Path(self._root.name, id_)

    def _new_drop(self) -> str:
        id_ = secrets.token_hex(16)
        with self._lock:
            self._folder(id_).mkdir()
            self._drops[id_] = []
            if len(self._drops) > _MOST_DROPS:
                oldest, _ = self._drops.popitem(last=False)
                shutil.rmtree(self._folder(oldest), ignore_errors=True)
        return id_

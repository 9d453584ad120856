"""Paths as users give them, and writing a file whole and never over what it was made from."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from whyfuse.errors import OptionError, WhyfuseError


def user_path(path: str | os.PathLike[str]) -> Path:
    """With "~" expanded. Path.expanduser would raise for a user who does not exist."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def replacing(path: Path, inputs: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """A file that takes the place of `path`, or of its link's target, once it is whole."""
    try:
        target = Path(os.path.realpath(path))
        partial = target.parent / f".whyfuse-{secrets.token_hex(6)}.partial"
        exists = os.path.lexists(target)
        if exists and not target.is_file():
            raise OptionError(f"{path} is not a file; name a file to write to.")
        if exists and any(each.exists() and target.samefile(each) for each in inputs):
            raise OptionError(f"{path} is one of the inputs; choose another name to write to.")
        try:
            with partial.open("xb") as file:
                if exists:  # a private file stays private
                    shutil.copymode(target, partial)
                yield file
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise WhyfuseError(f"{path} cannot be written: {error.strerror}.") from None

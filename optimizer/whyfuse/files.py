"""Writing a file whole or not at all, and never over what it was made from."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from whyfuse.errors import OptionError, WhyfuseError


@contextmanager
def replacing(path: Path, inputs: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is completely written."""
    partial = path.parent / f".whyfuse-{secrets.token_hex(6)}.partial"
    try:
        if path.exists():
            if any(each.exists() and path.samefile(each) for each in inputs):
                raise OptionError(f"{path} is one of the inputs; choose another name to write to.")
            if not path.is_file():
                raise OptionError(f"{path} is not a file; name a file to write to.")
        try:
            with partial.open("xb") as file:
                yield file
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise WhyfuseError(f"{path} cannot be written: {error.strerror}.") from None

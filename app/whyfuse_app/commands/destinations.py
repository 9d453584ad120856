"""The files that a command writes: none twice, and none over anything that it reads."""

import argparse
import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO

from whyfuse.errors import OptionError
from whyfuse.files import replacing, user_path
from whyfuse_app.commands.settings import comma_separated


def check_destinations(*names: str | None) -> None:
    """Before any work is done."""
    given = [name for name in names if name is not None]
    for name in given:
        if not name or name.endswith(("/", os.sep)):
            raise OptionError(f"{name!r} is not the name of a file to write to.")
    if len({os.path.realpath(user_path(name)) for name in given}) < len(given):
        raise OptionError("Two options write to the same file; give each a name of its own.")


def files_named(args: argparse.Namespace) -> list[Path]:
    """What the options read: inputs, and backends that are a profile or FILE.py:Class."""
    words = comma_separated(args.backends or [])
    names = [x for word in words for x in (word, word.rpartition(":")[0])]
    return [user_path(name) for name in (*names, getattr(args, "inputs", None)) if name]


def writing(name: str, read: Iterable[Path]) -> AbstractContextManager[BinaryIO]:
    return replacing(user_path(name), read)

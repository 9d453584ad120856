"""Printing. Names come from the model, so no control character of theirs reaches the terminal."""

import json
import shutil
import sys
import textwrap
from typing import Any

from whyfuse.text import printable
from whyfuse_app.commands.status import STATUS


def say(text: object = "", indent: int = 0, hang: int = 0) -> None:
    """Print one paragraph, wrapped if a person is reading. `hang` indents its later lines more."""
    line = " " * indent + printable(str(text))
    if sys.stdout.isatty():
        line = textwrap.fill(
            line,
            min(shutil.get_terminal_size().columns, 100),
            subsequent_indent=" " * (indent + hang),
            break_long_words=False,
            break_on_hyphens=False,
        )
    say_verbatim(line)


def say_verbatim(text: object) -> None:
    with STATUS.cleared():
        print(text)


def say_json(data: Any) -> None:
    say_verbatim(json.dumps(data))


def complain(text: object, kind: str = "error") -> None:
    with STATUS.cleared():
        print(f"whyfuse: {kind}: {printable(str(text))}", file=sys.stderr)

"""The `whyfuse` command: picks a module of `commands`, and turns errors into one sentence."""

import argparse
import errno
import importlib
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from whyfuse.errors import OptionError, WhyfuseError, suggest
from whyfuse_app.commands import COMMANDS, DEFAULT_COMMAND
from whyfuse_app.commands.status import STATUS

_ERROR, _INTERRUPTED = 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise OptionError(f"{message[0].upper()}{message[1:]} (see `{self.prog} --help`).")


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a name may be in any script
    try:
        status = _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except WhyfuseError as error:
        from whyfuse_app.commands.output import complain

        complain(str(error))
        return _ERROR
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno == errno.EPIPE:  # the reader, such as `head`, has seen enough
            return 0
        print("whyfuse: error: The disk is full.", file=sys.stderr)
        return _ERROR
    return status


def _run(argv: list[str]) -> int:
    if argv == ["--version"]:
        from importlib.metadata import version

        print(f"whyfuse {version('whyfuse')}")
        return 0
    is_named = bool(argv) and argv[0] in COMMANDS
    name = argv.pop(0) if is_named else DEFAULT_COMMAND
    if not is_named and argv and argv[0].isalpha() and not Path(argv[0]).exists():
        raise OptionError(
            f"There is no file or command named {argv[0]!r}{suggest(argv[0], COMMANDS)}"
        )
    command = importlib.import_module(f"whyfuse_app.commands.{name}")
    listing = "\n".join(f"  whyfuse {each:<9} {about}" for each, about in COMMANDS.items())
    parser = _Parser(
        prog=f"whyfuse {name}" if is_named else "whyfuse",
        description=COMMANDS[name],
        epilog=None if is_named else f"commands, each with its own --help:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command.add_arguments(parser)
    args = parser.parse_intermixed_args(argv)
    STATUS.start()
    try:
        status: int = command.run(args)
    finally:
        STATUS.stop()
    return status

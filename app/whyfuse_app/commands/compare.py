"""`whyfuse compare`: a model against another, against ONNX Runtime, or under two settings."""

import argparse
import shlex
from functools import partial
from pathlib import Path

import whyfuse
from whyfuse.comparison import Comparison
from whyfuse.comparison.onnxruntime import LEVELS
from whyfuse.comparison.wording import lines
from whyfuse.errors import OptionError
from whyfuse.runtime import load_feeds
from whyfuse_app.commands.destinations import check_destinations, files_named, writing
from whyfuse_app.commands.output import complain, say, say_json
from whyfuse_app.commands.settings import add_settings, optimized, settings_from
from whyfuse_app.commands.status import STATUS

_USUAL_LEVEL = "extended"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="A.onnx", help="the model before")
    add("other", nargs="?", metavar="B.onnx", help="the model after")
    add("--onnxruntime", action="store_true", help="compare with what ONNX Runtime makes of A")
    add("--level", choices=LEVELS, help=f"ONNX Runtime's optimizations (default: {_USUAL_LEVEL})")
    add(
        "--baseline",
        metavar="OPTIONS",
        help="compare A under these options with A under the others, as in --baseline=--fp16; "
        "an empty one means the defaults",
    )
    add("--no-run", action="store_true", help="only match the graphs; run and time nothing")
    add("--inputs", metavar="X.npz", help="the inputs by name (default: seeded ones)")
    add("--json", action="store_true", help="print JSON instead of a summary")
    add("--html", metavar="OUT.html", help="write a report that needs no server")
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    if [args.other is not None, args.onnxruntime, args.baseline is not None].count(True) != 1:
        raise OptionError("Compare with exactly one of B.onnx, --onnxruntime and --baseline.")
    if args.level and not args.onnxruntime:
        raise OptionError("--level needs --onnxruntime.")
    if args.inputs and args.no_run:
        raise OptionError("--inputs are of no use with --no-run.")
    check_destinations(args.html)
    comparison, files = _compared(args)
    if args.html:
        with writing(args.html, [*files, *files_named(args)]) as file:
            file.write(comparison.to_html().encode())
    if args.json:
        say_json(comparison.to_dict())
    else:
        for indent, line in lines(comparison):
            say(line, indent, 2)
    for warning in comparison.warnings:
        complain(warning, "warning")
    return 0


def _compared(args: argparse.Namespace) -> tuple[Comparison, list[Path]]:
    """The comparison, and the files that it read beside those of the options."""
    feeds = load_feeds(args.inputs) if args.inputs else None
    compare = partial(whyfuse.compare, run=not args.no_run, feeds=feeds, progress=STATUS.report)
    if args.other is not None:
        settings = settings_from(args)
        if settings.keys() - {"dims"}:
            raise OptionError("Of the optimizer's options, only --dim applies to two files.")
        a, b = whyfuse.load(args.model), whyfuse.load(args.other)
        return compare(a, b, dims=settings.get("dims")), a.files + b.files
    result = optimized(args)
    files = result.model.files
    if args.onnxruntime:
        comparison = compare(result, onnxruntime=args.level or _USUAL_LEVEL)
    else:
        options = _baseline(args.baseline)
        files += files_named(options)
        comparison = compare(whyfuse.optimize(result.model, **settings_from(options)), result)
    return comparison, files


def _baseline(words: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    add_settings(parser)
    try:
        options, unknown = parser.parse_known_args(shlex.split(words))
    except (argparse.ArgumentError, ValueError) as error:
        raise OptionError(f"The baseline's options cannot be read: {error}.") from None
    if unknown:
        raise OptionError(f"The baseline has {unknown[0]!r}, which is not an optimizer option.")
    return options

"""`whyfuse run`: executes the optimized model, and prints the time of each step."""

import argparse
import json
import zipfile
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np

from whyfuse import runtime
from whyfuse.runtime.feeds import storable
from whyfuse_app.commands.destinations import check_destinations, files_named, writing
from whyfuse_app.commands.output import complain, say_json, say_verbatim
from whyfuse_app.commands.settings import add_settings, comma_separated, optimized
from whyfuse_app.commands.status import STATUS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", help="an ONNX file")
    add("--inputs", metavar="X.npz", help="the inputs by name (default: seeded ones)")
    add("--outputs", metavar="Y.npz", help="write the outputs")
    add("--json", action="store_true", help="print JSON instead of a table")
    add("--seconds", type=float, default=1.0, help="how long to repeat each measurement for")
    add("--layers", action="store_true", help="also time each layer alone")
    add(
        "--compare",
        action="append",
        default=[],
        metavar="A,B",
        help="time two ways in turns: devices, substitutions or fp16",
    )
    add("--csv", metavar="OUT.csv", help="write the times as CSV")
    add("--trace", metavar="OUT.json", help="write the steps as a trace for Perfetto")
    add("--tensor", nargs=2, metavar=("NAME", "OUT.npy"), help="write one tensor of the run")
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    check_destinations(args.outputs, args.csv, args.trace, args.tensor and args.tensor[1])
    feeds = runtime.load_feeds(args.inputs) if args.inputs else None
    result = optimized(args)
    for warning in result.warnings:
        complain(warning, "warning")
    read = [*result.model.files, *files_named(args)]
    if args.tensor:
        name, path = args.tensor
        with writing(path, read) as file:
            np.save(file, storable(name, runtime.tensor_value(result, name, feeds)))
    if args.outputs:
        with writing(args.outputs, read) as file:
            _save_arrays(file, runtime.run(result, feeds))
    profile = runtime.profile(
        result,
        feeds,
        seconds=args.seconds,
        layers=args.layers,
        compare=comma_separated(args.compare),
        progress=STATUS.report,
    )
    for path, text in (
        (args.csv, profile.to_csv),
        (args.trace, lambda: json.dumps(profile.to_trace())),
    ):
        if path:
            with writing(path, read) as file:
                file.write(text().encode())
    if args.json:
        say_json(profile.to_dict())
        if profile.numbers and profile.numbers.notice:
            complain(profile.numbers.notice, "warning")
    else:
        say_verbatim(profile)
    return 0


def _save_arrays(file: BinaryIO, outputs: Mapping[str, Any]) -> None:
    """Not numpy.savez, which cannot take an output that is named "file"."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, value in outputs.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, storable(name, value))

"""`whyfuse devices`: what each runner runs on here, and why any is missing."""

import argparse

from whyfuse.backends import BUILT_IN, find_backend
from whyfuse.runtime import devices
from whyfuse_app.commands.output import say, say_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")


def run(args: argparse.Namespace) -> int:
    found = devices()
    if args.json:
        say_json([device._asdict() for device in found])
        return 0
    for device in found:
        users = [name for name in BUILT_IN if find_backend(name).profile.runner == device.runner]
        place = device.device + ", a stand-in" * device.stand_in or "missing"
        say(f"{device.runner} (runs {', '.join(users)}): {place}")
        if device.note:
            say(device.note + " The CPU stands in for it." * (not device.device), 2)
    return 0

"""`whyfuse backends`: what each backend takes, or one's profile as it is written."""

import argparse

from whyfuse.backends import BUILT_IN, DEFAULT_BACKENDS, Profile, find_backend, profile_text
from whyfuse.text import count
from whyfuse_app.commands.output import say, say_verbatim


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "backend",
        nargs="?",
        help="a built-in name, to print its profile; or a TOML file, to check and describe it",
    )


def run(args: argparse.Namespace) -> int:
    if args.backend is None:
        for name in BUILT_IN:
            _describe(
                find_backend(name).profile, "" if name in DEFAULT_BACKENDS else " (off by default)"
            )
        say("To start your own: whyfuse backends NpuAcc > mine.toml")
    elif args.backend.lower().endswith(".toml"):
        _describe(find_backend(args.backend).profile)
    else:
        say_verbatim(profile_text(args.backend).rstrip())
    return 0


def _describe(profile: Profile, note: str = "") -> None:
    say(f"{profile.name}{note}: {profile.about}".removesuffix(": "), hang=2)
    takes = "every op" if profile.all_ops else count(len(profile.ops), "op")
    say(f"takes {takes}; {' or '.join(profile.layouts)}; runner {profile.runner}", 2, 2)
    rules = [*profile.rules, *["precompile"] * profile.precompile]
    say(f"rules: {', '.join(rules) or 'none'}", 2, 2)
    if profile.options:
        say(f"options: {', '.join(f'{k}={v}' for k, v in profile.options.items())}", 2, 2)
    say()

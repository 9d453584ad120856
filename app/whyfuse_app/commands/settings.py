"""The optimizer's options, as every command takes them."""

from __future__ import annotations

import argparse
import importlib
import re
import runpy
import tomllib
from typing import TYPE_CHECKING, Any, cast

import whyfuse
from whyfuse.errors import OptionError
from whyfuse.files import user_path

if TYPE_CHECKING:
    from whyfuse.backends import BackendLike
    from whyfuse.options import Settings


def add_settings(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("optimizer options").add_argument
    add(
        "--backends",
        action="append",
        metavar="A,B",
        help="first choice first: names, TOML profiles, or FILE.py:Class "
        "(default: GpuAcc,CpuAcc,CpuRef)",
    )
    add("--fp16", action="store_true", help="compute in fp16 where that is safe")
    add("--debug", action="store_true", help="put a debug layer after every tensor")
    add("--selector", metavar="S", help="split-id (default), connected, sequence or per-layer")
    add("--layout", metavar="L", help="NCHW (default) or NHWC")
    add("--freeze-weights", action="store_true", help="treat overridable weights as constants")
    for flag, metavar, about in (
        ("--dim", "NAME=N", "set an input size"),
        ("--pin", "WHAT=BACKEND", "ask this backend first for a layer name or op type"),
        ("--disable", "RULE", "switch a rule off"),
        ("--keep-fp32", "WHAT", "keep a layer name or op type in fp32"),
        ("--backend-option", "BACKEND.KEY=VALUE", "pass an option to a backend"),
    ):
        add(flag, action="append", default=[], metavar=metavar, help=f"{about}; repeatable")


def settings_from(args: argparse.Namespace) -> Settings:
    """The keywords for `whyfuse.optimize`: only those that were given."""
    dims = _pairs(comma_separated(args.dim), "--dim NAME=N")
    options: dict[str, dict[str, Any]] = {}
    for key, value in _pairs(args.backend_option, "--backend-option BACKEND.KEY=VALUE").items():
        backend, _, name = key.partition(".")
        options.setdefault(backend, {})[name] = _literal(value)
    given = {
        "fp16": args.fp16,
        "debug": args.debug,
        "selector": args.selector,
        "layout": args.layout,
        "freeze_weights": args.freeze_weights,
        "dims": {name: int(size) if size.isdecimal() else size for name, size in dims.items()},
        "pin": _pairs(args.pin, "--pin WHAT=BACKEND"),
        "disable": comma_separated(args.disable),
        "keep_fp32": args.keep_fp32,
        "backend_options": options,
    }
    settings = cast("Settings", {key: value for key, value in given.items() if value})
    if args.backends is not None:
        settings["backends"] = [_backend(word) for word in comma_separated(args.backends)]
    return settings


def optimized(args: argparse.Namespace) -> whyfuse.Result:
    """`args.model`, optimized as the options say."""
    settings = settings_from(args)
    return whyfuse.optimize(whyfuse.load(args.model, settings.get("dims")), **settings)


def comma_separated(values: list[str]) -> list[str]:
    return [word.strip() for value in values for word in value.split(",") if word.strip()]


def _pairs(values: list[str], form: str) -> dict[str, str]:
    """Split at the last "=", since a layer's name may hold one."""
    pairs = {}
    for value in values:
        key, _, rest = value.rpartition("=")
        if not key.strip() or not rest.strip():
            raise OptionError(f"{value!r} does not have the form {form}.")
        pairs[key.strip()] = rest.strip()
    return pairs


def _literal(text: str) -> Any:
    """A number, true or false as TOML reads it; anything else is text."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def _backend(word: str) -> BackendLike:
    named = re.fullmatch(r"(.+\.py|[\w.]{2,}):(\w+)", word)
    if named is None:
        return word
    home, name = named.groups()
    try:
        if home.endswith(".py"):
            found = runpy.run_path(str(user_path(home))).get(name)
        else:
            found = getattr(importlib.import_module(home), name, None)
    except Exception as error:  # the user's own code may raise anything
        raise OptionError(f"The backend {word} cannot be loaded: {error}.") from None
    if not (isinstance(found, type) and issubclass(found, whyfuse.Backend)):
        raise OptionError(f"{home} has no subclass of whyfuse.Backend named {name}.")
    return found

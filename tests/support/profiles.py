"""Backends made of a few lines of TOML."""

from whyfuse import Backend
from whyfuse.backends.profile import parse_profile


def profile(name, toml):
    return parse_profile(f'name = "{name}"\n{toml}'.encode(), f"{name}.toml")


def backend(name, toml):
    return Backend(profile(name, toml))

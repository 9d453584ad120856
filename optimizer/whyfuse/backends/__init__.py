"""A backend is a TOML profile, which alone decides what it takes, and a runner."""

from whyfuse.backends.backend import Backend, Offer, Views
from whyfuse.backends.profile import Profile
from whyfuse.backends.registry import (
    BUILT_IN,
    DEFAULT_BACKENDS,
    LAST_RESORT,
    BackendLike,
    find_backend,
    profile_text,
)
from whyfuse.backends.support import Refusal
from whyfuse.graph import Edit
from whyfuse.graph.draft import Rewrite
from whyfuse.rewrite.edits import fuse

__all__ = [
    "BUILT_IN",
    "DEFAULT_BACKENDS",
    "LAST_RESORT",
    "Backend",
    "BackendLike",
    "Edit",
    "Offer",
    "Profile",
    "Refusal",
    "Rewrite",
    "Views",
    "find_backend",
    "fuse",
    "profile_text",
]

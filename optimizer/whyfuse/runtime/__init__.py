"""Runs an optimized graph on real kernels, times it, and looks at its numbers.

`worker` and `jobs` do the same in another process.
"""

from whyfuse.runtime.execute import run, tensor_value
from whyfuse.runtime.feeds import load_feeds
from whyfuse.runtime.hardware import Device, devices
from whyfuse.runtime.piece import Piece
from whyfuse.runtime.profiles import Profile
from whyfuse.runtime.runner import Kernel, NoKernel, Runner
from whyfuse.runtime.timing import profile

__all__ = [
    "Device",
    "Kernel",
    "NoKernel",
    "Piece",
    "Profile",
    "Runner",
    "devices",
    "load_feeds",
    "profile",
    "run",
    "tensor_value",
]

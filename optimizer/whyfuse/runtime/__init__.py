"""Runs an optimized graph on real kernels, times it, and looks at its numbers."""

from whyfuse.runtime.execute import run
from whyfuse.runtime.feeds import load_feeds
from whyfuse.runtime.hardware import Device, devices
from whyfuse.runtime.piece import Piece
from whyfuse.runtime.runner import Kernel, NoKernel, Runner

__all__ = ["Device", "Kernel", "NoKernel", "Piece", "Runner", "devices", "load_feeds", "run"]

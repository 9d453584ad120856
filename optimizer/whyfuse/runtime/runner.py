"""What executes a backend's layers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from whyfuse.errors import RunError
from whyfuse.graph import Layer
from whyfuse.graph.dtypes import Array
from whyfuse.onnx_io.lowering import Lowering
from whyfuse.runtime.piece import Piece, Value

Kernel = Callable[[Sequence[Value]], Sequence[Value]]


class NoKernel(RunError):
    """A runner cannot compute a piece. Those of its layers that it cannot go to another runner."""


class OnDevice(ABC):
    """A tensor in a device's memory."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @abstractmethod
    def download(self) -> Array: ...


class Runner(ABC):
    """Subclass it, and return an instance from the `runner` method of a Backend subclass."""

    name = "custom"
    device = "unnamed device"
    stand_in = ""  # why this is not the backend's own device, if it is not
    has_memory = False  # whether it keeps tensors in memory of its own

    @abstractmethod
    def compile(self, piece: Piece) -> Kernel:
        """Prepare a piece. Both this and the kernel may raise NoKernel."""

    def fused(self, lowering: Lowering, layer: Layer) -> Sequence[Layer] | None:
        """The nodes to write for a fused layer, or None for its parts."""
        return None

    def upload(self, value: Value) -> Value:
        """A host value as it is in this runner's memory."""
        return value

    def fence(self) -> None:  # noqa: B027 (a runner that computes at once has nothing to wait for)
        """Return when all the work that was started is done."""


@runtime_checkable
class HasRunner(Protocol):
    """A Backend subclass that brings its own runner."""

    def runner(self) -> Runner: ...


def on_host(value: Value) -> Value:
    return value.download() if isinstance(value, OnDevice) else value

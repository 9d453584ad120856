"""Inputs for a run that was given none: seeded, and valid for their type and for their use."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from whyfuse.errors import RunError
from whyfuse.graph import Graph, Layer, Tensor, dtypes, ops
from whyfuse.graph.dtypes import Array
from whyfuse.runtime.feeds import checked_feeds
from whyfuse.runtime.piece import Value
from whyfuse.sizes import assumed_size
from whyfuse.text import format_shape

_MOST_BYTES = 2**32
_FEW = 8  # an input with no more elements holds settings, such as scales, and not data
_KEEP_VALUES = ops.RESHAPES | ops.named("Identity Cast Transpose Slice Expand")
_NEED_POSITIVE = ops.named("Sqrt Log Reciprocal Pow")


class Inputs(NamedTuple):
    feeds: dict[str, Value]
    seeded: bool
    assumed: dict[str, int]  # the open sizes that were chosen for seeded inputs

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """A run that fails on made-up inputs says so, since they may well be the cause."""
        try:
            yield
        except RunError as error:
            if not self.seeded:
                raise
            sizes = ", ".join(f"{name}={size}" for name, size in self.assumed.items())
            words = f", with {sizes} assumed; set other sizes, or" if sizes else ";"
            raise RunError(f"{error} The inputs were seeded{words} give real inputs.") from None


def inputs_for(graph: Graph, feeds: Mapping[str, Any] | None) -> Inputs:
    """The caller's feeds, checked, or else seeded ones. `graph` is that of the Import stage."""
    if feeds is not None:
        return Inputs(checked_feeds(graph, feeds), False, {})
    tensors = {layer.name: graph.tensors[layer.name] for layer in graph.of_kind("input")}
    assumed: dict[str, int] = {}
    shapes = {}
    for name, tensor in tensors.items():
        if tensor.shape is not None and tensor.dtype in dtypes.NUMPY:
            shapes[name] = tuple(
                assumed.setdefault(dim, assumed_size(graph, name, axis, dim))
                if isinstance(dim, str)
                else dim
                for axis, dim in enumerate(tensor.shape)
            )
        elif not tensor.container or not tensor.container.HasField("optional_type"):
            raise RunError(f"The input {name!r} has no tensor shape to fill; give the inputs.")
    # What an input that counts elements may say: the last size of the first one that has several.
    length = next((shape[-1] for shape in shapes.values() if len(shape) > 1), 1)
    random = np.random.default_rng(0)
    made = {name: _filled(graph, name, shape, length, random) for name, shape in shapes.items()}
    return Inputs(checked_feeds(graph, made), True, assumed)


def _filled(
    graph: Graph, name: str, shape: tuple[int, ...], length: int, random: np.random.Generator
) -> Array:
    dtype = dtypes.NUMPY[graph.tensors[name].dtype]
    if (Tensor(graph.tensors[name].dtype, shape).nbytes or 0) > _MOST_BYTES:
        raise RunError(f"The input {name!r} would be {format_shape(shape)}, too large to fill.")
    uses = list(_uses(graph, name))
    if dtype.kind == "O":
        return np.full(shape, "text", object)
    if dtype.kind == "b" or "mask" in name.lower():
        return np.ones(shape, dtype)
    if dtype.kind in "iu":
        if rows := [size for reader, slot in uses if (size := _rows(graph, reader, slot))]:
            return np.asarray(random.integers(min(*rows, np.iinfo(dtype).max), size=shape), dtype)
        if dtype.itemsize == 1:  # pixels or quantized values
            return np.asarray(random.integers(256, size=shape)).astype(dtype)
        return np.full(shape, length if "len" in name.lower() else 1, dtype)
    positive = any(x.op in _NEED_POSITIVE or (x.op, slot) == ("Div", 1) for x, slot in uses)
    if positive or np.prod(shape) <= _FEW:
        return np.asarray(random.uniform(0.5, 1.0, shape), dtype)
    return np.asarray(random.standard_normal(shape, np.float32), dtype)


def _uses(graph: Graph, name: str) -> Iterator[tuple[Layer, int]]:
    """The layers and slots that read an input's values, though in another shape or type."""
    waiting = [name]
    while waiting:
        tensor = waiting.pop()
        for reader in graph.readers(tensor):
            slot = reader.inputs.index(tensor)
            if reader.op in _KEEP_VALUES and slot == 0:
                waiting.append(reader.outputs[0])
            else:
                yield reader, slot


def _rows(graph: Graph, reader: Layer, slot: int) -> int | None:
    """How many entries there are to choose from, if the slot takes indices."""
    if slot != 1 or reader.op not in ("Gather", "GatherElements"):
        return None
    shape = graph.tensors[reader.inputs[0]].shape
    size = shape[reader.attrs.get("axis", 0)] if shape else None
    return size if isinstance(size, int) else 1

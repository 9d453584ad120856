"""A loaded model, and the stages that have been computed from it."""

import os
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path

import onnx

from whyfuse.errors import ModelError, OptionError, suggest
from whyfuse.files import user_path
from whyfuse.gc_pause import gc_paused
from whyfuse.graph.tensor import is_named
from whyfuse.onnx_io.file import read_model
from whyfuse.onnx_io.load import Source, read_source
from whyfuse.onnx_io.shapes import infer
from whyfuse.onnx_io.weights import Weights
from whyfuse.options import checked_dims
from whyfuse.text import Text
from whyfuse.trace import Stage

_MOST_CACHED = 24  # stages; those that every toggle reuses are never the oldest


class Model:
    """What `whyfuse.load` returns. It can be optimized many times, also from several threads."""

    def __init__(
        self, source: Source, name: str, path: Path | None, dims: Mapping[str, int]
    ) -> None:
        self.source = source
        self.name = name
        self.path = path
        self.dims = checked_dims(dims)
        graph = source.graph
        sizes = (dim for x in graph.of_kind("input") for dim in graph.tensors[x.name].shape or ())
        # The names of the input sizes that the file leaves open.
        self.open_dims = tuple(dict.fromkeys(str(dim) for dim in sizes if is_named(dim)))
        self._stages: OrderedDict[Hashable, tuple[Stage, ...]] = OrderedDict()
        self._lock = threading.Lock()
        self.imported(self.dims, freeze_weights=False)

    def __repr__(self) -> str:
        return f"<Model {self.name}: {len(self.source.proto.graph.node):,} nodes>"

    @property
    def files(self) -> list[Path]:
        """The model's file and those of its external weights."""
        return [self.path, *self.source.weights.files()] if self.path else []

    def imported(self, dims: Mapping[str, int], freeze_weights: bool) -> tuple[Hashable, Stage]:
        """The Import stage for these sizes, and its key in the cache."""
        for name in dims:
            if name not in self.open_dims:
                near = (
                    suggest(name, self.open_dims)
                    if self.open_dims
                    else "; all its sizes are fixed."
                )
                raise OptionError(f"{self.name} has no input size named {name!r}{near}")

        def compute() -> tuple[Stage]:
            graph, warnings = infer(self.source, dims, freeze_weights)
            problems = [Text("{text}", text=text) for text in self.source.weights.problems()]
            return (Stage("Import", graph, warnings=problems + warnings),)

        key = (frozenset(dims.items()), freeze_weights)
        return key, self.stages(key, compute)[0]

    def stages(self, key: Hashable, compute: Callable[[], tuple[Stage, ...]]) -> tuple[Stage, ...]:
        """The stages under a key that holds all the options which they depend on."""
        with self._lock:
            if key in self._stages:
                self._stages.move_to_end(key)
                return self._stages[key]
        start = time.perf_counter()
        stages = compute()
        if len(stages) == 1:
            stages[0].ms = 1e3 * (time.perf_counter() - start)
        with self._lock:
            self._stages[key] = stages
            if len(self._stages) > _MOST_CACHED:
                self._stages.popitem(last=False)
        return stages


def load(
    model: str | os.PathLike[str] | onnx.ModelProto,
    dims: Mapping[str, int] | None = None,
    *,
    name: str = "",
) -> Model:
    """Open an ONNX model. `dims` sets open input sizes; `name` is what messages call the model."""
    with gc_paused():
        if isinstance(model, onnx.ModelProto):
            proto, path, raw_data = onnx.ModelProto(), None, dict[int, bytes]()
            proto.CopyFrom(model)  # weights are read late, and the caller may go on editing theirs
            name = name or str(proto.graph.name) or "The model"
        elif isinstance(model, str | os.PathLike):
            path = user_path(model)
            proto, raw_data = read_model(path, name or str(model))
            name = name or path.name
        else:
            raise ModelError(
                f"A model is a path or an onnx.ModelProto, not {type(model).__name__}."
            )
        return Model(read_source(proto, Weights(path), raw_data), name, path, dims or {})

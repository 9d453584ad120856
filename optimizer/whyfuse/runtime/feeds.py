"""Arrays in and out of NumPy's files, and the caller's inputs checked against the model."""

import os
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto

from whyfuse.errors import RunError, suggest
from whyfuse.graph import Graph, Tensor, dtypes
from whyfuse.graph.dtypes import Array
from whyfuse.graph.tensor import is_named
from whyfuse.runtime.piece import Value
from whyfuse.text import format_shape


def load_feeds(path: str | os.PathLike[str], name: str = "") -> dict[str, Array]:
    """The arrays of an .npz file, never unpickled. `name` is what messages call the file."""
    name = name or os.fspath(path)
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file) as archive:  # noqa: PTH123
            arrays = {key: archive[key] for key in archive.files}
    except OSError as error:
        raise RunError(f"{name} cannot be read: {error.strerror}.") from None
    except zipfile.BadZipFile:
        raise RunError(f"{name} is not an .npz file; save the inputs with numpy.savez.") from None
    except (ValueError, EOFError, MemoryError, RuntimeError, zlib.error):
        arrays = {}
    if not arrays or not all(isinstance(each, np.ndarray) for each in arrays.values()):
        raise RunError(f"{name} must hold plain arrays, one an input, and no Python objects.")
    return arrays


def storable(name: str, value: Value) -> Array:
    """A value as NumPy's files can hold it without pickles: text as such, rare types widened."""
    if not isinstance(value, np.ndarray):
        raise RunError(f"{name!r} is not a plain tensor, so a NumPy file cannot hold it.")
    if value.dtype == object:
        return value.astype(str)
    return value if value.dtype.isbuiltin == 1 else value.astype(np.float32)


def checked_feeds(graph: Graph, feeds: Mapping[str, Any]) -> dict[str, Value]:
    """The feeds as runners take them. An input that no layer reads may be left out."""
    if not isinstance(feeds, Mapping):
        raise RunError(f"Inputs are a dict of arrays by name, not a {type(feeds).__name__}.")
    inputs = {layer.name: graph.tensors[layer.name] for layer in graph.of_kind("input")}
    for name in feeds:
        if name not in inputs and not graph.tensors.get(name, Tensor()).default:
            near = suggest(str(name), inputs) if inputs else "; it takes none."
            raise RunError(f"The model has no input named {name!r}{near}")
    left_out: dict[str, Value] = {}
    for name, tensor in inputs.items():
        if name not in feeds and tensor.container and tensor.container.HasField("optional_type"):
            left_out[name] = None
        elif name not in feeds and graph.reader_count(name):
            raise RunError(f"The input {name!r} is missing; it must be {_expected(tensor)}.")
    sizes: dict[str, tuple[int, str]] = {}
    checked = {name: _checked(name, graph.tensors[name], feeds[name], sizes) for name in feeds}
    return checked | left_out


def _expected(tensor: Tensor) -> str:
    if tensor.container is not None:
        return f"a {str(tensor.container.WhichOneof('value')).removesuffix('_type')}"
    return f"{dtypes.name_of(tensor.dtype)} {format_shape(tensor.shape)}"


def _checked(name: str, tensor: Tensor, value: Any, sizes: dict[str, tuple[int, str]]) -> Value:
    """`sizes` has the value of each symbol met so far, and the input that it was met in."""
    if tensor.container is not None:
        if tensor.container.HasField("sequence_type") and not isinstance(value, list):
            raise RunError(f"The input {name!r} is a sequence, so it must be a list of arrays.")
        return value
    if not isinstance(value, np.ndarray | np.generic):
        raise RunError(
            f"The input {name!r} must be a NumPy array, {_expected(tensor)}, "
            f"not a {type(value).__name__}."
        )
    array: Array = np.asarray(value, order="C")
    if tensor.dtype == TensorProto.STRING and array.dtype.kind in "UST":
        array = (np.char.decode(array) if array.dtype.kind == "S" else array).astype(object)
    shape = array.shape if tensor.shape is None else tensor.shape
    fits = len(shape) == array.ndim and all(
        isinstance(dim, str) or dim == size for dim, size in zip(shape, array.shape, strict=True)
    )
    if not fits or array.dtype != dtypes.NUMPY.get(tensor.dtype, array.dtype):
        raise RunError(
            f"The input {name!r} must be {_expected(tensor)}, "
            f"not {array.dtype} {format_shape(array.shape)}."
        )
    for dim, size in zip(shape, array.shape, strict=True):
        if is_named(dim):
            known, other = sizes.setdefault(str(dim), (size, name))
            if known != size:
                raise RunError(
                    f"The size {dim} is {known} in the input {other!r} but {size} in {name!r}; "
                    "the model needs them equal."
                )
    return array

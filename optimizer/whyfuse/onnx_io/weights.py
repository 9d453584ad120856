"""Stored tensors as lazy constants, wherever their bytes are."""

import math
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PureWindowsPath

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper

from whyfuse import limits
from whyfuse.errors import ModelError
from whyfuse.graph import Constant, dtypes
from whyfuse.graph.dtypes import Array

_LIST_CONSTANTS = {"value_float": np.float32, "value_int": np.int64, "value_string": object}


class Weights:
    """Reads the tensors of the model at `path`, which is None for a model given in memory."""

    def __init__(self, path: Path | None) -> None:
        self._path = path and path.absolute()
        self.locations: dict[str, None] = {}  # the external files that the model names

    def stored(self, proto: TensorProto, raw_data: bytes | None = None) -> Constant:
        """`raw_data` is the tensor's own, if that was read apart from it."""
        shape = tuple(proto.dims)
        if proto.data_type not in dtypes.NUMPY or min(shape, default=0) < 0:
            raise ModelError(f"The stored tensor {proto.name!r} has an invalid type or shape.")
        external = proto.data_location == TensorProto.EXTERNAL
        if external:
            self.locations[_entries(proto).get("location", "")] = None
        is_whole = not external and raw_data is None
        read = partial(self._decode, proto, raw_data)
        return Constant(proto.data_type, shape, read, proto=proto if is_whole else None)

    def sparse(self, proto: onnx.SparseTensorProto) -> Constant:
        shape = tuple(proto.dims)

        def dense(values: Array, indices: Array) -> Array:
            try:
                array = np.zeros(shape, values.dtype)
                array.flat[
                    indices if indices.ndim == 1 else np.ravel_multi_index(tuple(indices.T), shape)
                ] = values
            except (ValueError, IndexError, MemoryError):
                raise ModelError(f"The sparse tensor {proto.values.name!r} is damaged.") from None
            return array

        values = self.stored(proto.values)
        if min(shape, default=0) < 0 or math.prod(shape) > limits.FOLDED_BYTES:
            raise ModelError(
                f"The sparse tensor {proto.values.name!r} has the shape {list(shape)}; whyfuse "
                f"expands up to {limits.FOLDED_BYTES:,} elements."
            )
        return Constant(values.dtype, shape, dense, [values, self.stored(proto.indices)])

    def of_constant_node(self, node: onnx.NodeProto) -> Constant:
        for attribute in node.attribute:
            if attribute.name == "value":
                return self.stored(attribute.t)
            if attribute.name == "sparse_value":
                return self.sparse(attribute.sparse_tensor)
            if kind := _LIST_CONSTANTS.get(str(attribute.name).removesuffix("s")):
                value = onnx.helper.get_attribute_value(attribute)
                return Constant.of(
                    np.array(np.char.decode(value) if kind is object else value, kind)
                )
        raise ModelError(f"The Constant node {node.name or node.output[0]!r} has no value.")

    def note_files(self, node: onnx.NodeProto) -> None:
        """Add the external files that a node's attributes and bodies name."""
        for proto in _tensors_within(node):
            if proto.data_location == TensorProto.EXTERNAL:
                self.locations[_entries(proto).get("location", "")] = None

    def embed(self, node: onnx.NodeProto) -> None:
        """Load into a node the external tensors of its attributes and bodies."""
        for proto in _tensors_within(node):
            if proto.data_location == TensorProto.EXTERNAL:
                proto.raw_data = self._external_bytes(proto)
                proto.ClearField("data_location")
                proto.ClearField("external_data")

    def files(self) -> list[Path]:
        """Where the external files are, or should be."""
        folder = self._path and self._path.parent
        return [folder / _relative(location) for location in self.locations] if folder else []

    def problems(self) -> Iterator[str]:
        """Why each external file that cannot be read cannot."""
        for location in self.locations:
            try:
                self._locate(location)
            except ModelError as error:
                yield str(error)

    def _decode(self, proto: TensorProto, data: bytes | None) -> Array:
        name = proto.name
        if proto.data_location == TensorProto.EXTERNAL:
            data = self._external_bytes(proto)
        try:
            if data is None:
                return numpy_helper.to_array(proto)
            if (dtype := dtypes.NUMPY[proto.data_type]).isbuiltin == 1 and dtype.kind in "fiu":
                return np.frombuffer(data, dtype.newbyteorder("<")).reshape(proto.dims)  # no copy
            proto = TensorProto(data_type=proto.data_type, dims=proto.dims, raw_data=data)
            return numpy_helper.to_array(proto)
        except (ValueError, TypeError, OverflowError):
            raise ModelError(f"The stored tensor {name!r} does not fill its shape.") from None

    def _external_bytes(self, proto: TensorProto) -> bytes:
        entries = _entries(proto)
        location = entries.get("location", "")
        path = self._locate(location)
        try:
            offset = int(entries.get("offset") or 0)
            rest = path.stat().st_size - offset
            length = int(entries.get("length") or rest)
            if offset < 0 or not 0 <= length <= rest:
                raise ValueError
            with path.open("rb") as file:
                file.seek(offset)
                return file.read(length)
        except ValueError:
            raise ModelError(
                f"The weights file {location!r} is cut short: it does not hold {proto.name!r}."
            ) from None
        except OSError as error:
            raise ModelError(
                f"The weights file {location!r} cannot be read: {error.strerror}."
            ) from None

    def _locate(self, location: str) -> Path:
        if self._path is None:
            raise ModelError(
                f"The weights file {location!r} cannot be found for a model given in memory; "
                "load the model by its path."
            )
        folder = self._path.parent
        named = Path(os.path.normpath(folder.resolve() / _relative(location)))
        path = Path(os.path.realpath(named))
        # In a cache of links, such as Hugging Face's, the weights lie beside the model's target.
        is_home = (
            path.is_relative_to(folder.resolve()) or path.parent == self._path.resolve().parent
        )
        if not (is_home and named.is_relative_to(folder.resolve())):
            raise ModelError(f"The weights file {location!r} lies outside the model's folder.")
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
            raise ModelError(f"The weights file {location!r} is missing from the model's folder.")
        return path


def _relative(location: str) -> str:
    """A location as this system spells it, also if the model was saved on Windows."""
    return PureWindowsPath(location.replace("\0", "")).as_posix()


def _entries(proto: TensorProto) -> dict[str, str]:
    return {entry.key: str(entry.value) for entry in proto.external_data}


def _tensors_within(node: onnx.NodeProto) -> Iterator[TensorProto]:
    for attribute in node.attribute:
        if attribute.HasField("t"):
            yield attribute.t
        if attribute.HasField("g"):
            yield from attribute.g.initializer
            for inner in attribute.g.node:
                yield from _tensors_within(inner)

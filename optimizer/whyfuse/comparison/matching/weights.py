"""Fingerprints of a model's constants and attributes, in which no name has a part."""

import hashlib
from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import onnx

from whyfuse.errors import ModelError
from whyfuse.graph import Attributes, Constant, Layer, ops
from whyfuse.graph.dtypes import Array
from whyfuse.model import Model
from whyfuse.onnx_io.bodies import captured_names

_MOST_COMPUTED = 2**27  # elements; a larger computed constant is known by its recipe alone
_SIGN_CHANNELS, _SIGNS_EACH, _FEWEST_SIGNS = 8, 64, 32
# Values that a schema does not give as defaults, though leaving them out means the same.
_NEUTRAL = {"pads": 0, "strides": 1, "dilations": 1, "output_padding": 0}
_NEUTRAL_IN_PRODUCTS = {"alpha": 1.0, "beta": 1.0} | dict.fromkeys(
    ("transA", "transB", "transBatchA", "transBatchB"), 0
)


class Print(NamedTuple):
    dtype: int
    shape: tuple[int, ...]
    digest: Hashable  # None if the bytes cannot be read


class Fingerprints:
    """Of one model. Each is computed once, however often the model is matched."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.graph = graph = model.imported(model.dims, freeze_weights=False)[1].graph
        self.problems: dict[str, None] = {}
        self.trained: set[bytes] = set()  # the digests of weights too varied to recur by chance
        self._prints: dict[str, Print] = {}
        self._signs: dict[str, tuple[bytes, bytes]] = {}
        self._attributes: dict[tuple[str, int], dict[str, Hashable]] = {}
        # The layers that compute constants from constants, each with a hash of how it does.
        self.recipes: dict[int, int] = {}
        for layer in graph.order:
            if self._computes_constant(layer):
                read = tuple(map(self.recipe_of, layer.inputs))
                attributes = spelled(self.attributes(layer.op_type, layer))
                self.recipes[layer.id] = hash((layer.op_type, attributes, read))

    def _computes_constant(self, layer: Layer) -> bool:
        return (
            layer.kind == "compute"
            and layer.op not in ops.RANDOM
            and all(self.is_constant(name) for name in layer.inputs if name)
        )

    def is_constant(self, tensor: str) -> bool:
        producer = self.graph.producer_ids.get(tensor)
        return producer is None or producer in self.recipes

    def recipe_of(self, tensor: str) -> Hashable:
        """Equal for constants that are made in the same way from the same stored values."""
        if layer := self.graph.producer(tensor):
            return self.recipes[layer.id], layer.outputs.index(tensor)
        return self.of(tensor) if tensor else ""

    def of(self, tensor: str) -> Print:
        """Equal for constants of the same value, whether it is stored or computed."""
        if tensor not in self._prints:
            described = self.graph.tensors[tensor]
            value = described.value or described.default
            is_computed = tensor in self.graph.producer_ids
            if value is None or (is_computed and value.size > _MOST_COMPUTED):
                found = Print(described.dtype, described.static_shape or (), self.recipe_of(tensor))
            else:
                found = self._read(value, tensor)
            self._prints[tensor] = found
        return self._prints[tensor]

    def array(self, tensor: str) -> Array | None:
        """A constant's value, if its fingerprint came from that."""
        described = self.graph.tensors[tensor]
        value = described.value or described.default
        return value.array() if value and isinstance(self.of(tensor).digest, bytes) else None

    def signs(self, tensor: str, channels_first: bool) -> bytes:
        """A weight's pattern of signs, which outlasts a folded scale and a change of type."""
        self.of(tensor)
        return self._signs.get(tensor, (b"", b""))[not channels_first]

    def _read(self, value: Constant, tensor: str = "") -> Print:
        try:
            array = value.array()
        except ModelError as error:
            self.problems[str(error)] = None
            return Print(value.dtype, value.shape, None)
        if array.dtype == object:
            return Print(value.dtype, value.shape, tuple(array.flat))
        if array.ndim > 1 and array.size >= _FEWEST_SIGNS and array.dtype.kind in "fi":
            rows, columns = array.reshape(len(array), -1), array.reshape(-1, array.shape[-1]).T
            self._signs[tensor] = _signs(rows), _signs(columns)
        if array.size <= 16:
            return Print(value.dtype, value.shape, array.tobytes())
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
        digest = hashlib.sha1(data, usedforsecurity=False).digest()
        if (
            array.dtype.kind == "f"
            and len(set(array.flat[:_FEWEST_SIGNS].tolist())) > _FEWEST_SIGNS // 2
        ):
            self.trained.add(digest)
        return Print(value.dtype, value.shape, digest)

    def attributes(self, op: str, layer: Layer) -> dict[str, Hashable]:
        """A layer's attributes as those of `op`, without the ones that say nothing."""
        key = op, id(layer.attrs)
        if key not in self._attributes:
            outer: dict[str, Hashable] = {name: i for i, name in enumerate(layer.captures)}
            self._attributes[key] = self._plain(op, layer.attrs, outer)
        return self._attributes[key]

    def _plain(
        self, op: str, attributes: Attributes, outer: Mapping[str, Hashable]
    ) -> dict[str, Hashable]:
        defaults = _defaults(op, self.graph.opset)
        # The default axis differs between opsets, so it is spelled out.
        plain = {"axis": defaults["axis"]} if "axis" in defaults else {}
        for name, value in attributes.items():
            is_neutral = name in _NEUTRAL and isinstance(value, tuple) and op != "Pad"
            if (is_neutral and set(value) <= {_NEUTRAL[name]}) or (
                name == "kernel_shape" and "Conv" in op
            ):
                continue
            if name == "axis" or value != defaults.get(name):
                plain[name] = self._hashable(value, outer)
        return plain

    def _hashable(self, value: Any, outer: Mapping[str, Hashable]) -> Hashable:
        weights = self.model.source.weights
        match value:
            case tuple():
                return tuple(self._hashable(each, outer) for each in value)
            case onnx.TensorProto():
                return self._read(weights.stored(value))
            case onnx.SparseTensorProto():
                return self._read(weights.sparse(value))
            case onnx.GraphProto():
                return BodyPrint(self._body(value, outer))
            case onnx.TypeProto():
                return value.SerializeToString()
        plain: Hashable = value if value == value else "NaN"
        return plain

    def _body(self, body: onnx.GraphProto, outer: Mapping[str, Hashable]) -> int:
        known: dict[str, Hashable] = {**outer, "": ""}
        known |= {value.name: ("input", len(outer), i) for i, value in enumerate(body.input)}
        known |= {tensor.name: self._hashable(tensor, {}) for tensor in body.initializer}
        nodes = []
        for node in body.node:
            seen = {name: known.get(name) for name in captured_names(node.attribute)}
            attributes = self._plain(node.op_type, Attributes(node.attribute), seen)
            read = tuple(map(known.get, node.input))
            nodes.append(hash((node.op_type, spelled(attributes), read)))
            known |= {name: (nodes[-1], i) for i, name in enumerate(node.output) if name}
        return hash((tuple(sorted(nodes)), *(known.get(value.name) for value in body.output)))


class BodyPrint(int):
    """The hash of a control-flow body."""


def spelled(attributes: Mapping[str, Hashable]) -> str:
    """Attributes in a form that is safe to hash. As numbers, -1 and -2 have the same hash."""
    return repr(sorted(attributes.items())) if attributes else ""


def _signs(channels: Array) -> bytes:
    corner = np.signbit(channels[:_SIGN_CHANNELS, :_SIGNS_EACH])
    flips = corner[:, 1:] != corner[:, :1]  # a negative scale flips a whole channel
    is_telling = flips.size >= _FEWEST_SIGNS and 0.2 < flips.mean() < 0.8
    return bytes(np.packbits(flips)) if is_telling else b""


@lru_cache(maxsize=1024)
def _defaults(op: str, opset: int) -> dict[str, Any]:
    if op == "MatMul":
        return dict(_NEUTRAL_IN_PRODUCTS)
    # An attribute that came later has a default that means what the op did before.
    schemas = (ops.schema_of(op, each) for each in (onnx.defs.onnx_opset_version(), opset))
    given = [each for schema in schemas if schema for each in schema.attributes.values()]
    return dict(Attributes(each.default_value for each in given if each.default_value.name))

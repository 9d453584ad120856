"""A graph at one moment, with the indexes that answer questions about it."""

from collections.abc import Collection, Container, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from whyfuse.errors import ModelError
from whyfuse.graph import ops
from whyfuse.graph.constant import SMALL, Constant
from whyfuse.graph.dtypes import Array
from whyfuse.graph.layer import Layer
from whyfuse.graph.tensor import Tensor

# Stands where a backend's name would, for layers that no backend takes.
UNASSIGNED = "Unassigned"


class Subgraph(NamedTuple):
    id: int
    backend: str
    split_id: int  # counts from 1 within the backend

    @property
    def label(self) -> str:
        return f"{self.backend} · split {self.split_id}"


@dataclass(eq=False, repr=False)
class Graph:
    """Not changed once made: stages edit a Draft. Constants are tensors that no layer produces."""

    opset: int
    layers: dict[int, Layer] = field(default_factory=dict)
    # Only ever added to, so it also describes the tensors inside fused layers. "" is a blank.
    tensors: dict[str, Tensor] = field(default_factory=lambda: {"": Tensor()})
    producer_ids: dict[str, int] = field(default_factory=dict)
    reader_ids: dict[str, dict[int, None]] = field(default_factory=dict)
    backend_of: dict[int, str] = field(default_factory=dict)
    subgraph_of: dict[int, Subgraph] = field(default_factory=dict)
    # Rank-4 tensors that are stored as NHWC. Their `shape` stays in the model's order.
    channels_last: set[str] = field(default_factory=set)
    next_id: int = 0

    def producer(self, tensor: str) -> Layer | None:
        id_ = self.producer_ids.get(tensor)
        return None if id_ is None else self.layers[id_]

    def plain_producer(self, tensor: str, among: Container[str]) -> Layer | None:
        """The tensor's producer, if it is one of these ops with nothing fused into it."""
        layer = self.producer(tensor)
        return layer if layer and layer.op in among and layer.body is None else None

    def readers(self, tensor: str) -> list[Layer]:
        """The layers that read a tensor, model outputs among them."""
        return [self.layers[id_] for id_ in self.reader_ids.get(tensor, ())]

    def reader_count(self, tensor: str) -> int:
        return len(self.reader_ids.get(tensor, ()))

    def only_reader(self, tensor: str) -> Layer | None:
        return self.readers(tensor)[0] if self.reader_count(tensor) == 1 else None

    def producers_of(self, layer: Layer) -> list[int]:
        """The ids of the layers that `layer` reads, slot by slot."""
        ids = self.producer_ids
        return [ids[name] for name in layer.inputs if name in ids]

    def readers_of(self, layer: Layer) -> list[int]:
        return [id_ for name in layer.outputs for id_ in self.reader_ids.get(name, ())]

    def constant(self, tensor: str) -> Constant | None:
        return None if tensor in self.producer_ids else self.tensors[tensor].value

    def value(self, tensor: str) -> Constant:
        """The value of a tensor that a guard has found to be a constant."""
        value = self.tensors[tensor].value
        assert value is not None
        return value

    def peek(self, tensor: str) -> Array | None:
        """The value of a small constant. None for any other tensor, or if its file is missing."""
        return peek(self.constant(tensor))

    def scalar(self, tensor: str) -> float | None:
        """The value of a constant with one element."""
        constant = self.constant(tensor)
        value = peek(constant) if constant and constant.size == 1 else None
        return None if value is None or value.dtype == object else float(value.item().real)

    def data_type(self, layer: Layer) -> int:
        """The element type that a layer computes in: its first data input's, else its output's."""
        name = layer.input(ops.DATA_SLOT.get(layer.op, 0))
        if layer.half and name not in self.producer_ids:
            name = layer.outputs[0]
        return self.tensors[name or (layer.outputs[0] if layer.outputs else "")].dtype

    def sorted_layers(self, ids: Collection[int] | None = None) -> list[Layer]:
        """Producers before their readers, and otherwise by id, which follows the file."""
        layers, producer_ids = self.layers, self.producer_ids
        ids = layers if ids is None else ids
        done: dict[int, Layer] = {}
        entered: set[int] = set()
        stack = sorted(ids, reverse=True)
        while stack:
            id_ = stack.pop()
            if id_ in done:
                continue
            layer = layers[id_]
            waiting = []
            for name in layer.inputs:  # a comprehension's call would cost more than its work
                if (each := producer_ids.get(name, -1)) not in done and each in ids:
                    waiting.append(each)
            if not waiting:
                done[id_] = layer
            elif id_ in entered:
                raise ModelError(
                    f"The graph has a cycle: layer {layer.name!r} depends on its own output."
                )
            else:
                entered.add(id_)
                stack.append(id_)
                stack += reversed(waiting)
        return list(done.values())

    @cached_property
    def order(self) -> list[Layer]:
        """`sorted_layers`, remembered. Not for drafts, which change."""
        return self.sorted_layers()

    def of_kind(self, kind: str) -> list[Layer]:
        """The layers of one kind by id, which for inputs and outputs is the model's order."""
        return sorted(layer for layer in self.layers.values() if layer.kind == kind)

    @cached_property
    def members(self) -> dict[Subgraph, list[Layer]]:
        """Each subgraph's layers, in an order in which they can run."""
        members: dict[Subgraph, list[Layer]] = {}
        for layer in self.order:
            if subgraph := self.subgraph_of.get(layer.id):
                members.setdefault(subgraph, []).append(layer)
        return dict(sorted(members.items()))

    def boundary(self, layers: Iterable[Layer]) -> tuple[list[str], list[str]]:
        """The computed tensors that enter a set of layers, and those that leave it."""
        inside = {layer.id: layer for layer in layers}
        ids = self.producer_ids
        entering = {
            name: None
            for layer in inside.values()
            for name in layer.inputs
            if name in ids and ids[name] not in inside
        }
        leaving = [
            name
            for layer in inside.values()
            for name in layer.outputs
            if any(id_ not in inside for id_ in self.reader_ids.get(name, ()))
        ]
        return list(entering), leaving


def peek(constant: Constant | None) -> Array | None:
    if constant is None or constant.size > SMALL:
        return None
    try:
        return constant.array()
    except ModelError:
        return None

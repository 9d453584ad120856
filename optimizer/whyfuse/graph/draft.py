"""The one way to change a graph."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from whyfuse.graph import dtypes, ops
from whyfuse.graph.attributes import NO_ATTRIBUTES
from whyfuse.graph.constant import Constant
from whyfuse.graph.layer import Layer
from whyfuse.graph.snapshot import Graph
from whyfuse.graph.tensor import Tensor

_WIDE = 64  # inputs; a layer with more is too costly to copy for each one that changes


class Edit(NamedTuple):
    """`new` takes the place of `old`, and the readers of each key of `redirect` read its value."""

    old: Sequence[Layer]
    new: Sequence[Layer] = ()
    redirect: Mapping[str, str] = {}
    constants: Mapping[str, Constant] = {}  # outputs of `old` that are constants from now on


class Rewrite(NamedTuple):
    """An edit that was made, under the name of the rule that made it."""

    rule: str
    edit: Edit

    @property
    def sources(self) -> list[int]:
        return sorted({source for layer in self.edit.old for source in layer.sources})


class Draft(Graph):
    """A copy of a graph that `replace` edits, keeping its indexes, provenance and trace."""

    def __init__(self, graph: Graph) -> None:
        for each in fields(Graph):
            value = getattr(graph, each.name)
            setattr(self, each.name, value if isinstance(value, int) else value.copy())
        self.rewrites: list[Rewrite] = []
        self._own_readers: set[str] = set()  # the other sets of readers are still the original's
        self._suffixes: dict[str, int] = {}
        self._batching = False
        # In a batch: the wide layers whose records are behind, with the slots of each true input.
        self.stale: dict[int, dict[str, list[int]]] = {}

    def snapshot(self) -> Graph:
        """The finished graph. It takes over the draft's tables, so edit no further."""
        return Graph(*(getattr(self, each.name) for each in fields(Graph)))

    def replace(self, rule: str, edit: Edit) -> Edit:
        """Make and record an edit.

        The new layers take the old ones' backend and subgraph, and the first takes those of their
        source nodes that no other names. Returns the edit with that provenance.
        """
        old, new = edit.old, edit.new
        if old and new:
            lost = {source for layer in old for source in layer.sources}
            lost.difference_update(*(layer.sources for layer in new))
            if lost:
                new = [new[0]._replace(sources=tuple(sorted(lost.union(new[0].sources)))), *new[1:]]
                edit = Edit(old, new, edit.redirect, edit.constants)
        backend = subgraph = None
        for layer in old:
            self._unlink(self.layers.pop(layer.id))
            backend = self.backend_of.pop(layer.id, backend)
            subgraph = self.subgraph_of.pop(layer.id, subgraph)
        for name, target in edit.redirect.items():
            for reader in self.readers(name):
                self.rewire(reader.id, {name: target})
        for layer in new:
            self.add(layer)
            if backend:
                self.backend_of[layer.id] = backend
            if subgraph:
                self.subgraph_of[layer.id] = subgraph
        for name, value in edit.constants.items():
            if self.tensors[name].value is not value:
                self.tensors[name] = self.tensors[name]._replace(dtype=value.dtype, value=value)
        self.rewrites.append(Rewrite(rule, edit))
        return edit

    def insert(self, rule: str, layer: Layer, readers: Sequence[int]) -> None:
        """Put a layer with one input and one output on the way to some of that input's readers."""
        renames = {layer.inputs[0]: layer.outputs[0]}
        for id_ in readers:
            self.rewire(id_, renames)
        self.replace(rule, Edit((), (layer,)))

    def add(self, layer: Layer) -> None:
        """Add a layer that replaces nothing, and leave no trace."""
        self.layers[layer.id] = layer
        for name in layer.outputs:
            if name:
                self.producer_ids[name] = layer.id
        for name in layer.inputs:
            if name:
                self._readers_to_edit(name)[layer.id] = None

    def rewire(self, id_: int, renames: Mapping[str, str]) -> None:
        layer = self.layers[id_]
        if not self._batching or len(layer.inputs) <= _WIDE:
            self.layers[id_] = layer.reading(renames)
        elif id_ not in self.stale:
            self.stale[id_] = {}
            for slot, name in enumerate(layer.inputs):
                self.stale[id_].setdefault(name, []).append(slot)
        for name, target in renames.items():
            self._readers_to_edit(name).pop(id_, None)
            self._readers_to_edit(target)[id_] = None
            if slots := self.stale.get(id_):
                moved = slots.pop(name, ())
                slots.setdefault(target, []).extend(moved)

    @contextmanager
    def batch(self) -> Iterator[None]:
        """For many edits round a layer with thousands of inputs. The indexes stay right, but
        its record is `stale` until it is refreshed or the batch ends."""
        self._batching = True
        yield
        self._batching = False
        for id_ in list(self.stale):
            self.refresh(id_)

    def refresh(self, id_: int) -> bool:
        """Bring a layer's record up to date. Returns whether it was stale."""
        if id_ not in self.stale:
            return False
        by_slot = sorted((s, name) for name, slots in self.stale.pop(id_).items() for s in slots)
        self.layers[id_] = self.layers[id_]._replace(inputs=tuple(name for _, name in by_slot))
        return True

    def new_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def new_tensor(self, hint: str, tensor: Tensor) -> str:
        """Add a tensor under an unused name, and return the name."""
        name = hint
        while name in self.tensors:
            self._suffixes[hint] = count = self._suffixes.get(hint, 1) + 1
            name = f"{hint}#{count}"
        self.tensors[name] = tensor
        return name

    def new_constant(self, hint: str, value: Constant) -> str:
        return self.new_tensor(hint, Tensor.holding(value))

    def new_layer(
        self,
        name: str,
        op: str,
        inputs: Sequence[str],
        output: str,
        opset: int = 0,
        /,
        **parameters: Any,
    ) -> Layer:
        """A layer to put in an edit. Parameters become attributes or inputs, as the opset asks."""
        slots = list(inputs)
        for key, slot in ops.parameter_slots(op, opset or self.opset).items():
            if (value := parameters.pop(key, None)) is not None:
                is_bound = key in ops.TYPED_LIKE_DATA
                dtype = dtypes.NUMPY[self.tensors[inputs[0]].dtype if is_bound else dtypes.INT64]
                if dtype == np.float16:  # an attribute is fp32, whatever the data is
                    value = dtypes.saturated_to_fp16(np.array(value))
                slots += [""] * (slot + 1 - len(slots))
                constant = Constant.of(np.array(value, dtype))
                slots[slot] = self.new_constant(f"{name}:{key}", constant)
        attrs = NO_ATTRIBUTES.updated(**parameters) if parameters else NO_ATTRIBUTES
        return Layer(self.new_id(), name, op, tuple(slots), (output,), attrs)

    def _unlink(self, layer: Layer) -> None:
        for name in layer.outputs:
            self.producer_ids.pop(name, None)
        for name in layer.inputs:
            if name:
                self._readers_to_edit(name).pop(layer.id, None)

    def _readers_to_edit(self, tensor: str) -> dict[int, None]:
        if tensor not in self._own_readers:
            self._own_readers.add(tensor)
            shared = self.reader_ids.get(tensor)
            self.reader_ids[tensor] = shared.copy() if shared else {}
        return self.reader_ids[tensor]

"""Layers: small immutable records that carry ONNX op types and attributes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from whyfuse.graph.attributes import NO_ATTRIBUTES, Attributes

Kind = Literal["compute", "input", "output", "copy", "permute", "convert", "debug"]

BodyKind = Literal[
    "composite",  # a pattern that is one op now, such as LayerNormalization
    "quantized",  # an op between its DequantizeLinear and QuantizeLinear
    "permuted-weights",  # a depthwise Conv that takes its weights in the backend's order
    "activation",  # a layer and the activation fused into it
    "fusion",  # any other backend fusion
    "view",  # a layer whose readers see its output in another shape
    "precompiled",  # a whole subgraph
]


class Body(NamedTuple):
    """The layers that compute what a fused layer does.

    `inputs` and `outputs` are the parts' own names for the fused layer's, slot by slot, so that
    the fused layer can be rewired without touching its parts. Parts read constants by name.
    """

    kind: BodyKind
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    layers: tuple["Layer", ...]


class Layer(NamedTuple):
    id: int  # kept when a rule changes the layer or fuses others into it
    name: str
    # The ONNX op type. An op from another domain, or one that does not fit its schema, is spelled
    # "domain::Type", so that no rule or profile can take it for the standard op.
    op: str
    inputs: tuple[str, ...]  # tensor names; "" for an optional input that is left out
    outputs: tuple[str, ...]
    attrs: Attributes = NO_ATTRIBUTES
    sources: tuple[int, ...] = ()  # positions in the file's graph.node
    kind: Kind = "compute"
    body: Body | None = None
    # The names by which control-flow bodies read the layer's last inputs from outside.
    captures: tuple[str, ...] = ()
    half: bool = False  # reduced to fp16 by the optimizer
    absorbed: tuple[str, ...] = ()  # the ops that were folded or fused into it

    @property
    def op_type(self) -> str:
        return self.op.rpartition("::")[2]

    @property
    def domain(self) -> str:
        domain = self.op.rpartition("::")[0]
        return "" if domain == "ai.onnx" else domain

    def input(self, slot: int) -> str:
        """The tensor in an optional slot, or ""."""
        return self.inputs[slot] if slot < len(self.inputs) else ""

    def reading(self, renames: Mapping[str, str]) -> "Layer":
        inputs = tuple([renames.get(name, name) for name in self.inputs])
        return Layer._make((*self[:3], inputs, *self[4:]))

    def parts(self) -> list["Layer"]:
        """The layers of the body, wired to this layer's own tensors; itself if it has no body."""
        body = self.body
        if body is None:
            return [self]
        names = dict(zip(body.inputs + body.outputs, self.inputs + self.outputs, strict=True))
        return [
            part.reading(names)._replace(
                outputs=tuple(names.get(name, name) for name in part.outputs),
                half=part.half if body.kind == "precompiled" else self.half,
            )
            for part in body.layers
        ]

    def nested(self) -> Iterator["Layer"]:
        """This layer and all the parts inside it."""
        yield self
        for part in self.body.layers if self.body else ():
            yield from part.nested()

    def holds(self, kind: BodyKind) -> bool:
        """Whether this layer or one of its parts was made by that kind of fusion."""
        return self.body is not None and any(
            each.body and each.body.kind == kind for each in self.nested()
        )

    def made_of(self, kind: BodyKind, parts: Sequence["Layer"]) -> "Layer":
        """This layer, computed by `parts`, which use the names of its inputs and outputs."""
        return self._replace(body=Body(kind, self.inputs, self.outputs, tuple(parts)))

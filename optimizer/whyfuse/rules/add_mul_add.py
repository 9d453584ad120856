"""Many layers into one: a sum, scaled and shifted along its innermost axis."""

from collections.abc import Sequence
from dataclasses import dataclass

from whyfuse.graph import Graph, Layer, dtypes, ops
from whyfuse.rewrite import Reason, Rule, Site, guard
from whyfuse.rewrite.edits import fuse
from whyfuse.rewrite.guards import (
    EXCLUSIVE,
    backend_has_rule,
    same_backend,
    same_subgraph,
    unknown_shape,
    unless_constant,
)
from whyfuse.rules import tiers
from whyfuse.text import Name, Text, format_shape


@dataclass(slots=True, eq=False)
class Chain(Site):
    operands: tuple[str, str]  # the Mul's and the last Add's

    @property
    def inner(self) -> Sequence[Layer]:
        return self.layers[1:2]  # the sum may have other readers, and is then a second output

    @property
    def headline(self) -> Text:
        return Text("Mul and Add were not fused into {site.host}", site=self)


def _stepping_back(graph: Graph, layer: Layer, op: str) -> tuple[Layer, str] | None:
    """The `op` that a layer applies a stored operand to, and that operand."""
    for data, operand in (layer.inputs, layer.inputs[::-1]):
        before = graph.producer(data)
        if before and before.op == op and _is_unfused(before) and graph.tensors[operand].is_stored:
            return before, operand
    return None


def _is_unfused(layer: Layer) -> bool:
    return layer.body is None or layer.body.kind == "quantized"


def _match(graph: Graph, last: Layer) -> Chain | None:
    shifted = _stepping_back(graph, last, "Mul") if _is_unfused(last) else None
    scaled = shifted and _stepping_back(graph, shifted[0], "Add")
    if not (shifted and scaled) or any(graph.tensors[name].is_stored for name in scaled[0].inputs):
        return None
    return Chain(graph, [scaled[0], shifted[0], last], (scaled[1], shifted[1]))


@guard("The multiplier and the addend are constants")
def _constants(site: Chain) -> Reason | None:
    roles = ("multiplier", "addend")
    return unless_constant(site.graph, zip(site.layers[1:], roles, site.operands, strict=True))


@guard("The first Add does not broadcast")
def _equal_operands(site: Chain) -> Reason | None:
    graph, add = site.graph, site.first
    left, right = (graph.tensors[name] for name in add.inputs)
    if left.shape is not None and left.shape == right.shape:
        return None
    if left.static_shape is None or right.static_shape is None:
        unknown = add.inputs[left.static_shape is not None]
        return unknown_shape(graph, add, unknown, "both operands to have one shape")
    return Reason(
        "broadcast",
        Text(
            "{add} adds the shapes {shapes}, but the fused kernel does not broadcast.",
            add=add,
            shapes=[format_shape(x.shape) for x in (left, right)],
        ),
        fix=Text("Expanding the smaller would compute the same, but costs more than it saves."),
        culprits=[add],
        cause=Text("the first Add broadcasts"),
    )


@guard("They have one value for each place of the innermost axis")
def _innermost(site: Chain) -> Reason | None:
    graph = site.graph
    data = graph.tensors[site.first.outputs[0]].shape
    for layer, name in zip(site.layers[1:], site.operands, strict=True):
        shape = graph.tensors[name].shape
        if data is not None and not (
            shape and len(shape) <= len(data) and shape[-1] == data[-1] and set(shape[:-1]) <= {1}
        ):
            return Reason(
                "not-per-channel",
                Text(
                    "{name} has the shape {shape}, but the kernel takes one value for each place "
                    "of the last axis of {data}.",
                    name=Name(name),
                    shape=format_shape(shape),
                    data=format_shape(data),
                ),
                brief=Text("{shape}", shape=format_shape(shape)),
                fix=Text(
                    "Store it as one row of that length. Unless its other axes only repeat it, "
                    "that changes the results."
                ),
                culprits=[layer],
                tensor=name,
                cause=Text("an operand is not one row"),
            )
    return None


@guard("The type is the same throughout")
def _one_type(site: Chain) -> Reason | None:
    types = [site.graph.tensors[layer.outputs[0]].dtype for layer in site.layers]
    other = next(
        (x for x, dtype in zip(site.layers, types, strict=True) if dtype != types[0]), None
    )
    return other and Reason(
        "type-mismatch",
        Text(
            "{site.first} writes {first} but {other} writes {theirs}, and a kernel has one type.",
            other=other,
            site=site,
            first=dtypes.name_of(types[0]),
            theirs=dtypes.name_of(site.graph.tensors[other.outputs[0]].dtype),
        ),
        fix=Text("Quantize all three to one type, which changes the results by rounding."),
        culprits=[other],
        cause=Text("the types differ"),
    )


FUSE_ADD_MUL_ADD = Rule(
    name="fuse-add-mul-add",
    title="Fuse Add, Mul, Add",
    about="An Add, then a Mul and an Add by constants along the innermost axis, become one "
    "AddMulAdd.",
    phase="subgraph",
    tier=tiers.FUSE,
    roots=frozenset({"Add"}),
    fused_roots=True,
    match=_match,
    guards=(
        same_backend,
        same_subgraph,
        backend_has_rule,
        *EXCLUSIVE,
        _constants,
        _equal_operands,
        _innermost,
        _one_type,
    ),
    build=lambda draft, site: fuse(draft, site.layers, "AddMulAdd"),
    joins=(ops.named("Add Mul"), ops.named("Mul Add")),
)

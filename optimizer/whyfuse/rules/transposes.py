"""Transposes: cancelled, merged, and moved up to where they cancel."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from whyfuse.graph import Draft, Edit, Graph, Layer, Tensor, ops
from whyfuse.graph.parameters import permutation
from whyfuse.rewrite import Reason, Rule, Site, guard
from whyfuse.rewrite.edits import bypass, only_feeding
from whyfuse.rules import tiers
from whyfuse.text import Text, count

_TRANSPOSE = frozenset({"Transpose"})
_ELEMENTWISE = ops.UNARY | ops.BROADCASTING | {"Cast"}
_FURTHEST_MOVE = 24  # layers in a row, which also bounds the recursion

Perm = tuple[int, ...]


def _after_transpose(graph: Graph, tensor: str, perm: Perm) -> tuple[Layer, Perm] | None:
    """The Transpose that makes a tensor, and its order followed by `perm`."""
    first = graph.plain_producer(tensor, _TRANSPOSE)
    order = first and permutation(graph, first)
    if not first or not order or not sorted(order) == sorted(perm) == list(range(len(perm))):
        return None
    return first, tuple(order[axis] for axis in perm)


def _is_identity(perm: Perm) -> bool:
    return list(perm) == sorted(perm)


@dataclass(slots=True, eq=False)
class Consecutive(Site):
    perm: Perm  # of both together


def _consecutive(graph: Graph, second: Layer, inverses: bool) -> Consecutive | None:
    found = _after_transpose(graph, second.inputs[0], permutation(graph, second) or ())
    if found is None or _is_identity(found[1]) != inverses:
        return None
    return Consecutive(graph, [found[0], second], found[1])


def _as_one(draft: Draft, site: Consecutive) -> Edit:
    first, second = site.layers
    spare = only_feeding(draft, first, second)
    if _is_identity(site.perm):
        return bypass(second, first.inputs[0], spare)
    merged = second._replace(inputs=first.inputs, attrs=second.attrs.updated(perm=site.perm))
    return Edit([*spare, second], [merged])


CANCEL_TRANSPOSES = Rule(
    name="cancel-transposes",
    title="Cancel Transposes",
    about="A Transpose that undoes the one before it is removed, and so is that one unless "
    "others read it.",
    tier=tiers.LOCAL,
    roots=_TRANSPOSE,
    match=lambda graph, layer: _consecutive(graph, layer, inverses=True),
    build=_as_one,
)

MERGE_TRANSPOSES = Rule(
    name="merge-transposes",
    title="Merge Transposes",
    about="Two Transposes in a row become one.",
    tier=tiers.LOCAL,
    roots=_TRANSPOSE,
    match=lambda graph, layer: _consecutive(graph, layer, inverses=False),
    build=_as_one,
)


class _Plan(NamedTuple):
    """How best to get one tensor transposed."""

    added: int  # Transposes, less those that go
    passed: Sequence[Layer] = ()  # the elementwise layers to move above, producers first
    meets: bool = False  # whether there is a Transpose above, reached or not
    if_moved: int = 0  # what `added` would be if the move were made regardless


@dataclass(slots=True, eq=False)
class Move(Site):
    perm: Perm
    plan: _Plan

    @property
    def host(self) -> Layer:
        return self.last


def _is_scalar(tensor: Tensor) -> bool:
    return tensor.shape is not None and set(tensor.shape) <= {1}


def _plan(graph: Graph, tensor: str, perm: Perm, depth: int) -> _Plan:
    if not tensor or graph.constant(tensor) or _is_scalar(graph.tensors[tensor]):
        return _Plan(0)
    is_private = graph.reader_count(tensor) == 1
    if found := _after_transpose(graph, tensor, perm):
        return _Plan((not _is_identity(found[1])) - is_private, meets=True)
    layer = graph.producer(tensor)
    if not (layer and is_private and depth and layer.op in _ELEMENTWISE):
        return _Plan(1)
    if layer.holds("quantized") or graph.tensors[tensor].rank != len(perm):
        return _Plan(1)
    for name in filter(None, layer.inputs):
        each = graph.tensors[name]
        if each.rank != len(perm) and not (graph.constant(name) or _is_scalar(each)):
            return _Plan(1)
    above = [_plan(graph, name, perm, depth - 1) for name in dict.fromkeys(layer.inputs)]
    added, meets = sum(each.added for each in above), any(each.meets for each in above)
    # A move that gains nothing is not made: it could only come between layers that would fuse.
    if added >= 1:
        return _Plan(1, (), meets, added)
    return _Plan(added, [*(x for each in above for x in each.passed), layer], meets)


def _match_move(graph: Graph, transpose: Layer) -> Move | None:
    layer, perm = graph.producer(transpose.inputs[0]), permutation(graph, transpose)
    if layer is None or layer.op not in _ELEMENTWISE or not perm or graph.opset < 7:
        return None  # before opset 7, ops broadcast by other rules
    plan = _plan(graph, transpose.inputs[0], perm, _FURTHEST_MOVE)
    return Move(graph, [*(plan.passed or [layer]), transpose], perm, plan) if plan.meets else None


@guard("Fewer Transposes are left")
def _gains(site: Move) -> Reason | None:
    if site.plan.passed:
        return None
    more = site.plan.if_moved - 1
    return Reason(
        "no-gain",
        Text(
            "Above {site.first}, {site.last} would be needed on each of its inputs, which leaves "
            "{outcome}.",
            site=site,
            outcome=f"{count(more, 'Transpose')} more" if more else "as many Transposes",
        ),
        culprits=[site.first],
        cause=Text("moving it would save no Transpose"),
    )


def _move_up(draft: Draft, site: Move) -> Edit:
    perm, transpose = site.perm, site.last
    old, new = list(site.layers), list[Layer]()
    moved: dict[str, str] = {}

    def described(name: str) -> Tensor:
        dtype, shape = draft.tensors[name][:2]
        return Tensor(dtype, shape and tuple(shape[axis] for axis in perm))

    def transposed_like(name: str) -> str:
        return draft.new_tensor(f"{name}:transposed", described(name))

    def transposed(name: str) -> str:
        if not name or _is_scalar(draft.tensors[name]):
            return name
        if constant := draft.constant(name):
            ranked = constant.reshaped((1,) * (len(perm) - len(constant.shape)) + constant.shape)
            return draft.new_constant(f"{name}:transposed", ranked.transposed(perm))
        source, order = name, perm
        if found := _after_transpose(draft, name, perm):
            source, order = found[0].inputs[0], found[1]
            old.extend([found[0]] if draft.reader_count(name) == 1 else [])
        if _is_identity(order):
            return source
        result = transposed_like(name)
        new.append(draft.new_layer(result, "Transpose", [source], result, perm=order))
        return result

    for layer in site.layers[:-1]:
        moved |= {
            name: transposed(name) for name in dict.fromkeys(layer.inputs) if name not in moved
        }
        is_last = layer.outputs[0] == transpose.inputs[0]
        result = transpose.outputs[0] if is_last else transposed_like(layer.outputs[0])
        moved[layer.outputs[0]] = result
        new.append(layer.reading(moved)._replace(outputs=(result,)))
        for part in layer.parts()[:-1]:  # a backend may yet take a GELU as its parts
            draft.tensors[part.outputs[0]] = described(part.outputs[0])
    return Edit(old, new[::-1])


MOVE_TRANSPOSE_UP = Rule(
    name="move-transpose-up",
    title="Move Transposes up",
    about="A Transpose moves above elementwise layers, if it meets others there and fewer are "
    "left.",
    tier=tiers.LOCAL,
    roots=_TRANSPOSE,
    match=_match_move,
    guards=(_gains,),
    build=_move_up,
)

"""Reshapes: merged, given a fixed target, made from Transposes, or recognized as DepthToSpace."""

from whyfuse.graph import Draft, Edit, Graph, Layer, ops
from whyfuse.graph.parameters import permutation
from whyfuse.rewrite import Reason, Rule, Site, guard
from whyfuse.rewrite.edits import bypass, only_feeding
from whyfuse.rewrite.guards import EXCLUSIVE, float_typed, unknown_shape
from whyfuse.rules import tiers
from whyfuse.text import Text, format_shape


def _fixed_target(graph: Graph, source: str, result: str) -> tuple[int, ...] | None:
    """A constant that reshapes one tensor to the other's shape, whatever the open sizes are."""
    given, wanted = graph.tensors[source].shape or (), graph.tensors[result].shape
    if wanted is None or 0 in wanted or graph.opset < 5:
        return None
    open_axes = [axis for axis, size in enumerate(wanted) if isinstance(size, str)]
    if all(given[axis : axis + 1] == (wanted[axis],) for axis in open_axes):
        filler = 0  # "as in the input"
    elif len(open_axes) == 1:
        filler = -1  # "what is left"; beside another open size, which may be 0, it is undefined
    else:
        return None
    return tuple(filler if isinstance(size, str) else size for size in wanted)


@guard("A fixed target can give the shape")
def _target_known(site: Site) -> Reason | None:
    graph, source, result = site.graph, site.first.inputs[0], site.last.outputs[0]
    if _fixed_target(graph, source, result) is not None or _same_shape(site):
        return None
    return unknown_shape(graph, site.last, result, "all sizes but one, or those of the input")


def _same_shape(site: Site) -> bool:
    given, result = (
        site.graph.tensors[n].shape for n in (site.first.inputs[0], site.last.outputs[0])
    )
    return given is not None and given == result


def _as_one_reshape(draft: Draft, site: Site) -> Edit:
    last, source = site.last, site.first.inputs[0]
    spare = only_feeding(draft, site.first, last)
    if _same_shape(site):
        return bypass(last, source, spare)
    target = _fixed_target(draft, source, last.outputs[0])
    reshape = draft.new_layer(last.name, "Reshape", [source], last.outputs[0], shape=target)
    return Edit([*spare, last], [reshape._replace(id=last.id)])


def _match_consecutive(graph: Graph, second: Layer) -> Site | None:
    first = graph.plain_producer(second.inputs[0], ops.RESHAPES)
    return Site(graph, [first, second]) if first else None


MERGE_RESHAPES = Rule(
    name="merge-reshapes",
    title="Merge Reshapes",
    about="Two Reshapes, Flattens, Squeezes or Unsqueezes in a row become one, or none if the "
    "second restores the shape.",
    tier=tiers.LOCAL,
    roots=ops.RESHAPES,
    match=_match_consecutive,
    guards=(_target_known,),
    build=_as_one_reshape,
)


def _match_computed_target(graph: Graph, reshape: Layer) -> Site | None:
    target = graph.tensors[reshape.input(1)]
    return Site(graph, [reshape]) if target.elements is not None else None


FIX_RESHAPE_TARGET = Rule(
    name="fix-reshape-target",
    title="Fix Reshape targets",
    about="A Reshape whose target is computed from open sizes gets a constant one that copies "
    "them from its input, so that the arithmetic can go.",
    tier=tiers.CLEAN_UP,
    roots=frozenset({"Reshape"}),
    match=_match_computed_target,
    guards=(_target_known,),
    build=_as_one_reshape,
)


def _match_idle_transpose(graph: Graph, transpose: Layer) -> Site | None:
    shape, perm = graph.tensors[transpose.inputs[0]].shape, permutation(graph, transpose)
    if shape is None or perm is None or len(perm) != len(shape):
        return None
    long_axes = [axis for axis in perm if shape[axis] != 1]
    return Site(graph, [transpose]) if long_axes == sorted(long_axes) else None


TRANSPOSE_TO_RESHAPE = Rule(
    name="transpose-to-reshape",
    title="Transpose to Reshape",
    about="A Transpose that moves only axes of size 1 moves no data, and becomes a Reshape.",
    tier=tiers.LAST,
    roots=frozenset({"Transpose"}),
    match=_match_idle_transpose,
    guards=(_target_known,),
    build=_as_one_reshape,
)

_BLOCK_ORDERS = {(0, 3, 4, 1, 5, 2): "DCR", (0, 1, 4, 2, 5, 3): "CRD"}


def _match_depth_to_space(graph: Graph, transpose: Layer) -> Site | None:
    mode = _BLOCK_ORDERS.get(transpose.attrs.get("perm", ()))
    if mode is None or (mode == "CRD" and graph.opset < 11):
        return None
    split = graph.plain_producer(transpose.inputs[0], {"Reshape"})
    joins = [x for x in graph.readers(transpose.outputs[0]) if x.op == "Reshape" and not x.body]
    return Site(graph, [split, transpose, joins[0]]) if split and joins else None


@guard("The shapes are those of a DepthToSpace")
def _square_blocks(site: Site) -> Reason | None:
    graph = site.graph
    names = (site.first.inputs[0], site.layers[1].outputs[0], site.last.outputs[0])
    given, blocks, result = (graph.tensors[name].shape for name in names)
    if given is None or result is None or blocks is None or str in map(type, blocks[1:]):
        return unknown_shape(graph, site.first, names[1], "the channels, height and width")
    batch = blocks[0]
    channels, height, block, width, other_side = map(int, blocks[1:])
    if (
        block == other_side
        and given == (batch, channels * block * block, height, width)
        and result == (batch, channels, height * block, width * block)
    ):
        return None
    return Reason(
        "changes-shape",
        Text(
            "{site.layers} turn {given} into {result} by blocks of {block}×{other_side}, which no "
            "DepthToSpace does.",
            site=site,
            given=format_shape(given),
            result=format_shape(result),
            block=block,
            other_side=other_side,
        ),
        culprits=[site.first],
        cause=Text("the shapes are not those of a DepthToSpace"),
    )


def _as_depth_to_space(draft: Draft, site: Site) -> Edit:
    split, transpose, join = site.layers
    blocks, mode = draft.tensors[transpose.outputs[0]].shape, _BLOCK_ORDERS[transpose.attrs["perm"]]
    assert blocks
    layer = draft.new_layer(
        transpose.name,
        "DepthToSpace",
        split.inputs[:1],
        join.outputs[0],
        blocksize=blocks[3],
        mode=None if mode == "DCR" else mode,
    )
    return Edit(site.layers, [layer._replace(id=transpose.id)])


DEPTH_TO_SPACE = Rule(
    name="depth-to-space",
    title="DepthToSpace",
    about="A Reshape, Transpose and Reshape that spread channels over blocks of pixels become one "
    "DepthToSpace.",
    tier=tiers.PATTERNS,
    roots=frozenset({"Transpose"}),
    match=_match_depth_to_space,
    guards=(*EXCLUSIVE, _square_blocks, float_typed),
    build=_as_depth_to_space,
    joins=(ops.named("Reshape Transpose"), ops.named("Transpose Reshape")),
)

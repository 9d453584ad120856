"""Scaled dot-product attention becomes one layer: queries, transposed keys, values, any masks."""

from collections.abc import Callable

from whyfuse.graph import Draft, Edit, Graph, Layer, ops
from whyfuse.rewrite import Reason, Rule, guard
from whyfuse.rewrite.guards import EXCLUSIVE, float_typed, unknown_shape
from whyfuse.rewrite.patterns import Bound, Match, Pattern, complete, fixed_scalars
from whyfuse.rules import tiers
from whyfuse.text import Text

_FACTORS = ("FACTOR", "QUERY_FACTOR", "KEY_FACTOR")


def _private_scaling(tensor: str, factor: str) -> Callable[[Graph, Bound], bool]:
    """A scaling of the queries or keys joins only if that cannot make the whole pattern miss."""
    return lambda graph, bound: (
        graph.reader_count(bound[tensor]) == 1 and graph.scalar(bound[factor]) is not None
    )


_ATTENTION = Pattern(
    "Attention",
    [
        ["weights = Softmax(masked)"],
        ["masked = Add(chosen, mask)", "masked = chosen"],
        [
            "chosen = Where(hidden, FILL, biased)",
            "chosen = Where(seen, biased, FILL)",
            "chosen = biased",
        ],
        ["biased = Add(scaled, bias)", "biased = scaled"],
        ["scaled = Div(scores, DIVISOR)", "scaled = Mul(scores, FACTOR)", "scaled = scores"],
        ["scores = MatMul(left, right)"],
        # PyTorch zeroes the rows that are masked whole.
        ["empty = IsNaN(weights); safe = Where(empty, ZERO, weights)", "safe = weights"],
        ["y = MatMul(safe, values)"],
        ["left = Mul(queries, QUERY_FACTOR)", "left = queries"],
        ["right = Mul(keys, KEY_FACTOR)", "right = keys"],
    ],
    least=3,
    scalars=frozenset({"DIVISOR", *_FACTORS}),
    fits={
        "QUERY_FACTOR": _private_scaling("left", "QUERY_FACTOR"),
        "KEY_FACTOR": _private_scaling("right", "KEY_FACTOR"),
        # A classifier also ends in MatMul, Add and Softmax, but by stored weights.
        "right": lambda graph, bound: not graph.tensors[bound["right"]].is_stored,
    },
)
# Matched towards the values first, so that an unusual way into the Softmax is a near miss too.
_FROM_THE_END = Pattern(
    "Attention",
    [_ATTENTION.choices[at] for at in (0, 6, 7, 1, 2, 3, 4, 5)],
    least=2,
    fits={"values": lambda graph, bound: not graph.tensors[bound["values"]].is_stored},
)


def _match(graph: Graph, softmax: Layer) -> Match | None:
    if usual := _ATTENTION.match(graph, softmax):
        return usual
    near = _FROM_THE_END.match(graph, softmax)
    return near if near and near.expected else None


@guard("The Softmax is over the last axis")
def _over_keys(site: Match) -> Reason | None:
    graph, softmax = site.graph, site.host
    axis = softmax.attrs.get("axis", -1 if graph.opset >= 13 else 1)
    rank = graph.tensors[softmax.inputs[0]].rank
    if axis == -1 or axis + 1 == rank:
        return None
    if rank is None:
        return unknown_shape(graph, softmax, softmax.inputs[0], "to know which axis is the last")
    return Reason(
        "unsupported-axes",
        Text(
            "{softmax} works on axis {axis} of {rank}, but attention normalizes over the keys, "
            "which are the last.",
            softmax=softmax,
            axis=axis,
            rank=rank,
        ),
        brief=Text("axis {axis}", axis=axis),
        fix=Text("If attention is meant, use the last axis. That changes what the model computes."),
        culprits=[softmax],
        cause=Text("the Softmax is not over the last axis"),
    )


def _build(draft: Draft, site: Match) -> Edit:
    bound = site.bound
    scale = 1.0
    for name in bound.keys() & _ATTENTION.scalars:
        value = draft.scalar(bound[name]) or 0.0
        scale *= value if name != "DIVISOR" else 1 / value if value else float("inf")
    roles = ("queries", "keys", "values", "mask", "bias", "hidden", "seen")
    return site.composite([bound[role] for role in roles if role in bound], scale=scale)


FUSE_ATTENTION = Rule(
    name="fuse-attention",
    title="Fuse attention",
    about="MatMul, scaling, masking, Softmax and MatMul become one Attention.",
    tier=tiers.PATTERNS,
    roots=_ATTENTION.roots,
    match=_match,
    guards=(complete, *EXCLUSIVE, fixed_scalars, float_typed, _over_keys),
    build=_build,
    joins=(ops.named("MatMul Softmax"), ops.named("Softmax MatMul")),
)

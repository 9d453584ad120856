"""A Max and a Min by constants are one Clip."""

from dataclasses import dataclass

from whyfuse.graph import Draft, Edit, Graph, Layer, dtypes, ops
from whyfuse.rewrite import Reason, Rule, guard
from whyfuse.rewrite.guards import EXCLUSIVE, float_typed, unless_constant
from whyfuse.rewrite.pairs import Pair
from whyfuse.rules import tiers
from whyfuse.text import Text

_OTHER = {"Max": "Min", "Min": "Max"}


@dataclass(slots=True, eq=False)
class Bounded(Pair):
    data: str
    low: str
    high: str


def _split(graph: Graph, layer: Layer) -> tuple[str, str] | None:
    """A Max's or Min's data, and its bound of one element."""
    for data, bound in (layer.inputs, layer.inputs[::-1]) if len(layer.inputs) == 2 else ():
        shape = graph.tensors[bound].shape
        rank = graph.tensors[data].rank or 0
        if (
            shape is not None
            and set(shape) <= {1}
            and len(shape) <= rank
            and not graph.constant(data)
        ):
            return data, bound
    return None


def _match(graph: Graph, second: Layer) -> Bounded | None:
    outer = _split(graph, second)
    first = outer and graph.plain_producer(outer[0], {_OTHER[second.op]})
    inner = first and _split(graph, first)
    if not (outer and first and inner):
        return None
    dtype = graph.tensors[inner[0]].dtype
    if not dtype or (dtype == dtypes.DOUBLE and graph.opset < 12):
        return None  # an old Clip has fp32 bounds, or no kernel for doubles
    low, high = (inner[1], outer[1]) if first.op == "Max" else (outer[1], inner[1])
    return Bounded(graph, [first, second], inner[0], low, high)


@guard("Both bounds are constants")
def _constant_bounds(site: Bounded) -> Reason | None:
    by_op = {layer.op: layer for layer in site.layers}
    wanted = [(by_op["Max"], "lower bound", site.low), (by_op["Min"], "upper bound", site.high)]
    return unless_constant(site.graph, wanted, small=True)


@guard("The lower bound is not above the upper", after=[_constant_bounds])
def _ordered(site: Bounded) -> Reason | None:
    low, high = site.graph.scalar(site.low), site.graph.scalar(site.high)
    if low is None or high is None or low <= high:
        return None
    return Reason(
        "empty-range",
        Text(
            "{site.layers} have the lower bound {low:g} and the upper bound {high:g}, so every "
            "value comes out the same.",
            site=site,
            low=low,
            high=high,
        ),
        fix=Text("The bounds may be swapped by mistake. Swapping them back changes the results."),
        culprits=site.layers,
        cause=Text("the bounds are the wrong way round"),
    )


def _build(draft: Draft, site: Bounded) -> Edit:
    first, low, high = site.first, draft.scalar(site.low), draft.scalar(site.high)
    clip = draft.new_layer(first.name, "Clip", [site.data], site.last.outputs[0], min=low, max=high)
    return Edit(site.layers, [clip._replace(id=first.id)])


MAX_MIN_TO_CLIP = Rule(
    name="max-min-to-clip",
    title="Max and Min to Clip",
    about="A Max and a Min, in either order and each by one constant, become a Clip.",
    tier=tiers.CLEAN_UP,
    roots=frozenset(_OTHER),
    match=_match,
    guards=(*EXCLUSIVE, _constant_bounds, _ordered, float_typed),
    build=_build,
    joins=(ops.named("Max Min"), ops.named("Min Max")),
)

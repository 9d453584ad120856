"""One layer into many: a reduction over several axes, for backends that reduce one at a time."""

from whyfuse.graph import Draft, Edit, Graph, Layer, Tensor, dtypes, ops
from whyfuse.graph.parameters import parameter_tensor, reduced_axes
from whyfuse.rewrite import Reason, Rule, Site, guard
from whyfuse.rewrite.guards import backend_has_rule, unknown_shape, unless_constant
from whyfuse.rules import tiers
from whyfuse.text import Text

_REPEATABLE = ops.named("ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd")


def _match(graph: Graph, reduce: Layer) -> Site | None:
    axes = reduced_axes(graph, reduce)
    given = graph.tensors[parameter_tensor(graph, reduce, "axes")].static_shape
    several = len(axes) > 1 if axes is not None else bool(given) and given not in ((0,), (1,))
    return Site(graph, [reduce]) if several else None


@guard("The axes are known")
def _axes_known(site: Site) -> Reason | None:
    graph, reduce = site.graph, site.host
    wanted = [(reduce, "axes", parameter_tensor(graph, reduce, "axes"))]
    reason = unless_constant(graph, wanted, small=True)
    if reason is None and graph.tensors[reduce.inputs[0]].rank is None:
        return unknown_shape(graph, reduce, reduce.inputs[0], "the number of axes")
    return reason


@guard("One axis at a time gives the same")
def _repeatable(site: Site) -> Reason | None:
    reduce = site.host
    rounds = reduce.op == "ReduceMean" and site.graph.data_type(reduce) not in dtypes.FLOATS
    if reduce.op in _REPEATABLE and not rounds:
        return None
    return Reason(
        "not-chainable",
        Text(
            "{reduce} is an integer mean, which each step would round again."
            if rounds
            else "{reduce} is a {reduce.op}, whose square, root, logarithm or absolute value each "
            "step would take again.",
            reduce=reduce,
        ),
        culprits=[reduce],
        cause=Text("{reduce.op} cannot be repeated", reduce=reduce),
    )


def _build(draft: Draft, site: Site) -> Edit:
    reduce = site.host
    axes, keepdims = reduced_axes(draft, reduce), reduce.attrs.get("keepdims", 1)
    source, result = reduce.inputs[0], reduce.outputs[0]
    shape = list(draft.tensors[source].shape or ())
    assert axes
    chain = []
    for step, original in enumerate(axes):
        axis = original if keepdims else original - step
        shape[axis : axis + 1] = [1] if keepdims else []
        name, target = f"{reduce.name}:axis{original}", result
        if original != axes[-1]:
            target = draft.new_tensor(name, Tensor(draft.tensors[result].dtype, tuple(shape)))
        layer = draft.new_layer(name, reduce.op, [source], target, axes=[axis], keepdims=keepdims)
        chain.append(layer._replace(sources=reduce.sources, half=reduce.half))
        source = target
    return Edit([reduce], [chain[0]._replace(id=reduce.id), *chain[1:]])


CHAIN_REDUCE = Rule(
    name="chain-reduce",
    title="Chain a Reduce",
    about="A reduction over several axes becomes a chain of reductions over one.",
    phase="subgraph",
    tier=tiers.FUSE,
    roots=ops.REDUCTIONS,
    match=_match,
    guards=(backend_has_rule, _axes_known, _repeatable),
    build=_build,
)

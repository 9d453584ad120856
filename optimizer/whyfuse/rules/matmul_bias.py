"""A MatMul by a stored matrix and the Add of its bias become one layer."""

from dataclasses import dataclass

from whyfuse.graph import Draft, Edit, Graph, Layer
from whyfuse.graph.parameters import support_name
from whyfuse.rewrite import Reason, Rule, guard
from whyfuse.rewrite.guards import EXCLUSIVE, float_typed
from whyfuse.rewrite.pairs import Pair
from whyfuse.rules import tiers
from whyfuse.text import Name, Text, format_shape


@dataclass(slots=True, eq=False)
class Biased(Pair):
    bias: str


def _match(graph: Graph, add: Layer) -> Biased | None:
    for data, bias in (add.inputs, add.inputs[::-1]):
        matmul = graph.plain_producer(data, {"MatMul"})
        if matmul and graph.tensors[bias].is_stored and support_name(graph, matmul) != "MatMul":
            return Biased(graph, [matmul, add], bias)
    return None


@guard("The bias has one value for each column")
def _per_column(site: Biased) -> Reason | None:
    tensors = site.graph.tensors
    weight, shape = tensors[site.host.inputs[1]].shape, tensors[site.bias].shape
    rank = tensors[site.host.outputs[0]].rank or 1
    if (
        weight
        and shape
        and shape[-1] == weight[1]
        and set(shape[:-1]) <= {1}
        and len(shape) <= rank
    ):
        return None
    return Reason(
        "not-per-channel",
        Text(
            "{bias} has the shape {shape}, but a bias has one value for each column of the "
            "{weight} matrix.",
            bias=Name(site.bias),
            shape=format_shape(shape),
            weight=format_shape(weight),
        ),
        brief=Text("{shape}", shape=format_shape(shape)),
        fix=Text("Store it with one value a column. If its rows differ, that changes the results."),
        culprits=[site.guest],
        tensor=site.bias,
        cause=Text("the operand is not one value a column"),
    )


def _build(draft: Draft, site: Biased) -> Edit:
    matmul = site.host
    # Before opset 7, a Gemm does not broadcast its bias unasked.
    is_gemm = draft.tensors[matmul.inputs[0]].rank == 2 and draft.opset >= 7
    layer = matmul._replace(
        op="Gemm" if is_gemm else "FullyConnected",
        inputs=(*matmul.inputs, site.bias),
        outputs=site.guest.outputs,
    )
    return Edit(site.layers, [layer.made_of("composite", site.layers)])


FUSE_MATMUL_BIAS = Rule(
    name="fuse-matmul-bias",
    title="Fuse MatMul and bias",
    about="A MatMul by a stored matrix and the Add of a bias become a Gemm or, for more than two "
    "axes, a FullyConnected.",
    tier=tiers.PATTERNS,
    roots=frozenset({"Add"}),
    match=_match,
    guards=(*EXCLUSIVE, _per_column, float_typed),
    build=_build,
    joins=(frozenset({"MatMul"}), frozenset({"Add"})),
)

"""The pattern of most fusions: one layer and the next, perhaps with a third in their way."""

from collections.abc import Container
from dataclasses import dataclass

from whyfuse.graph import Graph, Layer, ops
from whyfuse.rewrite.rule import Reason, Site, guard
from whyfuse.text import Text

# Layers across which a reader of the graph would still expect two others to fuse.
SEE_THROUGH = ops.RESHAPES | ops.named("Transpose Identity Dropout Cast MaxPool Convert")


@dataclass(slots=True, eq=False)
class Pair(Site):
    """`last` would be fused into `first`. Any layer between them is in the way."""

    @property
    def guest(self) -> Layer:
        return self.last

    @property
    def headline(self) -> Text:
        return Text("{site.guest.op} was not fused into {site.host}", site=self)


def feeding(
    graph: Graph, tensor: str, among: Container[str], through: Container[str] = SEE_THROUGH
) -> list[Layer]:
    """The layer of these ops that makes a tensor, and then the one in between, if any."""
    layer = graph.producer(tensor)
    if layer is None or layer.outputs[0] != tensor:
        return []
    if layer.op in among:
        return [layer]
    if layer.op in through and (before := feeding(graph, layer.inputs[0], among, ())):
        return [*before, layer]
    return []


@guard("Nothing stands between them")
def adjacent(site: Pair) -> Reason | None:
    if len(site.layers) == 2:
        return None
    between, guest = site.layers[1], site.guest
    if between.kind == "convert":
        half, single = (site.first, site.last) if site.first.half else (site.last, site.first)
        return Reason(
            "type-mismatch",
            Text(
                "{half} runs in fp16 but {single} in fp32, so a convert stands between them.",
                half=half,
                single=single,
            ),
            brief=Text("a convert does"),
            fix=Text("Run both in one precision, which changes the results by rounding."),
            culprits=[single],
            cause=Text("one runs in fp16 and the other in fp32"),
        )
    moves_data = between.op in SEE_THROUGH - {"Cast", "MaxPool"}
    keeps_order = guest.op in ops.named("Relu Clip Sigmoid HardSigmoid Tanh Softplus")
    harmless = guest.op in ops.ACTIVATIONS and (
        moves_data or (between.op == "MaxPool" and keeps_order)
    )
    return Reason(
        "layer-in-between",
        Text(
            "The {between.op} {between} stands between {site.first} and {site.last}.",
            between=between,
            site=site,
        ),
        brief=Text("{between.op} does", between=between),
        fix=Text(
            "Swap {guest} and {between} in the model. "
            + (
                "It then computes the same."
                if harmless
                else "That changes what it computes, unless the two are adapted to each other."
            ),
            guest=guest,
            between=between,
        ),
        culprits=[between],
        cause=Text("{between.op} stands in between", between=between),
    )


def absorbing(host: Layer, guest: Layer) -> tuple[str, ...]:
    """What the host has absorbed once it takes in the guest."""
    return (*host.absorbed, guest.op, *guest.absorbed)

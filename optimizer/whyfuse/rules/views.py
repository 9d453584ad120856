"""A Reshape moves no data, so a backend can let its readers see the tensor in the new shape."""

from dataclasses import dataclass

from whyfuse.graph import Graph, Layer, ops
from whyfuse.rewrite import Reason, Rule, Site, guard
from whyfuse.rewrite.edits import deletion
from whyfuse.rewrite.guards import (
    EXCLUSIVE,
    backend_has_rule,
    same_backend,
    same_subgraph,
    unless_constant,
)
from whyfuse.rules import tiers
from whyfuse.text import Text


@dataclass(slots=True, eq=False)
class Reshaped(Site):
    @property
    def host(self) -> Layer:
        return self.last


def _match(graph: Graph, reshape: Layer) -> Reshaped | None:
    producer = graph.producer(reshape.inputs[0])
    if producer is None or producer.kind != "compute" or producer.outputs != reshape.inputs[:1]:
        return None
    is_sizes = graph.tensors[reshape.inputs[0]].elements is not None
    return None if is_sizes or producer.op in ops.RESHAPES else Reshaped(graph, [producer, reshape])


@guard("The new shape is fixed")
def _fixed_shape(site: Reshaped) -> Reason | None:
    return unless_constant(site.graph, [(site.last, "target", site.last.input(1))])


@guard("The reshaped tensor is not a model output")
def _not_an_output(site: Reshaped) -> Reason | None:
    outputs = [x for x in site.graph.readers(site.last.outputs[0]) if x.kind == "output"]
    if not outputs:
        return None
    return Reason(
        "graph-output",
        Text(
            "{site.last} writes the model output {outputs}, which needs a buffer of its own.",
            site=site,
            outputs=outputs,
        ),
        culprits=outputs,
        tensor=site.last.outputs[0],
        cause=Text("the Reshape writes a model output"),
    )


REMOVE_RESHAPE = Rule(
    name="remove-reshape",
    title="Remove Reshape",
    about="A Reshape, Flatten, Squeeze or Unsqueeze is removed, and its readers see its producer's "
    "output in the new shape.",
    phase="subgraph",
    tier=tiers.DELETE,
    roots=ops.RESHAPES,
    match=_match,
    guards=(
        same_backend,
        same_subgraph,
        backend_has_rule,
        *EXCLUSIVE,
        _fixed_shape,
        _not_an_output,
    ),
    build=lambda draft, site: deletion(draft, site.last),
)

"""Equal Transposes, or equal Reshapes, of one tensor are computed once."""

from collections.abc import Hashable
from dataclasses import dataclass

from whyfuse.graph import Draft, Edit, Graph, Layer, ops
from whyfuse.graph.parameters import permutation
from whyfuse.rewrite import Rule, Site
from whyfuse.rules import tiers


@dataclass(slots=True, eq=False)
class Siblings(Site):
    survivors: dict[str, Layer]  # by the output of each layer that goes


def _effect(graph: Graph, layer: Layer) -> Hashable:
    """Equal for layers that do the same to one tensor; None if that is not known."""
    if layer.op == "Transpose":
        perm = permutation(graph, layer)
        return perm and ("order", perm)
    shape = graph.tensors[layer.outputs[0]].shape
    if shape is not None and not any(str(size).startswith("?") for size in shape):
        return "shape", shape
    given = (
        value.tobytes() if (value := graph.peek(n)) is not None else n for n in layer.inputs[1:]
    )
    return layer.op, tuple(layer.attrs.items()), *given


def _match(graph: Graph, producer: Layer) -> Siblings | None:
    # Starting from the producer sorts all its readers at once; from each reader that is quadratic.
    for tensor in producer.outputs:
        if len(graph.reader_ids.get(tensor, ())) < 2:
            continue
        firsts: dict[Hashable, Layer] = {}
        survivors: dict[str, Layer] = {}
        layers: dict[int, Layer] = {}
        for layer in graph.readers(tensor):
            is_candidate = layer.op == "Transpose" or layer.op in ops.RESHAPES
            if is_candidate and not layer.body and layer.inputs[0] == tensor:
                effect = _effect(graph, layer)
                first = firsts.setdefault(effect, layer)
                # A survivor that waits on computed sizes might wait on its sibling's readers.
                waits = set(graph.producers_of(first)) - set(graph.producers_of(layer))
                if effect and first is not layer and not waits:
                    survivors[layer.outputs[0]] = first
                    layers |= {first.id: first, layer.id: layer}
        if survivors:
            return Siblings(graph, list(layers.values()), survivors)
    return None


def _build(_: Draft, site: Siblings) -> Edit:
    sources: dict[int, set[int]] = {}
    for layer in site.layers:
        first = site.survivors.get(layer.outputs[0], layer)
        sources.setdefault(first.id, set()).update(layer.sources)
    kept = [
        x._replace(sources=tuple(sorted(sources[x.id]))) for x in site.layers if x.id in sources
    ]
    redirect = {name: first.outputs[0] for name, first in site.survivors.items()}
    return Edit(site.layers, kept, redirect)


SQUASH_SIBLINGS = Rule(
    name="squash-siblings",
    title="Squash equal siblings",
    about="Of the Transposes or Reshapes that do the same to one tensor, one is kept.",
    tier=tiers.LAST,
    roots=None,
    fused_roots=True,
    match=_match,
    build=_build,
)

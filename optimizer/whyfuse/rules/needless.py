"""Layers that do nothing, or nothing that anybody reads."""

from whyfuse.graph import Draft, Edit, Graph, Layer, ops
from whyfuse.graph.tensor import UNNAMED
from whyfuse.onnx_io.symbolic import broadcast
from whyfuse.rewrite import Reason, Rule, Site, guard
from whyfuse.rewrite.edits import bypass
from whyfuse.rewrite.guards import unknown_shape
from whyfuse.rules import tiers
from whyfuse.text import Text, format_shape


def _match_dead(graph: Graph, layer: Layer) -> Site | None:
    for name in layer.outputs:
        if graph.reader_ids.get(name):
            return None
    return Site(graph, [layer]) if layer.kind == "compute" else None


REMOVE_DEAD_LAYERS = Rule(
    name="remove-dead-layers",
    title="Remove dead layers",
    about="A layer whose outputs nothing reads is removed.",
    tier=tiers.CLEAN_UP,
    roots=None,
    fused_roots=True,
    match=_match_dead,
    build=lambda _, site: Edit(site.layers),
)


def _match_identity(graph: Graph, layer: Layer) -> Site | None:
    given, result = graph.tensors[layer.inputs[0]], graph.tensors[layer.outputs[0]]
    if layer.op == "Cast":
        changes_nothing = bool(given.dtype) and given.dtype == result.dtype
    elif layer.op == "Transpose":
        perm = layer.attrs.get("perm")
        changes_nothing = perm is not None and list(perm) == sorted(perm)
    elif layer.op in ops.RESHAPES or layer.op == "Expand":
        changes_nothing = given.shape is not None and given.shape == result.shape
    else:
        changes_nothing = True
    return Site(graph, [layer]) if changes_nothing else None


@guard("A Dropout is not training, and its mask is not read")
def _drops_nothing(site: Site) -> Reason | None:
    graph, layer = site.graph, site.host
    if layer.op != "Dropout":
        return None
    training = graph.scalar(layer.input(2)) != 0 if layer.input(2) else False
    if training or not layer.attrs.get("is_test", graph.opset >= 7):
        return Reason(
            "training-mode",
            Text("{layer} may be in training mode, where it zeroes values at random.", layer=layer),
            fix=Text("Export the model in evaluation mode, which changes what it computes."),
            culprits=[layer],
            cause=Text("the Dropout may be training"),
        )
    if readers := [x for mask in layer.outputs[1:] for x in graph.readers(mask)]:
        return Reason(
            "fan-out",
            Text("The mask of {layer} is read by {readers}.", layer=layer, readers=readers),
            fix=Text("Outside training the mask is all true, and a constant would do as well."),
            culprits=readers,
            tensor=layer.outputs[1],
            cause=Text("the Dropout's mask is read"),
        )
    return None


REMOVE_IDENTITY = Rule(
    name="remove-identity",
    title="Remove identities",
    about="Identity, Dropout outside training, and a Cast, Transpose, Reshape or Expand that "
    "changes nothing are removed.",
    tier=tiers.CLEAN_UP,
    roots=ops.RESHAPES | ops.named("Identity Dropout Cast Transpose Expand"),
    match=_match_identity,
    guards=(_drops_nothing,),
    build=lambda _, site: bypass(site.host),
)


def _match_expand(graph: Graph, reader: Layer) -> Site | None:
    # Sum, Max and their like broadcast only from opset 8, and the others from 7.
    for name in reader.inputs if graph.opset >= 8 else ():
        if expand := graph.plain_producer(name, {"Expand"}):
            return Site(graph, [expand, reader])
    return None


@guard("Broadcasting gives the same shape without it")
def _broadcasts_anyway(site: Site) -> Reason | None:
    graph, (expand, reader) = site.graph, site.layers
    result = graph.tensors[reader.outputs[0]].shape
    shapes = []
    for name in reader.reading({expand.outputs[0]: expand.inputs[0]}).inputs:
        shape = graph.tensors[name].shape
        if shape is None:
            return unknown_shape(graph, reader, name, "the shapes of its operands")
        shapes.append(shape)
    without = broadcast(*shapes)
    if without == result:
        return None
    if result is None or any(str(size).startswith(UNNAMED) for size in (*result, *without)):
        return unknown_shape(graph, expand, expand.outputs[0], "the expanded shape")
    return Reason(
        "changes-shape",
        Text(
            "Without {expand}, {reader} would give {without} and not {result}.",
            expand=expand,
            reader=reader,
            without=format_shape(without),
            result=format_shape(result),
        ),
        culprits=[expand],
        cause=Text("the Expand sets the result's shape"),
    )


def _read_unexpanded(draft: Draft, site: Site) -> Edit:
    expand, reader = site.layers
    if draft.reader_count(expand.outputs[0]) == 1:
        return bypass(expand)
    return Edit([reader], [reader.reading({expand.outputs[0]: expand.inputs[0]})])


REMOVE_EXPAND = Rule(
    name="remove-expand",
    title="Remove Expand",
    about="An elementwise layer reads the input of an Expand, if it would broadcast that anyway.",
    tier=tiers.LOCAL,
    roots=ops.BROADCASTING,
    match=_match_expand,
    guards=(_broadcasts_anyway,),
    build=_read_unexpanded,
)

"""Layers whose values are known before a run become constants."""

from whyfuse import limits
from whyfuse.graph import Draft, Edit, Graph, Layer, dtypes, ops
from whyfuse.onnx_io.evaluate import bytes_past_limit
from whyfuse.rewrite import Reason, Rule, Site, guard
from whyfuse.rewrite.guards import unknown_shape
from whyfuse.rules import tiers
from whyfuse.text import Name, Text, format_bytes

_READ_SIZES = ops.named("Shape Size")
_CARRY_WEIGHTS = ops.RESHAPES | ops.named("Transpose Identity Cast")


def _match(graph: Graph, layer: Layer) -> Site | None:
    if layer.kind != "compute" or not layer.outputs:
        return None
    result = graph.tensors[layer.outputs[0]]
    # Shape arithmetic can be known though its inputs are not.
    from_sizes = result.value and (result.dtype in dtypes.INDICES or result.dtype == dtypes.BOOL)
    if not from_sizes and layer.op not in _READ_SIZES:
        for name in layer.inputs:
            if name and (name in graph.producer_ids or graph.tensors[name].value is None):
                return None
    return None if result.container or layer.op == "Dropout" else Site(graph, [layer])


def _is_opaque(layer: Layer) -> bool:
    return layer.op in ops.RANDOM or layer.op in ops.CONTROL_FLOW or "::" in layer.op


@guard("It is known to give the same on every run")
def _repeatable(site: Site) -> Reason | None:
    layer = site.host
    if not _is_opaque(layer):
        return None
    is_random = layer.op in ops.RANDOM
    return Reason(
        "random" if is_random else "unknown-op",
        Text(
            "{layer} draws new numbers on every run."
            if is_random
            else "whyfuse does not look inside {layer} ({op}), which may give something else on "
            "every run.",
            layer=layer,
            op=Name(layer.op_type),
        ),
        fix=Text("Store its result in the model, which changes what it computes if that varies."),
        culprits=[layer],
        cause=Text("{op} may differ from run to run", op=Name(layer.op_type)),
    )


@guard("The sizes that it depends on are known")
def _sizes_known(site: Site) -> Reason | None:
    graph, layer = site.graph, site.host
    unknown = [name for name in layer.outputs if name and not graph.tensors[name].value]
    if not unknown or _is_opaque(layer) or _not_huge.check(site):
        return None
    tensor = layer.inputs[0] if layer.op in _READ_SIZES else unknown[0]
    return unknown_shape(graph, layer, tensor, "every size")


@guard("It does not dequantize the weights of a quantized layer")
def _not_quantized_weights(site: Site) -> Reason | None:
    graph, layer = site.graph, site.host
    if layer.op != "DequantizeLinear":
        return None
    for reader in graph.readers(layer.outputs[0]):
        while reader.op in _CARRY_WEIGHTS and (after := graph.only_reader(reader.outputs[0])):
            reader = after
        computed = (name for name in reader.inputs if not graph.tensors[name].value)
        if any(graph.plain_producer(name, {"DequantizeLinear"}) for name in computed):
            return Reason(
                "quantized-weights",
                Text(
                    "{layer} gives weights to {reader}, whose data is quantized too. A backend "
                    "needs them in their quantized form.",
                    layer=layer,
                    reader=reader,
                ),
                culprits=[reader],
                cause=Text("the weights stay quantized"),
            )
    return None


@guard("The result is not huge")
def _not_huge(site: Site) -> Reason | None:
    tensors, layer = site.graph.tensors, site.host
    size = bytes_past_limit(
        map(tensors.__getitem__, layer.inputs), map(tensors.__getitem__, layer.outputs)
    )
    if not size:
        return None
    return Reason(
        "too-large",
        Text(
            "{layer} would become a constant of {size}, and the limit is {limit}.",
            layer=layer,
            size=format_bytes(size),
            limit=format_bytes(limits.FOLDED_BYTES),
        ),
        brief=Text("{size}", size=format_bytes(size)),
        culprits=[layer],
        cause=Text("the result is too large"),
    )


def _build(draft: Draft, site: Site) -> Edit:
    return Edit(site.layers, constants={n: draft.value(n) for n in site.host.outputs if n})


FOLD_CONSTANTS = Rule(
    name="fold-constants",
    title="Fold constants",
    about="A layer whose inputs are all constants, and shape arithmetic whose sizes are known, "
    "become constants.",
    tier=tiers.CLEAN_UP,
    roots=None,
    match=_match,
    guards=(_repeatable, _sizes_known, _not_quantized_weights, _not_huge),
    build=_build,
)

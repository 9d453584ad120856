"""An activation runs inside the kernel of the layer before it."""

from whyfuse.graph import Draft, Edit, Graph, Layer, dtypes, ops
from whyfuse.graph.parameters import RUNTIME, parameter, parameter_tensor, support_name
from whyfuse.rewrite import Reason, Rule, guard
from whyfuse.rewrite.guards import (
    EXCLUSIVE,
    backend_has_rule,
    cases_for_type,
    same_backend,
    same_subgraph,
    unless_constant,
)
from whyfuse.rewrite.pairs import Pair, absorbing, adjacent, feeding
from whyfuse.rewrite.quantization import unless_same_quantization
from whyfuse.rules import tiers
from whyfuse.text import Text

HOSTS = ops.ARITHMETIC | ops.named(
    "Conv Gemm MatMul FullyConnected BatchNormalization Sum AddMulAdd"
)


def _compiled_host(graph: Graph, activation: Layer) -> list[Layer]:
    """A host that another subgraph has compiled in. It cannot fuse, and the guards say why."""
    tensor = activation.inputs[0]
    whole = graph.producer(tensor)
    if not (whole and whole.body and whole.body.kind == "precompiled"):
        return []
    if graph.subgraph_of.get(whole.id) == graph.subgraph_of.get(activation.id):
        return []
    parts = (x for x in whole.parts() if x.outputs[0] == tensor and x.op in HOSTS)
    return [part._replace(id=whole.id) for part in parts]


def _match(graph: Graph, activation: Layer) -> Pair | None:
    before = feeding(graph, activation.inputs[0], HOSTS) or _compiled_host(graph, activation)
    if not before or support_name(graph, before[0]) == "MatMul":  # it has no weights
        return None
    return Pair(graph, [*before, activation])


@guard(
    "{site.backend} can fuse {site.guest.op}",
    "The backend can fuse this activation",
    [backend_has_rule],
)
def _supported(site: Pair) -> Reason | None:
    cases, guest = cases_for_type(site), site.guest
    if not cases or any(not case.activations or guest.op in case.activations for case in cases):
        return None
    host = support_name(site.graph, site.host)
    if site.host.holds("quantized"):
        host = f"quantized {host}"
    fusable = sorted({op for case in cases for op in case.activations})
    return Reason(
        "unsupported-activation",
        Text(
            "{site.backend} fuses only {fusable:all} into {host}, not the {guest.op} {guest}.",
            site=site,
            fusable=fusable,
            host=host,
            guest=guest,
        ),
        fix=Text(
            "Use {fusable:or} in the model, which changes what it computes, or a backend that "
            "fuses {guest.op}.",
            fusable=fusable,
            guest=guest,
        ),
        culprits=[guest],
        cause=Text(
            "{site.backend} cannot fuse {guest.op} into {host}", site=site, guest=guest, host=host
        ),
    )


@guard("{site.host.op} has no activation yet", "The layer has no activation yet")
def _not_yet_fused(site: Pair) -> Reason | None:
    body = site.host.body
    if body is None or body.kind != "activation":
        return None
    return Reason(
        "already-fused",
        Text(
            "{site.host} already took in the {first.op} {first}, and a kernel applies only one "
            "activation.",
            site=site,
            first=body.layers[-1],
        ),
        brief=Text("it has {first.op}", first=body.layers[-1]),
        fix=Text(
            "Where the two amount to one, as Relu and Clip do, write that one in the model. It "
            "then computes the same."
        ),
        culprits=[site.host],
        cause=Text("the layer already has an activation"),
    )


@guard("The activation's parameters are constants")
def _fixed_bounds(site: Pair) -> Reason | None:
    graph, guest = site.graph, site.guest
    if guest.op != "Clip" or RUNTIME not in (parameter(graph, guest, k) for k in ("min", "max")):
        return None
    bounds = (("lower bound", "min"), ("upper bound", "max"))
    wanted = [(guest, role, parameter_tensor(graph, guest, key)) for role, key in bounds]
    return unless_constant(graph, wanted, small=True)


@guard("Their types match")
def _same_type(site: Pair) -> Reason | None:
    tensors, host, guest = site.graph.tensors, site.host, site.guest
    made, result = tensors[host.outputs[0]], tensors[guest.outputs[0]]
    # A quantized layer that hands its sums to the activation unrounded is rounded once, after it.
    unrounded = host.holds("quantized") and not made.quantization
    if made.dtype == result.dtype or unrounded or len(site.layers) > 2:
        return None
    types = [dtypes.name_of(tensor.dtype) for tensor in (made, result)]
    return Reason(
        "type-mismatch",
        Text(
            "{host} gives {types[0]} but {guest} gives {types[1]}, and a kernel has one type.",
            host=host,
            guest=guest,
            types=types,
        ),
        brief=Text("{types}", types=types),
        fix=Text("Quantize both to one type, which changes the results by rounding."),
        culprits=[guest],
        cause=Text("the types differ: {types}", types=types),
    )


@guard("Their scales and zero points match")
def _same_quantization(site: Pair) -> Reason | None:
    given, result = (site.graph.tensors[x.outputs[0]].quantization for x in (site.host, site.guest))
    return unless_same_quantization(site.host, site.guest, given, result)


def _build(draft: Draft, site: Pair) -> Edit:
    host, guest = site.host, site.guest
    fused = host._replace(
        outputs=(*guest.outputs, *host.outputs[1:]),
        absorbed=(*host.absorbed, guest.op) if guest.body else absorbing(host, guest),
    )
    return Edit(site.layers, [fused.made_of("activation", site.layers)])


FUSE_ACTIVATION = Rule(
    name="fuse-activation",
    title="Fuse activation",
    about="An activation runs inside the Conv, Gemm, FullyConnected, BatchNormalization, Add, Sub, "
    "Mul or Div before it.",
    phase="subgraph",
    tier=tiers.FUSE,
    roots=ops.ACTIVATIONS,
    fused_roots=True,
    match=_match,
    guards=(
        adjacent,
        same_backend,
        same_subgraph,
        backend_has_rule,
        _supported,
        _not_yet_fused,
        *EXCLUSIVE,
        _fixed_bounds,
        _same_type,
        _same_quantization,
    ),
    build=_build,
    joins=(HOSTS, ops.ACTIVATIONS),
)

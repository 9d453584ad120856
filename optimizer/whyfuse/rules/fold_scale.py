"""A scale and shift for each channel folds into the weights of the layer before it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from whyfuse import limits
from whyfuse.graph import Constant, Draft, Edit, Graph, Layer, dtypes, ops
from whyfuse.graph.dtypes import Array
from whyfuse.rewrite import Reason, Rule, guard
from whyfuse.rewrite.guards import EXCLUSIVE, float_typed, unknown_shape, unless_constant
from whyfuse.rewrite.pairs import SEE_THROUGH, Pair, absorbing, adjacent, feeding
from whyfuse.rules import tiers
from whyfuse.text import Name, Text, format_shape

_BATCH_NORM = "BatchNormalization"
_HOSTS = ops.named("Conv ConvTranspose Gemm BatchNormalization")
_NORM_ROLES = ("scale", "shift", "mean", "variance")


@dataclass(slots=True, eq=False)
class Scaling(Pair):
    operand: str = ""  # what a Mul or Add applies; a batch norm has its own inputs

    @property
    def headline(self) -> Text:
        return Text("{site.guest.op} was not folded into {site.host}", site=self)


def _has_room(before: list[Layer]) -> bool:
    return bool(before) and len(before[0].absorbed) < limits.FOLDS_INTO_ONE


def _match_batch_norm(graph: Graph, norm: Layer) -> Scaling | None:
    before = feeding(graph, norm.inputs[0], _HOSTS, SEE_THROUGH | ops.ACTIVATIONS)
    return Scaling(graph, [*before, norm]) if _has_room(before) else None


def _match_operand(graph: Graph, layer: Layer) -> Scaling | None:
    for data, operand in (layer.inputs, layer.inputs[::-1]):
        if graph.tensors[operand].is_stored and _has_room(host := feeding(graph, data, _HOSTS, ())):
            return Scaling(graph, [*host, layer], operand)
    return None


def _stored_inputs(layer: Layer) -> Iterator[tuple[Layer, str, str]]:
    roles = _NORM_ROLES if layer.op == _BATCH_NORM else ("weight", "bias")
    return ((layer, role, name) for role, name in zip(roles, layer.inputs[1:], strict=False))


@guard("The weights and the values to fold are constants")
def _constants(site: Scaling) -> Reason | None:
    guest = site.guest
    folded = [(guest, "operand", site.operand)] if site.operand else _stored_inputs(guest)
    return unless_constant(site.graph, [*_stored_inputs(site.host), *folded])


@guard("Batch norms use their stored statistics")
def _inference_mode(site: Scaling) -> Reason | None:
    for layer in (site.host, site.guest):
        if layer.op == _BATCH_NORM and (
            layer.attrs.get("training_mode")
            or any(layer.outputs[1:])
            or not layer.attrs.get("spatial", 1)
            or not layer.attrs.get("is_test", site.graph.opset >= 7)
        ):
            return Reason(
                "training-mode",
                Text("{layer} works out its statistics from each batch.", layer=layer),
                fix=Text(
                    "Export the model in evaluation mode. It then uses the stored statistics, "
                    "which changes what it computes."
                ),
                culprits=[layer],
                cause=Text("the batch norm is in training mode"),
            )
    return None


def _channels(graph: Graph, host: Layer) -> tuple[int, int] | None:
    """The number of channels that the host writes, and the rank of its output."""
    weight = graph.tensors[host.inputs[1]].static_shape
    if weight is None:
        return None
    if host.op == _BATCH_NORM:
        rank = graph.tensors[host.outputs[0]].rank
        return (weight[0], rank) if rank and len(weight) == 1 else None
    if len(weight) < 2:
        return None
    if host.op == "Gemm":
        return weight[0 if host.attrs.get("transB") else 1], 2
    return weight[0] if host.op == "Conv" else weight[1] * host.attrs.get("group", 1), len(weight)


@guard("There is one value for each channel")
def _per_channel(site: Scaling) -> Reason | None:
    graph, host = site.graph, site.host
    found = _channels(graph, host)
    if found is None:
        return unknown_shape(graph, host, host.outputs[0], "the number of channels")
    channels, rank = found
    for name in [site.operand] if site.operand else site.guest.inputs[1:]:
        shape = graph.tensors[name].static_shape
        if shape is None:
            continue  # then it is no constant, which the guard above reports
        lined_up = (1,) * (rank - len(shape)) + shape if site.operand else (1, *shape)
        rest = lined_up[:1] + lined_up[2:]
        if len(lined_up) > rank or lined_up[1:2] not in ((1,), (channels,)) or set(rest) != {1}:
            return Reason(
                "not-per-channel",
                Text(
                    "{name} has the shape {shape}, so it does not give one value to each of the "
                    "{channels} channels of {host}, as weights do.",
                    name=Name(name),
                    shape=format_shape(shape),
                    channels=channels,
                    host=host,
                ),
                brief=Text("{shape}", shape=format_shape(shape)),
                fix=Text("Use one value for each channel, which changes what the model computes."),
                culprits=[site.guest],
                tensor=name,
                cause=Text("the operand is not one value a channel"),
            )
    return None


@guard("The values are finite")
def _finite(site: Scaling) -> Reason | None:
    value = site.graph.peek(site.operand) if site.guest.op == "Mul" else None
    if value is None or value.dtype.kind != "f" or np.isfinite(value).all():
        return None
    return Reason(
        "not-finite",
        Text(
            "{name} holds an infinity or NaN, which in weights would spoil whole sums.",
            name=Name(site.operand),
        ),
        fix=Text("Use a large finite value instead, which changes what the model computes."),
        culprits=[site.guest],
        tensor=site.operand,
        cause=Text("the operand is not finite"),
    )


def _scale_and_shift(draft: Draft, site: Scaling, channels: int) -> Constant:
    """The guest as x · scale + shift: two rows, in double precision."""
    guest = site.guest
    epsilon = guest.attrs.get("epsilon", 1e-5)

    def compute(*arrays: Array) -> Array:
        given = [array.astype(np.float64).ravel() for array in arrays]
        rows = np.empty((2, channels))
        if guest.op == _BATCH_NORM:
            gamma, beta, mean, variance = given
            rows[0] = gamma / np.sqrt(variance + epsilon)
            rows[1] = beta - mean * rows[0]
        else:
            rows[0], rows[1] = (given[0], 0) if guest.op == "Mul" else (1, given[0])
        return rows

    names = [site.operand] if site.operand else guest.inputs[1:]
    return Constant(dtypes.DOUBLE, (2, channels), compute, [draft.value(name) for name in names])


def _scaled_weight(host: Layer, weight: Constant, affine: Constant) -> Constant:
    def compute(array: Array, rows: Array) -> Array:
        scale = rows[0].astype(np.promote_types(array.dtype, np.float32))
        if host.op == "ConvTranspose":  # inputs, outputs of a group, kernel
            groups = host.attrs.get("group", 1)
            grouped = array.reshape(groups, len(array) // groups, array.shape[1], -1)
            scaled = (grouped * scale.reshape(groups, 1, -1, 1)).reshape(array.shape)
        elif host.op == "Gemm" and not host.attrs.get("transB"):
            scaled = array * scale
        else:
            scaled = array * scale.reshape(-1, *[1] * (array.ndim - 1))
        return np.asarray(scaled)

    return Constant(weight.dtype, weight.shape, compute, [weight, affine])


def _shifted_bias(bias: Constant | None, beta: float, dtype: int, affine: Constant) -> Constant:
    channels = affine.shape[1:]
    if bias is None:
        return Constant(dtype, channels, lambda rows: rows[1], [affine])
    shape = (*bias.shape[:-1], *channels)  # a Gemm's bias may also vary by row
    return Constant(
        bias.dtype,
        shape,
        lambda old, rows: old.astype(np.float64) * beta * rows[0] + rows[1],
        [bias, affine],
    )


def _build(draft: Draft, site: Scaling) -> Edit:
    host, guest = site.host, site.guest
    channels = _channels(draft, host)
    assert channels
    affine = _scale_and_shift(draft, site, channels[0])
    weight_name, bias_name = host.inputs[1], host.input(2)
    weight = draft.value(weight_name)
    if guest.op != "Add":
        weight_name = draft.new_constant(
            f"{host.name}:weight", _scaled_weight(host, weight, affine)
        )
    if bias_name or guest.op != "Mul":
        old = draft.value(bias_name) if bias_name else None
        bias = _shifted_bias(old, host.attrs.get("beta", 1.0), weight.dtype, affine)
        bias_name = draft.new_constant(f"{host.name}:bias", bias)
    folded = host._replace(
        inputs=(host.inputs[0], weight_name, *filter(None, [bias_name]), *host.inputs[3:]),
        outputs=guest.outputs[:1],
        attrs=host.attrs.updated(beta=None) if "beta" in host.attrs else host.attrs,
        body=None,  # a Gemm that was a MatMul and an Add has outgrown those parts
        absorbed=absorbing(host, guest),
    )
    return Edit(site.layers, [folded])


@guard("It computes in a float type")
def _plain_float(site: Scaling) -> Reason | None:
    if not site.host.holds("quantized"):
        return float_typed.check(site)
    return Reason(
        "type-mismatch",
        Text("{site.host} is quantized, so its output is rounded before {site.guest}.", site=site),
        brief=Text("it is quantized"),
        fix=Text("Fold it in the float model, before quantizing. Results then change by rounding."),
        culprits=[site.host],
        cause=Text("the layer is quantized"),
    )


_GUARDS = (*EXCLUSIVE, _constants, _inference_mode, _per_channel, _plain_float)

FOLD_BATCH_NORM = Rule(
    name="fold-batch-norm",
    title="Fold batch norm",
    about="A BatchNormalization folds into the weights and bias of the Conv, ConvTranspose, Gemm "
    "or BatchNormalization before it.",
    tier=tiers.LOCAL,
    roots=frozenset({_BATCH_NORM}),
    match=_match_batch_norm,
    guards=(adjacent, *_GUARDS),
    build=_build,
    joins=(_HOSTS, frozenset({_BATCH_NORM})),
)

FOLD_MUL_ADD = Rule(
    name="fold-mul-add",
    title="Fold Mul and Add",
    about="A Mul or Add by one constant for each channel folds into the Conv, ConvTranspose, Gemm "
    "or BatchNormalization before it.",
    tier=tiers.LOCAL,
    roots=ops.named("Mul Add"),
    match=_match_operand,
    guards=(*_GUARDS, _finite),
    build=_build,
    joins=(_HOSTS, ops.named("Mul Add")),
)

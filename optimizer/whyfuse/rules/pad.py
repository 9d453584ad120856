"""A Pad becomes the padding of the Conv or pooling after it."""

from dataclasses import dataclass

import numpy as np

from whyfuse.graph import Attributes, Draft, Edit, Graph, Layer, Quantization, dtypes, ops
from whyfuse.graph.parameters import RUNTIME, parameter, parameter_tensor
from whyfuse.rewrite import Reason, Rule, guard
from whyfuse.rewrite.guards import (
    EXCLUSIVE,
    backend_has_rule,
    same_backend,
    same_subgraph,
    unknown_shape,
    unless_constant,
)
from whyfuse.rewrite.pairs import SEE_THROUGH, Pair, adjacent, feeding
from whyfuse.rewrite.quantization import (
    quantization_by,
    scales_and_zero_points,
    unless_same_quantization,
)
from whyfuse.rules import tiers
from whyfuse.text import Text, format_shape

_PAD = frozenset({"Pad"})
_HOSTS = ops.named("Conv MaxPool AveragePool")


@dataclass(slots=True, eq=False)
class Padded(Pair):
    @property
    def host(self) -> Layer:
        return self.last

    @property
    def guest(self) -> Layer:
        return self.first

    @property
    def headline(self) -> Text:
        return Text("Pad was not folded into {site.host}", site=self)

    @property
    def pad(self) -> Layer:
        """The Pad itself, which in a quantized layer is one of the parts."""
        return next(x for x in self.first.nested() if x.op == "Pad" and x.body is None)

    @property
    def shares_axes(self) -> bool:
        """Whether the Pad's axes are the host's, which a layer in between may move."""
        return not any(x.op in ops.RESHAPES or x.op == "Transpose" for x in self.layers[1:-1])

    def amounts(self) -> list[tuple[int, int]] | None:
        """Before and after, for each axis."""
        graph, pad = self.graph, self.pad
        pads, axes = parameter(graph, pad, "pads"), parameter(graph, pad, "axes")
        if pads is None or pads is RUNTIME or axes is RUNTIME:
            return None
        pairs = list(zip(pads, pads[len(pads) // 2 :], strict=False))
        rank = graph.tensors[pad.inputs[0]].rank
        if axes is None or not rank:
            return pairs if axes is None else None
        by_axis = {axis % rank: pair for axis, pair in zip(axes, pairs, strict=False)}
        return [by_axis.get(axis, (0, 0)) for axis in range(rank)]

    def total_pads(self) -> list[int]:
        """The host's `pads` with the Pad's added."""
        spatial = (self.amounts() or [])[2:] if self.shares_axes else []
        added = [before for before, _ in spatial] + [after for _, after in spatial]
        own = self.host.attrs.get("pads") or [0] * len(added)
        return [a + b for a, b in zip(added, own, strict=False)]


def _match(graph: Graph, host: Layer) -> Padded | None:
    before = feeding(graph, host.inputs[0], _PAD, SEE_THROUGH | ops.ACTIVATIONS)
    return (
        Padded(graph, [*before, host]) if before and host.inputs[0] not in host.inputs[1:] else None
    )


@guard("The amounts and the value are constants")
def _constants(site: Padded) -> Reason | None:
    graph, pad = site.graph, site.pad
    roles = {"pads": "amount", "value": "value", "axes": "axes"}
    wanted = [(site.first, role, parameter_tensor(graph, pad, key)) for key, role in roles.items()]
    reason = unless_constant(graph, wanted, small=True)
    if reason is None and site.amounts() is None:
        return unknown_shape(graph, site.first, pad.inputs[0], "the number of axes")
    return reason


def _quantizations(graph: Graph, layer: Layer) -> list[Quantization]:
    """For a quantized layer, first how it reads its data and last how it writes its result.

    The tensors cannot say: a model may dequantize with another scale than it quantized with.
    """
    parts = (x for x in layer.nested() if x.op in ("DequantizeLinear", "QuantizeLinear"))
    return [quantization_by(graph, part) for part in parts]


def _neutral_values(site: Padded) -> list[float]:
    """The values that a Pad may fill with: what the host's own padding counts as."""
    tensor = site.graph.tensors[site.pad.outputs[0]]
    dtype = dtypes.NUMPY[dtypes.FLOAT if site.first.half or not tensor.dtype else tensor.dtype]
    if site.host.op == "MaxPool":
        if dtype.kind in "iu":
            return [np.iinfo(dtype).min]
        return [-np.inf, float(np.finfo(dtype).min)] if dtype.kind == "f" else [-np.inf]
    if site.first.body or not site.host.holds("quantized"):
        return [0]
    values = scales_and_zero_points(_quantizations(site.graph, site.host)[0])
    return values[1] if values and len(values[1]) == 1 else [np.nan]


@guard(
    "It pads with what {site.host.op} pads with",
    "It pads with what the layer pads with",
    [_constants],
)
def _neutral_value(site: Padded) -> Reason | None:
    mode, value = (
        site.pad.attrs.get("mode", "constant"),
        parameter(site.graph, site.pad, "value", 0),
    )
    neutral = _neutral_values(site)
    if mode == "constant" and value in neutral:
        return None
    if mode != "constant":
        fills = f"in {mode} mode"
    elif value is not RUNTIME:
        fills = f"with {value:g}"
    elif _constants.check(site):
        return None
    else:
        fills = "with several values"
    return Reason(
        "pad-value",
        Text(
            "{site.first} pads {fills}, but the padding of {site.host} counts as {neutral:g}.",
            site=site,
            fills=fills,
            neutral=neutral[0],
        ),
        brief=Text("{fills}, not with {neutral:g}", fills=fills, neutral=neutral[0]),
        fix=Text(
            "Pad with the constant {neutral:g}, which changes the results at the borders.",
            neutral=neutral[0],
        ),
        culprits=[site.first],
        cause=Text("the Pad pads {fills}", fills=fills),
    )


def _pad_amount(site: Padded, problem: Text, cause: str) -> Reason:
    return Reason(
        "pad-amount",
        Text(
            "{site.first} {problem}, which the padding of {site.host} cannot do.",
            site=site,
            problem=problem,
        ),
        fix=Text(
            "Do that in a Slice or Pad of its own, before {site.first}. The model then "
            "computes the same, and the rest can fold.",
            site=site,
        ),
        culprits=[site.first],
        cause=Text(cause),
    )


@guard("It only adds to height, width and depth", after=[_constants, adjacent])
def _spatial(site: Padded) -> Reason | None:
    amounts = site.amounts() or []
    least = min((amount for pair in amounts for amount in pair), default=0)
    if least < 0:
        return _pad_amount(site, Text("crops by {n}", n=-least), "the Pad crops")
    if site.shares_axes and any(pair != (0, 0) for pair in amounts[:2]):
        return _pad_amount(
            site, Text("adds to the batch or channels"), "the Pad adds to the batch or channels"
        )
    return None


@guard("{site.host.op} can take more padding", "The layer can take more padding")
def _host_takes_it(site: Padded) -> Reason | None:
    host, attrs = site.host, site.host.attrs
    problem = None
    if attrs.get("auto_pad", "NOTSET") not in ("NOTSET", "VALID"):
        problem = f"works out its padding from the size of its input ({attrs['auto_pad']})"
    elif host.op != "Conv":
        kernel = attrs.get("kernel_shape", ()) * 2
        if any(pad >= size for pad, size in zip(site.total_pads(), kernel, strict=False)):
            problem = (
                f"would have the padding {site.total_pads()} round a window of "
                f"{format_shape(attrs['kernel_shape'])}, so some windows would hold nothing else"
            )
        elif attrs.get("ceil_mode") or set(attrs.get("dilations", ())) - {1}:
            problem = "has ceil_mode or dilations, and so treats padding differently from data"
        elif any(host.outputs[1:]):
            problem = "gives the positions of its maxima, which would shift"
        elif host.op == "AveragePool" and not attrs.get("count_include_pad"):
            leaves_out = any(attrs.get("pads", ())) or site.graph.opset < 7
            problem = (
                "leaves padding out of its average, but counts the Pad's" if leaves_out else None
            )
    if problem is None:
        return None
    return Reason(
        "pad-conflict",
        Text("{host} {problem}.", host=host, problem=problem),
        fix=Text("Give {host} all the padding itself. That can change the borders.", host=host),
        culprits=[host],
        cause=Text("the {host.op} {problem}", host=host, problem=problem),
    )


@guard("A quantized Pad keeps the type, scale and zero point")
def _same_quantization(site: Padded) -> Reason | None:
    graph, pad = site.graph, site.first
    if not pad.holds("quantized"):
        return None
    types = [dtypes.name_of(graph.tensors[x].dtype) for x in (pad.inputs[0], pad.outputs[0])]
    if types[0] != types[1]:
        return Reason(
            "type-mismatch",
            Text("{pad} reads {types[0]} but writes {types[1]}.", pad=pad, types=types),
            fix=Text("Quantize both to one type, which changes the results by rounding."),
            culprits=[pad],
            cause=Text("the Pad changes the type"),
        )
    given, *later = _quantizations(graph, pad) + _quantizations(graph, site.host)[:1]
    reasons = (unless_same_quantization(site.host, pad, given, each) for each in later)
    return next(filter(None, reasons), None)


def _with_attributes(layer: Layer, attrs: Attributes) -> Layer:
    """The layer, and the same op among its parts, with other attributes."""
    body = layer.body
    if body:
        parts = (_with_attributes(x, attrs) if x.op == layer.op else x for x in body.layers)
        body = body._replace(layers=tuple(parts))
    return layer._replace(attrs=attrs, body=body)


def _build(_: Draft, site: Padded) -> Edit:
    pad, host = site.layers
    counted = {"count_include_pad": 1} if host.op == "AveragePool" else {}
    attrs = host.attrs.updated(pads=site.total_pads(), auto_pad=None, **counted)
    padded = _with_attributes(host, attrs)._replace(
        inputs=(pad.inputs[0], *host.inputs[1:]), absorbed=("Pad", *host.absorbed)
    )
    return Edit(site.layers, [padded])


FOLD_PAD = Rule(
    name="fold-pad",
    title="Fold Pad",
    about="A Pad becomes the padding of the Conv, MaxPool or AveragePool after it.",
    phase="prepare",
    tier=tiers.FUSE,
    roots=_HOSTS,
    fused_roots=True,
    match=_match,
    guards=(
        adjacent,
        same_backend,
        same_subgraph,
        backend_has_rule,
        *EXCLUSIVE,
        _constants,
        _neutral_value,
        _spatial,
        _host_takes_it,
        _same_quantization,
    ),
    build=_build,
    joins=(_PAD, _HOSTS),
)

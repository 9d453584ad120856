"""Quantize and Dequantize become the types of the tensors that they wrap."""

from dataclasses import dataclass

from whyfuse.graph import Draft, Edit, Graph, Layer, dtypes, ops
from whyfuse.rewrite import Reason, Rule, Site, guard
from whyfuse.rewrite.edits import only_feeding
from whyfuse.rewrite.guards import EXCLUSIVE, unless_constant
from whyfuse.rules import tiers
from whyfuse.text import Text

_DEQUANTIZE, _QUANTIZE = frozenset({"DequantizeLinear"}), frozenset({"QuantizeLinear"})
# These may hand their sums to an activation unrounded, with one Quantize after both.
_ACCUMULATORS = ops.ARITHMETIC | ops.named("Conv Gemm MatMul FullyConnected")
_QUANTIZABLE = (ops.UNARY | ops.REDUCTIONS | ops.RESHAPES | ops.POOLS | _ACCUMULATORS) | ops.named(
    "ConvTranspose BatchNormalization InstanceNormalization LayerNormalization Softmax LogSoftmax"
    " PRelu Max Min Sum Concat Transpose Slice Gather Pad Resize Tile DepthToSpace SpaceToDepth"
)


@dataclass(slots=True, eq=False)
class Wrapped(Site):
    core: Layer
    dequantizers: list[Layer]
    quantizer: Layer | None

    @property
    def host(self) -> Layer:
        return self.core

    @property
    def inner(self) -> list[Layer]:
        return [self.core] if self.quantizer else []

    @property
    def headline(self) -> Text:
        return Text("{site.core} did not become a quantized layer", site=self)


def _quantizer(graph: Graph, layer: Layer) -> Layer | None:
    tensor = layer.outputs[0]
    return next(
        (x for x in graph.readers(tensor) if x.op in _QUANTIZE and x.inputs[0] == tensor), None
    )


def _match(graph: Graph, layer: Layer) -> Wrapped | None:
    first = graph.producer(layer.input(0))
    if not (first and first.body) and not any(
        graph.plain_producer(n, _DEQUANTIZE) for n in layer.inputs
    ):
        return None
    if layer.holds("quantized") or len(layer.outputs) != 1:
        return None
    takes_sums = layer.op in ops.ACTIVATIONS and first and first.holds("quantized")
    dequantizers = {}
    for name in layer.inputs:
        tensor = graph.tensors[name]
        if dequantizer := graph.plain_producer(name, _DEQUANTIZE):
            dequantizers[dequantizer.id] = dequantizer
        elif name in graph.producer_ids and tensor.dtype not in dtypes.INDICES and not takes_sums:
            return None
    quantizer = _quantizer(graph, layer)
    if quantizer is None:
        after = graph.only_reader(layer.outputs[0]) if layer.op in _ACCUMULATORS else None
        if not (after and after.op in ops.ACTIVATIONS and _quantizer(graph, after)):
            return None
    layers = [*dequantizers.values(), layer, *filter(None, [quantizer])]
    return Wrapped(graph, layers, layer, list(dequantizers.values()), quantizer)


@guard("The scales and zero points are constants")
def _fixed_scales(site: Wrapped) -> Reason | None:
    wrappers = [layer for layer in site.layers if layer is not site.core]
    roles = ("scale", "zero point")
    wanted = [(x, *each) for x in wrappers for each in zip(roles, x.inputs[1:], strict=False)]
    return unless_constant(site.graph, wanted)


def _build(draft: Draft, site: Wrapped) -> Edit:
    core, quantizer = site.core, site.quantizer
    # A Dequantize may serve several layers, so each gets a copy with an output of its own.
    parts, inner, outer = [], {}, {}
    for each in site.dequantizers:
        name = each.outputs[0]
        inner[name], outer[name] = draft.new_tensor(name, draft.tensors[name]), each.inputs[0]
        parts.append(each._replace(outputs=(inner[name],)))
    parts += [core.reading(inner), *filter(None, [quantizer])]
    layer = core.reading(outer)._replace(outputs=site.last.outputs)
    spare = [x for each in site.dequantizers for x in only_feeding(draft, each, core)]
    sources = {source for each in site.layers for source in each.sources}
    quantized = layer._replace(sources=tuple(sorted(sources))).made_of("quantized", parts)
    return Edit([*spare, core, *filter(None, [quantizer])], [quantized])


ABSORB_QUANTIZATION = Rule(
    name="absorb-quantization",
    title="Quantized layers",
    about="A layer between DequantizeLinear and QuantizeLinear becomes one layer that reads and "
    "writes the quantized tensors.",
    tier=tiers.QUANTIZED,
    roots=_QUANTIZABLE,
    fused_roots=True,
    match=_match,
    guards=(*EXCLUSIVE, _fixed_scales),
    build=_build,
    joins=(_DEQUANTIZE | _ACCUMULATORS, _QUANTIZE | _ACCUMULATORS),
)

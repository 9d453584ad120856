"""fp16: every fp32 layer that can safely compute in fp16 does."""

from collections.abc import Iterator

import numpy as np
from onnx import numpy_helper

from whyfuse.errors import ModelError
from whyfuse.graph import Draft, Graph, Layer, dtypes, ops
from whyfuse.graph.constant import SMALL
from whyfuse.graph.parameters import parameter
from whyfuse.onnx_io.load import Source
from whyfuse.options import Options
from whyfuse.stages.naming import layers_named
from whyfuse.stages.precision import switch_precision
from whyfuse.text import Name, Text, count
from whyfuse.trace import Stage

_WEIGHTED = ops.named("Conv ConvTranspose Gemm FullyConnected MatMul Gather LSTM GRU RNN")
_NORMALIZERS = ops.WIDE_INSIDE | ops.named(
    "InstanceNormalization GroupNormalization LpNormalization"
)
# Ops whose float inputs and outputs may all be fp16, and whose attributes name no type.
_CAN_BE_HALF = (
    (ops.UNARY | ops.BROADCASTING | ops.REDUCTIONS | ops.RESHAPES | ops.POOLS | ops.SOFTMAXES)
    | (_WEIGHTED | _NORMALIZERS)
    | ops.named(
        "Transpose Concat Split Slice Pad Tile Expand Identity Dropout GatherElements GatherND"
        " ScatterND ScatterElements DepthToSpace SpaceToDepth Resize Upsample PRelu LRN Attention"
        " BatchNormalization ArgMax ArgMin TopK Trilu Einsum Shape Size"
    )
) - {"Mod"}
# What these give is in fp16's range, whatever they are given.
_RESTORE_RANGE = _NORMALIZERS | ops.named("Softmax Sigmoid HardSigmoid Tanh Erf Sin Cos Attention")
# A value too small for fp16 matters only until it has kept one of these from seeing a zero.
_NEED_NONZERO = ops.named("Div Log")
_SMALLEST = float(np.finfo(np.float16).smallest_normal)
_EXACT_IN_FP16 = frozenset(dtypes.BY_NAME[name] for name in ("bool", "int8", "uint8", "float16"))


def reduce_to_fp16(graph: Graph, source: Source, options: Options) -> Stage:
    if not options.fp16:
        return Stage("fp16", graph, skipped=True)
    first = options.backends[0]
    if not first.profile.has_fp16:
        why = Text(
            "fp16 was not applied, because the first backend, {first.name}, has no fp16 layers.",
            first=first,
        )
        return Stage("fp16", graph, warnings=[why])
    kept, warnings = layers_named(graph, source, options.keep_fp32, "fp32 setting")
    half, kept_wide = _choose(graph, kept)
    if not half and kept_wide:
        warnings.append(
            Text(
                "fp16 was not applied: {layers} must stay in fp32, the first because {why}.",
                layers=count(len(kept_wide), "layer"),
                why=next(iter(kept_wide.values())),
            )
        )
    elif not half:
        warnings.append(Text("fp16 was not applied, because the model has no fp32 layer."))
    draft = Draft(graph)
    switch_precision(draft, half)
    return Stage("fp16", draft.snapshot(), draft.rewrites, kept_wide=kept_wide, warnings=warnings)


def _choose(graph: Graph, kept: dict[int, str]) -> tuple[list[int], dict[int, Text]]:
    """The layers to reduce, and why each other fp32 layer is not."""
    tensors = graph.tensors
    half: list[int] = []
    kept_wide: dict[int, Text] = {}
    # Tensors whose values fp16 may not hold: why, and whether only because they are tiny.
    unfit: dict[str, tuple[Text, bool]] = {}
    for layer in graph.order:
        types = {tensors[name].dtype for name in layer.inputs + layer.outputs}
        if layer.kind != "compute" or dtypes.FLOAT not in types:
            continue
        risks = [unfit[name] for name in layer.inputs if name in unfit]
        risks += _own_risks(graph, layer)
        if layer.id in kept:
            risks.append((Text("{layer} is set to stay in fp32", layer=layer), False))
        if risks:
            why, only_tiny = min(risks, key=lambda risk: risk[1])
            kept_wide[layer.id] = why
            if layer.op not in _RESTORE_RANGE and not (only_tiny and layer.op in _NEED_NONZERO):
                floats = (n for n in layer.outputs if tensors[n].dtype == dtypes.FLOAT)
                unfit |= dict.fromkeys(floats, (why, only_tiny))
        elif layer.holds("quantized") or dtypes.FLOAT16 in types:
            kept_wide[layer.id] = Text("the model itself sets the types of {layer}", layer=layer)
        elif layer.op not in _CAN_BE_HALF or _mixes_precisions(graph, layer):
            kept_wide[layer.id] = Text("{layer.op_type} is not reduced to fp16", layer=layer)
        else:
            half.append(layer.id)
    return half, kept_wide


def _mixes_precisions(graph: Graph, layer: Layer) -> bool:
    """Whether some of a layer's floats have to be fp32 whatever the others are."""
    if ops.float_slots_kept_wide(layer.op):
        return graph.data_type(layer) != dtypes.FLOAT
    return layer.op in (*_NORMALIZERS, "BatchNormalization") and any(layer.outputs[1:])


def _own_risks(graph: Graph, layer: Layer) -> Iterator[tuple[Text, bool]]:
    if layer.op in ("Cast", "CastLike"):
        origin = graph.tensors[layer.inputs[0]].dtype
        if origin not in _EXACT_IN_FP16 and origin != dtypes.FLOAT:
            why = "{layer} turns {type} values into floats, and fp16 is exact only up to 2048"
            yield Text(why, layer=layer, type=dtypes.name_of(origin)), False
    elif layer.op == "Range":
        yield Text("{layer} counts, which fp16 does exactly only up to 2048", layer=layer), False
    for name, value in _extreme_values(graph, layer):
        tiny = abs(value) < 1
        yield (
            Text(
                "{layer} uses {value:.3g}{name}, which is too {size} for fp16",
                layer=layer,
                value=value,
                name=Text(" from {name}", name=Name(name)) if name else "",
                size="small" if tiny else "large",
            ),
            tiny,
        )


def _extreme_values(graph: Graph, layer: Layer) -> Iterator[tuple[str, float]]:
    """The layer's constants and fill values that fp16 would turn into infinity or lose."""
    for part in (layer,) if layer.op in ops.WIDE_INSIDE else layer.nested():
        if part.op == "ConstantOfShape" and "value" in part.attrs:
            yield from _extreme("", numpy_helper.to_array(part.attrs["value"]))
        elif part.op == "Pad" and "value" in part.attrs:
            yield from _extreme("", np.float32(parameter(graph, part, "value")))
        for slot, name in enumerate(part.inputs):
            tensor = graph.tensors[name]
            stored = graph.constant(name) or tensor.default
            if stored is None or stored.dtype != dtypes.FLOAT:
                continue
            # A toggle does not read weights; they are checked when they are converted.
            if part.op in _WEIGHTED and stored.size > SMALL:
                continue
            try:
                array = stored.array()
            except ModelError:  # a run will report it
                continue
            # A bound beyond fp16's range binds nothing, and is written as fp16's largest number.
            if part.op == "Clip" and slot and np.all(array * (1 if slot == 2 else -1) > 1):
                continue
            yield from _extreme(name, array)


def _extreme(name: str, array: dtypes.Array | np.float32) -> Iterator[tuple[str, float]]:
    if array.dtype != np.float32 or not array.size:
        return
    if _SMALLEST <= float(abs(array).max()) <= dtypes.FP16_MAX:  # as nearly always
        return
    finite = np.where(np.isfinite(array), array, 0).ravel()
    peak = float(finite[np.abs(finite).argmax()])
    if abs(peak) > dtypes.FP16_MAX or 0 < abs(peak) < _SMALLEST:
        yield name, peak

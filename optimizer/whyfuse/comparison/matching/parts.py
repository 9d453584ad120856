"""Fused ops as the plain ops that they stand for, so that those can be found in another model."""

from collections.abc import Hashable
from typing import NamedTuple

from whyfuse.comparison.matching.weights import Fingerprints
from whyfuse.graph import Layer, ops
from whyfuse.graph.snapshot import peek

PREVIOUS = "\0"  # among a part's inputs: the result of the part before

_HOSTS = {"FusedConv": "Conv"} | dict.fromkeys(("Gemm", "FusedGemm", "FusedMatMul"), "MatMul")
_SKIP_NORMS = {
    "SkipLayerNormalization": ("LayerNormalization", 4),
    "SkipSimplifiedLayerNormalization": ("SimplifiedLayerNormalization", 3),
}


class Part(NamedTuple):
    op: str
    inputs: tuple[str, ...]
    attributes: dict[str, Hashable]


def parts_of(layer: Layer, prints: Fingerprints) -> list[Part]:
    """The last part gives the layer's outputs."""
    op = _HOSTS.get(layer.op_type, layer.op_type)
    inputs, attributes = layer.inputs, prints.attributes(op, layer)
    if op in ("Conv", "MatMul"):
        return _with_addend_and_activation(op, layer, attributes)
    if op in ("BiasGelu", "FastGelu") and layer.input(1):
        activation = Part(op.removeprefix("Bias"), (PREVIOUS,), attributes)
        return [Part("Add", inputs[:2], {}), activation]
    if op in _SKIP_NORMS:
        norm, bias_slot = _SKIP_NORMS[op]
        biased = [Part("Add", (inputs[0], bias), {})] if (bias := layer.input(bias_slot)) else []
        skip = Part("Add", (PREVIOUS if biased else layer.input(0), layer.input(1)), {})
        return [*biased, skip, Part(norm, (PREVIOUS, *inputs[2:bias_slot]), attributes)]
    if op == "Sum" and len(inputs) == 2:
        op = "Add"
    # Parameters that moved from attributes to inputs are compared alike in every opset.
    for key, slot in ops.parameter_slots(layer.op, prints.graph.opset).items():
        name = layer.input(slot)
        value = peek(prints.graph.tensors[name].value) if prints.is_constant(name) else None
        if value is not None and op != "Reshape":
            given = value.item() if value.size == 1 and key in ops.TYPED_LIKE_DATA else None
            attributes = {
                **attributes,
                key: tuple(value.ravel().tolist()) if given is None else given,
            }
            inputs = (*inputs[:slot], "", *inputs[slot + 1 :])
    if op == "Pad" and attributes.get("value") == 0:
        attributes = {key: value for key, value in attributes.items() if key != "value"}
    return [Part(op, inputs, attributes)]


def _with_addend_and_activation(
    op: str, layer: Layer, attributes: dict[str, Hashable]
) -> list[Part]:
    addend_slot = 3 if op == "Conv" else 2
    own = {k: v for k, v in attributes.items() if not k.startswith(("activation", "beta"))}
    parts = [Part(op, layer.inputs[:addend_slot], own)]
    if addend := layer.input(addend_slot):
        beta = {k: v for k, v in attributes.items() if k == "beta"}
        parts.append(Part("Add", (PREVIOUS, addend), beta))
    if activation := attributes.get("activation"):
        settings = {k: v for k, v in attributes.items() if k.startswith("activation_")}
        parts.append(Part(str(activation), (PREVIOUS,), settings))
    return parts

"""Raising nodes to a later opset, so that a model can use a fused op from that opset.

onnx.version_converter is not used: it needs the whole model with its weights, and gives no word
where an op's meaning changed. Here such an op sets a ceiling, and fused ops above it stay as parts.
"""

from collections.abc import Iterable

from whyfuse.graph import Draft, Graph, Layer, ops
from whyfuse.onnx_io.bodies import nodes_within

_NEWEST = 24  # the last opset whose changes the table below covers
# The opsets in which an op changed in more than its types and added attributes.
_CHANGED_MEANING = {
    "Upsample": (9, 10),
    "Resize": (11,),
    "Scatter": (11,),
    "Scan": (9,),
    "TopK": (10,),
    "Tile": (6,),
    "Dropout": (12,),
    "RoiAlign": (16, 22),
    "GridSample": (20,),
    "DFT": (20,),
    "GroupNormalization": (21,),
    **dict.fromkeys(ops.SOFTMAXES, (13,)),
    # These only gained a type, but ONNX Runtime has no kernel for that version of them.
    **dict.fromkeys((*ops.RANDOM, "GlobalLpPool", "MaxRoiPool"), (22,)),
}


def highest_opset(graph: Graph, layers: Iterable[Layer]) -> int:
    """The last opset that all these layers can be raised to."""
    opset = graph.opset
    if opset < 7:
        return opset
    changes = [max(opset, _NEWEST) + 1]
    for layer in (part for outer in layers for part in outer.nested() if part.body is None):
        if layer.op.startswith("ai.onnx::") or _has_dropped_form(layer):
            return opset
        if not (layer.op in ops.SOFTMAXES and _on_last_axis(graph, layer)):
            changes += _CHANGED_MEANING.get(layer.op, ())
        if layer.op in ("Clip", "Pad") and not graph.data_type(layer):
            changes.append(ops.opset_of_inputs(layer.op))  # its bounds would need the data's type
        # Bodies are written as they are, so nothing in them may need rewriting.
        for node in nodes_within(layer.attrs.protos) if layer.op in ops.CONTROL_FLOW else ():
            changes += _CHANGED_MEANING.get(node.op_type, ())
            changes += {"Split": (18,), "BatchNormalization": (9, 14)}.get(node.op_type, ())
            changes.append(ops.opset_of_inputs(node.op_type))
    return min(change for change in changes if change > opset) - 1


def _has_dropped_form(layer: Layer) -> bool:
    return layer.op == "BatchNormalization" and (
        not layer.attrs.get("spatial", 1) or len(layer.outputs) > 1
    )


def _on_last_axis(graph: Graph, softmax: Layer) -> bool:
    axis = softmax.attrs.get("axis", 1)
    return bool(axis == -1 or axis + 1 == graph.tensors[softmax.inputs[0]].rank)


def upgraded(draft: Draft, node: Layer, opset: int) -> Layer:
    """A node of the draft's opset, as a later one spells it."""
    old = draft.opset
    if node.op in ops.SOFTMAXES and old < 13 <= opset:
        return node._replace(attrs=node.attrs.updated(axis=-1))
    if node.op == "BatchNormalization" and old < 9 <= opset:
        return node._replace(attrs=node.attrs.updated(spatial=None))
    if old < ops.opset_of_inputs(node.op) <= opset:
        moved = {key: node.attrs.get(key) for key in ops.parameter_slots(node.op, opset)}
        if moved.get("axes") == ():  # as an attribute it means all; as an input, to some, none
            moved["axes"] = None
        slots = draft.new_layer(node.name, node.op, node.inputs, "", opset, **moved).inputs
        node = node._replace(inputs=slots, attrs=node.attrs.updated(**dict.fromkeys(moved)))
    if node.op == "Split" and old < 18 <= opset and not node.input(1):
        return node._replace(attrs=node.attrs.updated(num_outputs=len(node.outputs)))
    return node

"""Checks a backend's answer to a subgraph, and applies it."""

from collections import Counter
from collections.abc import Sequence

from whyfuse.backends import Views
from whyfuse.errors import BackendError
from whyfuse.graph import Draft, Edit, Layer, ops
from whyfuse.rewrite.edits import deletion


def validate(draft: Draft, backend: str, offered: Sequence[Layer], views: Views) -> None:
    if not isinstance(views, Views):
        raise BackendError(f"{backend} answered a subgraph with {views!r}, not with Views.")
    replaced = [layer for rewrite in views.substituted for layer in rewrite.edit.old]
    answered = [*replaced, *views.deleted, *views.failed, *views.untouched]
    times, expected = Counter([layer.id for layer in answered]), {layer.id for layer in offered}
    complaint = None
    if len(answered) != len(expected) or times.keys() != expected:
        layer = next(x for x in (*offered, *answered) if times[x.id] != (x.id in expected))
        how = {0: "is in none of them", 1: "was not offered"}.get(times[layer.id], "is in several")
        complaint = f"layer {layer.name!r} {how}"
    for rewrite in views.substituted:
        complaint = complaint or _check_substitution(draft, rewrite.edit)
    for layer in views.deleted:
        complaint = complaint or _check_deletion(draft, layer)
    if complaint:
        raise BackendError(f"{backend} answered a subgraph with invalid views: {complaint}.")


def _check_substitution(draft: Draft, edit: Edit) -> str | None:
    if not edit.old or not edit.new or edit.redirect or edit.constants:
        return "a substitution must put layers in the place of layers, and do nothing else"
    name, old_ids = edit.old[0].name, {layer.id for layer in edit.old}
    if any(layer.id in draft.layers and layer.id not in old_ids for layer in edit.new):
        return f"what replaces {name!r} has the id of another layer"
    entering, leaving = draft.boundary(edit.old)
    made = {tensor for layer in edit.new for tensor in layer.outputs}
    read = {tensor for layer in edit.new for tensor in layer.inputs} - made
    if unknown := {tensor for tensor in read | made if tensor not in draft.tensors}:
        return f"what replaces {name!r} uses {min(unknown)!r}, which is no tensor of the graph"
    computed = {tensor for tensor in read if tensor in draft.producer_ids}
    if computed != set(entering):
        return (
            f"{name!r} has the inputs {sorted(entering)}, and what replaces it {sorted(computed)}"
        )
    if not made.issuperset(leaving):
        return f"what replaces {name!r} does not give its output {min(set(leaving) - made)!r}"
    return None


def _check_deletion(draft: Draft, layer: Layer) -> str | None:
    computed = [name for name in layer.inputs if name in draft.producer_ids]
    if len(layer.outputs) != 1 or computed != [layer.input(0)]:
        return f"the deleted layer {layer.name!r} must have one computed input and one output"
    neighbours = deletion(draft, layer).old
    if len({draft.subgraph_of.get(each.id) for each in neighbours}) > 1:
        return f"the deleted layer {layer.name!r} changes a tensor that comes from outside"
    return None


def apply(draft: Draft, views: Views) -> None:
    for rewrite in views.substituted:
        draft.replace(*rewrite)
    for layer in views.deleted:
        rule = "remove-reshape" if layer.op in ops.RESHAPES else "delete-layer"
        draft.replace(rule, deletion(draft, draft.layers[layer.id]))

"""Plausible values for open input sizes. They are only ever proposed or shown as assumed."""

from whyfuse.graph import Dim, Graph
from whyfuse.graph.tensor import is_named

_LENGTH, _IMAGE_SIDE, _VOLUME_SIDE, _CHANNELS = 128, 224, 32, 3


def assumed_sizes(graph: Graph) -> dict[str, int]:
    """For every size that the user could set."""
    sizes: dict[str, int] = {}
    for layer in graph.of_kind("input"):
        for axis, dim in enumerate(graph.tensors[layer.name].shape or ()):
            if is_named(dim):
                sizes.setdefault(str(dim), assumed_size(graph, layer.name, axis, dim))
    return sizes


def assumed_size(graph: Graph, name: str, axis: int, dim: Dim) -> int:
    """For an open axis of the input `name`, from what the axis is called and from its readers."""
    rank = graph.tensors[name].rank or 0
    conv = next((x for x in graph.readers(name) if x.op == "Conv" and x.inputs[0] == name), None)
    words = str(dim).lower()
    if "seq" in words and ("total" in words or ("past" in words and "+" in words)):
        return 2 * _LENGTH  # a decoder's mask covers the past tokens and the new ones
    if "batch" in words or (axis == 0 and (rank > 1 or "seq" not in words)):
        return 1
    if conv and axis == 1 and (weights := graph.tensors[conv.inputs[1]].static_shape):
        return int(weights[1] * conv.attrs.get("group", 1))
    for reader in graph.readers(name) if axis == rank - 1 else ():
        weights = graph.tensors[reader.input(1)].static_shape
        if reader.op in ("MatMul", "Gemm") and weights and len(weights) == 2:
            return weights[reader.attrs.get("transB", 0)]
    if rank < 4 or "seq" in words:
        return _LENGTH
    if "chan" in words or (axis == 1 and conv):
        return _CHANNELS
    return _IMAGE_SIDE if rank == 4 else _VOLUME_SIDE

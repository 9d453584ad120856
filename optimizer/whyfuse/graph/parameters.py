"""A layer's parameters, read alike whether its opset has them as attributes or as inputs."""

from typing import Any, Final

from whyfuse.graph import ops
from whyfuse.graph.layer import Layer
from whyfuse.graph.snapshot import Graph

# What `parameter` gives for an input whose value is only known at run time.
RUNTIME: Final = object()


def parameter_tensor(graph: Graph, layer: Layer, key: str) -> str:
    """The input that carries a parameter, or "" if there is none."""
    slot = ops.parameter_slots(layer.op, graph.opset).get(key)
    return "" if slot is None else layer.input(slot)


def parameter(graph: Graph, layer: Layer, key: str, default: Any = None) -> Any:
    """A number or a tuple of numbers; `default` if it is not given; or RUNTIME."""
    name = parameter_tensor(graph, layer, key)
    if not name:
        return layer.attrs.get(key, default)
    value = graph.peek(name)
    if value is None or (key in ops.TYPED_LIKE_DATA and value.size != 1):
        return RUNTIME
    return value.item() if key in ops.TYPED_LIKE_DATA else tuple(value.ravel().tolist())


def permutation(graph: Graph, transpose: Layer) -> tuple[int, ...] | None:
    """A Transpose's order of axes. With none given it reverses them, which needs the rank."""
    perm: tuple[int, ...] | None = transpose.attrs.get("perm")
    rank = graph.tensors[transpose.inputs[0]].rank
    return tuple(reversed(range(rank))) if perm is None and rank is not None else perm


def reduced_axes(graph: Graph, reduce: Layer) -> tuple[int, ...] | None:
    """The axes that a reduction folds, ascending and from 0 where the rank is known."""
    axes = parameter(graph, reduce, "axes", ())
    rank = graph.tensors[reduce.inputs[0]].rank
    if axes is RUNTIME:
        return None
    if not axes and not reduce.attrs.get("noop_with_empty_axes"):
        return None if rank is None else tuple(range(rank))
    return tuple(sorted({axis % rank if rank else axis for axis in axes}))


def is_depthwise(graph: Graph, layer: Layer) -> bool:
    """Whether this is a Conv with a group of its own for each input channel."""
    if layer.op != "Conv" or layer.attrs.get("group", 1) == 1:
        return False
    shape = graph.tensors[layer.inputs[1]].shape
    return layer.holds("permuted-weights") or (shape is not None and shape[1:2] == (1,))


def support_name(graph: Graph, layer: Layer) -> str:
    """The name by which a profile can set the layer apart from others of its op."""
    if layer.op == "MatMul":
        weight = graph.tensors[layer.inputs[1]]
        return "FullyConnected" if weight.is_stored and weight.rank == 2 else layer.op
    return "DepthwiseConv" if is_depthwise(graph, layer) else layer.op

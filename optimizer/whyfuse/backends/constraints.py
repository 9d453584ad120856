"""The constraints that a profile can put on ops. Each returns nothing, or what the layer lacks.

A profile names one with dashes, and gives its keyword parameters beside that name.
"""

from collections.abc import Callable

from whyfuse.graph import Graph, Layer
from whyfuse.text import Name, Text, format_shape


def max_rank(graph: Graph, layer: Layer, *, rank: int) -> Text | None:
    """No input or output has more than `rank` axes."""
    for name in (*layer.inputs, *layer.outputs):
        actual = graph.tensors[name].rank
        if actual is not None and actual > rank:
            return Text(
                "takes up to {rank} axes, and {name} has {actual}",
                rank=rank,
                name=Name(name),
                actual=actual,
            )
    return None


def static_shapes(graph: Graph, layer: Layer) -> Text | None:
    """Every size of every input and output is known."""
    for name in (*layer.inputs, *layer.outputs):
        tensor = graph.tensors[name]
        if name and tensor.static_shape is None:
            return Text(
                "needs every size to be known, and {name} is {shape}",
                name=Name(name),
                shape=format_shape(tensor.shape),
            )
    return None


def constant_inputs(graph: Graph, layer: Layer, *, slots: list[int]) -> Text | None:
    """The inputs at these `slots`, counted from 0, are constants, quantized or not."""
    for name in map(layer.input, slots):
        if name and graph.tensors[name].value is None:
            return Text("needs {name} to be a constant", name=Name(name))
    return None


def attribute_in(graph: Graph, layer: Layer, *, name: str, values: list[object]) -> Text | None:
    """The attribute `name` is left out or has one of these `values`."""
    value = layer.attrs.get(name)
    if value is None or (list(value) if isinstance(value, tuple) else value) in values:
        return None
    return Text(
        "takes {name} {values:or}, not {value}",
        name=name,
        values=[str(each) for each in values],
        value=Name(str(value)),
    )


def max_outputs(graph: Graph, layer: Layer, *, count: int) -> Text | None:
    """The layer has at most `count` outputs."""
    extra = [name for name in layer.outputs[count:] if name]
    return Text("cannot give the output {name}", name=Name(extra[0])) if extra else None


def max_kernel(graph: Graph, layer: Layer, *, size: int) -> Text | None:
    """No side of the kernel or pooling window is longer than `size`."""
    kernel = layer.attrs.get("kernel_shape") or (graph.tensors[layer.input(1)].shape or ())[2:]
    if all(isinstance(side, int) and side <= size for side in kernel):
        return None
    return Text(
        "takes kernels up to {size} a side, not {kernel}", size=size, kernel=format_shape(kernel)
    )


CONSTRAINTS: dict[str, Callable[..., Text | None]] = {
    check.__name__.replace("_", "-"): check
    for check in (max_rank, static_shapes, constant_inputs, attribute_in, max_outputs, max_kernel)
}

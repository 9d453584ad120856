"""Plausible values for open input sizes. They are only ever proposed or shown as assumed."""

from whyfuse.graph import Graph
from whyfuse.graph.tensor import is_named


def assumed_sizes(graph: Graph) -> dict[str, int]:
    """A batch of 1, images of 224×224 with 3 channels, and 128 of anything else."""
    sizes: dict[str, int] = {}
    for layer in graph.of_kind("input"):
        shape = graph.tensors[layer.outputs[0]].shape or ()
        for axis, dim in enumerate(shape):
            if is_named(dim):
                name = str(dim).casefold()
                if "batch" in name or (axis == 0 and len(shape) > 1 and "seq" not in name):
                    size = 1
                elif "channel" in name:
                    size = 3
                else:
                    size = 224 if len(shape) == 4 and "seq" not in name else 128
                sizes.setdefault(str(dim), size)
    return sizes

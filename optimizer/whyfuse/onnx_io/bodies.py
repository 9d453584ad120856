"""The graphs inside If, Loop and Scan, and the outer tensors that they read.

These walks recurse, as deep as bodies nest, which `refuse_deep_nesting` bounds.
"""

from collections.abc import Iterable, Iterator, Mapping

import onnx

from whyfuse import limits
from whyfuse.errors import ModelError


def bodies_of(attributes: Iterable[onnx.AttributeProto]) -> Iterator[onnx.GraphProto]:
    for attribute in attributes:
        if attribute.type == onnx.AttributeProto.GRAPH:
            yield attribute.g
        elif attribute.type == onnx.AttributeProto.GRAPHS:
            yield from attribute.graphs


def refuse_deep_nesting(nodes: Iterable[onnx.NodeProto]) -> None:
    for _ in range(limits.BODY_DEPTH + 1):
        nodes = [x for node in nodes for body in bodies_of(node.attribute) for x in body.node]
        if not nodes:
            return
    raise ModelError(f"The model's If, Loop or Scan nest over {limits.BODY_DEPTH} deep.")


def nodes_within(attributes: Iterable[onnx.AttributeProto]) -> Iterator[onnx.NodeProto]:
    for body in bodies_of(attributes):
        for node in body.node:
            yield node
            yield from nodes_within(node.attribute)


def _defined_in(body: onnx.GraphProto) -> set[str]:
    return {
        *(value.name for value in body.input),
        *(tensor.name for tensor in body.initializer),
        *(tensor.values.name for tensor in body.sparse_initializer),
        *(name for node in body.node for name in node.output),
    }


def inner_names(attributes: Iterable[onnx.AttributeProto]) -> Iterator[str]:
    """The names that bodies define, at any depth."""
    for body in bodies_of(attributes):
        yield from _defined_in(body)
        for node in body.node:
            yield from inner_names(node.attribute)


def captured_names(attributes: Iterable[onnx.AttributeProto]) -> list[str]:
    """The names that bodies read without defining them."""
    names: dict[str, None] = {}
    for body in bodies_of(attributes):
        read = [
            name for node in body.node for name in (*node.input, *captured_names(node.attribute))
        ]
        defined = _defined_in(body)
        names |= {
            n: None for n in (*read, *(v.name for v in body.output)) if n and n not in defined
        }
    return list(names)


def rename_captured(attributes: Iterable[onnx.AttributeProto], renames: Mapping[str, str]) -> None:
    for body in bodies_of(attributes):
        defined = _defined_in(body)
        visible = {old: new for old, new in renames.items() if old not in defined}
        for node in body.node:
            node.input[:] = [visible.get(name, name) for name in node.input]
            rename_captured(node.attribute, visible)
        for value in body.output:
            value.name = visible.get(value.name, value.name)

"""Expansion of a model's local functions, so that their nodes can be fused and partitioned."""

from collections.abc import Iterable, Iterator

import onnx

from whyfuse import limits
from whyfuse.errors import ModelError
from whyfuse.onnx_io.bodies import nodes_within, refuse_deep_nesting

_MARKER = "whyfuse.next-node"
_Key = tuple[str, str, str]


def expand_functions(
    model: onnx.ModelProto,
) -> tuple[list[tuple[int, onnx.NodeProto]], dict[str, int]]:
    """The graph's nodes with every call expanded, each with its position in the file; and the
    opsets that they use."""
    if not model.functions:
        _refuse_past_limit(len(model.graph.node))
        return list(enumerate(model.graph.node)), _opsets(model.opset_import)
    from onnx import inliner

    refuse_deep_nesting([*model.graph.node, *(x for f in model.functions for x in f.node)])
    functions = {(f.domain, f.name, f.overload): f for f in model.functions}
    _refuse_past_limit(_expanded_size(model.graph.node, functions, {}, 0))

    # The inliner keeps nodes in order, so a marker before each tells where its expansion begins.
    bare = onnx.ModelProto(ir_version=model.ir_version, functions=model.functions)
    imports = (*(o for f in model.functions for o in f.opset_import), *model.opset_import)
    opsets = _opsets(imports)
    bare.opset_import.extend(onnx.helper.make_opsetid(*each) for each in opsets.items())
    bare.graph.input.extend(model.graph.input)
    bare.graph.input.extend(onnx.ValueInfoProto(name=t.name) for t in model.graph.initializer)
    bare.graph.output.extend(model.graph.output)
    for node in model.graph.node:
        bare.graph.node.extend([onnx.NodeProto(op_type=_MARKER), node])
    for nodes in (bare.graph.node, *(function.node for function in bare.functions)):
        _pass_default_attributes(nodes, functions)
    # The versions of a function's ops are the model's, as ONNX requires, whatever it imports.
    for function in bare.functions:
        del function.opset_import[:]
        function.opset_import.extend(bare.opset_import)
    try:
        expanded = inliner.inline_local_functions(bare)
    except (RuntimeError, ValueError, onnx.checker.ValidationError) as error:
        raise ModelError(f"The model's local functions cannot be expanded: {error}") from None

    position, placed = -1, []
    for node in expanded.graph.node:
        if node.op_type == _MARKER:
            position += 1
            call = model.graph.node[position]
            is_call = _key(call) in functions
        else:
            if is_call:
                node.name = (
                    f"{call.name or f'{call.op_type}_{position}'}/{node.name or node.op_type}"
                )
            placed.append((position, node))
    return placed, opsets


def _opsets(imports: Iterable[onnx.OperatorSetIdProto]) -> dict[str, int]:
    return {"" if each.domain == "ai.onnx" else each.domain: each.version for each in imports}


def _key(node: onnx.NodeProto) -> _Key:
    return node.domain, node.op_type, node.overload


def _all_nodes(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    for node in nodes:
        yield node
        yield from nodes_within(node.attribute)


def _expanded_size(
    nodes: Iterable[onnx.NodeProto],
    functions: dict[_Key, onnx.FunctionProto],
    sizes: dict[_Key, int],
    depth: int,
) -> int:
    if depth > limits.FUNCTION_DEPTH:
        raise ModelError(
            f"The model's local functions call themselves, or nest over "
            f"{limits.FUNCTION_DEPTH} deep."
        )
    total = 0
    for key in map(_key, _all_nodes(nodes)):
        if key in functions and key not in sizes:
            sizes[key] = max(1, _expanded_size(functions[key].node, functions, sizes, depth + 1))
        total += sizes.get(key, 1)
    return total


def _pass_default_attributes(
    nodes: Iterable[onnx.NodeProto], functions: dict[_Key, onnx.FunctionProto]
) -> None:
    """The inliner drops an attribute that a call leaves to the function's default."""
    for node in _all_nodes(nodes):
        if function := functions.get(_key(node)):
            given = {attribute.name for attribute in node.attribute}
            node.attribute.extend(a for a in function.attribute_proto if a.name not in given)


def _refuse_past_limit(nodes: int) -> None:
    if nodes > limits.NODES:
        raise ModelError(f"The model has {nodes:,} nodes; whyfuse opens up to {limits.NODES:,}.")

"""Copies of a model that compute the same, with nothing left to recognise but what they compute."""

import random

import onnx

from whyfuse.onnx_io.bodies import bodies_of


def disguised(model, seed=0, interface=True, reorder=True):
    """The copy, and for each of its nodes the position in `model`.

    Inner names are dealt out anew among themselves, so that they mislead. With `interface`, inputs
    and outputs get new names too.
    """
    dice, copy = random.Random(seed), onnx.ModelProto()
    copy.CopyFrom(model)
    graph = copy.graph
    ends = list(dict.fromkeys(value.name for value in (*graph.input, *graph.output)))
    made = [name for node in graph.node for name in node.output if name]
    inner = sorted({*made, *(tensor.name for tensor in graph.initializer)} - {*ends})
    names = dict(zip(inner, dice.sample(inner, len(inner)), strict=True))
    if interface:
        names |= {name: f"end{dice.getrandbits(40)}" for name in ends}
    _rename(graph, names)
    node_names = dice.sample([node.name for node in graph.node], len(graph.node))
    for node, name in zip(graph.node, node_names, strict=True):
        node.name = name
    order = _another_order(graph.node, dice) if reorder else list(range(len(graph.node)))
    nodes = [onnx.NodeProto.FromString(graph.node[at].SerializeToString()) for at in order]
    del graph.node[:]
    graph.node.extend(nodes)
    return copy, order


def _rename(graph, names):
    for value in (*graph.input, *graph.output, *graph.value_info, *graph.initializer):
        value.name = names.get(value.name, value.name)
    for node in graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]
        for body in bodies_of(node.attribute):
            _rename(body, names)


def _another_order(nodes, dice):
    """Any order is a valid input to whyfuse; one that can run keeps the copy valid ONNX too."""
    made, depths = {}, []
    for node in nodes:
        has_bodies = any(bodies_of(node.attribute))
        read = made.values() if has_bodies else (made.get(name, 0) for name in node.input)
        depths.append(max(read, default=0) + dice.uniform(0.1, 5))
        made |= dict.fromkeys(filter(None, node.output), depths[-1])
    return sorted(range(len(nodes)), key=depths.__getitem__)

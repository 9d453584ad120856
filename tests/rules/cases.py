"""How to write down a model where a guard fails, and what it should say."""

from collections.abc import Callable
from typing import NamedTuple

from rules.sites import (
    SITES,
)
from support.checks import CPU
from support.net import Net


class Case(NamedTuple):
    rule: str
    code: str
    words: str  # parts of the message, between bars
    culprits: str
    model: Callable
    runs: bool  # whether ONNX Runtime can judge the numbers
    settings: dict


CASES = []


def case(rule, code, words, culprits, build=None, *, runs=True, outputs=(), net=None, **settings):
    """`build` takes a net and its input, and is by default the site where the rule fires."""

    def model():
        made = Net(**net or {})
        (build or SITES[rule].build)(made, made.input())
        return made.model(*outputs, made.graph.node[-1].output[0])

    CASES.append(Case(rule, code, words, culprits, model, runs, {"backends": CPU, **settings}))


def fed(net, name, *shape, dtype=None):
    return net.input(name, shape, dtype)


def pool(net, x, op="MaxPool", kernel=3, **how):
    return net.op(op, x, name="pool", kernel_shape=[kernel] * 2, **how)


def broken(build, layer, op):
    """A pattern in which one layer is another op."""

    def changed(net, x):
        build(net, x)
        next(node for node in net.graph.node if node.name == layer).op_type = op

    return changed


def with_(build, **how):
    return lambda net, x: build(net, x, **how)

"""ONNX's reference implementation in NumPy, one node at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx

from whyfuse.graph import Layer, dtypes, ops
from whyfuse.onnx_io.bodies import nodes_within
from whyfuse.onnx_io.lowering import Lowering
from whyfuse.runtime.cpu import cpu_name
from whyfuse.runtime.piece import Piece, Value
from whyfuse.runtime.runner import Kernel, NoKernel, Runner
from whyfuse.runtime.sessions import cause_of

# What these give depends on the type that they read, so they get fp16 as it is.
_READ_TYPES = ops.CONTROL_FLOW | ops.named("CastLike BitCast QuantizeLinear DequantizeLinear")


class ReferenceRunner(Runner):
    """Computes fp16 in fp32, and rounds after each layer."""

    name = "reference"

    def __init__(self) -> None:
        self.device = cpu_name()

    def compile(self, piece: Piece) -> Kernel:
        inputs, outputs = piece.inputs, piece.outputs
        constants = {name: value.array() for name, value in piece.constants.items()}
        nodes = [
            _Node(piece.lowering, node, rounds=node is each[-1] or len(each[-1].outputs) > 1)
            for each in piece.nodes
            for node in each
        ]
        last_user = {name: node for node in nodes for name in (*node.outputs, *node.inputs)}
        for name in last_user.keys() - set(outputs):
            last_user[name].frees.append(name)
        tensors = piece.lowering.draft.tensors
        halves = {name for name in outputs if tensors[name].dtype == dtypes.FLOAT16}

        def kernel(given: Sequence[Value]) -> Sequence[Value]:
            values = constants | dict(zip(inputs, given, strict=True))
            with np.errstate(all="ignore"):
                for node in nodes:
                    node.run(values)
                return [_finished(values[name], name in halves) for name in outputs]

        return kernel


class _Node:
    def __init__(self, lowering: Lowering, node: Layer, rounds: bool) -> None:
        tensors = lowering.draft.tensors
        self.inputs = [name for name in dict.fromkeys(node.inputs) if name]
        self.outputs = [name for name in node.outputs if name]
        self.frees: list[str] = []
        self._widens = node.op not in _READ_TYPES and all(tensors[n].dtype for n in self.outputs)
        self._halves = {
            n for n in (*self.inputs, *self.outputs) if tensors[n].dtype == dtypes.FLOAT16
        }
        self._rounded = self._halves if rounds else set()
        self._evaluator = _evaluator(lowering, node)

    def run(self, values: dict[str, Value]) -> None:
        feeds = {name: self._read(name, values[name]) for name in self.inputs}
        try:
            results = self._evaluator.run(self.outputs, feeds)
        except Exception as error:  # it raises whatever NumPy does
            raise NoKernel(cause_of(error.__cause__ or error)) from None
        for name, value in zip(self.outputs, results, strict=True):
            values[name] = value.astype(np.float16) if name in self._rounded else value
        for name in self.frees:
            del values[name]

    def _read(self, name: str, value: Value) -> Value:
        if self._widens and getattr(value, "dtype", None) == np.float16:
            return value.astype(np.float32)
        if not self._widens and name in self._halves:
            return value.astype(np.float16, copy=False)
        return value


def _evaluator(lowering: Lowering, node: Layer) -> Any:
    from onnx.reference import ReferenceEvaluator

    from whyfuse.runtime.reference_ops import comes_out_wrong, replacements

    model = lowering.new_model([node], lowering.draft.opset)
    lowering.write_nodes(model.graph, [node])
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in node.outputs if name)
    for outer in model.graph.node:
        for each in (outer, *nodes_within(outer.attribute)):
            if comes_out_wrong(each, lowering.draft.opset):
                raise NoKernel(f"it computes {each.op_type} of this form wrongly")
    try:
        return ReferenceEvaluator(model, new_ops=replacements(lowering.draft.opset))
    except Exception:  # it has no class for the op, or not for this version of it
        raise NoKernel(f"it has no {node.op_type} of this form") from None


def _finished(value: Value, is_half: bool) -> Value:
    """As other runners take it: laid out in memory, and with text as Python strings."""
    if not isinstance(value, np.ndarray | np.generic):
        return value
    dtype = np.float16 if is_half else object if value.dtype.kind in "US" else None
    return np.asarray(value, dtype, order="C")

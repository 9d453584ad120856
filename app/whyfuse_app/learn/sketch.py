"""A small graph described in a few words, and the real ONNX model that it stands for."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple, Unpack

import numpy as np
import onnx
from onnx import helper, numpy_helper

from whyfuse import Model, Result, load, optimize
from whyfuse.options import Settings

INPUT = "x"
_OPSET, _SIDE, _KERNEL = 17, 32, 3
_ATTRIBUTES: Mapping[str, Mapping[str, Any]] = {
    "Conv": {"pads": [_KERNEL // 2] * 4},
    "ReduceMean": {"axes": [2, 3]},
}


class Part(NamedTuple):
    name: str
    op: str  # Conv, CumSum, ReduceMean, or any op that needs no constant and no attribute
    reads: tuple[str, ...] = ()  # earlier parts, or the model's input, which is the default
    on: str = ""  # the backend that it is pinned to


class Sketch(NamedTuple):
    parts: tuple[Part, ...]
    channels: int = 8

    @property
    def pins(self) -> dict[str, str]:
        return {part.name: part.on for part in self.parts if part.on}

    def optimized(self, **settings: Unpack[Settings]) -> Result:
        settings["pin"] = self.pins
        unpinned = self._replace(parts=tuple(part._replace(on="") for part in self.parts))
        return optimize(_loaded(unpinned), **settings)

    def to_onnx(self) -> onnx.ModelProto:
        """Each part that nothing reads gives an output. The weights are seeded."""
        read = {name for part in self.parts for name in part.reads}
        ends = [part.name for part in self.parts if part.name not in read]
        outputs = {name: "y" if len(ends) == 1 else f"y.{name}" for name in ends}
        tensors = {INPUT: INPUT} | {part.name: f"{part.name}.out" for part in self.parts} | outputs
        shape = [1, self.channels, _SIDE, _SIDE]
        graph = onnx.GraphProto(
            name="sketch",
            input=[helper.make_tensor_value_info(INPUT, onnx.TensorProto.FLOAT, shape)],
            output=[helper.make_empty_tensor_value_info(name) for name in outputs.values()],
        )
        random = np.random.default_rng(0)
        for name, op, reads, _ in self.parts:
            inputs = [tensors[each] for each in reads or [INPUT]]
            if (constant := self._constant(op, random)) is not None:
                inputs.append(f"{name}.constant")
                graph.initializer.append(numpy_helper.from_array(constant, inputs[-1]))
            attributes = _ATTRIBUTES.get(op, {})
            graph.node.append(helper.make_node(op, inputs, [tensors[name]], name, **attributes))
        model = helper.make_model_gen_version(
            graph, opset_imports=[helper.make_opsetid("", _OPSET)]
        )
        return onnx.shape_inference.infer_shapes(model, strict_mode=True)

    def _constant(self, op: str, random: np.random.Generator) -> np.ndarray | None:
        if op == "Conv":
            shape = (self.channels, self.channels, _KERNEL, _KERNEL)
            return (random.random(shape, np.float32) - 0.5) / self.channels
        return np.array(-1, np.int64) if op == "CumSum" else None


@lru_cache(maxsize=32)
def _loaded(sketch: Sketch) -> Model:
    return load(sketch.to_onnx(), name="sketch.onnx")

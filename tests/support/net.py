"""A builder of small ONNX models.

net = Net()
x = net.input("x", [1, 4, 8, 8])
model = net.model(net.op("Relu", net.conv(x, name="conv"), name="relu"))

Methods take and return the names of tensors. The layer "conv" writes the tensor "conv.out".
"""

import math
from collections import Counter

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPEN_SIZE = 3  # what `feeds` gives a symbolic size


class Net:
    def __init__(self, opset=17, seed=0, floats=np.float32):
        self.opset = opset
        self.floats = floats  # the type of inputs, weights and Python floats
        self.graph = onnx.GraphProto(name="net")
        self.random = np.random.default_rng(seed)
        self._counts = Counter()

    def _fresh(self, stem):
        self._counts[stem] += 1
        return stem if self._counts[stem] == 1 else f"{stem}{self._counts[stem]}"

    def input(self, name="x", shape=(1, 4, 6, 6), dtype=None):
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype or self.floats))
        self.graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def const(self, value, dtype=None, name=None, overridable=False):
        """An initializer."""
        array = np.asarray(value, dtype)
        if (
            dtype is None
            and array.dtype == float
            and not isinstance(value, np.ndarray | np.generic)
        ):
            array = array.astype(self.floats)
        name = name or self._fresh("const")
        self.graph.initializer.append(numpy_helper.from_array(array, name))
        if overridable:
            self.input(name, array.shape, array.dtype)
        return name

    def weight(self, *shape, low=-1.0, high=1.0, **how):
        return self.const(self.random.uniform(low, high, shape).astype(self.floats), **how)

    def op(self, op, *inputs, name=None, outputs=1, domain=None, **parameters):
        """Add a node. An input that is not a name becomes a constant, and a parameter such as
        `axes` becomes an attribute or an input, as the opset asks."""
        name = name or self._fresh(op.lower())
        inputs = list(inputs)
        if not domain and parameters:
            for slot, formal in enumerate(onnx.defs.get_schema(op, self.opset).inputs):
                key = "value" if formal.name == "constant_value" else formal.name
                if key in parameters:
                    inputs += [""] * (slot + 1 - len(inputs))
                    inputs[slot] = parameters.pop(key)
        inputs = [each if isinstance(each, str) else self.const(each) for each in inputs]
        results = [f"{name}.out{slot or ''}" for slot in range(outputs)]
        self.graph.node.append(
            helper.make_node(op, inputs, results, name, domain=domain, **parameters)
        )
        return results[0] if outputs == 1 else results

    def conv(self, x, channels=4, out=None, kernel=3, bias=True, weight=None, **parameters):
        """A 2-D Conv that keeps the height and width, unless `pads` or `auto_pad` is given."""
        out, fan_in = out or channels, channels // parameters.get("group", 1)
        spread = 1.5 / math.sqrt(fan_in * kernel * kernel)
        weight = weight or self.weight(out, fan_in, kernel, kernel, low=-spread, high=spread)
        if "auto_pad" not in parameters:
            parameters.setdefault("pads", [kernel // 2] * 4)
        return self.op("Conv", x, weight, *([self.weight(out)] if bias else []), **parameters)

    def batch_norm(self, x, channels=4, scale=None, **parameters):
        scale = scale or self.weight(channels, low=0.5, high=1.5)
        shift, mean = self.weight(channels), self.weight(channels)
        variance = self.weight(channels, low=0.5, high=1.5)
        return self.op("BatchNormalization", x, scale, shift, mean, variance, **parameters)

    def qdq(self, x, scale=0.05, zero_point=128, dtype=np.uint8):
        given = self.const(scale) if not isinstance(scale, str) else scale
        zero = self.const(zero_point, dtype)
        return self.op("DequantizeLinear", self.op("QuantizeLinear", x, given, zero), given, zero)

    def quantized_weight(self, *shape, scale=0.002):
        values = self.random.integers(-100, 100, shape).astype(np.int8)
        return self.op("DequantizeLinear", values, scale, np.int8(0))

    def model(self, *outputs):
        """The model with these outputs, by default the last layer's."""
        domains = sorted({node.domain for node in self.graph.node} - {""})
        imports = [helper.make_opsetid("", self.opset)]
        model = helper.make_model_gen_version(self.graph, opset_imports=imports)
        model.opset_import.extend(helper.make_opsetid(domain, 1) for domain in domains)
        model.ir_version = max(model.ir_version, 4)
        inferred = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
        types = {value.name: value.type for value in (*inferred.value_info, *inferred.input)}
        for name in outputs or [self.graph.node[-1].output[0]]:
            output = model.graph.output.add(name=name, type=types.get(name))
            for dim in output.type.tensor_type.shape.dim:
                if dim.dim_param.startswith("unk__"):
                    dim.ClearField("dim_param")
        return model


def feeds_for(model, seed=0, **sizes):
    """Seeded values for the inputs that have no stored default."""
    random, feeds = np.random.default_rng(seed), {}
    stored = {tensor.name for tensor in model.graph.initializer}
    for value in model.graph.input:
        if value.name not in stored:
            described = value.type.tensor_type
            shape = [d.dim_value or sizes.get(d.dim_param, OPEN_SIZE) for d in described.shape.dim]
            dtype = helper.tensor_dtype_to_np_dtype(described.elem_type)
            values = (
                random.standard_normal(shape) if dtype.kind == "f" else random.random(shape) * 9
            )
            feeds[value.name] = np.asarray(values > 3 if dtype.kind == "b" else values, dtype)
    return feeds

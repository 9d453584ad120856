"""Types, shapes and known values of all tensors, in one pass from the inputs on.

Each node is put to ONNX's own inference, with the values that shape arithmetic has produced so
far. Inferring the whole model instead would need a pass for every Reshape that waits on a value.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import onnx
from onnx import helper, numpy_helper

from whyfuse.graph import Constant, Graph, Layer, Quantization, Tensor, dtypes, ops
from whyfuse.graph.dtypes import Array
from whyfuse.graph.snapshot import peek
from whyfuse.graph.tensor import UNNAMED
from whyfuse.onnx_io import signatures, symbolic
from whyfuse.onnx_io.doubts import without_doubtful_sizes
from whyfuse.onnx_io.evaluate import bytes_past_limit, eager_values, lazy_value
from whyfuse.onnx_io.load import Source
from whyfuse.onnx_io.types import tensor_of, type_of
from whyfuse.text import Text

_FLOATS_SHAPE_THE_OUTPUT = ops.named("Resize Upsample Range OneHot")
# An unnamed size that these give depends on the input's shape alone, so it can share a symbol.
_SHAPED_BY_SHAPES = ops.BROADCASTING | ops.POOLS | ops.named("Conv ConvTranspose MatMul Concat")
_SHAPED_BY_DATA = ops.named("NonZero Unique Compress")
_NEVER_KNOWN = ops.RANDOM | ops.CONTROL_FLOW | {"Dropout"}
# Exporters wrote negative axes before that, and runtimes take them. Nothing else changed in these.
_NEGATIVE_AXES_FROM_11 = ops.named("Concat Split Squeeze Unsqueeze Flatten Gather ArgMax ArgMin")
_INFERENCE_ERRORS = (onnx.shape_inference.InferenceError, onnx.checker.ValidationError)


def infer(
    source: Source, dims: Mapping[str, int], freeze_weights: bool
) -> tuple[Graph, list[Text]]:
    """The source's graph with its tensors described, and a warning for each invalid node."""
    inference = _Inference(source, dims)
    tensors = inference.tensors
    for layer in source.graph.order:
        if layer.kind == "input":
            tensors[layer.name] = inference.sized(tensors[layer.name])
    if freeze_weights:
        tensors |= {name: Tensor.holding(t.default) for name, t in tensors.items() if t.default}
    for layer in source.graph.order:
        if layer.kind == "compute":
            inference.describe_outputs(layer)
    layers = source.graph.layers | inference.invalid
    return replace(source.graph, layers=layers, tensors=tensors), inference.warnings


class _Inference:
    def __init__(self, source: Source, dims: Mapping[str, int]) -> None:
        self.tensors = source.graph.tensors.copy()
        self.invalid: dict[int, Layer] = {}
        self.warnings: list[Text] = []
        self._source = source
        self._dims = dims
        self._opset = source.graph.opset
        self._imports = [helper.make_opsetid(*each) for each in source.opsets.items()]
        self._answers: dict[Hashable, list[Tensor]] = {}
        self._types: dict[Hashable, onnx.TypeProto] = {}
        self._symbols = 0
        given = (self.tensors[layer.name] for layer in source.graph.of_kind("input"))
        self._has_open_sizes = any(tensor.static_shape is None for tensor in given)

    def sized(self, tensor: Tensor) -> Tensor:
        """The tensor with the sizes that the user set, and a new symbol for each unnamed one."""
        if tensor.shape is None or str not in map(type, tensor.shape):
            return tensor
        shape = []
        for dim in tensor.shape:
            if dim == UNNAMED:
                self._symbols += 1
                dim = f"{UNNAMED}{self._symbols}"
            shape.append(self._dims.get(dim, dim) if isinstance(dim, str) else dim)
        return Tensor(tensor.dtype, tuple(shape))

    def describe_outputs(self, layer: Layer) -> None:
        inputs = [self.tensors[name] for name in layer.inputs]
        try:
            outputs = self._types_of(layer, inputs)
        except (*_INFERENCE_ERRORS, ValueError, IndexError, RuntimeError) as error:
            outputs = self._declared(layer)
            if "::" not in layer.op:
                self.invalid[layer.id] = layer = layer._replace(op=f"ai.onnx::{layer.op}")
            cause = str(error).strip().partition("\n")[0].rpartition("Error] ")[2]
            self.warnings.append(
                Text(
                    "{layer} is left as it is, because ONNX finds it invalid: {cause}",
                    layer=layer,
                    cause=cause,
                )
            )
        if "::" not in layer.op and outputs:
            outputs = self._with_values(layer, inputs, outputs)
        for name, tensor in zip(layer.outputs, outputs, strict=True):
            if name:
                self.tensors[name] = tensor
        if layer.op in ("QuantizeLinear", "DequantizeLinear"):
            self._note_quantization(layer, inputs)

    def _types_of(self, layer: Layer, inputs: Sequence[Tensor]) -> list[Tensor]:
        if layer.op == "STFT" and inputs and (signal := inputs[0].shape) and len(signal) == 2:
            # PyTorch exports a real signal without its last axis, and runtimes accept that.
            inputs = [Tensor(inputs[0].dtype, (*signal, 1)), *inputs[1:]]
        floats_count = layer.op in _FLOATS_SHAPE_THE_OUTPUT
        values = [
            peek(t.value) if t.value and (floats_count or _may_hold_sizes(t.value)) else None
            for t in inputs
        ]
        key = (
            layer.op,
            id(layer.attrs),
            tuple(map(bool, layer.outputs)),
            *[(t.dtype, t.shape, t.container and t.container.SerializeToString()) for t in inputs],
            *[None if value is None else value.tobytes() for value in values],
            *[not name for name in layer.inputs],
        )
        outputs = self._answers.get(key)
        if outputs is None:
            outputs = self._ask_onnx(layer, inputs, values)
            if outputs is None:
                types = signatures.output_types(layer, self._opset_of(layer), inputs)
                return [
                    tensor if tensor.dtype or tensor.container else tensor.retyped(dtype)
                    for tensor, dtype in zip(self._declared(layer), types, strict=True)
                ]
            if layer.op in _SHAPED_BY_SHAPES:
                outputs = [self.sized(tensor) for tensor in outputs]
            self._answers[key] = outputs
        first = outputs[0] if outputs else None
        if first and (first.shape is None or UNNAMED in first.shape):
            outputs = [
                _refined(first, symbolic.refined_shape(layer, inputs, self._opset)),
                *outputs[1:],
            ]
        return [self.sized(t) if t.shape and UNNAMED in t.shape else t for t in outputs]

    def _ask_onnx(
        self, layer: Layer, inputs: Sequence[Tensor], values: Sequence[Array | None]
    ) -> list[Tensor] | None:
        """None if ONNX does not know the op, or an input's type is not known."""
        domain = layer.domain
        schema = ops.schema_of(layer.op_type, self._opset_of(layer), domain)
        if schema is None:
            return None
        if layer.attrs.get("broadcast") and "axis" in layer.attrs:
            raise ValueError("it broadcasts along an axis, as ops did before opset 7")
        node = onnx.NodeProto(
            op_type=layer.op_type,
            domain=domain,
            input=layer.inputs[: len(layer.inputs) - len(layer.captures)],
            output=layer.outputs,
            attribute=layer.attrs.protos,
        )
        given = {name: tensor for name, tensor in zip(layer.inputs, inputs, strict=True) if name}
        if not all(tensor.dtype or tensor.container for tensor in given.values()):
            if not layer.captures:
                self._check(node)
            return None
        if not schema.has_type_and_shape_inference_function:
            self._check(node)
            return self._through_function(node, given)
        types = {name: self._type(tensor) for name, tensor in given.items()}
        data = {
            name: numpy_helper.from_array(value)
            for name, value in zip(layer.inputs, values, strict=True)
            if value is not None
        }
        found = onnx.shape_inference.infer_node_outputs(
            schema, node, types, data, opset_imports=self._imports
        )
        outputs = [tensor_of(found[name]) if name in found else Tensor() for name in layer.outputs]
        return [without_doubtful_sizes(layer, inputs, tensor) for tensor in outputs]

    def _opset_of(self, layer: Layer) -> int:
        opset = self._source.opsets.get(layer.domain, 0)
        if layer.op == "Slice" and opset == 10:  # whose inference takes an open axis for uncut
            return 11
        return max(opset, 11) if layer.op in _NEGATIVE_AXES_FROM_11 and opset >= 4 else opset

    def _check(self, node: onnx.NodeProto) -> None:
        context = onnx.checker.C.CheckerContext()
        context.ir_version = onnx.IR_VERSION
        context.opset_imports = self._source.opsets
        onnx.checker.check_node(node, context)

    def _through_function(
        self, node: onnx.NodeProto, given: Mapping[str, Tensor]
    ) -> list[Tensor] | None:
        """For ops that ONNX defines only as functions, such as GreaterOrEqual before opset 16."""
        inputs = [helper.make_value_info(name, self._type(t)) for name, t in given.items()]
        graph = helper.make_graph([node], "one", inputs, [])
        model = onnx.shape_inference.infer_shapes(
            helper.make_model(graph, opset_imports=self._imports)
        )
        found = {value.name: tensor_of(value.type) for value in model.graph.value_info}
        known = {dim for tensor in given.values() for dim in tensor.shape or ()}

        def without_made_up_names(tensor: Tensor) -> Tensor:
            sizes = (d if isinstance(d, int) or d in known else UNNAMED for d in tensor.shape or ())
            return tensor._replace(shape=tensor.shape and tuple(sizes))

        return (
            [without_made_up_names(found.get(n, Tensor())) for n in node.output] if found else None
        )

    def _type(self, tensor: Tensor) -> onnx.TypeProto:
        if tensor.container is not None:
            return tensor.container
        key = tensor[:2]
        if key not in self._types:
            self._types[key] = type_of(tensor, all_symbols=True)
        return self._types[key]

    def _declared(self, layer: Layer) -> list[Tensor]:
        """The file's word on a layer's outputs, taken only where nothing else is known."""
        declared = self._source.declared
        outputs = [tensor_of(declared[n]) if n in declared else Tensor() for n in layer.outputs]
        # Fixed sizes in a model with open ones may date from before somebody opened its inputs.
        return [
            self.sized(t._replace(shape=(UNNAMED,) * len(t.static_shape)))
            if t.static_shape and self._has_open_sizes
            else self.sized(t)
            for t in outputs
        ]

    def _with_values(
        self, layer: Layer, inputs: Sequence[Tensor], outputs: list[Tensor]
    ) -> list[Tensor]:
        if layer.op in _NEVER_KNOWN:
            return outputs
        values = [t.value for t in inputs if t.value]
        all_known = len(values) == len(inputs) - layer.inputs.count("")
        if all_known and layer.op not in ("Shape", "Size"):
            if bytes_past_limit(inputs, outputs):
                return outputs
            if layer.op in _SHAPED_BY_DATA and (found := eager_values(layer, self._opset, values)):
                return [Tensor.holding(value) for value in found]
            return [
                Tensor.holding(lazy_value(layer, self._opset, values, slot, tensor.dtype, shape))
                if (shape := tensor.static_shape) is not None and tensor.dtype
                else tensor
                for slot, tensor in enumerate(outputs)
            ]
        first = outputs[0]
        elements = symbolic.output_elements(layer, inputs, first) if first.dtype else None
        if elements is None:
            return outputs
        if all(isinstance(each, int) and abs(each) < 2**63 for each in elements.flat):
            first = Tensor.holding(Constant.of(np.array(elements, dtypes.NUMPY[first.dtype])))
        else:
            first = Tensor(first.dtype, first.shape, elements=elements)
        return [first, *outputs[1:]]

    def _note_quantization(self, layer: Layer, inputs: Sequence[Tensor]) -> None:
        name = layer.outputs[0] if layer.op == "QuantizeLinear" else layer.inputs[0]
        tensor, scale = self.tensors[name], inputs[1].value
        zero_point = inputs[2].value if layer.input(2) else None
        if name and scale and not tensor.quantization and (zero_point or not layer.input(2)):
            quantization = Quantization(scale, zero_point, layer.attrs.get("axis", 1))
            self.tensors[name] = tensor._replace(quantization=quantization)


def _may_hold_sizes(value: Constant) -> bool:
    return value.dtype in dtypes.INDICES and len(value.shape) <= 1


def _refined(tensor: Tensor, shape: tuple[int | str, ...] | None) -> Tensor:
    if shape is None or (tensor.shape is not None and len(shape) != len(tensor.shape)):
        return tensor
    if tensor.shape is not None:
        shape = tuple(b if a == UNNAMED else a for a, b in zip(tensor.shape, shape, strict=True))
    return Tensor(tensor.dtype, shape)

"""From layers to the plain ONNX nodes that compute them, and from those to a graph proto."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import onnx
from onnx import numpy_helper

from whyfuse.errors import ModelError
from whyfuse.graph import Constant, Draft, Graph, Layer, Tensor, dtypes, ops
from whyfuse.graph.attributes import NO_ATTRIBUTES
from whyfuse.graph.dtypes import Array
from whyfuse.onnx_io.bodies import nodes_within, rename_captured
from whyfuse.onnx_io.load import Source

# Gives the layers to write in place of a fused one, or None to have it written as its parts.
Kernels = Callable[["Lowering", Layer], Sequence[Layer] | None]


class Lowering:
    """Lowers the layers of one graph. A node is a Layer with no body, under its ONNX op."""

    def __init__(self, graph: Graph, source: Source, kernels: Kernels | None = None) -> None:
        self.draft = Draft(graph)  # only for new tensors and ids; its layers stay as they are
        self._source = source
        self._kernels = kernels
        self._written: set[str] = set()
        self._halves: dict[tuple[str, bool], str] = {}

    def stored(self, name: str) -> Constant | None:
        """The value to store for a tensor that no node computes."""
        if name in self.draft.producer_ids or name in self._written:
            return None
        tensor = self.draft.tensors[name]
        return tensor.value or tensor.default

    def nodes(self, layer: Layer) -> list[Layer]:
        """The nodes for one layer, with constants in its precision. Call it once for each layer."""
        if layer.body is not None:
            replacement = self._kernels(self, layer) if self._kernels else None
            parts = self._parts(layer) if replacement is None else replacement
            return [node for part in parts for node in self.nodes(part)]
        nodes = []
        if layer.kind == "convert":
            layer = self.cast(
                layer.inputs[0], self.draft.tensors[layer.outputs[0]].dtype, layer.outputs[0]
            )
        elif layer.kind != "compute":
            layer = layer._replace(op="Transpose" if layer.kind == "permute" else "Identity")
        elif self._folds_transpose(layer):
            return []
        elif layer.half:
            nodes = self._with_half_constants(layer)
        nodes = nodes or [layer]
        self._written.update(name for node in nodes for name in node.outputs)
        return nodes

    def cast(self, source: str, dtype: int, result: str = "") -> Layer:
        draft = self.draft
        hint = f"{source}:{dtypes.name_of(dtype)}"
        result = result or draft.new_tensor(hint, draft.tensors[source].retyped(dtype))
        return draft.new_layer(result, "Cast", [source], result, to=dtype)

    def _parts(self, layer: Layer) -> list[Layer]:
        if layer.op == "Gemm" and layer.body and layer.body.kind == "composite":
            return [layer._replace(body=None, attrs=NO_ATTRIBUTES)]
        if not (
            layer.half
            and layer.op in ops.WIDE_INSIDE
            and layer.body
            and layer.body.kind == "composite"
        ):
            return layer.parts()
        computed = (name for name in layer.inputs if not self.stored(name))
        widen = {name: self.cast(name, dtypes.FLOAT) for name in computed}
        result = layer.outputs[0]
        wide = self.draft.new_tensor(
            f"{result}:float32", self.draft.tensors[result].retyped(dtypes.FLOAT)
        )
        inner = layer.reading({name: cast.outputs[0] for name, cast in widen.items()})
        parts = inner._replace(outputs=(wide,), half=False).parts()
        return [*widen.values(), *parts, self.cast(wide, dtypes.FLOAT16, result)]

    def _folds_transpose(self, layer: Layer) -> bool:
        """Inside a layer, weights that a backend permuted go back to ONNX's order at no cost."""
        if layer.op != "Transpose" or layer.outputs[0] in self.draft.producer_ids:
            return False
        value = self.draft.constant(layer.inputs[0]) if self.stored(layer.inputs[0]) else None
        if value is None or "perm" not in layer.attrs:
            return False
        self.draft.tensors[layer.outputs[0]] = Tensor.holding(value.transposed(layer.attrs["perm"]))
        return True

    def _with_half_constants(self, layer: Layer) -> list[Layer]:
        draft, inputs, casts = self.draft, list(layer.inputs), []
        for slot, name in enumerate(inputs):
            value = self.stored(name)
            if (
                not value
                or value.dtype != dtypes.FLOAT
                or slot in ops.float_slots_kept_wide(layer.op)
            ):
                continue
            if draft.tensors[name].default:  # the caller may feed another, in fp32
                casts.append(self.cast(name, dtypes.FLOAT16))
                inputs[slot] = casts[-1].outputs[0]
                continue
            key = (name, layer.op == "Clip")
            if key not in self._halves:
                half = _to_half(value, name, layer, saturate=key[1])
                self._halves[key] = draft.new_constant(f"{name}:float16", half)
            inputs[slot] = self._halves[key]
        return [*casts, layer._replace(inputs=tuple(inputs))]

    def write_nodes(
        self, graph: onnx.GraphProto, nodes: Iterable[Layer], renames: Mapping[str, str] = {}
    ) -> None:
        taken: set[str] = set()
        for layer in nodes:
            inputs = [renames.get(name, name) for name in layer.inputs]
            direct = len(inputs) - len(layer.captures)
            # Runtimes refuse two nodes of one name.
            name = layer.name if layer.name not in taken else f"{layer.name}#{len(taken)}"
            taken.add(name)
            node = graph.node.add(
                name=name,
                op_type=layer.op_type,
                input=inputs[:direct],
                output=[renames.get(name, name) for name in layer.outputs],
                attribute=layer.attrs.protos,
            )
            if layer.domain:
                node.domain = layer.domain
            if layer.captures:
                rename_captured(
                    node.attribute, dict(zip(layer.captures, inputs[direct:], strict=True))
                )
            if layer.attrs:
                self._source.weights.embed(node)

    def constants_of(self, names: Iterable[str]) -> dict[str, Constant]:
        """Those of these tensors that have to be stored."""
        return {name: value for name in dict.fromkeys(names) if (value := self.stored(name))}

    def new_model(self, nodes: Iterable[Layer], opset: int) -> onnx.ModelProto:
        """A model with no graph yet, that imports what these nodes need."""
        domains = {""}
        for node in nodes:
            domains.add(node.domain)
            if node.op in ops.CONTROL_FLOW or "::" in node.op:
                domains.update(inner.domain for inner in nodes_within(node.attrs.protos))
        versions = {**self._source.opsets, "": opset}
        imports = [
            onnx.helper.make_opsetid(d, versions.get(d, 1)) for d in sorted(domains - {"ai.onnx"})
        ]
        least = onnx.helper.find_min_ir_version_for(imports, ignore_unknown=True)
        # From IR 4 on, weights need not be listed as inputs.
        return onnx.ModelProto(ir_version=max(4, least), opset_import=imports)


def write_constant(tensor: onnx.TensorProto, name: str, value: Constant) -> None:
    if value.proto is not None:
        tensor.CopyFrom(value.proto)
    elif value.dtype in dtypes.FLOATS:  # as from_array, without its two more copies
        tensor.data_type = value.dtype
        tensor.dims.extend(value.shape)
        tensor.raw_data = numpy_helper.tobytes_little_endian(value.array())
    else:
        tensor.CopyFrom(numpy_helper.from_array(value.array()))
    tensor.name = name


def _to_half(value: Constant, name: str, layer: Layer, saturate: bool) -> Constant:
    def convert(array: Array) -> Array:
        if saturate:
            return dtypes.saturated_to_fp16(array)
        if array.size and not max(array.max(), -array.min()) <= dtypes.FP16_MAX:
            peak = np.abs(array[np.isfinite(array)]).max(initial=0)
            if peak > dtypes.FP16_MAX:
                raise ModelError(
                    f"The weights {name!r} reach {peak:.3g}, beyond fp16; keep layer "
                    f"{layer.name!r} in fp32, or switch fp16 off."
                )
        return array.astype(np.float16)

    return Constant(dtypes.FLOAT16, value.shape, convert, [value])

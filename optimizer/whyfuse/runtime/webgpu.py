"""ONNX Runtime's WebGPU plugin: Vulkan, Metal or Direct3D 12, with no vendor's toolkit."""

import os
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from onnx import parser

from whyfuse.graph import Graph, Layer, dtypes
from whyfuse.graph.dtypes import Array
from whyfuse.graph.parameters import RUNTIME, parameter
from whyfuse.onnx_io.lowering import Lowering
from whyfuse.onnx_io.ort import onnxruntime, session_options
from whyfuse.runtime.fused import FusedKernels
from whyfuse.runtime.piece import Piece, Value
from whyfuse.runtime.runner import Kernel, NoKernel, OnDevice, Runner
from whyfuse.runtime.sessions import NUMERIC, cause_of, open_session
from whyfuse.runtime.vulkan import Adapter, preferred_adapter

_ALLOW_SOFTWARE = "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER"
_FUSED = FusedKernels(hard_swish=True)
_PROBE = '<ir_version: 8, opset_import: ["": 17]> probe ({0}[1] x) => ({0}[1] y) {{y = Neg(x)}}'


class GpuTensor(OnDevice):
    def __init__(self, value: Any) -> None:
        self.value = value
        self.shape = tuple(value.shape())
        self.dtype = dtypes.NUMPY[value.element_type()]

    def download(self) -> Array:
        ort, array = onnxruntime(), np.empty(self.shape, self.dtype)
        ort.copy_tensors([self.value], [ort.OrtValue.ortvalue_from_numpy(array)])
        return array


class WebGpuRunner(Runner):
    name = "webgpu"
    has_memory = True
    lacks = ""

    def __init__(self, device: Any, adapter: Adapter) -> None:
        """Raises whatever the plugin does if it finds no adapter."""
        self._ep_device = device
        self.device = f"{adapter.name}, {'software ' * adapter.is_software}WebGPU"
        self.stand_in = "A software adapter runs the GPU kernels on the CPU." * adapter.is_software
        # The plugin keeps its device for as long as any session lives.
        self._first_session = self._probe("float")
        self._marker = self.upload(np.zeros(1, np.float32))
        try:
            self._probe("float16").run(None, {"x": np.zeros(1, np.float16)})
        except Exception:  # ONNX Runtime's errors have no common base
            self.lacks = "This adapter has no fp16, so the CPU runs fp16 layers."

    def fused(self, lowering: Lowering, layer: Layer) -> Sequence[Layer] | None:
        return _FUSED.nodes(lowering, layer)

    def upload(self, value: Value) -> Value:
        if not isinstance(value, np.ndarray) or dtypes.of_array(value) not in NUMERIC:
            return value
        ort = onnxruntime()
        target = self._first_session.create_ortvalue_from_shape_and_type(
            value.shape, value.dtype, "webgpu"
        )
        ort.copy_tensors([ort.OrtValue.ortvalue_from_numpy(value)], [target])
        return GpuTensor(target)

    def fence(self) -> None:
        # synchronize_outputs does not wait. A read does, for all that was queued before it.
        self._marker.download()

    def compile(self, piece: Piece) -> Kernel:
        inputs, outputs = piece.inputs, piece.outputs
        if any(_comes_out_wrong(piece.lowering.draft, x) for nodes in piece.nodes for x in nodes):
            raise NoKernel("its kernel gives wrong values")
        session = open_session(piece, self._options())
        # Kernels give sizes in host memory, and take them there.
        homes = ["cpu" if m.name == "Cpu" else "webgpu" for m in session.get_output_memory_infos()]

        def kernel(values: Sequence[Value]) -> Sequence[Value]:
            try:
                binding = session.io_binding()
                for name, value in zip(inputs, values, strict=True):
                    if isinstance(value, GpuTensor):
                        binding.bind_ortvalue_input(name, value.value)
                    else:
                        binding.bind_cpu_input(name, value)
                for name, home in zip(outputs, homes, strict=True):
                    binding.bind_output(name, home)
                session.run_with_iobinding(binding)
                binding.clear_binding_inputs()  # the outputs keep the binding alive
                return [
                    np.array(value.numpy()) if value.device_name() == "cpu" else GpuTensor(value)
                    for value in binding.get_outputs()
                ]
            except Exception as error:  # many kernels refuse a shape or a type only when they run
                raise NoKernel(cause_of(error)) from None

        return kernel

    def _probe(self, element_type: str) -> Any:
        model = parser.parse_model(_PROBE.format(element_type)).SerializeToString()
        return onnxruntime().InferenceSession(model, self._options(), enable_fallback=False)

    def _options(self) -> Any:
        # Not the shared allocators of CPU sessions: with those, the plugin gives wrong results.
        options = session_options()
        options.intra_op_num_threads = 1
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        # In its own NHWC, the plugin would put two Transposes round every Conv.
        options.add_provider_for_devices([self._ep_device], {"preferredLayout": "NCHW"})
        return options


def _comes_out_wrong(graph: Graph, node: Layer) -> bool:
    """The forms that the plugin accepts and computes wrongly, and those that may be one."""
    if node.op == "Slice":
        steps = parameter(graph, node, "steps", ())
        return steps is RUNTIME or min(steps, default=1) < 0
    return node.op == "BatchNormalization" and (graph.tensors[node.inputs[0]].rank or 0) < 3


@cache
def find_gpu() -> WebGpuRunner | str:
    """The runner, or a sentence that says why there is none."""
    try:
        import onnxruntime_ep_webgpu as plugin
    except ImportError:
        return "No GPU is used, because the package onnxruntime-ep-webgpu is not installed."
    ort = onnxruntime()

    def listed() -> list[Any]:
        return [each for each in ort.get_ep_devices() if each.ep_name == plugin.get_ep_name()]

    try:
        if not listed():  # the host program may have registered it
            ort.register_execution_provider_library("whyfuse-webgpu", plugin.get_library_path())
        device = next(iter(listed()), None)
        adapter = preferred_adapter() if sys.platform == "linux" else device and _described(device)
        if device and adapter and (not adapter.is_software or os.getenv(_ALLOW_SOFTWARE) == "1"):
            return WebGpuRunner(device, adapter)
    except Exception as error:  # ONNX Runtime's errors have no common base
        return f"No GPU is used, because WebGPU could not start: {cause_of(error)}."
    if adapter:
        kind = "a software adapter" if adapter.is_software else "an adapter that the plugin hides"
        return f"No GPU was found, only {adapter.name}, {kind}; {_ALLOW_SOFTWARE}=1 allows it."
    if device:
        return "No GPU is used, because there is no Vulkan driver, or no libvulkan.so.1 to load it."
    return "No GPU was found."


def _described(device: Any) -> Adapter:
    hardware = device.device
    if hardware.type != onnxruntime().OrtHardwareDeviceType.GPU:
        return Adapter("Unnamed adapter", is_software=True)
    return Adapter(hardware.metadata.get("Description") or f"{hardware.vendor} GPU", False)

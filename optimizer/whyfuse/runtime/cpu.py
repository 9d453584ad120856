"""ONNX Runtime's CPU kernels."""

import os
import platform
import weakref
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import onnx

from whyfuse.errors import RunError
from whyfuse.graph import Layer, dtypes
from whyfuse.onnx_io.lowering import Lowering
from whyfuse.onnx_io.ort import onnxruntime, session_options
from whyfuse.runtime.fused import GEMM_ACTIVATIONS, FusedKernels
from whyfuse.runtime.piece import Piece, Value
from whyfuse.runtime.runner import Kernel, NoKernel, Runner
from whyfuse.runtime.sessions import NUMERIC, cause_of, open_session

# Each session starts threads of its own, so those that would gain little from them get none.
_WORTH_THREADS = 2**14  # elements
_MOST_THREADS = 4096
_EXCHANGED = NUMERIC | {dtypes.UNKNOWN, onnx.TensorProto.STRING}
_FUSED = FusedKernels(GEMM_ACTIVATIONS)
_threaded: weakref.WeakSet[Any] = weakref.WeakSet()


class CpuRunner(Runner):
    name = "onnxruntime-cpu"

    def __init__(self, stand_in: str = "") -> None:
        self.device = cpu_name()
        self.stand_in = stand_in

    def fused(self, lowering: Lowering, layer: Layer) -> Sequence[Layer] | None:
        return _FUSED.nodes(lowering, layer)

    def compile(self, piece: Piece) -> Kernel:
        inputs, outputs = piece.inputs, piece.outputs
        for name in (*inputs, *outputs):
            if (dtype := piece.lowering.draft.tensors[name].dtype) not in _EXCHANGED:
                raise NoKernel(f"it cannot exchange {dtypes.name_of(dtype)} with NumPy")
        options = _options()
        is_small = len(piece.layers) < 8 and piece.size < _WORTH_THREADS
        threaded = not is_small and len(_threaded) * (os.cpu_count() or 1) < _MOST_THREADS
        options.intra_op_num_threads = 0 if threaded else 1
        session = open_session(piece, options, ["CPUExecutionProvider"])
        if threaded:
            _threaded.add(session)

        def kernel(values: Sequence[Value]) -> Sequence[Value]:
            try:
                feeds = dict(zip(inputs, values, strict=True))
                # Past the Python wrapper, whose repeated checks would count towards every step.
                results: list[Value] = session._sess.run(outputs, feeds, None)
            except Exception as error:  # ONNX Runtime's errors have no common base
                lacks = any(word in str(error).lower() for word in ("implemented", "support"))
                raise (NoKernel if lacks else RunError)(cause_of(error)) from None
            return results

        return kernel


def _options() -> Any:
    _share_an_arena()
    options = session_options()
    options.add_session_config_entry("session.use_env_allocators", "1")
    # Weights are then freed with their session, and do not stay in the shared arena.
    options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
    options.enable_mem_pattern = False  # it would take a second block, for the second run
    return options


@cache
def _share_an_arena() -> None:
    """With an arena each, many small sessions would each keep their own peak of memory."""
    ort = onnxruntime()
    memory = ort.OrtMemoryInfo(
        "Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT
    )
    try:
        ort.create_and_register_allocator(memory, ort.OrtArenaCfg({}))
    except Exception:  # the host program has registered one, which serves as well
        return


@cache
def cpu_name() -> str:
    listing = Path("/proc/cpuinfo")  # where Linux has it; platform.processor() is blank there
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, "") or f"{platform.processor() or platform.machine()} CPU"

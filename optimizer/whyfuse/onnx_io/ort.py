"""The one place that imports ONNX Runtime."""

import os
from functools import cache
from typing import Any

import onnx


@cache
def onnxruntime() -> Any:
    """The module, imported on first use because that is slow, with its telemetry off."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the host program imported it first
    return onnxruntime


def session_options() -> Any:
    """Options under which a session runs the graph as it is given, and quietly."""
    ort = onnxruntime()
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    # Idle threads of one session would otherwise spin on the cores that the next one needs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options


def cpu_session(model: onnx.ModelProto) -> Any:
    return onnxruntime().InferenceSession(
        model.SerializeToString(), session_options(), providers=["CPUExecutionProvider"]
    )


@cache
def own_ops() -> frozenset[tuple[str, str]]:
    """The (domain, op type) of every op that ONNX Runtime has a CPU kernel for."""
    kernels = onnxruntime().capi.onnxruntime_pybind11_state.get_all_opkernel_def()
    return frozenset(
        (kernel.domain, kernel.op_name)
        for kernel in kernels
        if kernel.provider == "CPUExecutionProvider"
    )

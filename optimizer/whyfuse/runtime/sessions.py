"""ONNX Runtime sessions for pieces, and their errors in few words."""

import re
from functools import cache
from typing import Any

import numpy as np

from whyfuse.graph import dtypes
from whyfuse.graph.constant import SMALL
from whyfuse.onnx_io.ort import onnxruntime, session_options
from whyfuse.runtime.piece import Piece
from whyfuse.runtime.runner import NoKernel

# The element types that ONNX Runtime exchanges with NumPy.
NUMERIC = frozenset(
    dtype for dtype, kind in dtypes.NUMPY.items() if kind.isbuiltin == 1 and kind.kind in "biuf"
)
_PLACES_IN_SOURCE = re.compile(r"(\S*[/\\])?\w+\.(cc|cpp|h):\d+ (.*?\)( const)?( \[with .*?\])? )?")


def piece_options() -> Any:
    _share_an_arena()
    options = session_options()
    options.add_session_config_entry("session.use_env_allocators", "1")
    # Weights are then freed with their session, and do not stay in the shared arena.
    options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
    options.enable_mem_pattern = False  # it would take a second block, for the second run
    return options


def open_session(piece: Piece, options: Any, providers: list[str] | None = None) -> Any:
    """Weights go beside the model, which cannot hold more than 2 GB and would be copied twice."""
    ort = onnxruntime()
    weights = {
        name: ort.OrtValue.ortvalue_from_numpy(np.ascontiguousarray(value.array()))
        for name, value in piece.constants.items()
        if value.size > SMALL and value.dtype in NUMERIC
    }
    model = piece.to_onnx(outside=weights)
    try:
        if weights:
            options.add_external_initializers(list(weights), list(weights.values()))
        session = ort.InferenceSession(
            model.SerializeToString(), options, providers, enable_fallback=False
        )
    except Exception as error:  # ONNX Runtime's errors have no common base
        raise NoKernel(cause_of(error)) from None
    session.weights = weights  # it may read them in place
    return session


def cause_of(error: BaseException) -> str:
    """One line, without ONNX Runtime's status codes and C++ signatures."""
    text = " ".join(str(error).split()).rpartition("Status Message: ")[2]
    text = re.split(r"\[ONNXRuntimeError\] : \d+ : \w+ : ", text)[-1]
    text = _PLACES_IN_SOURCE.sub("", text).rpartition(" was false. ")[2]
    return text[:300].rstrip(". ") or type(error).__name__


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

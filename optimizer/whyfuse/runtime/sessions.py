"""ONNX Runtime sessions for pieces, and their errors in few words."""

import re
from typing import Any

import numpy as np

from whyfuse.graph import dtypes
from whyfuse.graph.constant import SMALL
from whyfuse.onnx_io.ort import onnxruntime
from whyfuse.runtime.piece import Piece
from whyfuse.runtime.runner import NoKernel

# The element types that ONNX Runtime exchanges with NumPy.
NUMERIC = frozenset(
    dtype for dtype, kind in dtypes.NUMPY.items() if kind.isbuiltin == 1 and kind.kind in "biuf"
)
_PLACES_IN_SOURCE = re.compile(r"(\S*[/\\])?\w+\.(cc|cpp|h):\d+ (.*?\)( const)?( \[with .*?\])? )?")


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

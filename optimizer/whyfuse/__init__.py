"""See how an ONNX model is partitioned across backends, and why a fusion did not fire."""

import importlib
from typing import TYPE_CHECKING, Any

from whyfuse.errors import WhyfuseError

if TYPE_CHECKING:
    from whyfuse.backends import Backend
    from whyfuse.comparison import compare
    from whyfuse.model import Model, load
    from whyfuse.result import Result, optimize
    from whyfuse.select import select_subgraphs

__all__ = [
    "Backend",
    "Model",
    "Result",
    "WhyfuseError",
    "compare",
    "load",
    "optimize",
    "select_subgraphs",
]

# Imported on first use, so that the command can answer or open its port before ONNX is loaded.
_HOMES = {
    "Backend": "backends",
    "Model": "model",
    "Result": "result",
    "compare": "comparison",
    "load": "model",
    "optimize": "result",
    "select_subgraphs": "select",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'whyfuse' has no attribute {name!r}")
        return getattr(importlib.import_module(f"whyfuse.{_HOMES[name]}"), name)

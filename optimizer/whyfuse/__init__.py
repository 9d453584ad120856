"""See how an ONNX model is partitioned across backends, and why a fusion did not fire."""

from whyfuse.backends import Backend
from whyfuse.errors import WhyfuseError
from whyfuse.model import Model, load
from whyfuse.result import Result, optimize
from whyfuse.select import select_subgraphs

__all__ = ["Backend", "Model", "Result", "WhyfuseError", "load", "optimize", "select_subgraphs"]

"""The working graph: immutable layers and tensors, snapshots of them, and drafts to edit."""

from whyfuse.graph.attributes import Attributes
from whyfuse.graph.constant import Constant
from whyfuse.graph.draft import Draft, Edit
from whyfuse.graph.layer import Body, Layer
from whyfuse.graph.snapshot import UNASSIGNED, Graph, Subgraph
from whyfuse.graph.tensor import Dim, Quantization, Shape, Tensor

__all__ = [
    "UNASSIGNED",
    "Attributes",
    "Body",
    "Constant",
    "Dim",
    "Draft",
    "Edit",
    "Graph",
    "Layer",
    "Quantization",
    "Shape",
    "Subgraph",
    "Tensor",
]

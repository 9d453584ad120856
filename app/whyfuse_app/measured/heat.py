"""The colourings that a run gives the graph: by time, and with debug on by error."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import TYPE_CHECKING

from whyfuse.graph import Graph
from whyfuse.view.colours import Heat, Times
from whyfuse.view.palette import RAMP
from whyfuse_app.measured.timing import profile_of
from whyfuse_app.visit import Visit

if TYPE_CHECKING:
    from whyfuse.runtime.records import Numbers

_ERROR_LEGEND = {
    "10% or more, or not finite": 1.0,
    "1% to 10%": 0.03,
    "0.1% to 1%": 3e-3,
    "0.01% to 0.1%": 3e-4,
    "0.001% to 0.01%": 3e-5,
    "0.0001% to 0.001%": 3e-6,
    "closer to fp32": 0.0,
}


def measured_colourings(visit: Visit) -> dict[str, str]:
    """Their titles, by the value of the URL's `colour`."""
    profile = profile_of(visit)
    if profile is None:
        return {}
    has_errors = profile.numbers and profile.numbers.tensors
    return {"time": "Time"} | ({"error": "Error"} if has_errors else {})


def heat_of(visit: Visit, colouring: str) -> Heat | None:
    profile = profile_of(visit)
    if profile and colouring == "time":
        return Times.of(profile).heat()
    if profile and profile.numbers and colouring == "error":
        return _by_error(visit.result.graph, profile.numbers)
    return None


def _by_error(graph: Graph, numbers: Numbers) -> Heat:
    layers: dict[int, float] = defaultdict(float)
    for tensor in numbers.tensors:
        if tensor.error is not None:
            layers[tensor.layer] = max(layers[tensor.layer], _share_of_error(tensor.error))
    if numbers.first_bad and numbers.first_bad.kind == "overflow":  # it may have no counterpart
        layers[numbers.first_bad.layer] = 1.0
    subgraphs = {
        subgraph.id: max(layers.get(layer.id, 0.0) for layer in members)
        for subgraph, members in graph.members.items()
    }
    legend = {words: _share_of_error(error) for words, error in _ERROR_LEGEND.items()}
    return Heat(subgraphs, dict(layers), legend)


def _share_of_error(error: float) -> float:
    """A step of the ramp for each power of ten."""
    return min(max(1 + math.log10(error) / len(RAMP), 0.0), 1.0) if error else 0.0

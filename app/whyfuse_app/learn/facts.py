"""What a lesson can state about a result. Claims, predictions and goals are all such statements.

{ subgraphs = 3, backend.scan = "CpuRef", fired.fuse-activation = 1 }
"""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import networkx as nx

from whyfuse import Result
from whyfuse.graph import dtypes

Facts = Mapping[str, Any]


def facts_of(result: Result) -> Facts:
    graph, counts = result.graph, result.counts
    assigned = result.stages["Assign"].graph
    kinds = Counter(layer.kind for layer in graph.order)
    # What each of the model's own layers is, or is inside, at the end.
    final = {
        layer.name: result.lineage.holders(layer.sources[0])[0]
        for layer in result.stages["Import"].graph.of_kind("compute")
    }
    return {
        "layers": counts.layers,
        "subgraphs": counts.subgraphs,
        "disconnected": _disconnected(result),
        "copies": kinds["copy"],
        "imports": sum(layer.op == "MemImport" for layer in graph.order),
        "permutes": kinds["permute"],
        "converts": kinds["convert"],
        "debugs": kinds["debug"],
        "debugs_on": Counter(graph.backend_of[x.id] for x in graph.of_kind("debug")),
        "errors": len(result.errors),
        "subgraphs_on": Counter(subgraph.backend for subgraph in graph.members),
        "fired": Counter(each.rule for stage in result.stages.values() for each in stage.rewrites),
        "missed": Counter(reason.code for miss in result.misses for reason in miss.reasons),
        "backend": {name: graph.backend_of[x.id] for name, x in final.items()},
        "assigned": {x.name: assigned.backend_of[x.id] for x in assigned.of_kind("compute")},
        "split": {name: graph.subgraph_of[x.id].split_id for name, x in final.items()},
        "op": {name: x.op_type for name, x in final.items()},
        "type": {name: dtypes.name_of(graph.data_type(x)) for name, x in final.items()},
        "sizes_in_warnings": Counter(
            re.findall(r"[\d.]+ [kMG]B", " ".join(map(str, result.warnings)))
        ),
        "layout": result.options.layout,
        "debug": result.options.debug,
    }


def holds(stated: Any, actual: Any) -> bool:
    """A list states that any one of its values holds. An unknown name raises KeyError."""
    if isinstance(stated, Mapping):
        return all(holds(value, actual[name]) for name, value in stated.items())
    return bool(actual in stated if isinstance(stated, list) else actual == stated)


def _disconnected(result: Result) -> int:
    """How many subgraphs are in more than one piece."""
    graph = result.stages["Select"].graph
    edges = nx.Graph((id_, layer.id) for layer in graph.order for id_ in graph.producers_of(layer))
    pieces = (edges.subgraph(x.id for x in layers) for layers in graph.members.values())
    return sum(not nx.is_connected(piece) for piece in pieces)

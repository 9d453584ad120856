"""A result as plain data, ready for JSON. docs/reference.md describes the fields."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from whyfuse.graph import UNASSIGNED, Graph, Layer
from whyfuse.graph.dtypes import name_of
from whyfuse.rewrite import Miss
from whyfuse.stages.copies import moved_bytes
from whyfuse.text import Text
from whyfuse.trace import STAGES, Stage

SCHEMA = 1
Entry = dict[str, Any]


def report(
    stages: Sequence[Stage], node_count: int, warnings: Iterable[Text], errors: Iterable[Text]
) -> Entry:
    graph = stages[-1].graph
    rewrites = [each for stage in stages for each in stage.rewrites if each.edit.old]
    alive = {source for layer in graph.order for source in layer.sources}
    removed = [
        {"rule": each.rule, "sources": sources}
        for each in rewrites
        if not each.edit.new and (sources := [s for s in each.sources if s not in alive])
    ]
    imported = {source for layer in stages[0].graph.order for source in layer.sources}
    if constants := [position for position in range(node_count) if position not in imported]:
        removed.insert(0, {"rule": "constant-node", "sources": constants})
    return {
        "schema": SCHEMA,
        "layers": [_layer(graph, layer) for layer in graph.order],
        "subgraphs": list(_subgraphs(stages[STAGES.index("Substitute")].graph)),
        "substitutions": [
            {"rule": each.rule, "sources": each.sources} for each in rewrites if each.edit.new
        ],
        "removed": removed,
        "missed": [entry for stage in stages for miss in stage.misses for entry in _missed(miss)],
        "warnings": list(map(str, warnings)),
        "errors": list(map(str, errors)),
        "stages": [{"name": stage.name, "ms": stage.ms} for stage in stages],
        "backend_ms": {name: ms for stage in stages for name, ms in stage.backend_ms.items()},
    }


def _backend(name: str) -> str | None:
    return None if name == UNASSIGNED else name


def _layer(graph: Graph, layer: Layer) -> Entry:
    subgraph = graph.subgraph_of.get(layer.id)
    entry = {
        "id": layer.id,
        "name": layer.name,
        "op": layer.op_type,
        "backend": _backend(graph.backend_of[layer.id]),
        "subgraph": None if subgraph is None else subgraph.id,
        "kind": layer.kind,
        "inputs": list(dict.fromkeys(graph.producers_of(layer))),
        "sources": list(layer.sources),
        "type": name_of(graph.data_type(layer)),
    }
    if layer.domain:
        entry["domain"] = layer.domain
    if layer.absorbed:
        entry["absorbed"] = list(layer.absorbed)
    if layer.kind in ("copy", "permute", "convert"):
        entry["bytes"] = moved_bytes(graph, layer)
    return entry


def _subgraphs(before_copies: Graph) -> Iterator[Entry]:
    # Before copies and debug layers, the tensors at a subgraph's edge have the model's own names.
    for subgraph, layers in before_copies.members.items():
        inputs, outputs = before_copies.boundary(layers)
        yield {
            "id": subgraph.id,
            "backend": _backend(subgraph.backend),
            "split_id": subgraph.split_id,
            "inputs": inputs,
            "outputs": outputs,
        }


def _missed(miss: Miss) -> Iterator[Entry]:
    for reason in miss.reasons:
        yield {
            "rule": miss.rule.name,
            "sources": miss.sources or [s for layer in reason.culprits for s in layer.sources],
            "reason": reason.code,
            "message": f"{miss.site.headline}. {reason.message}",
            "fix": str(reason.fix or "Nothing needs to change."),
            "culprits": [layer.name for layer in reason.culprits],
            "fusion": miss.rule.joins is not None,
        }

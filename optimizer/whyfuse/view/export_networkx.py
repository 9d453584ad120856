"""A result as a networkx graph, annotated as its report is."""

from __future__ import annotations

from typing import TYPE_CHECKING

import networkx as nx

if TYPE_CHECKING:
    from whyfuse.result import Result


def to_networkx(result: Result) -> nx.DiGraph[int]:
    graph, report = result.graph, result.to_dict()
    digraph: nx.DiGraph[int] = nx.DiGraph()
    digraph.graph.update(name=result.model.name, subgraphs=report["subgraphs"])
    for entry in report["layers"]:
        id_ = entry.pop("id")
        del entry["inputs"]
        subgraph = graph.subgraph_of.get(id_)
        missed = [
            {"rule": miss.rule.name, "reason": reason.code}
            for miss in result.lineage.misses_at(id_)
            for reason in miss.reasons
        ]
        entry |= {"split_id": subgraph.split_id if subgraph else None, "missed": missed}
        digraph.add_node(id_, **{"absorbed": [], **entry})
    for layer in graph.order:
        carried: dict[int, list[str]] = {}
        for name in dict.fromkeys(layer.inputs):
            if name in graph.producer_ids:
                carried.setdefault(graph.producer_ids[name], []).append(name)
        for source, names in carried.items():
            sizes = [size for name in names if (size := graph.tensors[name].nbytes) is not None]
            digraph.add_edge(
                source,
                layer.id,
                tensors=names,
                shapes=[graph.tensors[name].shape for name in names],
                bytes=sum(sizes) if len(sizes) == len(names) else None,
            )
    return digraph

"""Graphs as selectors take them: for each node, the list of its producers."""

import random

import networkx as nx


def random_graphs(count, largest):
    """From chains to tangles, with several sources and repeated inputs."""
    for seed in range(count):
        rng = random.Random(seed)
        reach, share = rng.choice([2, 4, 10, largest]), rng.choice([0.3, 0.5, 0.8])
        producers = [[]]
        for node in range(1, rng.randint(1, largest)):
            slots = rng.choice([0, 1, 1, 1, 2, 2, 2, 3, 5])
            producers.append(rng.choices(range(max(0, node - reach), node), k=slots))
        yield producers, [rng.random() < share for _ in producers]


def as_digraph(producers):
    graph = nx.DiGraph()
    graph.add_nodes_from(range(len(producers)))
    graph.add_edges_from((s, node) for node, sources in enumerate(producers) for s in sources)
    return graph


def collapse(graph, groups):
    """The graph with each group replaced by its first node."""
    leader = {node: group[0] for group in groups for node in group}
    collapsed = nx.relabel_nodes(graph, leader)
    collapsed.remove_edges_from(list(nx.selfloop_edges(collapsed)))
    return collapsed

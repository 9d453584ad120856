import json
from itertools import product
from pathlib import Path

import networkx as nx
import pytest

from support.dags import as_digraph, collapse, random_graphs
from whyfuse.select import SELECTORS, select_subgraphs

# `armnn` holds the groups that Arm NN 20.08 selects, unless they form a cycle.
CASES = json.loads(Path(__file__).with_name("cases.json").read_text())


def merge_by_dependency(producers, selected):
    """The dependency merge as Arm NN words it, with ancestors worked out afresh each time."""
    graph, groups = as_digraph(producers), []
    done = []
    for node in nx.topological_sort(graph):
        own = [node]
        for source in producers[node]:
            so_far = collapse(graph.subgraph(done), [*groups, own])
            group_of = {member: group for group in [*groups, own] for member in group}
            group = group_of[source]
            if selected[source] != selected[node] or group is own:
                continue
            descendants = nx.descendants(so_far, group[0])
            if not any(group_of[other][0] in descendants for other in producers[node]):
                groups.remove(group)
                own += group
        groups.append(own)
        done.append(node)
    return sorted(sorted(group) for group in groups if selected[group[0]])


def walk_like_nnfw(producers, selected):
    graph, sequences, current = as_digraph(producers), [], []
    for node in nx.dfs_postorder_nodes(graph):
        ends = current[:1] + current[-1:]
        if not any(selected[end] == selected[node] and node in producers[end] for end in ends):
            sequences.append(current := [])
        current.append(node)
        if len(producers[node]) > 1 or any(graph.out_degree(s) > 1 for s in producers[node]):
            current = []
    return sorted(sequence[::-1] for sequence in sequences if selected[sequence[0]])


@pytest.mark.parametrize("name", SELECTORS)
def test_groups_partition_the_selection_and_can_run_in_order(name):
    for producers, selected in random_graphs(200, 120):
        groups = SELECTORS[name](producers, selected)
        graph = as_digraph(producers)
        assert sorted(n for group in groups for n in group) == [n for n in graph if selected[n]]
        assert all(group == sorted(group) for group in groups)
        collapsed = collapse(graph, groups)
        nx.add_path(collapsed, [group[0] for group in groups])
        assert nx.is_directed_acyclic_graph(collapsed)
        if name != "split-id":
            assert all(nx.is_weakly_connected(graph.subgraph(group)) for group in groups)


def test_no_partition_has_fewer_groups_than_split_id():
    for producers, selected in random_graphs(300, 10):
        fewer = len(SELECTORS["split-id"](producers, selected)) - 1
        graph = as_digraph(producers)
        nodes = [node for node in graph if selected[node]]
        for labels in product(range(fewer), repeat=len(nodes)) if fewer > 0 else ():
            groups = nx.utils.groups(dict(zip(nodes, labels, strict=True))).values()
            assert not nx.is_directed_acyclic_graph(collapse(graph, map(sorted, groups)))


def test_split_ids_rise_each_time_a_path_leaves_the_selection():
    producers = [[], [0], [1], [2], [3], [4], [0]]
    selected = [True, False, True, False, False, True, True]
    assert SELECTORS["split-id"](producers, selected) == [[0, 6], [2], [5]]


@pytest.mark.parametrize(
    ("name", "oracle"), [("connected", merge_by_dependency), ("sequence", walk_like_nnfw)]
)
def test_selector_agrees_with_the_plain_algorithm(name, oracle):
    for producers, selected in random_graphs(150, 45):
        assert sorted(SELECTORS[name](producers, selected)) == oracle(producers, selected)


def test_per_layer_keeps_neighbours_apart():
    assert SELECTORS["per-layer"]([[], [0], [1]], [False, True, True]) == [[1], [2]]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_recorded_case(case):
    graph = nx.DiGraph()
    graph.add_nodes_from(case["inputs"])
    graph.add_edges_from((s, name) for name, sources in case["inputs"].items() for s in sources)
    assert len(select_subgraphs(graph, case["selected"])) == case["minimum"]
    groups = sorted(map(sorted, select_subgraphs(graph, case["selected"], "connected")))
    assert nx.is_directed_acyclic_graph(collapse(graph, groups))
    if "armnn" in case:
        assert groups == sorted(map(sorted, case["armnn"]))


@pytest.mark.parametrize("name", SELECTORS)
def test_deep_split_graph_with_long_skips(name):
    size, skip = 20_000, 10_000
    producers = [[s for s in (node - 1, node - skip) if s >= 0] for node in range(size)]
    selected = [node % 2 == 0 for node in range(size)]
    assert SELECTORS[name](producers, selected) == [[node] for node in range(0, size, 2)]


@pytest.mark.parametrize("name", SELECTORS)
def test_empty_graph(name):
    assert SELECTORS[name]([], []) == []

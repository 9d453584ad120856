import subprocess
import sys

import networkx as nx
import pytest

from whyfuse.errors import OptionError
from whyfuse.select import select_subgraphs


def test_nodes_may_be_any_hashable_in_any_order():
    graph = nx.DiGraph([(("c", 1), 2.5), (7, ("c", 1)), ("a", 7)])
    assert select_subgraphs(graph, iter([2.5, "a", ("c", 1)])) == [{"a"}, {("c", 1), 2.5}]


def test_parallel_edges_are_separate_inputs():
    graph = nx.MultiDiGraph([("a", "b"), ("b", "square"), ("b", "square")])
    assert select_subgraphs(graph, graph, "sequence") == [{"a", "b"}, {"square"}]


@pytest.mark.parametrize(
    ("graph", "selected", "selector", "message"),
    [
        (nx.DiGraph(["ab", "bc", "cb"]), "a", "split-id", "cycle through node 'b'"),
        (nx.DiGraph(["ab", "bb"]), "a", "connected", "cycle through node 'b'"),
        (nx.DiGraph([("conv", 1)]), ["cnov"], "split-id", "no node 'cnov'; did you mean 'conv'"),
        (nx.DiGraph([(0, 1)]), [[2]], "split-id", r"no node \[2\]\.$"),
        (nx.DiGraph(), [], "split_id", "no selector 'split_id'; did you mean 'split-id'"),
        (nx.Graph(["ab"]), "a", "split-id", "must be a networkx DiGraph, not a Graph"),
    ],
)
def test_bad_input_is_named(graph, selected, selector, message):
    with pytest.raises(OptionError, match=message):
        select_subgraphs(graph, selected, selector)


def test_importing_does_not_load_networkx():
    code = "import sys, whyfuse.select; assert 'networkx' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)

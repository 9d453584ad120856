from functools import partial
from itertools import pairwise

import networkx as nx
import pytest

from support.dags import as_digraph, collapse, random_graphs
from whyfuse.select import SELECTORS
from whyfuse.select.steps import Replay, Step
from whyfuse.select.walk import count_visits, walk_split_ids

RECORDING = ["split-id", "connected", "sequence"]
WALKS = {
    "walk": partial(walk_split_ids, most_visits=300),
    "walk-backwards": partial(walk_split_ids, most_visits=300, backwards=True),
}


def diamonds(count):
    producers = [[]]
    for top in range(0, 3 * count, 3):
        producers += [[top], [top], [top + 1, top + 2]]
    return producers


@pytest.mark.parametrize("name", [*RECORDING, *WALKS])
def test_replaying_the_steps_gives_the_result(name):
    for producers, selected in random_graphs(300, 60):
        steps, replay = [], Replay(producers, selected)
        groups = (SELECTORS | WALKS)[name](producers, selected, steps.append)
        labels = [0] * len(producers)
        for step in steps:
            for node in replay.apply(step):
                labels[node] = replay.labels[node]
        assert sorted(replay.groups()) == sorted(groups)
        assert labels == replay.labels
        if name in RECORDING:
            assert groups == SELECTORS[name](producers, selected)


@pytest.mark.parametrize("name", RECORDING)
def test_no_step_is_made_unless_somebody_records(name, monkeypatch):
    made = []
    monkeypatch.setattr(Step, "__new__", lambda *fields, **more: made.append(fields))
    for producers, selected in random_graphs(30, 40):
        SELECTORS[name](producers, selected)
    assert not made
    SELECTORS[name]([[]], [True], lambda step: None)
    assert made


@pytest.mark.parametrize("name", ["split-id", "connected"])
def test_a_refused_merge_has_a_detour_that_would_be_a_cycle(name):
    refusals = 0
    for producers, selected in random_graphs(150, 40):
        steps, replay = [], Replay(producers, selected)
        SELECTORS[name](producers, selected, steps.append)

        def same(a, b, labels=replay.labels, selected=selected):
            grouped = selected[a] == selected[b] and (selected[a] or name == "connected")
            return a == b or (grouped and labels[a] == labels[b] != 0)

        for step in steps:
            replay.apply(step)
            if step.action == "refuse":
                refusals += 1
                edges = replay.detour(step.source, step.node)
                assert len(edges) >= 2
                assert all(source in producers[node] for source, node in edges)
                assert same(edges[0][0], step.source)
                assert same(edges[-1][1], step.node)
                for (_, entered), (left, _) in pairwise(edges):
                    assert same(entered, left)
                    assert not same(left, step.source)
                    assert not same(left, step.node)
    assert refusals > 100


@pytest.mark.parametrize("count", [1, 4, 8])
def test_the_walk_doubles_its_visits_with_each_diamond(count):
    producers, steps = diamonds(count), []
    walk_split_ids(producers, [True] * len(producers), steps.append)
    assert len(steps) == count_visits(producers) == 2 ** (count + 2) - 3


def test_the_walk_stops_at_its_cap():
    producers, steps = diamonds(20), []
    walk_split_ids(producers, [True] * len(producers), steps.append, most_visits=50)
    assert [step.action == "stop" for step in steps] == [False] * 50 + [True]
    assert count_visits(producers) == 4_194_301


@pytest.mark.parametrize(("backwards", "split_id"), [(True, 3), (False, 4)])
def test_the_walk_depends_on_the_order_of_arrivals(backwards, split_id):
    # Node 4 is reached with 1 from node 1, and with 2 from node 3.
    producers, selected = [[], [0], [1], [2], [1, 3]], [False, True, False, True, False]
    steps = []
    walk_split_ids(producers, selected, steps.append, backwards=backwards)
    assert [step.split_id for step in steps if step.node == 4][-1] == split_id


def test_a_finished_walk_is_valid():
    for producers, selected in random_graphs(200, 14):
        groups = walk_split_ids(producers, selected, lambda step: None, most_visits=10**6)
        assert nx.is_directed_acyclic_graph(collapse(as_digraph(producers), groups))
        assert len(groups) >= len(SELECTORS["split-id"](producers, selected))

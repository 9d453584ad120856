import random
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest

from whyfuse.view import Cluster, Drawing, Edge, Group, Node, Shape, lay_out_drawing
from whyfuse.view.layout import across, block, compound


def forget_layouts():
    for cache in (compound._lay_out, block._place_small, block._place_large):
        cache.cache_clear()


def random_drawing(seed):
    """Groups are stretches of a topological order, so collapsing them leaves no cycle."""
    rng = random.Random(seed)
    count, reach = rng.randint(1, 90), rng.choice([2, 5, 90])
    change = rng.choice([0, 0.1, 0.4])
    nodes, edges, group, groups = [], [], -1, 0
    for i in range(count):
        if rng.random() < change:
            group, groups = rng.choice([-1, groups, groups]), groups + 1
        subtitle, chips = rng.choice(["", "a", "a\nb"]), rng.choice([(), ("Relu",)])
        nodes.append(Node(7 * i, rng.choice(list(Shape)), "Op", subtitle, chips, group=group))
        for _ in range(rng.choice([0, 1, 1, 1, 2, 3]) if i else 0):
            edges.append(Edge(7 * rng.randrange(max(0, i - reach), i), 7 * i))
    rng.shuffle(nodes)
    return Drawing(nodes, edges, [Group(g, "group") for g in range(groups)])


def plain(count, pairs, groups=None):
    groups = groups or [-1] * count
    nodes = [Node(i, Shape.LAYER, "Op", group=groups[i]) for i in range(count)]
    outlines = [Group(g, "group") for g in range(max(groups, default=-1) + 1)]
    return Drawing(nodes, [Edge(*pair) for pair in pairs], outlines)


def touched(boxes, left, top, right, bottom):
    x, y, w, h = boxes.T
    hit = (x < right) & (x + w > left) & (y < bottom) & (y + h > top)
    return set(np.flatnonzero(hit).tolist())


def path(layout, edge):
    points = []
    for leg in layout.routes[edge]:
        if leg >= 0:
            x0, y0, ya, yb, lane, yc, yd, x1, y1, _ = layout.legs[leg].tolist()
            assert not points or points[-1] == (x0, y0)
            points += [(x0, y0), (x0, ya), (lane, yb), (lane, yc), (x1, yd), (x1, y1)]
    return points


def check(drawing):
    layout = lay_out_drawing(drawing)
    position = {node.id: i for i, node in enumerate(drawing.nodes)}
    for i, (x, y, w, h) in enumerate(layout.nodes):
        assert touched(layout.nodes, x - 8, y - 8, x + w + 8, y + h + 8) == {i}
        assert 0 <= x <= layout.width - w and 0 <= y <= layout.height - h
    for g, (x, y, w, h) in enumerate(layout.groups):
        members = {i for i, node in enumerate(drawing.nodes) if node.group == g}
        assert touched(layout.nodes, x, y, x + w, y + h) == members
        assert touched(layout.groups, x, y, x + w, y + h) <= {g}
        for left, top, width, height in layout.nodes[list(members)]:
            assert x < left < x + w - width and y < top < y + h - height
    for e, edge in enumerate(drawing.edges):
        points = path(layout, e)
        source, target = position[edge.source], position[edge.target]
        x, y, w, h = layout.nodes[source]
        assert x < points[0][0] < x + w and points[0][1] == y + h
        x, y, w, h = layout.nodes[target]
        assert x < points[-1][0] < x + w and points[-1][1] == y
        own = {drawing.nodes[source].group, drawing.nodes[target].group}
        for (xa, ya), (xb, yb) in pairwise(points):
            assert ya <= yb
            box = min(xa, xb) - 1, ya, max(xa, xb) + 1, yb
            assert not touched(layout.nodes, *box)
            assert touched(layout.groups, *box) <= own


@pytest.mark.parametrize("seed", range(80))
def test_nothing_overlaps_and_edges_go_down_round_nodes(seed):
    check(random_drawing(seed))


@pytest.mark.parametrize("seed", range(8))
def test_packing_that_runs_out_of_effort_is_still_valid(seed, monkeypatch):
    monkeypatch.setattr(across, "_EFFORT", -(10**6))
    forget_layouts()
    check(random_drawing(seed))
    forget_layouts()


def test_layout_is_the_same_every_time_and_on_any_thread():
    drawings = [random_drawing(seed) for seed in range(12)]
    first = [lay_out_drawing(drawing) for drawing in drawings]
    forget_layouts()
    with ThreadPoolExecutor(4) as pool:
        for old, new in zip(first, pool.map(lay_out_drawing, drawings), strict=True):
            assert old is not new
            assert all(map(np.array_equal, old, new))


def test_text_colours_and_clusters_reuse_the_layout():
    drawing = plain(3, [(0, 1), (1, 2)])
    nodes = [node._replace(title="Other", colours=(1, 2, 3, 4)) for node in drawing.nodes]
    changed = drawing._replace(nodes=nodes, clusters=[Cluster("became x", [0, 1])])
    assert lay_out_drawing(changed) is lay_out_drawing(drawing)


def test_the_trunk_of_a_residual_net_is_straight_across_groups():
    pairs = [(i, i + 1) for i in range(40)] + [(i, i + 4) for i in range(0, 40, 4)]
    layout = lay_out_drawing(plain(41, pairs, [i // 7 for i in range(41)]))
    assert len(set(layout.nodes[:, 0])) == 1


def test_a_long_row_of_lopsided_groups_does_not_walk_sideways():
    def width(groups):
        # Each group is left by its side arm.
        shape = [(0, 1), (1, 2), (2, 3), (0, 4), (4, 5)]
        pairs = [(5 * g + a, 5 * g + b) for g in range(groups) for a, b in shape][:-1]
        return lay_out_drawing(plain(5 * groups, pairs, [i // 5 for i in range(5 * groups)])).width

    assert width(60) == width(6)


def test_the_arms_of_a_diamond_sit_side_by_side():
    layout = lay_out_drawing(plain(4, [(0, 1), (0, 2), (1, 3), (2, 3)], [0, 1, 2, 3]))
    assert layout.groups[1, 1] == layout.groups[2, 1]


def test_long_edges_of_one_source_share_a_lane():
    pairs = [(i, i + 1) for i in range(30)] + [(0, i) for i in range(2, 31)]
    layout = lay_out_drawing(plain(31, pairs))
    assert len({path(layout, edge)[2][0] for edge in range(30, len(pairs))}) == 1


def test_a_side_input_sits_just_above_its_reader():
    layout = lay_out_drawing(plain(11, [(i, i + 1) for i in range(9)] + [(10, 8)]))
    assert layout.nodes[10, 1] == layout.nodes[7, 1]


def test_a_shuffled_tree_has_no_crossings():
    ids = random.Random(0).sample(range(63), 63)
    layout = lay_out_drawing(plain(63, [(ids[(i - 1) // 2], ids[i]) for i in range(1, 63)]))
    leaves = sorted(range(31, 63), key=lambda i: layout.nodes[ids[i], 0])
    for level in range(1, 5):
        ancestors = [(leaf + 1) >> level for leaf in leaves]
        assert sum(a != b for a, b in pairwise(ancestors)) == len(set(ancestors)) - 1


def test_a_deep_graph_needs_no_recursion():
    pairs = [(i, i + 1) for i in range(5000)] + [(i, 5000) for i in range(4999)]
    assert (np.diff(lay_out_drawing(plain(5001, pairs)).nodes[:, 1]) > 0).all()


def test_an_empty_drawing_has_no_size():
    assert lay_out_drawing(Drawing([], []))[:2] == (0, 0)


@pytest.mark.parametrize(
    "drawing",
    [
        plain(2, [(0, 1), (1, 0)]),
        plain(3, [(0, 1), (1, 2), (2, 1)]),
        plain(2, [(0, 1), (1, 1)]),
        plain(3, [(0, 1), (1, 2)], [0, 1, 0]),
    ],
)
def test_a_cycle_is_refused(drawing):
    with pytest.raises(ValueError, match="cycle"):
        lay_out_drawing(drawing)

import random
from itertools import pairwise

from whyfuse.select._order import Entry, Order


def test_ranks_follow_the_order_when_moves_crowd_one_place():
    rng, order, expected = random.Random(0), Order(Entry()), [Entry() for _ in range(200)]
    for entry in expected:
        order.append(entry)
    for _ in range(500):
        place = rng.choice([1, 1, 1, 5])
        moved = rng.sample(expected[place:], 4)
        order.move(moved, after=expected[place - 1])
        expected[place:] = sorted(expected[place:], key=lambda entry: entry not in moved)
        assert list(order) == expected
        assert all(a.rank < b.rank for a, b in pairwise(expected))

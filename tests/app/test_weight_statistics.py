import numpy as np

from whyfuse.graph import Constant
from whyfuse_app.tabs.explore.weights import statistics


def test_statistics_leave_out_what_is_not_finite():
    facts, histogram = statistics(Constant.of(np.array([-2, 0, 0, 6, np.inf], np.float16)))
    assert list(facts.values()) == ["-2 to 6", "1", "3", "40.0%", "1 value"]
    assert (histogram[0], histogram[8], histogram[-1], sum(histogram)) == (1, 2, 1, 4)


def test_equal_values_have_no_histogram_and_none_finite_a_sentence():
    assert statistics(Constant.of(np.ones(9))).histogram == []
    assert statistics(Constant.of(np.full(9, np.nan))) == "None of its values is finite."

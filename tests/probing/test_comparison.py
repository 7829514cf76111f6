import numpy as np

from lindley.probing import Estimate, crossings, leads

SIZES = [1, 10, 100, 1000]
MEANS = np.array([[3, 3, 1.0, 0], [0, 0, 1.1, 3], [2.9, 0, 0, 0]])
DIFFERENCES = {
    (a, b): [Estimate(gap, gap - 0.5, gap + 0.5) for gap in MEANS[a] - MEANS[b]]
    for a, b in [(0, 1), (0, 2), (1, 2)]
}


def test_a_lead_is_clear_only_against_every_other_curve():
    assert list(leads(SIZES, MEANS, DIFFERENCES)) == [
        (1, 1, 0, False),
        (10, 10, 0, True),
        (100, 100, 1, False),
        (1000, 1000, 1, True),
    ]


def test_a_crossing_spans_the_sizes_with_no_clear_difference():
    assert list(crossings(SIZES, DIFFERENCES)) == [(1, 0, 10, 1000), (1, 2, 1, 100)]

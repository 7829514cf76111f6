from itertools import accumulate, pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lindley.encoders.huggingface._windows import Window, batches, sliding_windows


@given(st.lists(st.integers(1, 30), min_size=1, max_size=40), st.integers(1, 40))
def test_windows_fit_pool_each_token_once_and_cut_only_words_that_cannot_fit(lengths, room):
    found = list(sliding_windows(lengths, room))
    read = [token for _, pooled in found for token in range(pooled.start, pooled.stop)]
    assert read == list(range(sum(lengths)))
    words = list(pairwise(accumulate(lengths, initial=0)))
    for seen, pooled in found:
        assert seen.start <= pooled.start < pooled.stop <= seen.stop <= seen.start + room
        for cut in (seen.start, pooled.start, pooled.stop, seen.stop):
            assert all(stop - start > room for start, stop in words if start < cut < stop)
    assert len(found) == 1 or sum(lengths) > room


def test_windows_give_context_on_both_sides():
    for seen, pooled in sliding_windows([1] * 600, 100):
        assert pooled.start - seen.start == min(25, pooled.start)
        assert seen.stop - pooled.stop >= min(25, 600 - pooled.stop)


def batched_lengths(lengths, **options):
    windows = [Window([0] * length, *np.empty((3, 0))) for length in lengths]
    return [[len(window.tokens) for window in batch] for batch in batches(windows, **options)]


@given(st.lists(st.integers(1, 3000), max_size=60), st.booleans())
def test_batches_hold_each_window_once_within_the_budget(lengths, may_pad):
    found = batched_lengths(lengths, may_pad=may_pad, overhead=1000)
    assert sorted(length for batch in found for length in batch) == sorted(lengths)
    for batch in found:
        assert len(batch) == 1 or len(batch) * max(batch) <= 2048
        assert may_pad or len(set(batch)) == 1


@given(st.lists(st.integers(1, 100), min_size=1, max_size=6), st.integers(0, 100))
def test_no_way_to_form_batches_is_cheaper(lengths, overhead):
    def cost(groups):
        return sum(overhead + len(group) * max(group) for group in groups)

    def partitions(rest):
        if not rest:
            yield []
            return
        for groups in partitions(rest[1:]):
            yield [rest[:1], *groups]
            for place, group in enumerate(groups):
                yield [*groups[:place], rest[:1] + group, *groups[place + 1 :]]

    found = batched_lengths(lengths, may_pad=True, overhead=overhead)
    assert cost(found) == min(map(cost, partitions(lengths)))

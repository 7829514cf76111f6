from itertools import accumulate, pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lindley.encoders.huggingface._windows import Window, batches, spans


@given(st.lists(st.integers(1, 30), min_size=1, max_size=40), st.integers(1, 40))
def test_spans_fit_read_each_piece_once_and_cut_only_words_that_cannot_fit(lengths, room):
    found = list(spans(lengths, room))
    read = [piece for span in found for piece in range(span.kept.start, span.kept.stop)]
    assert read == list(range(sum(lengths)))
    words = list(pairwise(accumulate(lengths, initial=0)))
    for span in found:
        assert span.start <= span.kept.start < span.kept.stop <= span.stop <= span.start + room
        for cut in (span.start, span.kept.start, span.kept.stop, span.stop):
            assert all(stop - start > room for start, stop in words if start < cut < stop)
    assert len(found) == 1 or sum(lengths) > room


def test_spans_give_context_on_both_sides():
    for span in spans([1] * 600, 100):
        assert span.kept.start - span.start == min(25, span.kept.start)
        assert span.stop - span.kept.stop >= min(25, 600 - span.kept.stop)


def batched_lengths(lengths, **options):
    windows = [Window([0] * length, np.empty(0), np.empty(0)) for length in lengths]
    return [[len(window.pieces) for window in batch] for batch in batches(windows, **options)]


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

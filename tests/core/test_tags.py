"""Tags as a type of label, against closed forms and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import accuracy_score, f1_score, log_loss

from lindley.core.errors import InputError
from lindley.core.examples import UNLABELLED, Examples
from lindley.core.label_types import TAGS, type_of
from lindley.core.set_confidence import SetConfidence
from lindley.core.tags import left_out_log_odds, marginal_log_odds, tag_list, tags_in


class InputsAreLogOdds:
    def log_odds(self, inputs):
        return inputs


@pytest.fixture
def examples(rng):
    log_odds = rng.normal(-2, 2, size=(300, 6))
    return Examples(log_odds, rng.random(log_odds.shape) < expit(log_odds), tuple("abcdef"))


@pytest.mark.parametrize(
    "cell",
    [
        "a;b c",
        "b c#a",
        " b c | a ",
        "a, b c, a",
        '["b c", "a"]',
        "['a', 'b c']",
        "[b c, a]",
        "#a #b c",
    ],
)
def test_every_spelling_of_a_set_is_one_label(cell):
    assert TAGS.canonical(cell) == '["a", "b c"]'


def test_an_empty_list_is_a_label_and_a_blank_is_none():
    assert (TAGS.canonical("[ ]"), TAGS.canonical("")) == ("[]", "")
    assert tags_in("C#;F#") == ("C#", "F#")
    with pytest.raises(InputError, match="nested"):
        tags_in('[["a"]]')


@given(st.sets(st.text(min_size=1).filter(lambda tag: tag == tag.strip())))
def test_any_tags_survive_their_text(tags):
    assert set(tags_in(tag_list(tags))) == tags


def test_labels_are_decoded_and_written_again():
    distinct = ('["a", "c"]', "[]", '["b"]')
    labels = TAGS.decoded(np.array([0, 2, 1, UNLABELLED]), distinct)
    assert labels.tolist() == [[1, 0, 1], [0, 1, 0], [0, 0, 0], [0, 0, 0]]
    examples = Examples(np.zeros((4, 1)), labels, TAGS.label_set(distinct))
    assert type_of(examples) is TAGS
    assert TAGS.written(labels, examples).to_list() == ['["a", "c"]', '["b"]', "[]", "[]"]


def test_numbered_tags_keep_their_order():
    assert TAGS.label_set(('["10", "9"]', '["b", "0"]', '["a"]')) == ("0", "9", "10", "a", "b")


def test_the_confidence_is_that_of_the_whole_set():
    predicted, confidence = TAGS.columns(np.array([[0.9, 0.2, 0.6]]), "abc", SetConfidence())
    assert predicted.item() == '["a", "c"]'
    assert confidence.item() == pytest.approx(0.9 * 0.8 * 0.6)
    assert TAGS.answers(np.array([[0.9, 0.2, 0.6]]), tuple("abc")).tolist() == [["a", "c"]]


def test_figures_equal_scikit_learns(examples):
    scored = TAGS.score(InputsAreLogOdds(), examples, examples.labels[:50])
    labels, guesses, figures = examples.labels, examples.inputs > 0, scored.figures()
    for average in ("micro", "macro"):
        assert figures[f"{average}_f1"] == pytest.approx(f1_score(labels, guesses, average=average))
    assert figures["accuracy"] == pytest.approx(accuracy_score(labels, guesses))
    by_tag = [log_loss(*each) for each in zip(labels.T, expit(examples.inputs.T), strict=True)]
    np.testing.assert_allclose(scored.losses_by_label[1], by_tag)
    assert figures["log_loss"] == pytest.approx(sum(by_tag))
    np.testing.assert_allclose(scored.information_by_tag.sum(axis=1), scored.information)


def test_the_spread_of_the_pointwise_f1_is_that_of_the_bootstrap(examples, rng):
    def quality(rows):
        return TAGS.score(InputsAreLogOdds(), examples[rows], examples.labels[:0]).quality

    resampled = [quality(rng.integers(300, size=300)).mean() for _ in range(300)]
    assert quality(slice(None)).std() / 300**0.5 == pytest.approx(np.std(resampled), rel=0.15)


def test_an_unseen_tag_is_as_rare_as_the_others_suggest(rng):
    np.testing.assert_allclose(marginal_log_odds(np.zeros((0, 3), bool)), 0, atol=1e-9)
    for share in (0.03, 0.3):
        seen = rng.random((10, 200)) < share
        unseen = expit(marginal_log_odds(seen))[~seen.any(axis=0)]
        assert share / 3 < unseen.mean() < 1.5 * share


def test_the_left_out_marginal_lacks_the_rows_group():
    labels = np.array([[True], [True], [False], [False]])
    left_out = left_out_log_odds(labels, np.array([0, 0, 1, 2]), np.ones(4, bool))[:, 0]
    assert left_out[0] == left_out[1] < marginal_log_odds(labels)[0] < left_out[2]

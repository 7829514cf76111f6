import json

import numpy as np
import pytest
from sklearn import metrics

from lindley.core.class_figures import ClassFigures, class_sentences


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(10))
def test_the_figures_are_scikit_learn_s_also_with_absent_classes(seed):
    rng = np.random.default_rng(seed)
    labels, guesses = (rng.choice(8, 30, p=rng.dirichlet(np.full(8, 0.4))) for _ in range(2))
    figures = ClassFigures.of(labels, guesses, 8)
    precision, recall, _, _ = metrics.precision_recall_fscore_support(
        labels, guesses, labels=range(8), zero_division=np.nan
    )
    np.testing.assert_allclose(figures.recall, recall)
    np.testing.assert_allclose(figures.precision, precision)
    assert figures.macro_f1 == pytest.approx(metrics.f1_score(labels, guesses, average="macro"))
    assert figures.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(labels, guesses)
    )
    assert figures.majority_accuracy == max(np.mean(labels == each) for each in range(8))


def test_a_class_that_is_never_found_is_named_first():
    figures = ClassFigures.of(np.repeat([0, 1], [98, 2]), np.zeros(100, int), 3)
    summary = json.loads(
        json.dumps(figures.summary(["ham", "spam", "x"], "test_"), allow_nan=False)
    )
    assert class_sentences(summary, "test_") == [
        "Balanced accuracy: 50.0%; macro-F1: 49.5%. Always guessing the commonest class scores an "
        "accuracy of 98.0%.",
        "Recall and precision: spam 0%, never guessed; ham 100%, 98%.",
    ]
    assert class_sentences({}) == []

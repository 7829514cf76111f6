"""AUROC, macro-F1 and recall against scikit-learn, and their intervals against the truth."""

import numpy as np
import pytest
from scipy.special import log_softmax, ndtri
from sklearn import metrics

from lindley.core.class_figures import pointwise_means
from lindley.core.label_types._ranking import pointwise_auroc, pointwise_recall_at_1pct_fpr
from lindley.probing import Results, mean_on_new_data


def draw(rng, n, n_classes, decimals=9):
    shares = 1 / np.arange(1, n_classes + 1)
    labels = rng.choice(n_classes, n, p=shares / shares.sum())
    logits = 1.5 * np.eye(n_classes)[labels] + rng.normal(size=(n, n_classes))
    return labels, log_softmax(logits.round(decimals) - logits[:, :1].round(decimals), axis=1)


def covers(values, groups, truth):
    estimate = mean_on_new_data(Results(values[None]), groups, neutral=0.5)
    return estimate.low <= truth <= estimate.high


@pytest.mark.parametrize("decimals", [0, 9], ids=["ties", "distinct"])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_the_means_are_scikit_learn_s(rng, n_classes, decimals):
    labels, logs = draw(rng, 700, n_classes, decimals)
    one_hot, guesses = np.eye(n_classes)[labels], logs.argmax(axis=1)
    auroc = pointwise_auroc(logs, labels).mean()
    assert auroc == pytest.approx(metrics.roc_auc_score(one_hot, logs), abs=1e-12)
    balanced, f1 = np.mean(pointwise_means(labels, guesses, n_classes), axis=1)
    assert balanced == pytest.approx(metrics.balanced_accuracy_score(labels, guesses), abs=1e-12)
    assert f1 == pytest.approx(metrics.f1_score(labels, guesses, average="macro"), abs=1e-12)
    if n_classes == 2:
        false, true, _ = metrics.roc_curve(labels, logs[:, 1], drop_intermediate=False)
        recall = pointwise_recall_at_1pct_fpr(logs, labels).mean()
        assert recall == pytest.approx(true[false <= 0.01].max(), abs=1e-12)


def test_macro_f1_counts_a_class_that_is_only_guessed_and_no_absent_one():
    labels, guesses = np.array([0, 0, 1, 1]), np.array([0, 2, 1, 1])
    assert pointwise_means(labels, guesses, 5)[1].mean() == pytest.approx((2 / 3 + 1 + 0) / 3)


def test_probabilities_that_round_to_1_are_still_ranked():
    logs = log_softmax(np.outer([50, 60, 70, 80], [0, 1.0]), axis=1)
    assert pointwise_auroc(logs, np.array([0, 0, 1, 1])).mean() == 1


@pytest.mark.parametrize(
    ("auroc", "share", "group_size"), [(0.5, 0.5, 1), (0.8, 0.1, 1), (0.9, 0.5, 1), (0.8, 0.5, 8)]
)
def test_the_interval_of_the_auroc_covers(rng, auroc, share, group_size):
    groups = np.arange(400) // group_size

    def values():
        labels = (rng.random(400) < share)[groups].astype(int)
        scores = 2 * ndtri(auroc) * labels + rng.normal(size=400) + rng.normal(size=400)[groups]
        return pointwise_auroc(np.outer(scores, [0, 1]), labels)

    assert 0.90 <= np.mean([covers(values(), groups, auroc) for _ in range(400)]) <= 0.99


def test_the_interval_of_macro_f1_covers(rng):
    def values(n):
        labels, logs = draw(rng, n, 5)
        return pointwise_means(labels, logs.argmax(axis=1), 5)[1]

    truth = values(200_000).mean()
    assert 0.90 <= np.mean([covers(values(300), np.arange(300), truth) for _ in range(400)]) <= 0.99

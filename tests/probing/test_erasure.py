import numpy as np
import pytest

import lindley
from lindley.probing import fit_erasures, mean_beyond_controls


def classes_apart(n, width, n_classes):
    """Correlated features of unlike scales, whose means differ between the classes."""
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(width, width)) * np.geomspace(0.1, 10, width)
    labels = rng.integers(n_classes, size=n)
    return (rng.normal(size=(n, width)) + 3 * np.eye(width)[labels]) @ mixing + 5, labels


@pytest.mark.parametrize(("n", "width"), [(500, 8), (20, 40)])
def test_the_classes_means_coincide_after_an_erasure_of_the_least_rank(n, width):
    vectors, labels = classes_apart(n, width, 3)
    (erasure,) = fit_erasures(vectors, [np.eye(4)[labels]])
    erased = vectors - erasure.change(vectors)
    for label in range(3):
        np.testing.assert_allclose(erased[labels == label].mean(axis=0), vectors.mean(axis=0))
    assert erasure.directions.shape == (2, width)


def test_with_many_rows_the_erasure_is_the_papers_closed_form():
    vectors, labels = classes_apart(200_000, 4, 2)
    vectors /= vectors.std(axis=0)
    (erasure,) = fit_erasures(vectors, [labels[:, None]])
    gap = vectors[labels == 1].mean(axis=0) - vectors[labels == 0].mean(axis=0)
    reader = np.linalg.solve(np.cov(vectors.T), gap)
    truth = np.outer(reader, gap) / (reader @ gap)
    np.testing.assert_allclose(erasure.weights @ erasure.directions, truth, atol=0.01)


def test_constant_vectors_or_labels_are_left_alone(rng):
    for vectors, labels in [(np.ones((9, 3)), np.eye(9)), (rng.random((9, 3)), np.ones((9, 1)))]:
        assert not fit_erasures(vectors, [labels])[0].change(vectors).any()


def test_a_linear_agent_reads_nothing_from_other_rows_once_erased():
    width = 16
    vectors, labels = classes_apart(100 * width + 5_000, width, 2)
    fitted, rest = slice(100 * width), slice(100 * width, None)
    (erasure,) = fit_erasures(vectors[fitted], [np.eye(2)[labels[fitted]]])
    rep = {"whole": vectors[rest], "erased": (vectors - erasure.change(vectors))[rest]}
    options = {"agent": "linear", "sizes": ["all"], "repeats": 1, "progress": False}
    whole, erased = lindley.probe((vectors[rest], labels[rest]), rep=rep, **options).curves[
        "bayesian_mi"
    ]
    assert erased < 0.02 < 0.8 < whole


def test_a_treatment_like_the_controls_lies_within_their_interval(rng):
    groups = np.arange(200) // 4

    def sign():
        treated, *controls = rng.normal(size=(9, 1)) + rng.normal(size=(9, 200))
        return mean_beyond_controls(treated - np.stack(controls), groups).sign

    assert 0.02 < np.mean([sign() != 0 for _ in range(600)]) < 0.08

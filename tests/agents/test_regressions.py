"""Each fast regression against a slow, obvious one."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel

from lindley.agents.gp._calibration import _Objective
from lindley.agents.gp._copies import counts_outside, signatures
from lindley.agents.gp._evidence import Evidence
from lindley.agents.gp._exact_regression import Process, exact_regressions
from lindley.agents.gp._feature_regression import FeatureModel, feature_regressions
from lindley.agents.gp._kernels import Kernel, NystromFeatures, affine_features
from lindley.agents.gp._residuals import ResidualModel
from lindley.agents.gp._softmax import softmax_weights

RADIAL = Process(Kernel(radial=((1.0, 0.35),)), noise=0.05)


@pytest.fixture
def problem(rng):
    labels = rng.integers(3, size=80)
    inputs = (rng.normal(size=(80, 5)) + np.eye(3, 5)[labels]) / 2
    return inputs.astype(np.float32), labels, rng.integers(15, size=80)


def refit(model, inputs, labels, at):
    one_hot = np.eye(3)[labels]
    return model.fit(inputs, one_hot - one_hot.mean(axis=0)).predict(at)


def kernel_ridge():
    return KernelRidge(alpha=0.05, kernel="rbf", gamma=0.35)


def test_every_prefix_equals_kernel_ridge_on_it(problem):
    inputs, labels, _ = problem
    sizes = [2, 17, 60]
    regressions = exact_regressions([RADIAL], inputs[:60], labels[:60], 3, sizes)
    for n, regression in zip(sizes, regressions, strict=True):
        scorer = regression.scorer()
        expected = refit(kernel_ridge(), inputs[:n], labels[:n], inputs[60:])
        np.testing.assert_allclose(
            scorer.scores(scorer.basis(inputs[60:], {}))[0], expected, atol=1e-3
        )


def test_leaving_blocks_out_in_closed_form_equals_refitting(problem):
    inputs, labels, blocks = problem
    regression = next(exact_regressions([RADIAL], inputs, labels, 3, [50, 80]))
    inputs, labels, blocks = inputs[:50], labels[:50], blocks[:50]
    scores = regression.held_out(blocks).scores[0]
    for block in np.unique(blocks):
        out = blocks == block
        expected = refit(kernel_ridge(), inputs[~out], labels[~out], inputs[out])
        np.testing.assert_allclose(scores[out], expected, atol=1e-3)


def test_folds_keep_blocks_whole_and_equal_refitting(problem, rng):
    inputs, labels, blocks = problem
    model = FeatureModel(affine_features, noise=0.5)
    _, regression = feature_regressions([model], inputs, labels, 3, [30, 80], [rng, rng])
    held_out = regression.held_out(blocks)
    assert all(len(set(held_out.blocks[blocks == block])) == 1 for block in set(blocks))
    features = affine_features(inputs)
    for fold in np.unique(held_out.blocks):
        out, scored = held_out.blocks == fold, held_out.blocks[held_out.rows] == fold
        ridge = Ridge(alpha=0.5, fit_intercept=False)
        expected = refit(ridge, features[~out], labels[~out], features[held_out.rows[scored]])
        np.testing.assert_allclose(held_out.scores[0, scored], expected, atol=1e-4)


def test_no_expert_sees_the_labels_of_its_own_fold(problem):
    inputs, labels, blocks = problem
    model = FeatureModel(affine_features, 0.5, 0.05, ResidualModel(RADIAL, 40))

    def held_out(labels):
        rngs = [np.random.default_rng(0)]
        return next(feature_regressions([model], inputs, labels, 3, [80], rngs)).held_out(blocks)

    before = held_out(labels)
    in_last_fold = before.blocks == before.blocks[before.rows[-1]]
    after = held_out(np.where(in_last_fold, (labels + 1) % 3, labels))
    scored = in_last_fold[before.rows]
    assert len(before.scores) == 3
    np.testing.assert_array_equal(after.scores[:, scored], before.scores[:, scored])
    assert not np.allclose(after.scores[:, ~scored], before.scores[:, ~scored], atol=0.01)


def test_softmax_converges_to_logistic_regression(rng):
    labels = np.arange(90) % 3
    features = (rng.normal(size=(90, 4)) + np.eye(3, 4)[labels]).astype(np.float32)
    one_hot, gram = np.eye(3, dtype=np.float32)[labels], (features.T @ features).astype(float)
    weights = softmax_weights(features, one_hot, gram, 0.5, np.zeros((4, 3)), steps=100)
    peer = LogisticRegression(C=2, fit_intercept=False, tol=1e-8).fit(features, labels)
    probabilities = softmax(features @ weights, axis=1)
    np.testing.assert_allclose(probabilities, peer.predict_proba(features), atol=2e-3)


def test_nystrom_features_give_the_kernel_with_their_landmarks(problem):
    inputs = problem[0]
    features = NystromFeatures(RADIAL.kernel, inputs[:30])(inputs)
    expected = rbf_kernel(inputs, inputs[:30], gamma=0.35)
    np.testing.assert_allclose(features @ features[:30].T, expected, atol=2e-3)


def test_counts_outside_a_block_equal_counting(problem, rng):
    _, labels, blocks = problem
    keys = rng.choice([-(2**62), 5, 2**62], size=80)
    expected = [
        np.bincount(labels[(keys == keys[row]) & (blocks != blocks[row])], minlength=3)
        for row in range(80)
    ]
    np.testing.assert_array_equal(counts_outside(keys, blocks, labels, 3, np.arange(80)), expected)


def test_signatures_tell_rows_apart_but_not_their_rounded_copies(problem):
    inputs = problem[0]
    assert len(set(signatures(inputs))) == len(inputs)
    assert (signatures(inputs * np.float32(1 + 1e-6)) == signatures(inputs)).mean() > 0.95


def test_calibration_gradient_equals_finite_differences(rng):
    scores, counts = rng.normal(size=(2, 40, 3)) / 4, rng.integers(9, size=(40, 3)).astype(float)
    objective = _Objective(Evidence(scores, np.ones(2, bool), counts, rng.integers(3, size=40)))
    point, steps = rng.normal(size=4), 1e-6 * np.eye(4)
    numeric = [(objective(point + step)[0] - objective(point - step)[0]) / 2e-6 for step in steps]
    np.testing.assert_allclose(objective(point)[1], numeric, rtol=1e-5)


def test_a_fold_keeps_the_same_share_of_residuals_as_the_final_fit(problem, rng):
    inputs, residuals = problem[0], rng.normal(size=(80, 3)).astype(np.float32)
    model = ResidualModel(RADIAL, n_examples=40)
    assert model.fit(inputs, residuals)[1].shape == (1, 40, 3)
    residuals[:20] = 0
    assert model.fit(inputs, residuals)[1].shape == (1, 30, 3)

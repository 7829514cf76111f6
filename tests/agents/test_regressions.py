"""Each fast regression against a slow, obvious one."""

from unittest import mock

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.linear_model import Ridge as PeerRidge
from sklearn.metrics.pairwise import rbf_kernel

from lindley.agents.gp import GP, _calibration, _panel, _tag_calibration
from lindley.agents.gp._copies import Lookup, signatures
from lindley.agents.gp._exact import Exact, Process
from lindley.agents.gp._experts import HoldOut, Points, Stage
from lindley.agents.gp._in_cells import InCells
from lindley.agents.gp._kernels import Kernel, NystromFeatures
from lindley.agents.gp._landmarks import ThroughLandmarks
from lindley.agents.gp._linear import Ridge, Softmax, Subspace
from lindley.agents.gp._network import Network
from lindley.agents.gp._predictor import View
from lindley.agents.gp._softmax import SoftmaxProblem
from lindley.agents.gp._trees import Trees, columns_to_try
from lindley.core.examples import Examples
from lindley.core.label_types import CLASSES, TAGS

RADIAL = Process(Kernel(radial=((1.0, 0.35),)), noise=0.05)


def points_of(inputs):
    inputs = inputs.astype(np.float32)
    return Points(inputs, inputs[:, :0], signatures(inputs))


@pytest.fixture
def problem(rng):
    """Points, one-hot targets and blocks."""
    one_hot = np.eye(3, dtype=np.float32)[rng.integers(3, size=80)]
    inputs = (rng.normal(size=(80, 5)) + one_hot @ np.eye(3, 5)) / 2
    return points_of(inputs), one_hot, np.r_[0, 0, rng.permutation(78) % 14 + 1]


def fits(expert, points, targets, blocks, sizes):
    stages = [Stage(n, [HoldOut(blocks[:n], np.arange(n))]) for n in sizes]
    return list(expert.fits(points, targets, stages))


def refit(model, inputs, targets, at):
    return model.fit(inputs, targets - targets.mean(axis=0)).predict(at)


def whole(points):
    return Subspace(points.scaled, limit=100, exact_limit=100)


def through_landmarks(points, rates):
    processes = tuple(Process(Kernel(radial=((1.0, rate),)), 0.05) for rate in rates)
    return ThroughLandmarks(processes, View(scaling=None), points.scaled, 8)


@pytest.mark.parametrize("kind", ["radial", "linear"])
def test_every_prefix_and_every_block_left_out_equals_refitting(problem, kind):
    points, targets, blocks = problem
    expert, peer = {
        "radial": (
            Exact((RADIAL,)),
            KernelRidge(0.05, kernel="rbf", gamma=0.35),
        ),
        "linear": (Ridge((0.5,), (1.0,), whole(points)), PeerRidge(0.5, fit_intercept=False)),
    }[kind]
    sizes = [4, 17, 60]  # On both sides of the width, where `Ridge` changes its form.
    for n, fit in zip(sizes, fits(expert, points, targets, blocks, sizes), strict=True):
        inputs, own = points.scaled[:n], targets[:n]
        expected = refit(peer, inputs, own, points.scaled[60:])
        np.testing.assert_allclose(fit.scorer(points[60:])[0], expected, atol=1e-3)
        for out in blocks[:n] == np.unique(blocks[:n])[:, None]:
            expected = refit(peer, inputs[~out], own[~out], inputs[out])
            np.testing.assert_allclose(fit.left_out[0][0, out], expected, atol=1e-3)


def assert_is_the_process(fit, problem, covariance, position=0):
    """`fit`, to the first 60 examples, predicts and leaves out as one with this covariance."""
    points, targets, blocks = problem

    def expected(seen, at):
        peer = KernelRidge(0.05, kernel="precomputed")
        return refit(peer, covariance[seen][:, seen], targets[seen], covariance[at][:, seen])

    train, test = np.arange(60), np.arange(60, 80)
    np.testing.assert_allclose(fit.scorer(points[test])[position], expected(train, test), atol=1e-3)
    for out in blocks[:60] == np.unique(blocks)[:, None]:
        left_out = fit.left_out[0][position, out]
        np.testing.assert_allclose(left_out, expected(train[~out], train[out]), atol=1e-3)


def test_cells_equal_a_process_with_no_covariance_between_them(problem):
    points, targets, blocks = problem
    [fit] = fits(InCells(RADIAL, 16, points.scaled), points, targets, blocks, [60])
    cells = fit.scorer.cells(points.scaled)
    assert np.bincount(cells[:60]).tolist() == [16, 16, 16, 12]
    exact = rbf_kernel(points.scaled, gamma=0.35)
    assert_is_the_process(fit, problem, np.where(cells[:, None] == cells, exact, 0))


def test_landmarks_equal_processes_with_nystrom_covariances(problem):
    points, targets, blocks = problem
    rates = (0.35, 1.0)
    expert = through_landmarks(points, rates)
    centres = expert.features[0].landmarks.scaled
    _, fit = fits(expert, points, targets, blocks, [25, 60])
    for position, rate in enumerate(rates):
        across = rbf_kernel(points.scaled, centres, gamma=rate)
        among = rbf_kernel(centres, gamma=rate) + 1e-4 * np.eye(len(centres))
        assert_is_the_process(fit, problem, across @ np.linalg.solve(among, across.T), position)


def test_few_columns_need_few_landmarks(rng):
    def n_landmarks(width):
        sample = (rng.normal(size=(1000, width)) / np.sqrt(width)).astype(np.float32)
        return len(ThroughLandmarks((RADIAL,), View(None), sample, 200).features[0].landmarks)

    assert n_landmarks(2) < 50 < n_landmarks(100) == 200


@pytest.mark.parametrize("largest_block", [2000, 3], ids=["closed form", "refitting"])
def test_no_expert_sees_the_labels_of_the_block_that_it_scores(problem, largest_block, monkeypatch):
    monkeypatch.setattr(_panel, "_LARGEST_BLOCK", largest_block)
    points, targets, blocks = problem
    experts = [
        Ridge((0.5,), (1.0,), whole(points)),
        Softmax(0.05, (1.0,), whole(points)),
        InCells(RADIAL, 16, points.scaled),
        through_landmarks(points, [0.35]),
        Trees(),
    ]

    def left_out(targets):
        return next(_panel.fit_panels(experts, points, targets, blocks, [80])).new.scores

    own = blocks == 3
    before, after = left_out(targets), left_out(np.where(own[:, None], targets[::-1], targets))
    assert before.shape == (5, 80, 3)
    np.testing.assert_allclose(after[:, own], before[:, own], atol=1e-4)
    assert (np.abs(after - before).max(axis=(1, 2)) > 0.01).all()


def test_the_network_reads_exclusive_or_without_the_labels_that_it_scores(rng):
    points = points_of(rng.normal(size=(6000, 2)))
    labels, blocks = (points.scaled.prod(axis=1) > 0) * 1, np.arange(6000) // 2
    stages = [Stage(100, []), Stage(6000, [HoldOut(blocks, np.arange(500))])]
    flipped = np.r_[1 - labels[:500], labels[500:]]
    (none, fit), (_, other) = (
        Network(fewest=1000).fits(points, np.eye(2, dtype=np.float32)[each], stages)
        for each in (labels, flipped)
    )
    assert none is None
    assert np.mean(fit.left_out[0][0].argmax(axis=1) == labels[:500]) > 0.9
    np.testing.assert_array_equal(fit.left_out[0], other.left_out[0])


def test_networks_trained_side_by_side_equal_those_trained_alone(rng):
    points = points_of(rng.normal(size=(900, 3)))
    targets = np.eye(2, dtype=np.float32)[(points.scaled[:, 0] > 0) * 1]
    network, stages = Network(fewest=200), [Stage(n, []) for n in (100, 200, 500, 900)]
    none, *together = network.fits(points, targets, stages)
    assert none is None
    for stage, fit in zip(stages[1:], together, strict=True):
        [alone] = network.fits(points, targets, [stage])
        np.testing.assert_allclose(fit.scorer(points), alone.scorer(points), atol=1e-5)


def test_trees_fit_any_targets_and_find_the_exact_threshold(rng):
    points = points_of(rng.uniform(size=(900, 3)))
    targets = np.where(points.scaled[:, [1]] > 0.3, 5.0, -2.0)
    [fit] = fits(Trees(), points, targets, np.arange(900), [600])
    errors = fit.scorer(points[600:])[0] + targets[:600].mean() - targets[600:]
    assert np.quantile(np.abs(errors), 0.98) < 0.7  # A tenth of the step.


def test_trees_try_only_the_columns_of_a_wide_input_that_stand_out(rng):
    inputs = rng.normal(size=(400, 300))
    spread = inputs @ rng.normal(size=300)
    for score, expected in ((inputs[:, 7], [7]), (spread, []), (rng.normal(size=400), [])):
        assert columns_to_try(inputs, np.eye(2)[(score > 0) * 1]).tolist() == expected


def test_the_lookup_equals_counting(problem, rng):
    _, targets, blocks = problem
    keys = rng.integers(4, size=80)
    [fit] = fits(Lookup(), points_of(keys[:, None]), targets, blocks, [80])
    for row in range(80):
        others = blocks != blocks[row]
        copies, mean = targets[others & (keys == keys[row])], targets[others].mean(axis=0)
        expected = (copies.sum(axis=0) + mean) / (len(copies) + 1) - mean
        np.testing.assert_allclose(fit.left_out[0][0, row], expected, atol=1e-6)
    assert not fit.scorer(points_of(np.array([[9.0]]))).any()


def test_softmax_converges_to_logistic_regression(rng):
    labels = np.arange(90) % 3
    features = (rng.normal(size=(90, 4)) + np.eye(3, 4)[labels]).astype(np.float32)
    one_hot, gram = np.eye(3, dtype=np.float32)[labels], (features.T @ features).astype(float)
    weights = SoftmaxProblem(features, one_hot, gram, 0.5).weights(np.arange(90), steps=100)
    peer = LogisticRegression(C=2, fit_intercept=False, tol=1e-8).fit(features, labels)
    probabilities = softmax(features @ weights, axis=1)
    np.testing.assert_allclose(probabilities, peer.predict_proba(features), atol=2e-3)


def test_nystrom_features_give_the_kernel_with_their_landmarks(problem):
    points = problem[0]
    features = NystromFeatures(RADIAL.kernel, points[:30])(points)
    expected = rbf_kernel(points.scaled, points.scaled[:30], gamma=0.35)
    np.testing.assert_allclose(features @ features[:30].T, expected, atol=2e-3)


def test_signatures_tell_rows_apart_but_not_their_rounded_copies(problem):
    inputs = problem[0].scaled
    assert len(set(signatures(inputs))) == len(inputs)
    assert (signatures(inputs * np.float32(1 + 1e-6)) == signatures(inputs)).mean() > 0.95


@pytest.mark.parametrize(
    ("label_type", "module"), [(CLASSES, _calibration), (TAGS, _tag_calibration)]
)
def test_calibration_gradient_equals_finite_differences(rng, monkeypatch, label_type, module):
    search = mock.Mock(wraps=module.most_probable)
    monkeypatch.setattr(module, "most_probable", search)
    inputs = rng.normal(size=(40, 3))
    labels = inputs.argmax(axis=1) if label_type is CLASSES else inputs > 0.5
    label_type.observe(GP(), Examples(inputs, labels, tuple("abc")), rng)
    objective, size, *_ = search.call_args.args
    point, steps = rng.normal(size=size) / 2, 1e-2 * np.eye(size)
    numeric = [(objective(point + step)[0] - objective(point - step)[0]) / 2e-2 for step in steps]
    np.testing.assert_allclose(objective(point)[1], numeric, rtol=1e-2, atol=1e-2)

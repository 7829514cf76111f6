"""`pick` with agents: the closed-form updates against refitting, and what each method may see."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax, softmax

from lindley.agents import GP, Linear
from lindley.core.errors import InputError, LindleyWarning
from lindley.core.examples import UNLABELLED, Examples
from lindley.core.label_types import CLASSES as ONE_CLASS
from lindley.selection import (
    LABEL_AWARE,
    METHODS,
    _lift,
    _refitting,
    _shortlist,
    _target_loss,
    _variance,
    pick,
)

pytestmark = pytest.mark.filterwarnings("ignore::lindley.core.errors.LindleyWarning")

CLASSES = ("a", "b", "c", "d")
LABEL_FREE = [method for method in METHODS if method not in LABEL_AWARE]


@dataclass(frozen=True)
class PlainRegression:
    """Its inputs are its features."""

    noise: float = 0.2

    def features(self, inputs):
        return inputs.astype(np.float32)

    def observe(self, examples, rng):
        raise AssertionError("Closed-form methods need no fit.")

    observe_numbers = observe

    def refit(self, inputs, labels, rows):
        """The posterior mean `[row, label]` and covariance `[row, row]`, from scratch."""
        kernel = inputs @ inputs.T
        gain = kernel[:, rows] @ np.linalg.inv(
            kernel[np.ix_(rows, rows)] + self.noise * np.eye(len(rows))
        )
        return gain @ (np.eye(4)[labels[rows]] - 0.25), kernel - gain @ kernel[rows]


class PointEstimate:
    def observe(self, examples, rng):
        return self

    def log_predictive(self, inputs):
        return log_softmax(inputs[:, :4], axis=1)


def blobs(n=200, spread=0.6, seed=0):
    """Four classes, sorted by class as files often are."""
    rng = np.random.default_rng(seed)
    labels = np.arange(n) * 4 // n
    return (np.eye(4, 8)[labels] * 2 + spread * rng.normal(size=(n, 8))) / 2, labels


def run(method, inputs, labels, *, agent=None, classes=CLASSES, budget=8, seed=0, **options):
    rng = np.random.default_rng(seed)
    agent = agent or GP(n_landmarks=48)
    options.setdefault("draws", 12)
    return pick(agent, inputs, labels, classes, method=method, budget=budget, rng=rng, **options)


@pytest.mark.parametrize("batch_size", [None, 1, 4])
@pytest.mark.parametrize("chosen", [[], [3, 20, 31]])
def test_variance_is_greedy_refitting_with_one_pass_of_exchanges(chosen, batch_size):
    inputs, labels = blobs(40)
    agent, rows, scores = PlainRegression(), list(chosen), []

    def variances(seen):
        return agent.refit(inputs, labels, seen)[1].diagonal()

    def best(seen, among):
        now = variances(seen).sum()
        others = [each for each in among if each not in seen]
        return max(others, key=lambda each: doubt[each] * (now - variances([*seen, each]).sum()))

    size = batch_size or 8
    for _ in range(8 // size):
        doubt, batch = _variance.doubt_of(agent.refit(inputs, labels, rows)[0], ONE_CLASS), []
        for _ in range(2 * size):
            batch = batch[len(batch) == size :]
            batch.append(best(rows + batch, range(40)))
        for _ in range(size):
            rows.append(best(rows, batch))
            ratio = (variances(rows[:-1]) + agent.noise) / (variances(rows) + agent.noise)
            scores.append(np.log(ratio).mean() / 2)
    picks = run("variance", inputs, labels, agent=agent, chosen=chosen, batch_size=batch_size)
    assert_array_equal(picks.rows, rows[len(chosen) :])
    assert_allclose(picks.scores, scores, atol=1e-5)


def test_a_batch_takes_one_row_from_each_of_many_clusters(rng):
    labels = np.arange(1000) % 100
    inputs = rng.normal(size=(100, 48))[labels] + 0.6 * rng.normal(size=(1000, 48))
    picks = pick(
        GP(), inputs, np.full(1000, UNLABELLED), (), method="variance", budget=100, rng=rng
    )
    assert len(set(labels[picks.rows])) >= 98


@pytest.mark.parametrize("rounds", [1, 8])
def test_a_far_out_cluster_gets_its_share_of_a_linear_agents_picks(rounds, rng):
    inputs = rng.normal(size=(400, 30)) + 6 * (np.arange(400) < 32)[:, None]
    rows, blank = [], np.full(400, UNLABELLED)
    for _ in range(rounds):
        options = {"classes": (), "chosen": rows, "budget": 32 // rounds}
        rows += run("variance", inputs, blank, agent=Linear(), **options).rows.tolist()
    assert 1 <= sum(row < 32 for row in rows) <= 3


def test_variance_copes_with_features_far_larger_than_the_noise():
    inputs, labels = blobs(80)
    picks = run("variance", 1e4 * inputs, labels, agent=PlainRegression(), budget=30)
    assert len(set(picks.rows)) == 30
    assert (picks.scores >= 0).all()


@pytest.mark.parametrize("candidates", [None, 10])
@pytest.mark.parametrize("chosen", [[], [3, 20]])
def test_lift_is_greedy_refitting(chosen, candidates):
    inputs, labels = blobs(32, spread=1.0)
    agent = PlainRegression()
    consensus = np.array(
        [agent.refit(inputs, labels, np.delete(np.arange(32), row))[0][row] for row in range(32)]
    )
    agrees, own = consensus.argmax(axis=1) == labels, consensus[np.arange(32), labels]
    plausible = agrees | (own >= [np.median(own[labels == label]) for label in labels])
    misfit = 1 - agrees.mean()
    cautious = PlainRegression(agent.noise * (1 + _lift._CAUTION * min(misfit, 0.15)))

    def log_likelihood(rows):
        logits = (1 + 5 * np.log(4)) * cautious.refit(inputs, labels, rows)[0]
        own = softmax(logits, axis=1)[np.arange(32), labels]
        return np.log((1 - _target_loss._RANDOM_SHARE) * own + _target_loss._RANDOM_SHARE / 4)

    picks = run(
        "lift", inputs, labels, agent=agent, budget=10, chosen=chosen, candidates=candidates
    )
    rows = list(chosen)
    for row, score in zip(*picks, strict=True):
        worth = {
            each: np.delete(log_likelihood([*rows, each]) - log_likelihood(rows), each).mean()
            for each in set(np.flatnonzero(plausible)) - set(rows)
        }
        assert score == pytest.approx(worth[row], abs=1e-4)
        if candidates is None:
            assert score == pytest.approx(max(worth.values()), abs=1e-4)
        rows.append(row)


def test_a_pick_in_a_block_is_scored_given_the_blocks_before(monkeypatch):
    monkeypatch.setattr(_shortlist, "_SINGLE_PICKS", 8)
    monkeypatch.setattr(_shortlist, "_EARLIER_PER_PICK", 2)
    monkeypatch.setattr(_lift, "_CAUTION", 0)
    (inputs, labels), agent = blobs(60, spread=1.0), PlainRegression()

    def log_likelihood(rows):
        logits = (1 + 5 * np.log(4)) * agent.refit(inputs, labels, rows)[0]
        return np.log(0.93 * softmax(logits, axis=1)[np.arange(60), labels] + 0.07 / 4)

    rows, scores = run("lift", inputs, labels, agent=agent, budget=27)
    for start, stop in [(8, 12), (12, 18), (18, 27)]:
        before = rows[:start].tolist()
        rises = [log_likelihood([*before, row]) - log_likelihood(before) for row in rows]
        expected = [np.delete(rises[at], rows[at]).mean() for at in range(start, stop)]
        assert_allclose(scores[start:stop], expected, atol=1e-5)
    assert_array_equal(run("lift", inputs, labels, agent=agent, budget=20).rows, rows[:20])


def test_lift_on_numbers_most_lowers_the_error_of_a_posterior_draw(rng):
    inputs, agent = rng.uniform(-1, 1, size=(60, 5)), PlainRegression()
    labels = inputs[:, 0] + inputs[:, 1] ** 2
    standard = (labels - labels.mean()) / labels.std()

    def posterior(rows):
        covariance = np.linalg.inv(np.eye(5) + inputs[rows].T @ inputs[rows] / agent.noise)
        mean = inputs @ covariance @ inputs[rows].T @ standard[rows] / agent.noise
        return mean, np.diag(inputs @ covariance @ inputs.T)

    def log_loss(rows):
        mean, variance = posterior(rows)
        return np.log(np.mean((standard - mean) ** 2 + variance)) / 2

    misfit = np.abs(standard - posterior(np.arange(60))[0])
    plausible, rows, falls = set(np.flatnonzero(misfit <= np.median(misfit))), [], []
    for _ in range(6):
        rows.append(min(plausible - set(rows), key=lambda row: log_loss([*rows, row])))
        falls.append(log_loss(rows[:-1]) - log_loss(rows))
    picks = run("lift", inputs, labels, agent=agent, classes=(), budget=6)
    assert_array_equal(picks.rows, rows)
    assert_allclose(picks.scores, falls, atol=1e-4)


@pytest.mark.parametrize("are_numbers", [False, True])
def test_blocks_take_no_copies_and_hardly_a_wrong_label(are_numbers, rng, monkeypatch):
    monkeypatch.setattr(_shortlist, "_SINGLE_PICKS", 32)
    monkeypatch.setattr(_shortlist, "_EARLIER_PER_PICK", 4)
    labels = np.arange(500) % 4
    inputs = np.eye(4, 24)[labels] + 0.25 * rng.normal(size=(500, 24))
    is_wrong = rng.random(500) < 0.1
    labels = np.tile((labels + 2 * is_wrong) % 4, 2).astype(float if are_numbers else int)
    options = {"agent": PlainRegression(), "classes": () if are_numbers else CLASSES, "budget": 180}
    originals = run("lift", np.tile(inputs, (2, 1)), labels, **options).rows % 500
    assert len(set(originals[32:]) - set(originals[:32])) == 180 - 32
    assert is_wrong[originals].mean() < 0.02


def test_a_budget_of_the_whole_pool_ranks_every_row():
    assert sorted(run("lift", *blobs(300), agent=PlainRegression(), budget=300).rows) == [
        *range(300)
    ]


def test_screening_finds_nearly_what_trying_every_candidate_finds(monkeypatch):
    inputs, labels = blobs(800, spread=1.0)
    screened = run("lift", inputs, labels, budget=12).scores.sum()
    monkeypatch.setattr(_lift, "_SHORTLIST_RANGE", (800, 800))
    assert screened > 0.95 * run("lift", inputs, labels, budget=12).scores.sum()


@pytest.mark.parametrize("agent", [GP(n_landmarks=64), Linear()])
def test_lift_passes_over_wrong_labels_and_beats_uniform(agent, rng):
    inputs, labels = blobs(600, spread=0.8)
    noisy = np.where(rng.random(600) < 0.25, (labels + rng.integers(1, 4, 600)) % 4, labels)
    test_inputs, test_labels = blobs(1000, spread=0.8, seed=1)

    def accuracy(rows):
        belief = agent.adapt(inputs, rng).observe(Examples(inputs[rows], noisy[rows], CLASSES), rng)
        return (belief.log_predictive(test_inputs).argmax(axis=1) == test_labels).mean()

    rows = run("lift", inputs, noisy, agent=agent, budget=16).rows
    assert (noisy[rows] != labels[rows]).sum() <= 1
    uniform = [run("uniform", inputs, noisy, budget=16, seed=seed).rows for seed in range(5)]
    assert accuracy(rows) > 0.1 + np.mean([accuracy(each) for each in uniform])


@pytest.mark.parametrize("agent", [GP(n_landmarks=64), Linear()])
@pytest.mark.parametrize("method", ["variance", "lift"])
def test_a_batch_does_not_fill_up_with_near_duplicates(method, agent, rng):
    inputs, labels = blobs(100)
    original = np.r_[np.arange(100), np.repeat([0, 30], 400)]
    inputs = inputs[original] + 0.003 * rng.normal(size=(900, 8))
    picks = run(method, inputs, labels[original], agent=agent, budget=10)
    # Once nothing else helps, lift may repeat a row that is nearly half of the pool.
    assert len(set(original[picks.rows])) >= (10 if method == "variance" else 8)


def test_variance_avoids_copies_of_rows_that_await_a_label():
    inputs, _ = blobs(40)
    inputs, blank = np.tile(inputs, (2, 1)), np.full(80, UNLABELLED)
    first = run("variance", inputs, blank, classes=()).rows
    second = run("variance", inputs, blank, classes=(), chosen=first).rows
    assert not set(first % 40) & set(second % 40)


@pytest.mark.parametrize("method", METHODS)
def test_picks_are_new_distinct_and_repeatable_and_nothing_is_changed(method):
    inputs, labels = blobs(80)
    chosen = np.array([70, 1, 30, 50, 2])
    for array in (inputs, labels, chosen):
        array.flags.writeable = False
    calls = []
    picks = run(method, inputs, labels, budget=6, chosen=chosen, on_pick=lambda: calls.append(1))
    assert len(set(picks.rows) - set(chosen)) == len(calls) == 6
    assert np.isfinite(picks.scores).all() == (method != "uniform")
    assert_array_equal(picks.rows, run(method, inputs, labels, budget=6, chosen=chosen).rows)


@pytest.mark.parametrize("method", LABEL_FREE)
def test_label_free_methods_read_no_labels_outside_chosen(method):
    inputs, labels = blobs(80)
    chosen = np.arange(0, 80, 10)
    expected = run(method, inputs, labels, chosen=chosen)
    for stand_in in (UNLABELLED, 0, 10**6):
        hidden = np.full(80, stand_in)
        hidden[chosen] = labels[chosen]
        picks = run(method, inputs, hidden, chosen=chosen)
        assert_array_equal(picks.rows, expected.rows)
        assert_array_equal(picks.scores, expected.scores)


@pytest.mark.parametrize("method", LABEL_FREE)
def test_replayed_rounds_read_only_the_labels_of_earlier_batches(method):
    inputs, labels = blobs(80)
    rows = run(method, inputs, labels, budget=9, batch_size=3).rows
    changed = (labels + 1) % 4
    changed[rows[:6]] = labels[rows[:6]]
    assert_array_equal(run(method, inputs, changed, budget=9, batch_size=3).rows, rows)


@pytest.mark.parametrize("method", LABEL_FREE)
@pytest.mark.parametrize(
    ("classes", "chosen"), [((), []), (CLASSES, []), (("a",), [0, 1]), (CLASSES, [0, 1])]
)
def test_no_labels_or_one_class_give_spread_out_picks(method, classes, chosen):
    inputs, truth = blobs(spread=0.3)
    labels = np.full(200, UNLABELLED)
    labels[chosen] = 0
    rows = run(method, inputs, labels, classes=classes, chosen=chosen, budget=12).rows
    # The best rows by one score resemble each other.
    fewest = {"variance": 4, "bald": 1, "epig": 1}.get(method, 2)
    assert len(set(rows)) == 12
    assert len(set(truth[[*chosen, *rows]])) >= fewest


@pytest.mark.parametrize("method", LABEL_AWARE)
def test_label_aware_methods_pick_labelled_rows_only(method):
    inputs, labels = blobs(40)
    labels[::4] = labels[1::4] = labels[2::4] = UNLABELLED
    with pytest.warns(LindleyWarning, match="only 10 examples are left"):
        picks = run(method, inputs, labels, budget=30)
    assert sorted(picks.rows) == list(range(3, 40, 4))


def test_single_picks_keep_their_runners_up_and_so_find_the_best_of_the_whole_pool():
    inputs = np.zeros((400, 4))
    inputs[:, 0] = np.linspace(0, 8, 400)  # The entropy falls from row to row.
    picks = run(
        "entropy",
        inputs,
        np.arange(400) % 4,
        agent=PointEstimate(),
        budget=30,
        batch_size=1,
        candidates=40,
    )
    # With 40 fresh rows each time, the picks' mean place would be about 9 + 15.
    assert np.sort(picks.rows).mean() < 18


@pytest.mark.parametrize("candidates", [None, 3])
@pytest.mark.parametrize("method", METHODS)
def test_identical_rows_and_a_budget_above_what_is_left(method, candidates):
    inputs, labels = np.ones((9, 3)), np.arange(9) % 4
    with pytest.warns(LindleyWarning, match="only 8 examples are left"):
        picks = run(method, inputs, labels, budget=20, chosen=[4], candidates=candidates)
    assert sorted(picks.rows) == [0, 1, 2, 3, 5, 6, 7, 8]
    assert not len(run(method, inputs, labels, chosen=np.arange(9)).rows)


def test_predictions_on_demand_equal_those_that_are_kept(monkeypatch):
    inputs, labels = blobs(80)
    kept = run("batchbald", inputs, labels, budget=3, chosen=np.arange(0, 80, 10))
    monkeypatch.setattr(_refitting, "KEPT_NUMBERS", 0)
    on_demand = run("batchbald", inputs, labels, budget=3, chosen=np.arange(0, 80, 10))
    assert_array_equal(kept.rows, on_demand.rows)
    assert_allclose(kept.scores, on_demand.scores, atol=1e-5)


@pytest.mark.parametrize("method", [m for m in METHODS if m not in ("uniform", "entropy")])
def test_a_point_estimate_is_refused_with_agents_that_work(method):
    with pytest.raises(InputError, match=rf"{method} needs.*agent gp"):
        run(method, *blobs(), agent=PointEstimate())


def test_entropy_needs_no_posterior():
    inputs, labels = blobs()
    inputs[17] = 0
    picks = run("entropy", inputs, labels, agent=PointEstimate(), budget=1)
    assert (picks.rows[0], picks.scores[0]) == (17, pytest.approx(np.log(4)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "lfit"}, "Did you mean 'lift'"),
        ({"budget": 0}, "from 1 up"),
        ({"budget": 2.5}, "whole number"),
        ({"batch_size": 0}, "batch size is 0"),
        ({"draws": 1}, "at least 2"),
        ({"chosen": [200]}, "200 rows"),
        ({"chosen": [-1]}, "counted from 0"),
        ({"chosen": np.ones(200, dtype=bool)}, "row numbers"),
        ({"labels": np.zeros(3, dtype=int)}, "200 inputs"),
        ({"labels": np.full(200, 4)}, "Row 0 has the label 4"),
        ({"labels": np.full(200, UNLABELLED)}, "there are none"),
        ({"inputs": np.r_[np.ones((199, 2)), [[0, np.nan]]]}, "Row 199"),
    ],
)
def test_bad_input(options, message):
    inputs, labels = blobs()
    with pytest.raises(InputError, match=message):
        run(**{"method": "lift", "inputs": inputs, "labels": labels, **options})


def test_lift_keeps_a_rare_class_that_never_wins(rng):
    labels = (np.arange(400) < 40).astype(int)
    inputs = rng.normal(size=(400, 2)) + labels[:, None] / 2
    picks = pick(Linear(), inputs, labels, ("common", "rare"), method="lift", budget=20, rng=rng)
    assert set(labels[picks.rows]) == {0, 1}

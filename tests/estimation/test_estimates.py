from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import log_softmax
from scipy.stats import binomtest

from lindley import Examples
from lindley.agents import GP
from lindley.core.origins import Origin
from lindley.core.protocols import with_pool
from lindley.estimation import (
    PartlyLabelled,
    PoolPredictions,
    Sharpened,
    are_picked,
    assess,
    forecast,
    headroom,
)
from lindley.estimation._extrapolation import Decay
from lindley.selection import pick

CLASSES = ("a", "b", "c")


def draw(n, rng):
    """True log-probabilities, and labels drawn from them."""
    truth = log_softmax(rng.normal(0, 2.5, (n, len(CLASSES))), axis=1)
    return truth, (truth + rng.gumbel(size=truth.shape)).argmax(axis=1)


def predictions(left_out, labels, unlabelled, groups=None, origin=Origin.UNKNOWN):
    classes = tuple(map(str, range(left_out.shape[1])))
    examples, origins = Examples(left_out, labels, classes, groups), np.full(len(labels), origin)
    pool = PartlyLabelled(examples, origins, unlabelled, len(unlabelled))
    return PoolPredictions(pool, len(labels), np.arange(len(labels)), left_out, unlabelled)


def test_hard_rows_calibrate_an_underconfident_belief_for_the_easy_rest(rng):
    misses, covered = [], []
    for _ in range(30):
        truth, labels = draw(3000, rng)
        hard = np.argsort(np.exp(truth.max(axis=1)) + rng.normal(0, 0.2, 3000)).argsort() < 500
        timid = log_softmax(truth / 1.6, axis=1)
        seen = predictions(timid[hard], labels[hard], timid[~hard])
        found = assess(seen, picked=True, whole_pool=False)
        right = truth.argmax(axis=1) == labels
        misses.append(found.accuracy - right[~hard].mean())
        covered.append(found.low <= right[~hard].mean() <= found.high)
    assert right[hard].mean() < right[~hard].mean() - 0.1
    assert np.exp(timid[~hard].max(axis=1)).mean() < right[~hard].mean() - 0.06
    assert abs(np.mean(misses)) < 0.02
    assert np.mean(covered) >= 0.85


def test_a_pool_that_is_all_labelled_gets_the_left_out_accuracy_and_wilsons_interval(rng):
    truth, labels = draw(200, rng)
    found = assess(predictions(truth, labels, truth[:0]), picked=False, whole_pool=False)
    n_right = int((truth.argmax(axis=1) == labels).sum())
    interval = binomtest(n_right, 200).proportion_ci(method="wilson")
    assert (found.accuracy, found.power) == (pytest.approx(n_right / 200), 1)
    assert (found.low, found.high) == pytest.approx(tuple(interval), abs=1e-4)


def test_copies_in_one_group_do_not_narrow_the_interval(rng):
    truth, labels = draw(100, rng)
    copies = np.repeat(np.arange(100), 5)
    once, five_times = (
        assess(
            predictions(truth[rows], labels[rows], truth[:0], rows), picked=False, whole_pool=True
        )
        for rows in (np.arange(100), copies)
    )
    assert (five_times.low, five_times.high) == pytest.approx((once.low, once.high))


def test_picks_of_one_label_a_class_say_nothing(rng):
    flat = np.full((500, 20), -np.log(20))
    found = assess(predictions(flat[:20], np.arange(20), flat), picked=True, whole_pool=False)
    assert found.n_checked == 0
    assert found.high - found.low > 0.7


def test_bayesian_mi_is_the_gain_on_the_pool(rng):
    truth, labels = draw(6000, rng)
    found = assess(
        predictions(truth[:1000], labels[:1000], truth[1000:]), picked=False, whole_pool=True
    )
    gain = truth[np.arange(6000), labels].mean() + np.log(3)
    assert found.bayesian_mi == pytest.approx(gain, abs=0.05)


def test_sharpening_keeps_the_guesses_and_scales_the_weights(rng):
    class Affine:
        def log_predictive(self, inputs):
            return log_softmax(inputs @ weights + 1, axis=1)

        def coefficients(self):
            return weights, np.ones(3)

    weights, inputs = rng.normal(size=(4, 3)), rng.normal(size=(50, 4))
    sharp = Sharpened(Affine(), 2.0)
    scaled, bias = sharp.coefficients()
    np.testing.assert_allclose(sharp.log_predictive(inputs), log_softmax(inputs @ scaled + bias, 1))
    np.testing.assert_allclose(scaled, 2 * weights)


def test_picks_are_told_from_random_labels(rng):
    labels = rng.integers(6, size=800)
    data = Examples.of(rng.normal(size=(6, 8))[labels] + rng.normal(0, 0.8, (800, 8)), labels)
    agent = with_pool(GP(), data.inputs, rng)

    def looks_picked(rows):
        pool = PartlyLabelled.of(data[rows], data.inputs, np.isin(np.arange(800), rows), rng)
        return are_picked(agent, PoolPredictions.of(agent.observe(pool.examples, rng), pool), rng)

    options = {"method": "variance", "budget": 120, "batch_size": 20, "rng": rng}
    assert looks_picked(pick(agent, data.inputs, labels, data.classes, **options).rows)
    assert not any(looks_picked(rng.permutation(800)[:120]) for _ in range(4))


def test_a_recorded_origin_overrules_the_look_of_the_rows(rng):
    truth, labels = draw(2000, rng)
    hardest = truth.max(axis=1).argsort()[:200]
    for rows, origin in ((hardest, Origin.RANDOM), (np.arange(200), Origin.PICKED)):
        seen = predictions(truth[rows], labels[rows], truth, origin=origin)
        assert are_picked(GP(), seen, rng) == (origin == Origin.PICKED)


def test_picks_whose_labels_are_noise_do_not_rule_out_a_coin_toss(rng):
    inputs = rng.normal(size=(400, 8))
    agent, found = with_pool(GP(), inputs, rng), []
    for labels in rng.integers(2, size=(4, 400)):
        options = {"method": "variance", "budget": 120, "batch_size": 20, "rng": rng}
        rows = pick(agent, inputs, labels, ("0", "1"), **options).rows
        examples = Examples.of(inputs[rows], labels[rows])
        pool = PartlyLabelled.of(examples, inputs, np.isin(np.arange(400), rows), rng)
        seen = PoolPredictions.of(agent.observe(examples, rng), pool)
        found.append(assess(seen, picked=True, whole_pool=False))
    assert sum(each.low < 0.5 for each in found) >= 3


@pytest.mark.parametrize("informative", [True, False])
def test_the_second_opinion_raises_a_timid_confidence_unless_labels_are_noise(informative, rng):
    truth, _ = draw(1200, rng)
    labels = truth.argmax(axis=1) if informative else rng.integers(3, size=1200)
    timid = log_softmax(truth / 20, axis=1)
    agent = SimpleNamespace(noise=0.5, features=lambda inputs: np.eye(3)[inputs.argmax(axis=1)])
    seen = predictions(timid[:30], labels[:30], timid[30:])
    room = headroom(agent, seen)
    assert (room > 1) == informative
    without, within = (assess(seen, picked=True, whole_pool=False, headroom=at) for at in (1, room))
    assert within.low == without.low
    assert (within.accuracy > without.accuracy) == informative


def decay(losses, rng, chance_informative=1):
    sizes, deviations = np.array([50, 100, 200, 400]), np.full(4, 0.005)
    options = {"blind": 0.9, "chance_informative": chance_informative, "n_draws": 2000, "rng": rng}
    return Decay.given(sizes, losses(sizes), deviations, **options)


@pytest.mark.parametrize(("floor", "delay", "exponent"), [(0.05, 40, 0.7), (0.3, 3, 0.6)])
def test_a_power_law_is_continued(floor, delay, exponent, rng):
    def losses(n):
        return floor + (0.9 - floor) * (1 + n / delay) ** -exponent

    draws = losses(400) * decay(losses, rng)(np.array([1.0, 4.0]))
    np.testing.assert_allclose(draws[:, 0], losses(400))
    low, median, high = np.quantile(draws[:, 1], [0.025, 0.5, 0.975])
    assert low < losses(1600) < high
    assert median == pytest.approx(losses(1600), abs=0.03)


def test_inputs_that_say_nothing_promise_nothing(rng):
    flat = decay(lambda n: np.full(len(n), 0.88), rng, chance_informative=0)
    np.testing.assert_allclose(flat(np.array([10.0])), 1)


@pytest.mark.parametrize("tail", [0, 1])
def test_the_share_of_undiscovered_classes_falls_as_foreseen(tail, rng):
    shares = np.arange(1, 1001.0) ** -tail
    shares /= shares.sum()
    counts = rng.multinomial(1000, shares)
    left = Decay.of_undiscovered(sum(counts == 1), sum(counts == 2), 2000, rng)(np.array([3.0]))
    truth = shares @ (1 - shares) ** 3000 / (shares @ (1 - shares) ** 1000)
    # Equal classes are the extreme of what is foreseen.
    low, high = np.quantile(left, [0.001, 0.999])
    assert low < truth < high < low + 0.5


def test_a_forecast_counts_on_the_classes_that_are_still_to_be_found(rng):
    labels = rng.integers(60, size=1500)
    inputs = 3 * rng.normal(size=(60, 200))[labels] + rng.normal(size=(1500, 200))
    agent, examples = GP().adapt(inputs, rng), Examples.of(inputs[:80], labels[:80])
    pool = PartlyLabelled.of(examples, inputs, np.arange(1500) < 80, rng)
    now = PoolPredictions.of(agent.observe(examples, rng), pool)
    found = forecast(agent, now, picked=False, will_pick=False, rng=rng)
    # The classes lie far apart, so only the rows of undiscovered ones are guessed wrong.
    assert found.measured[-1].accuracy < 0.85
    assert found.points(np.array([320]))[0].accuracy == pytest.approx(
        np.isin(labels, labels[:320]).mean(), abs=0.05
    )

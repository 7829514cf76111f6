import numpy as np
import pytest
from scipy.special import log_softmax
from scipy.stats import binomtest

from lindley import Examples
from lindley.agents import GP
from lindley.core.origins import Origin
from lindley.core.protocols import with_pool
from lindley.estimation import (
    Basis,
    PartlyLabelled,
    PoolPredictions,
    Sharpened,
    assess,
    forecast,
    with_origins_settled,
)
from lindley.estimation._extrapolation import Decay
from lindley.selection import pick

CLASSES = ("a", "b", "c")


def draw(n, rng):
    """True log-probabilities, and labels drawn from them."""
    truth = log_softmax(rng.normal(0, 2.5, (n, len(CLASSES))), axis=1)
    return truth, (truth + rng.gumbel(size=truth.shape)).argmax(axis=1)


def predictions(left_out, labels, unlabelled, origins=Origin.RANDOM, groups=None):
    examples = Examples(left_out, labels, tuple(map(str, range(left_out.shape[1]))), groups)
    origins = np.broadcast_to(origins, len(labels))
    pool = PartlyLabelled(examples, origins, unlabelled, len(unlabelled))
    return PoolPredictions(pool, len(labels), np.arange(len(labels)), left_out, unlabelled)


def fitted(agent, inputs, labels, rows, origin, rng):
    examples, labelled = Examples.of(inputs[rows], labels[rows]), np.isin(range(len(inputs)), rows)
    pool = PartlyLabelled.of(examples, inputs, labelled, rng, np.full(len(rows), origin))
    return PoolPredictions.of(agent.observe(examples, rng), pool)


@pytest.mark.parametrize("power", [0.4, 1, 2.5])
def test_random_rows_overrule_a_wrong_confidence(power, rng):
    misses, covered = [], []
    for _ in range(20):
        truth, labels = draw(1500, rng)
        stated = log_softmax(power * truth, axis=1)
        found = assess(predictions(stated[:400], labels[:400], stated[400:]))
        right = np.mean(truth[400:].argmax(axis=1) == labels[400:])
        misses.append(found.accuracy - right)
        covered.append(found.low <= right <= found.high)
        confidence = np.exp(log_softmax(found.exponent * stated[400:], axis=1).max(axis=1))
        assert confidence.mean() == pytest.approx(found.accuracy, abs=1e-3)
    assert abs(np.mean(misses)) < 0.02
    assert np.mean(covered) >= 0.9


def test_picks_move_nothing_and_without_random_rows_the_figure_is_the_mean_confidence(rng):
    truth, labels = draw(1000, rng)
    for given in (labels[:200], rng.permutation(labels[:200])):
        found = assess(predictions(truth[:200], given, truth[200:], Origin.PICKED))
        assert (found.basis, found.n_checked) == (Basis.OPINION, 0)
        assert found.accuracy == pytest.approx(np.exp(truth[200:].max(axis=1)).mean(), abs=0.01)


def test_more_random_rows_narrow_the_interval(rng):
    truth, labels = draw(3000, rng)
    widths = []
    for n_random in (0, 100, 500):
        origins = np.where(np.arange(500) < n_random, Origin.RANDOM, Origin.PICKED)
        found = assess(predictions(truth[:500], labels[:500], truth[500:], origins))
        assert found.n_checked == n_random
        widths.append(found.high - found.low)
    assert widths[0] > widths[1] > widths[2]


def test_a_pool_that_is_all_labelled_gets_the_left_out_accuracy(rng):
    truth, labels = draw(200, rng)
    found = assess(predictions(truth, labels, truth[:0]))
    n_right = int((truth.argmax(axis=1) == labels).sum())
    low, high = binomtest(n_right, 200).proportion_ci(method="wilson")
    assert (found.accuracy, found.exponent) == (pytest.approx(n_right / 200), 1)
    assert low - 0.03 < found.low < low < high < found.high < high + 0.03


@pytest.mark.parametrize("n_unlabelled", [0, 500])
def test_copies_in_one_group_do_not_narrow_the_interval(n_unlabelled, rng):
    (truth, labels), others = draw(400, rng), draw(n_unlabelled, rng)[0]
    once, five_times = (
        assess(predictions(truth[rows], labels[rows], others, groups=rows))
        for rows in (np.arange(400), np.repeat(np.arange(400), 5))
    )
    assert five_times.high - five_times.low == pytest.approx(once.high - once.low, rel=0.1)


def test_bayesian_mi_is_the_gain_on_the_pool(rng):
    truth, labels = draw(6000, rng)
    found = assess(predictions(truth[:1000], labels[:1000], truth[1000:]))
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


def test_only_labels_of_unknown_origin_are_judged_by_their_looks(rng):
    labels = rng.integers(6, size=800)
    inputs = rng.normal(size=(6, 8))[labels] + rng.normal(0, 0.8, (800, 8))
    agent = with_pool(GP(), inputs, rng)

    def basis(rows, origin=Origin.UNKNOWN):
        found = fitted(agent, inputs, labels, rows, origin, rng)
        return assess(with_origins_settled(agent, found, rng)).basis

    options = {"method": "variance", "budget": 120, "batch_size": 20, "rng": rng}
    picks = pick(agent, inputs, labels, tuple("abcdef"), **options).rows
    assert basis(picks) == basis(np.flatnonzero(labels < 2)[:120]) == Basis.UNLIKE
    assert (basis(picks, Origin.PICKED), basis(picks, Origin.RANDOM)) == (
        Basis.OPINION,
        Basis.CHECKS,
    )
    assert {basis(rng.permutation(800)[:120]) for _ in range(4)} == {Basis.CHECKS}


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
    agent = GP().adapt(inputs, rng)
    now = fitted(agent, inputs, labels, np.arange(80), Origin.RANDOM, rng)
    found = forecast(agent, now, will_pick=False, rng=rng)
    # The classes lie far apart, so only the rows of undiscovered ones are guessed wrong.
    assert found.measured[-1].accuracy < 0.85
    assert found.points(np.array([320]))[0].accuracy == pytest.approx(
        np.isin(labels, labels[:320]).mean(), abs=0.05
    )

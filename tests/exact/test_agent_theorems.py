"""The definitions and theorems of Pimentel & Cotterell 2021. Tables are [input, label]."""

import itertools
import math

import numpy as np
import pytest
from scipy import integrate, special, stats

from lindley.exact import (
    Beliefs,
    Dirichlet,
    Hypotheses,
    I,
    Joint,
    cross_entropy,
    kl_divergence,
    v_information,
)


@pytest.fixture
def truth(table):
    return table.to_array("Y", "X")


def draw(rng, truth, n):
    return rng.multinomial(n, truth.ravel()).reshape(truth.shape)


def mutual_information(truth):
    return I(*Joint.from_array(truth, "YX").variables).nats


def random_beliefs(rng, shape):
    return Beliefs(*(rng.random(each) for each in (shape[1], shape, shape[0], shape[::-1])))


def agents(rng, shape):
    return Dirichlet(rng.gamma(2, size=shape)), Hypotheses(rng.random((4, *shape)), rng.random(4))


def test_the_belief_is_the_posterior_predictive():
    def evidence(heads, tails):
        return integrate.quad(lambda t: t**heads * (1 - t) ** tails * stats.beta.pdf(t, 2, 3), 0, 1)

    prior = Dirichlet([2, 3])
    assert prior.after([4, 1]).predictive[0] == pytest.approx(evidence(5, 1)[0] / evidence(4, 1)[0])
    assert prior.code_length([4, 1]) == pytest.approx(-math.log(evidence(4, 1)[0]))
    coins = Hypotheses([[1, 1], [9, 1]], [3, 1]).after([2, 0])
    assert coins.weights == pytest.approx(np.array([0.75, 0.81]) / 1.56)
    assert coins.predictive[0] == pytest.approx((0.75 * 0.5 + 0.81 * 0.9) / 1.56)
    assert coins.surprisal == pytest.approx(-np.log(coins.predictive))


def test_bayesian_entropy_is_entropy_plus_kl(truth, rng):
    beliefs, labels = random_beliefs(rng, truth.shape), truth.sum(axis=0)
    surplus = kl_divergence(labels, beliefs.marginal)
    assert beliefs.bayesian_entropy(truth) == pytest.approx(stats.entropy(labels) + surplus)
    assert beliefs.belief_entropy == pytest.approx(stats.entropy(beliefs.marginal))


def test_bayesian_mi_is_a_difference_of_cross_entropies(table, truth, rng):
    beliefs = random_beliefs(rng, truth.shape)
    pointwise = np.log(beliefs.conditional / beliefs.marginal)
    assert beliefs.bayesian_mi(truth) == pytest.approx((truth * pointwise).sum())
    q = rng.random(truth.shape)
    in_notation = I(table["X"], table["Y"], belief=Joint.from_array(q, "YX")).nats
    assert Beliefs.from_joint(q).bayesian_mi(truth) == pytest.approx(in_notation)
    assert Beliefs.from_joint(q).belief_mi == pytest.approx(mutual_information(q))


def test_no_data_gives_no_information(truth):
    for joint in (False, True):
        beliefs = Beliefs.dirichlet(np.zeros(truth.shape), joint=joint)
        assert beliefs.bayesian_mi(truth) == pytest.approx(0, abs=1e-12)


def test_excluding_something_possible_is_infinite():
    truth, open_minded, closed = np.ones((2, 2)), [1, 1], [1, 0]

    def bayesian_mi(marginal, row):
        return Beliefs(marginal, [row, row], open_minded, truth).bayesian_mi(truth)

    assert bayesian_mi(open_minded, closed) == -math.inf
    assert bayesian_mi(closed, open_minded) == math.inf
    assert math.isnan(bayesian_mi(closed, closed))


def test_belief_mi_can_be_negative_if_inconsistent():
    assert Beliefs([9, 1], np.ones((2, 2)), [1, 1], np.ones((2, 2))).belief_mi < 0


@pytest.mark.parametrize("c", [2, 3, 7, 40])
def test_information_can_hurt(c):
    conditional = Dirichlet(1 + np.eye(c)).predictive
    beliefs = Beliefs(np.ones(c), conditional, np.ones(c), conditional)
    found = beliefs.bayesian_mi(np.ones((c, c)))
    assert found == pytest.approx(math.log(c / (c + 1)) + math.log(2) / c)
    assert beliefs.belief_mi == pytest.approx(math.log(c / (c + 1)) + 2 * math.log(2) / (c + 1))
    assert found < 0 < beliefs.belief_mi


def test_symmetric_exactly_if_consistent(truth, rng):
    counts, tables = draw(rng, truth, 7), rng.random((3, *truth.shape))
    point_masses = np.eye(truth.size).reshape(-1, *truth.shape)
    for beliefs, consistent in [
        (Beliefs.dirichlet(counts, joint=True), True),
        (Beliefs.hypotheses(counts, tables, joint=True), True),
        (Beliefs.hypotheses(counts, tables), False),
        (random_beliefs(rng, truth.shape), False),
    ]:
        gaps = [beliefs.bayesian_mi(p) - beliefs.reversed().bayesian_mi(p.T) for p in point_masses]
        assert beliefs.is_consistent == np.allclose(gaps, 0, atol=1e-12) == consistent


def test_symmetry_under_one_truth_proves_nothing():
    truth = np.array([[2, 1], [1, 4]])
    beliefs = Beliefs([2, 1], [[3, 1], [1, 3]], [2, 1], [[3, 1], [1, 3]])
    assert beliefs.bayesian_mi(truth) == pytest.approx(beliefs.reversed().bayesian_mi(truth.T))
    assert not beliefs.is_consistent


@pytest.mark.parametrize("n", [0, 1, 10, 100])
def test_processing_helps_in_the_poisson_example(n, rng):
    """The agent must learn λ to read y, but reads f(y) = y − λ rightly from the start."""
    ys, rates, true_rate = np.arange(60), np.linspace(1, 9, 33), 4.0

    def conditional(rate):
        return special.expit(np.outer(ys - rate, [-1, 1]))

    truth = stats.poisson.pmf(ys, true_rate)[:, None] * conditional(true_rate)
    counts = draw(rng, truth / truth.sum(), n)
    marginal = Dirichlet([1, 1]).after(counts.sum(axis=0)).bayesian_entropy(truth.sum(axis=0))

    def bayesian_mi(believed_rates):
        family = Hypotheses([conditional(rate) for rate in believed_rates])
        return marginal - family.after(counts).bayesian_entropy(truth)

    assert bayesian_mi([true_rate]) > bayesian_mi(rates) + 1e-4


def test_processing_can_also_hurt():
    truth, merge = np.array([[4, 1], [1, 4]]), np.ones((1, 2))
    merged = Beliefs.dirichlet(merge @ truth).bayesian_mi(merge @ truth)
    assert merged == pytest.approx(0, abs=1e-12)
    assert Beliefs.dirichlet(truth).bayesian_mi(truth) > 0.1


def test_a_bijection_or_a_true_belief_gives_equality(truth, rng):
    counts, order = draw(rng, truth, 9), rng.permutation(len(truth))
    renamed = Beliefs.dirichlet(counts[order]).bayesian_mi(truth[order])
    assert renamed == pytest.approx(Beliefs.dirichlet(counts).bayesian_mi(truth))
    assert mutual_information(truth[order]) == pytest.approx(mutual_information(truth))
    assert Beliefs.from_joint(truth).bayesian_mi(truth) == pytest.approx(mutual_information(truth))


def test_bounded_by_mi_under_eq_19(truth, rng):
    inputs, labels = truth.sum(axis=1), truth.sum(axis=0)
    verdicts = set()
    for n in range(60):
        beliefs = Beliefs.dirichlet(draw(rng, truth, n))
        gap = mutual_information(truth) - beliefs.bayesian_mi(truth)
        marginal_kl = kl_divergence(labels, beliefs.marginal)
        conditional_kl = kl_divergence(truth, inputs[:, None] * beliefs.conditional)
        assert gap == pytest.approx(conditional_kl - marginal_kl)
        assert gap >= kl_divergence(labels, inputs @ beliefs.conditional) - marginal_kl - 1e-12
        assert gap >= -1e-12 or not beliefs.is_bounded_by_mi(truth)
        verdicts.add((beliefs.is_bounded_by_mi(truth), gap >= 0))
    assert {(True, True), (False, True)} <= verdicts, "sufficient, but not necessary"


def test_consistency_does_not_imply_eq_19():
    beliefs, truth = Beliefs.from_joint([[8, 1], [1, 1]]), np.array([[2, 1], [1, 2]])
    assert beliefs.is_consistent
    assert not beliefs.is_bounded_by_mi(truth)


@pytest.mark.parametrize("joint", [False, True])
def test_a_well_formed_agent_converges_to_mi(truth, rng, joint):
    tables = np.concatenate([[truth], rng.random((3, *truth.shape))])

    def gap(beliefs):
        return abs(beliefs.bayesian_mi(truth) - mutual_information(truth))

    for n in (10**3, 10**5, 10**7):
        assert gap(Beliefs.dirichlet(draw(rng, truth, n), joint=joint)) < 20 / n
    assert gap(Beliefs.hypotheses(draw(rng, truth, 10**7), tables, joint=joint)) < 1e-9


def test_the_rate_of_convergence(rng):
    truth, n = np.array([[6, 1, 2], [1, 3, 4], [2, 2, 3]]) / 24, 5000
    found = [Beliefs.dirichlet(draw(rng, truth, n)).bayesian_mi(truth) for _ in range(1000)]
    assert mutual_information(truth) - np.mean(found) == pytest.approx(2 * 2 / (2 * n), rel=0.1)


def test_v_information(truth, rng):
    full = Dirichlet(np.ones(truth.shape[1])), Dirichlet(np.ones(truth.shape))
    assert v_information(truth, *full) == pytest.approx(mutual_information(truth))
    marginals = Hypotheses(rng.random((5, truth.shape[1])))
    labels = truth.sum(axis=0)
    best = min(cross_entropy(labels, member) for member in marginals.likelihoods)
    assert marginals.v_entropy(labels) == pytest.approx(best)
    ignoring = np.repeat(marginals.likelihoods[:, None], len(truth), axis=1)
    family = Hypotheses(np.concatenate([ignoring, rng.random((5, *truth.shape))]))
    assert v_information(truth, marginals, family) >= -1e-12


def test_only_what_the_prior_supports_counts():
    assert Hypotheses([[1, 1], [1, 3]], [0, 1]).closest([1, 1]) == pytest.approx([0.25, 0.75])


def test_a_misspecified_agent_converges_to_v_information(truth, rng):
    tables = rng.random((6, *truth.shape))
    limit = v_information(truth, Hypotheses(tables.sum(axis=1)), Hypotheses(tables))
    found = Beliefs.hypotheses(draw(rng, truth, 10**8), tables).bayesian_mi(truth)
    assert found == pytest.approx(limit, abs=1e-9)


def test_two_equally_close_members_never_settle():
    family = Hypotheses([[2, 8], [8, 2]])
    for n in (100, 10**6):
        assert family.after([n, n]).bayesian_entropy([1, 1]) == pytest.approx(0.693, abs=1e-3)
        assert family.after([n + 10, n]).bayesian_entropy([1, 1]) == pytest.approx(0.916, abs=1e-3)


def posterior_ratio(agent, truth, member):
    """J(θ) as it is defined: the true mean of ln q(θ | x, d) / q(θ | d)."""
    cells = np.eye(truth.size).reshape(-1, *truth.shape)
    updated = np.array([agent.after(cell).weights[member] for cell in cells])
    return truth.ravel() @ np.log(updated / agent.weights[member])


def test_the_surplus_is_information_about_the_true_parameter(truth, rng):
    tables = np.concatenate([[truth], rng.random((3, *truth.shape))])
    agent = Hypotheses(tables).after(draw(rng, truth, 3))
    parts = agent.decompose(truth)
    assert parts.parameter_information == pytest.approx(posterior_ratio(agent, truth, 0))
    assert parts.misfit == pytest.approx(0, abs=1e-12)
    assert agent.bayesian_entropy(truth) == pytest.approx(
        parts.entropy + parts.parameter_information
    )

    labels = truth.sum(axis=0)
    prior = Dirichlet(rng.gamma(2, size=len(labels)))
    densities = [
        stats.dirichlet.logpdf(labels, prior.concentration + seen)
        for seen in [*np.eye(len(labels)), 0]
    ]
    expected = labels @ densities[:-1] - densities[-1]
    assert prior.decompose(labels).parameter_information == pytest.approx(expected)


def test_the_surplus_exceeds_information_about_a_wrong_parameter(truth, rng):
    agent = Hypotheses(rng.random((4, *truth.shape))).after(draw(rng, truth, 3))
    for member, likelihood in enumerate(agent.likelihoods):
        parts = agent.decompose(truth, likelihood)
        assert parts.parameter_information == pytest.approx(posterior_ratio(agent, truth, member))
        assert parts.parameter_information < agent.bayesian_entropy(truth) - parts.entropy
        assert sum(parts) == pytest.approx(agent.bayesian_entropy(truth))


def test_bald_is_the_mean_information_about_each_parameter_taken_as_true(rng):
    agent = Hypotheses(rng.random((5, 3)), rng.random(5))
    each = [agent.decompose(member, member).parameter_information for member in agent.likelihoods]
    assert agent.weights @ each == pytest.approx(agent.expected_surprise)


def test_surprise_is_how_far_the_posterior_moves(rng):
    agent = Hypotheses([[1, 0, 0], [1, 1, 0], [1, 3, 0], [0, 0, 1]], [1, 2, 3, 0])
    moves = [kl_divergence(agent.after(seen).weights, agent.weights) for seen in np.eye(3)[:2]]
    assert agent.surprise == pytest.approx([*moves, math.nan], nan_ok=True)
    assert agent.expected_surprise == pytest.approx(agent.predictive[:2] @ moves)
    prior = Dirichlet([[2, 1, 4], [1, 1, 1]])
    assert prior.sample(40_000, rng).surprise == pytest.approx(prior.surprise, abs=0.005)


def test_held_out_data_are_unbiased_and_reused_data_optimistic(rng):
    truth = np.array([[3, 1], [1, 2]]) / 7
    beliefs = Beliefs.dirichlet(draw(rng, truth, 6))
    mean = sum(
        stats.multinomial.pmf(counts, 3, truth.ravel())
        * beliefs.bayesian_mi(np.reshape(counts, (2, 2)))
        for counts in itertools.product(range(4), repeat=4)
        if sum(counts) == 3
    )
    assert mean == pytest.approx(beliefs.bayesian_mi(truth))
    samples = [draw(rng, truth, 6) for _ in range(100)]
    optimism = [(q := Beliefs.dirichlet(d)).bayesian_mi(d) - q.bayesian_mi(truth) for d in samples]
    assert np.mean(optimism) > 0.05


def test_the_prequential_code_is_the_evidence_in_any_order(truth, rng):
    cells = np.eye(truth.size).reshape(-1, *truth.shape)[rng.integers(truth.size, size=8)]
    for agent in agents(rng, truth.shape):
        for data in (cells, rng.permutation(cells)):
            steps = [agent.after(data[:n].sum(0)).bayesian_entropy(data[n]) for n in range(8)]
            assert sum(steps) == pytest.approx(agent.code_length(cells.sum(axis=0)))


@pytest.mark.parametrize("n", [0, 1, 4])
def test_mdl_and_sdl_are_means_over_all_sequences(n, rng):
    truth = np.array([[3, 0], [1, 2], [0, 0]]) / 6
    for agent in agents(rng, truth.shape):
        mdl = sdl = 0
        for sequence in itertools.product(np.flatnonzero(truth), repeat=n):
            counts = np.bincount(np.array(sequence, int), minlength=6).reshape(3, 2)
            chance, length = np.prod(truth**counts), agent.code_length(counts)
            mdl += chance * length
            sdl += chance * (length + counts[1] @ np.log([1 / 3, 2 / 3]))
        assert agent.mdl(truth, n) == pytest.approx(mdl)
        assert agent.sdl(truth, n) == pytest.approx(sdl)
        assert sdl >= 0


def test_sdl_is_information_about_the_true_parameter():
    agent, n = Hypotheses([[3, 7], [6, 4], [9, 1]], [1, 2, 3]), 9
    ratios = [agent.after([k, n - k]).weights[0] / agent.weights[0] for k in range(n + 1)]
    assert agent.sdl([3, 7], n) == pytest.approx(
        stats.binom.pmf(range(n + 1), n, 0.3) @ np.log(ratios)
    )


def test_growth_of_description_lengths():
    n, truth, alpha = 100_000, np.array([0.2, 0.3, 0.5]), [2, 1, 0.5]
    constant = -np.log(truth).sum() / 2 - stats.dirichlet.logpdf(truth, alpha)
    growth = math.log(n / (2 * math.pi * math.e))
    assert Dirichlet(alpha).sdl(truth, n) == pytest.approx(growth + constant, abs=1e-3)
    assert Dirichlet([1, 1]).mdl([1, 0], n) == pytest.approx(math.log(n + 1))

    coins = Hypotheses([[3, 7], [7, 3]])
    bounded = [coins.sdl([3, 7], size) for size in (1, 10, 1000)]
    assert bounded[0] < bounded[1] < bounded[2] == pytest.approx(math.log(2))
    slope = kl_divergence([4, 6], [0.3, 0.7])
    assert coins.sdl([4, 6], n) / n == pytest.approx(slope, rel=1e-3)
    assert Hypotheses([[1, 0], [0, 1]]).mdl([1, 1], 2) == math.inf

"""The values of tests/oracle.json, which were found by enumeration over rationals."""

import math
import warnings
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lindley import LindleyWarning
from lindley.exact import (
    Beliefs,
    Dirichlet,
    H,
    Hypotheses,
    I,
    Joint,
    kl_divergence,
    stirling_bound,
    v_information,
)


def close(value):
    return pytest.approx(value, abs=1e-12)


def fractions(values):
    return np.vectorize(lambda text: float(Fraction(text)))(values)


def tally(pairs, shape):
    """Counts [input, label] of the oracle's pairs, which are (label, input)."""
    counts = np.zeros(shape)
    for label, row in pairs:
        counts[row, label] += 1
    return counts


def mutual_information(counts):
    return I(*Joint.from_array(counts, "XY").variables).nats


@pytest.mark.parametrize("index", range(4))
@pytest.mark.parametrize("form", ["array", "samples"])
def test_expressions(oracle, index, form):
    entry = [*oracle["joint_tables"]["tables"], oracle["counterexamples"]["xor"]][index]
    counts = np.array(entry["counts"])
    if form == "array":
        table = Joint.from_array(counts, entry["variables"])
    else:
        table = Joint.from_samples(np.ndindex(counts.shape), entry["variables"], counts.ravel())
    for case in entry["cases"]:
        with warnings.catch_warnings(record=True, category=LindleyWarning) as notices:
            warnings.simplefilter("always", LindleyWarning)
            value = table.evaluate(case["expr"]).nats
        assert len(notices) == (case["value"] == "undefined"), case
        expected = math.nan if case["value"] == "undefined" else float(case["value"])
        assert value == pytest.approx(expected, abs=1e-12, nan_ok=True), case


@pytest.mark.parametrize("reading", ["eq13", "literal_text"])
def test_worked_example(oracle, reading):
    for case in oracle["illustrative_example"]["cases"]:
        c, expected = case["c"], case[reading]
        prior = Dirichlet(1 + np.eye(c) * (1 if reading == "eq13" else c))
        assert prior.predictive[0, :2] == close(
            fractions([expected["q_same"], expected["q_other"]])
        )
        beliefs = Beliefs(np.ones(c), prior.predictive, np.ones(c), prior.predictive)
        truth = np.ones((c, c))
        assert mutual_information(truth) == close(case["mi"])
        assert beliefs.bayesian_entropy(truth) == close(case["bayesian_entropy"])
        assert beliefs.belief_mi == close(expected["belief_mi"])
        assert beliefs.bayesian_mi(truth) == close(expected["bayesian_mi"])
        conditional = beliefs.bayesian_conditional_entropy(truth)
        assert conditional == close(expected["bayesian_conditional_entropy"])


@pytest.mark.parametrize("index", range(3))
def test_dirichlet_beliefs(oracle, index):
    section = oracle["dirichlet_agents"]
    expected, data = section["agents"][index], section["data_xy"]
    truth = np.array(section["true_counts_xy"]).T
    settings = {
        "concentration": expected["alpha"]["x_given_y"],
        "joint": expected["name"].startswith("joint"),
    }
    curve = [Beliefs.dirichlet(tally(data[:n], truth.shape), **settings) for n in range(11)]
    beliefs = curve[-1]

    assert H(Joint.from_array(truth, "YX")["X"]).nats == close(section["true_entropy_x"])
    assert mutual_information(truth) == close(section["true_mi"])
    assert_allclose(beliefs.marginal, fractions(expected["q_x"]))
    assert_allclose(beliefs.conditional, fractions(expected["q_x_given_y_rows_are_y"]))
    assert_allclose(beliefs.input_marginal, fractions(expected["q_y"]))
    assert_allclose(beliefs.inverse, fractions(expected["q_y_given_x_rows_are_x"]))
    assert beliefs.is_consistent is expected["consistent"]
    assert beliefs.is_bounded_by_mi(truth) is expected["assumption_eq19"]
    assert [each.bayesian_mi(truth) for each in curve] == close(expected["curve_y_to_x"])
    found = {
        "bayesian_entropy_x": beliefs.bayesian_entropy(truth),
        "bayesian_entropy_x_given_y": beliefs.bayesian_conditional_entropy(truth),
        "kl_true_to_q_x": kl_divergence(truth.sum(axis=0), beliefs.marginal),
        "bayesian_mi_y_to_x": beliefs.bayesian_mi(truth),
        "bayesian_mi_x_to_y": beliefs.reversed().bayesian_mi(truth.T),
        "belief_mi": beliefs.belief_mi,
        "heldout_estimate": beliefs.bayesian_mi(tally(section["heldout_xy"], truth.shape)),
    }
    assert found == close({name: expected[name] for name in found})


@pytest.mark.parametrize("index", range(3))
@pytest.mark.parametrize("belief", ["x", "x_given_y"])
def test_prequential_codes(oracle, index, belief):
    section = oracle["dirichlet_agents"]
    truth, data = np.array(section["true_counts_xy"]).T, section["data_xy"]
    if belief == "x":
        truth, data = truth.sum(axis=0, keepdims=True), [(label, 0) for label, _ in data]
    expected = section["agents"][index][f"prequential_{belief}"]
    agent = Dirichlet(np.full(truth.shape, section["agents"][index]["alpha"][belief]))

    steps = [
        agent.after(tally(data[:n], truth.shape)).predictive[row, label]
        for n, (label, row) in enumerate(data)
    ]
    assert steps == close(fractions(expected["step_probabilities"]))
    counts = tally(data, truth.shape)
    length = agent.code_length(counts)
    assert length == close(expected["code_length"])
    assert math.exp(-length) == pytest.approx(Fraction(expected["evidence"]), rel=1e-12)
    assert length - Hypotheses([truth]).code_length(counts) == close(expected["realised_surplus"])


def test_expected_codes(oracle):
    truth = np.sum(oracle["dirichlet_agents"]["true_counts_xy"], axis=1)
    for entry in oracle["dirichlet_agents"]["agents"]:
        agent = Dirichlet(np.full(3, entry["alpha"]["x"]))
        for case in entry["expected_codes"]:
            assert agent.mdl(truth, case["N"]) == close(case["mdl"])
            assert agent.sdl(truth, case["N"]) == close(case["sdl"])


def test_dirichlet_surprise(oracle):
    for case in oracle["dirichlet_agents"]["parameter_information"]:
        assert Dirichlet(case["a"]).surprise == close(case["surprise"])
        assert Dirichlet(case["a"]).expected_surprise == close(case["expected_surprise"])


def test_stirling(oracle):
    for case in oracle["stirling"]["cases"] + oracle["stirling"]["other_rho"]:
        rate = float(Fraction(case["rho"])) if "rho" in case else None
        found = stirling_bound(case["N"], case["r"], rate)
        assert found == pytest.approx(
            (case["log_binomial"], case["bound"], case["error"]), abs=1e-9
        )
        if case.get("error_lower"):
            assert case["error_lower"] <= found.error <= case["error_upper"] + 1e-12
            assert found.error <= case["log_N"] + 1e-12


@pytest.mark.parametrize("weighting", ["uniform", "weighted"])
def test_acquisition_scores_are_expressions_of_the_notation(oracle, weighting):
    section = oracle["acquisition"]
    expected, probs, labels = section[weighting], np.array(section["probs"]), section["labels"]
    weights = fractions(expected["weights"])

    def variables(*items):
        cells = weights
        for item in items:
            cells = np.einsum("k...,kc->k...c", cells, probs[item])
        return Joint.from_array(cells, ["K", *(f"Y{n}" for n in range(len(items)))]).variables

    family = Hypotheses(probs.swapaxes(0, 1), weights)
    assert_allclose(family.predictive, fractions(expected["mean_probs"]))
    assert_allclose(family.surprise, expected["csd_every_label"], atol=1e-12)
    assert family.expected_surprise == close(expected["bald"])
    for n, label in enumerate(labels):
        K, Y = variables(n)
        assert H(Y).nats == close(expected["predictive_entropy"][n])
        assert H(Y, given=K).nats == close(expected["expected_entropy"][n])
        assert I(Y(label), K).nats == close(expected["csd"][n])
        assert I(K, Y(label)).nats == close(expected["information_gain"][n])
        pairs = [I(*variables(n, m)[1:]).nats for m in range(6)]
        assert pairs == close(expected["epig_pairs"][n])
        assert np.mean(pairs) == close(expected["epig"][n])
    for size in (1, 2, 3):
        K, *Ys = variables(*expected["batchbald"]["order"][:size])
        assert I(K, Ys).nats == close(expected["batchbald"]["joint_scores"][size - 1])
        items = expected["batchcsd"]["order"][:size]
        K, *Ys = variables(*items)
        seen = [Y(labels[item]) for Y, item in zip(Ys, items, strict=True)]
        assert I(seen, K).nats == close(expected["batchcsd"]["joint_scores"][size - 1])


@pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")
def test_csd_counter_examples(oracle):
    def gain_and_surprise(likelihoods, weights=1):
        allowed = weights * np.prod(likelihoods, axis=0)
        K, Seen = Joint.from_array(np.c_[weights - allowed, allowed], "KS").variables
        return I(K, Seen(1)).nats, I(Seen(1), K).nats

    cases = oracle["counterexamples"]
    for name, case in cases.items():
        if name.startswith("csd_"):
            items = case["likelihoods_item_by_member"]
            whole = case.get("both", case.get("csd"))
            expected = math.nan if whole == "undefined" else whole
            assert gain_and_surprise(items)[1] == pytest.approx(expected, abs=1e-12, nan_ok=True)
            for item in items:
                assert gain_and_surprise([item])[1] == close(case.get("each_alone", whole))
    case = cases["gain_differs_from_surprise"]
    found = gain_and_surprise([case["likelihoods"]], np.array(case["weights"]))
    assert found == close((case["information_gain"], case["surprise"]))


def test_bayesian_mi_can_exceed_mi(oracle):
    case = oracle["counterexamples"]["bayesian_mi_exceeds_mi"]
    truth = np.array(case["true_counts_xy"]).T
    beliefs = Beliefs.dirichlet(tally(case["data_xy"], truth.shape))
    assert beliefs.bayesian_mi(truth) == close(case["bayesian_mi_y_to_x"])
    assert mutual_information(truth) == close(case["mi"])
    assert not beliefs.is_bounded_by_mi(truth)


def test_processing_can_help(oracle):
    case = oracle["counterexamples"]["processing_helps"]
    truth = np.array(case["true_counts_xy"]).T
    counts, merge = tally(case["data_xy"], truth.shape), np.eye(2)[case["f_of_y"]].T
    assert Beliefs.dirichlet(counts).bayesian_mi(truth) == close(case["bayesian_mi_before"])
    after = Beliefs.dirichlet(merge @ counts).bayesian_mi(merge @ truth)
    assert after == close(case["bayesian_mi_after"])
    assert mutual_information(truth) == close(case["mi_before_and_after"])
    assert mutual_information(merge @ truth) == close(case["mi_before_and_after"])


def test_a_shared_parameter_misses_the_v_information(oracle):
    case = oracle["counterexamples"]["shared_parameter_limit_is_not_v_information"]
    truth = np.array(case["true_counts_xy"]).T
    family = np.array(case["family_counts_xy"]).swapaxes(1, 2)
    limit = v_information(truth, Hypotheses(family.sum(axis=1)), Hypotheses(family))
    assert mutual_information(truth) == close(case["mi"])
    assert limit == close(case["v_information"])
    assert Beliefs.hypotheses(1000 * truth, family).bayesian_mi(truth) == close(limit)
    shared = Beliefs.hypotheses(1000 * truth, family, joint=True)
    assert shared.bayesian_mi(truth) == close(case["limit_of_bayesian_mi"])


def test_information_about_the_best_parameter_can_be_negative(oracle):
    case = oracle["counterexamples"]["theorem7_left_side_negative"]
    agent = Hypotheses(case["family"], case["weights"])
    for member in case["family"]:
        parts = agent.decompose(case["truth"], member)
        assert parts.parameter_information == close(case["information_to_either_member"])
        assert agent.bayesian_entropy(case["truth"]) - parts.entropy == close(case["right_side"])

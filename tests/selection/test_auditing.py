"""The scoring behind `audit`, against closed forms and simulated truth."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.special import log_softmax, softmax

from lindley import Examples, LindleyWarning, Linear
from lindley.core.votes import Votes
from lindley.selection.auditing import (
    _left_out,
    _noise,
    blocks_of,
    judge_classes,
    krippendorff_alpha,
)
from lindley.selection.auditing._number_noise import chance_wrong_numbers


def left_out_classes(agent, examples, rng):
    return _left_out.left_out(agent, examples, rng)[0]


def draw(probabilities, rng):
    return (probabilities.cumsum(axis=1) > rng.random((len(probabilities), 1))).argmax(axis=1)


def noisy_world(rng, confusion, n=4000, sharpness=5):
    """True classes, labels seen through `confusion`, and the best prediction of those labels."""
    beliefs = softmax(sharpness * rng.normal(size=(n, len(confusion))), axis=1)
    truth = draw(beliefs, rng)
    return truth, draw(confusion[truth], rng), np.log(beliefs @ confusion + 1e-12)


def uniform_noise(share, n_classes=5):
    return np.where(np.eye(n_classes), 1 - share, share / (n_classes - 1))


@pytest.mark.parametrize(
    "confusion",
    [
        uniform_noise(0.0),
        uniform_noise(0.05),
        uniform_noise(0.2),
        uniform_noise(0.1, 2),
    ],
    ids=["none", "few", "many", "binary"],
)
def test_chances_are_calibrated_and_sum_to_the_wrong_labels(confusion, rng):
    truth, labels, predicted = noisy_world(rng, confusion)
    chance, is_wrong = judge_classes([predicted], labels, rng=rng).chance_wrong, labels != truth
    assert chance.mean() == pytest.approx(is_wrong.mean(), abs=0.025)
    gaps = np.bincount((5 * chance).astype(int), chance - is_wrong)
    assert np.abs(gaps).sum() / len(labels) < 0.04


def test_errors_that_all_go_one_way_are_found_though_the_expert_has_learnt_them(rng):
    confusion = 0.8 * np.eye(5) + 0.2 * np.roll(np.eye(5), 1, axis=1)
    truth, labels, predicted = noisy_world(rng, confusion)
    flagged = judge_classes([predicted], labels, rng=rng).chance_wrong > 0.5
    assert (labels != truth)[flagged].mean() > 0.8
    assert flagged[labels != truth].mean() > 0.6


def test_an_expert_that_knows_nothing_is_ignored_and_flags_nothing(rng):
    truth, labels, predicted = noisy_world(rng, uniform_noise(0.1))
    junk = log_softmax(3 * rng.normal(size=predicted.shape), axis=1)
    alone, joined = (
        judge_classes(experts, labels, rng=rng).chance_wrong
        for experts in ([predicted], [junk, predicted])
    )
    assert np.abs(alone - joined).mean() < 0.01
    lopsided = draw(np.tile([0.9, 0.05, 0.03, 0.01, 0.01], (len(truth), 1)), rng)
    assert judge_classes([junk], lopsided, rng=rng).chance_wrong.max() < 0.5


def test_the_score_is_the_pointwise_information_without_the_block(rng):
    labels, blocks = rng.integers(3, size=30), rng.integers(8, size=30)
    predicted = log_softmax(rng.normal(size=(30, 3)), axis=1)
    scores = judge_classes([predicted], labels, rng=rng, blocks=blocks).scores
    for row, label in enumerate(labels):
        others = labels[blocks != blocks[row]]
        marginal = ((others == label).sum() + 1) / (len(others) + 3)
        assert scores[row] == pytest.approx(predicted[row, label] - np.log(marginal))


def test_the_likelihood_is_that_of_the_dense_model_and_has_the_right_gradient(rng):
    n, k = 60, 4
    votes = Votes(*(rng.integers(top, size=150) for top in (n, 3, k)), ("a", "b", "c"))
    evidence = _noise._Evidence(rng.normal(size=(2, n, k)), votes)
    pairs, marginal = evidence.confused_pairs(), log_softmax(rng.normal(size=k))
    sizes = [2, k, 1, k, 3, k, len(pairs[0])]

    def at(point):
        return _noise._Model(marginal, pairs, *np.split(point, np.cumsum(sizes)[:-1]))

    model = at(point := rng.normal(size=sum(sizes)))
    logits = np.tile(marginal + model.appeal, (3, k, 1))
    logits[:, *pairs[::-1]] += model.confusion
    skill = _noise._SKILL + model.skill + model.class_skill + model.annotator_skill[:, None]
    logits[:, range(k), range(k)] = skill
    joint = softmax(np.tensordot(model.weights, evidence.log_ratios, 1) + marginal + model.bias, 1)
    for example, who, label in zip(votes.examples, votes.annotators, votes.labels, strict=True):
        joint[example] *= softmax(logits[who], axis=1)[:, label]
    value, gradient = model.log_likelihood(evidence)
    assert value == pytest.approx(np.log(joint.sum(axis=1)).sum())
    steps = 1e-6 * np.eye(len(point))
    numeric = [(at(point + step).log_likelihood(evidence)[0] - value) / 1e-6 for step in steps]
    assert gradient == pytest.approx(numeric, abs=1e-3)


def test_a_careful_annotator_outweighs_two_careless_ones(rng):
    truth, _, predicted = noisy_world(rng, uniform_noise(0.2), n=2000, sharpness=1)
    shares = (0.03, 0.45, 0.45)
    labels = np.concatenate([draw(uniform_noise(share)[truth], rng) for share in shares])
    votes = Votes(np.tile(np.arange(2000), 3), np.arange(3).repeat(2000), labels, ("a", "b", "c"))
    majority = votes.consensus()[1]
    verdicts = judge_classes([predicted], majority, rng=rng, votes=votes)
    assert (verdicts.given != truth).mean() < 0.05 < 0.15 < (majority != truth).mean()
    assert 1 - verdicts.votes_right.reshape(3, -1).mean(axis=1) == pytest.approx(shares, abs=0.04)


def test_checking_the_top_leaves_the_chances_of_the_rest(rng):
    truth, labels, predicted = noisy_world(rng, uniform_noise(0.1))
    before = judge_classes([predicted], labels, rng=rng).chance_wrong
    checked = before > 0.9
    after = judge_classes(
        [predicted],
        np.where(checked, truth, labels),
        rng=rng,
        votes=Votes.one_each(labels),
        confirmed=checked,
    ).chance_wrong
    assert not after[checked].any()
    assert after[~checked].sum() == pytest.approx(before[~checked].sum(), rel=0.25)


def test_alpha_is_that_of_krippendorff_s_own_example():
    # "Computing Krippendorff's Alpha-Reliability" (2011): four observers, twelve units.
    table = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    cells = np.array([list(row) for row in table])
    who, units = np.nonzero(cells != ".")
    votes = Votes(units, who, cells[who, units].astype(int) - 1, tuple("abcd"))
    assert krippendorff_alpha(votes) == pytest.approx(0.743, abs=5e-4)
    assert krippendorff_alpha(votes, np.arange(1.0, 6)) == pytest.approx(0.849, abs=5e-4)


@pytest.mark.parametrize("share", [0, 0.1])
def test_numbers_from_other_rows_are_counted_and_ties_are_not(share, rng):
    predicted = rng.normal(size=3000)
    truth = np.minimum(predicted + 0.1 * rng.normal(size=3000), 1.5)
    is_wrong = rng.random(3000) < share
    labels = np.where(is_wrong, rng.permutation(truth), truth)
    values = np.minimum(predicted, 1.5)
    chance = chance_wrong_numbers(labels, values)
    assert chance.mean() == pytest.approx(share, abs=0.02)
    assert (chance[~is_wrong] > 0.5).mean() < 0.01


def test_blocks_join_groups_through_copies_until_nothing_is_left_to_learn_from():
    groups, copies = np.r_[0, 0, 1, 1, 2:30], np.r_[0, 1, 1, 2:31]
    assert blocks_of(groups, copies).tolist() == [0, 0, 0, 0, *range(1, 29)]
    rows = np.arange(60)
    with pytest.warns(LindleyWarning, match="not with their copies"):
        assert len(set(blocks_of(rows // 2, (rows + 1) // 2))) == 30
    assert len(set(blocks_of(None, rows % 4))) == 60


def test_an_expert_that_is_against_the_labels_does_not_condemn_them_all(rng):
    labels = np.arange(60) % 2
    contrary = np.log(np.where(np.eye(2)[labels], 0.3, 0.7))
    assert judge_classes([contrary], labels, rng=rng).chance_wrong.max() < 0.2


def test_a_hundred_labels_and_a_weak_learner_cannot_make_a_verdict_certain(rng):
    labels = np.arange(100) % 4
    predicted = np.log(np.where(np.eye(4)[labels], 0.997, 0.001))
    predicted[:3] = np.roll(predicted[:3], 1, axis=1)  # These may be hard rows, or wrong labels.
    strong = judge_classes([predicted], labels, rng=rng).chance_wrong
    predicted[60:] = log_softmax(0.1 * rng.normal(size=(40, 4)), axis=1)
    few = judge_classes([predicted], labels, rng=rng).chance_wrong
    many = judge_classes([np.tile(predicted, (50, 1))], np.tile(labels, 50), rng=rng).chance_wrong
    assert few[3:].max() < few[:3].min() <= few.max() < 0.6
    assert min(strong[:3].min(), many[:3].min()) > 0.8


def test_a_class_that_lies_in_one_block_is_not_judged(rng):
    _, labels, predicted = noisy_world(rng, uniform_noise(0.1), n=1000)
    predicted[labels == 0] = np.log([0.001, 0.996, 0.001, 0.001, 0.001])
    blocks = np.where(labels == 0, 0, np.arange(1, 1001))
    with pytest.warns(LindleyWarning, match="cannot be judged"):
        verdicts = judge_classes([predicted], labels, rng=rng, blocks=blocks)
    assert verdicts.chance_wrong[labels == 0].max() < 0.5


@dataclass(frozen=True)
class Witness:
    """Believes in class 1 wherever it has seen the row's group, which is its input."""

    seen: tuple = ()

    def observe(self, examples, rng):
        return replace(self, seen=tuple(examples.inputs[:, 0]))

    def log_predictive(self, inputs):
        return np.log(np.where(np.isin(inputs[:, :1], self.seen), [0.1, 0.9], [0.9, 0.1]))


@pytest.mark.parametrize("n_groups", [2, 4, 30, 60])
def test_no_fit_has_seen_the_group_that_it_judges(n_groups, rng):
    groups = np.arange(60) % n_groups
    examples = Examples.of(groups[:, None], rng.integers(2, size=60), groups)
    assert (left_out_classes(Witness(), examples, rng).argmax(axis=1) == 0).all()


@pytest.mark.parametrize(
    "limit", ["lindley.agents.gp._panel.MOST_LEFT_OUT", f"{_left_out.__name__}._MANY"]
)
def test_rows_beyond_the_closed_form_are_judged_too(limit, monkeypatch, rng):
    monkeypatch.setattr(limit, 1500)
    labels = rng.integers(2, size=2100)
    examples = Examples.of(rng.normal(size=(2100, 2)) + 6 * labels[:, None], labels)
    predicted = left_out_classes(Linear().adapt(examples.inputs, rng), examples, rng)
    assert np.exp(predicted).sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert (predicted.argmax(axis=1) == labels).mean() > 0.99

"""Picks and audits of labels that are tags, against simulated truth."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

import lindley
from lindley import InputError, Linear
from lindley.core.examples import UNLABELLED
from lindley.core.label_types import TAGS
from lindley.core.tags import tag_list
from lindley.selection import METHODS, LivePicker, pick
from lindley.selection.auditing._tag_noise import chance_wrong_tags

NAMES = np.array(list("abcdef"))


def tagged(rng, n=300):
    """Each tag moves the input along an axis of its own; the last two are rare."""
    tags = rng.random((n, 6)) < [0.3, 0.3, 0.2, 0.2, 0.06, 0.06]
    return (tags @ np.eye(6, 12) + 0.15 * rng.normal(size=(n, 12))).astype(np.float32), tags


def texts(tags):
    return [tag_list(map(str, NAMES[row])) for row in tags]


def coded(tags):
    distinct, positions = np.unique(texts(tags), return_inverse=True)
    return positions, tuple(map(str, distinct))


def with_mistakes(tags, share, rng):
    given = tags.copy()
    for row in np.flatnonzero(rng.random(len(tags)) < share):
        lacks = tags[row].any() and rng.random() < 0.5
        given[row, rng.choice(np.flatnonzero(tags[row] == lacks))] ^= True
    return given


def test_lift_most_lowers_the_squared_error_over_all_tags(rng):
    inputs, tags = tagged(rng, 60)
    agent = Linear().adapt(inputs, rng)
    features, outputs = agent.features(inputs).astype(float), tags - tags.mean(axis=0)
    outputs /= outputs.std()

    def log_loss(rows):
        own = features[rows]
        covariance = np.linalg.inv(np.eye(features.shape[1]) + own.T @ own / agent.noise)
        mean = features @ covariance @ own.T @ outputs[rows] / agent.noise
        spread = np.diag(features @ covariance @ features.T).mean()
        return np.log(np.square(outputs - mean).mean() + spread) / 2

    picks = pick(agent, inputs, *coded(tags), label_type="tags", method="lift", budget=6, rng=rng)
    losses = [log_loss(picks.rows[:n]) for n in range(7)]
    assert_allclose(picks.scores, -np.diff(losses), atol=1e-4)


def test_variance_reads_only_the_tags_of_earlier_batches(rng):
    inputs, tags = tagged(rng, 80)
    positions, distinct = coded(tags)

    def picked(labels):
        options = {"method": "variance", "budget": 12, "batch_size": 4, "label_type": "tags"}
        return pick(
            Linear(), inputs, labels, distinct, rng=np.random.default_rng(0), **options
        ).rows

    rows, changed = picked(positions), np.roll(positions, 1)
    changed[rows[:8]] = positions[rows[:8]]
    assert_array_equal(picked(changed), rows)


@pytest.mark.parametrize("method", sorted({*METHODS} - {"uniform", "variance", "lift"}))
def test_other_methods_say_that_they_do_not_apply(method, rng):
    inputs, tags = tagged(rng, 20)
    with pytest.raises(InputError, match="variance"):
        pick(Linear(), inputs, *coded(tags), label_type="tags", method=method, budget=2, rng=rng)


def test_the_live_picker_follows_sets_that_come_and_go(rng):
    inputs, tags = tagged(rng, 90)
    agent, answered = Linear().adapt(inputs, rng), np.zeros(90, bool)
    picker, labels = LivePicker(agent, inputs, answered, rng, (), TAGS), np.full(90, UNLABELLED)
    picker.follow(labels, (), answered, TAGS)
    for _ in range(40):
        answered[picker.next_row(np.zeros(90, bool))] = True
        tags[rng.integers(90), rng.integers(6)] ^= True
        labels[answered], distinct = coded(tags[answered])
        picker.follow(labels, distinct, answered, TAGS)
    features = agent.features(inputs).astype(float)
    gram = features[answered] @ features[answered].T + agent.noise * np.eye(40)
    scores = features @ features[answered].T @ np.linalg.solve(gram, tags[answered])
    for row in range(90):
        assert np.diff(scores[row, picker.likeliest(row)]).max() < 1e-4


@pytest.mark.parametrize("share", [0, 0.05, 0.2])
def test_the_chances_of_mistakes_are_calibrated(share, rng):
    log_odds = 5 * rng.normal(size=(3000, 8)) - 5
    truth = rng.random(log_odds.shape) < expit(log_odds)
    truth[:, 0] &= ~truth.all(axis=1)
    given = with_mistakes(truth, share, rng)
    chance, is_wrong = chance_wrong_tags(given, log_odds).sum(axis=1), (given != truth).any(axis=1)
    gaps = np.bincount((5 * chance).astype(int), chance - is_wrong)
    assert np.abs(gaps).sum() / len(given) < 0.04


def test_an_audit_names_the_mistake_and_suggests_the_true_set(rng):
    inputs, truth = tagged(rng, 400)
    given = with_mistakes(truth, 0.08, rng)
    result = lindley.audit((inputs, texts(given)), label_type="tags", progress=False)
    flagged, is_wrong = result.flagged, (given != truth).any(axis=1)
    rows = flagged["row"].to_numpy()
    assert is_wrong[rows].sum() >= 0.85 * max(is_wrong.sum(), len(rows))
    for row, suggested, mistake in flagged.filter(is_wrong[rows])[
        "row", "suggested", "mistake"
    ].rows():
        [tag] = np.flatnonzero(given[row] != truth[row])
        assert mistake == f"{'extra' if given[row, tag] else 'missing'}: {NAMES[tag]}"
        assert suggested == texts(truth)[row]
    assert result.confusions["rows"].sum() == len(rows)


def test_a_simulation_has_each_tag_s_figures_and_picks_beat_random_rows(rng):
    inputs, tags = tagged(rng, 400)
    data, options = (inputs, texts(tags)), {"budget": 12, "batch_size": 4, "trials": 2}
    result = lindley.simulate(data, label_type="tags", agent="linear", progress=False, **options)
    final = {each["method"]: each["macro_f1"] for each in result.run.summary["at_budget"]}
    assert min(final["variance"], final["lift"]) > final["uniform"]
    assert set(result.table("by_label")["label"]) == set(NAMES)

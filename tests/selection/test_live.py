"""`LivePicker`, against the same regression solved afresh."""

import numpy as np
import pytest

from lindley.agents import GP
from lindley.core.examples import UNLABELLED
from lindley.core.protocols import with_pool
from lindley.selection import LivePicker, _live

N_ROWS, N_CLASSES = 120, 4
CLASSES = tuple("abcd")


@pytest.fixture
def pool(rng):
    truth = np.arange(N_ROWS) % N_CLASSES
    inputs = (rng.normal(size=(N_ROWS, 6)) + 2 * np.eye(6)[truth]).astype(np.float32)
    return with_pool(GP(), inputs, rng), inputs, truth


@pytest.mark.parametrize("n_candidates", [N_ROWS, 20])
def test_any_run_of_answers_and_undos_gives_the_exact_posterior(
    pool, rng, monkeypatch, n_candidates
):
    monkeypatch.setattr(_live, "_CANDIDATES", n_candidates)
    agent, inputs, truth = pool
    answered = np.arange(N_ROWS) < 5
    labels, nothing = np.where(answered, truth, UNLABELLED), np.zeros(N_ROWS, bool)
    picker = LivePicker(agent, inputs, answered, rng)
    for _ in range(80):
        picker.follow(labels, CLASSES, answered)
        asked = picker.next_row(nothing)
        assert not answered[asked]
        row = asked if rng.random() < 0.5 else rng.integers(N_ROWS)
        answered[row] = row == asked or rng.random() < 0.5
        labels[row] = rng.integers(-1, N_CLASSES) if answered[row] else UNLABELLED
    picker.follow(labels, CLASSES, answered)

    features = agent.features(inputs).astype(np.float64)
    seen, codes = features[answered], labels[answered, None] == np.arange(N_CLASSES)
    gram = seen @ seen.T + agent.noise * np.eye(len(seen))
    scores = features @ seen.T @ np.linalg.solve(gram, codes)
    for row in range(N_ROWS):
        assert np.diff(scores[row, picker.likeliest(row)]).max() < 1e-4


def test_the_planned_opening_has_a_row_of_each_of_many_clusters(rng):
    truth = np.arange(600) % 60
    inputs = 3 * rng.normal(size=(60, 32))[truth] + rng.normal(size=(600, 32))
    answered, classes = np.zeros(600, bool), tuple(map(str, range(60)))
    picker = LivePicker(with_pool(GP(), inputs, rng), inputs, answered, rng)
    for _ in range(64):
        picker.follow(np.where(answered, truth, UNLABELLED), classes, answered)
        answered[picker.next_row(np.zeros(600, bool))] = True
    assert len({*truth[answered]}) >= 57


def test_every_row_comes_once_but_the_withheld(pool, rng, monkeypatch):
    monkeypatch.setattr(_live, "_CANDIDATES", 30)
    agent, inputs, truth = pool
    answered, withheld, asked = np.zeros(N_ROWS, bool), np.arange(N_ROWS) % 7 == 0, []
    picker = LivePicker(agent, inputs, answered, rng)
    while (row := picker.next_row(withheld)) is not None:
        asked.append(row)
        answered[row] = True
        picker.follow(np.where(answered, truth, UNLABELLED), CLASSES, answered)
    assert sorted(asked) == np.flatnonzero(~withheld).tolist()
    assert set(truth[asked[:12]]) == set(range(N_CLASSES))

"""A few junk rows in a pool leave `select` and `coreset` as good as without them."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import lindley

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")


def picks(command, inputs, labels, agent):
    data = inputs if command is lindley.select else (inputs, labels)
    return command(data, budget=20, agent=agent, progress=False).rows


@pytest.mark.parametrize("agent", ["gp", "linear"])
@pytest.mark.parametrize("command", [lindley.select, lindley.coreset])
def test_a_wild_row_and_wide_noise_are_passed_over(command, agent, rng):
    labels = np.arange(1400) % 4
    inputs = 3.5 * np.eye(4, 16)[labels] + rng.normal(size=(1400, 16))

    def accuracy(rows):
        judge = LogisticRegression().fit(inputs[rows], labels[rows])
        return judge.score(inputs[400:], labels[400:])

    clean = accuracy(picks(command, inputs[:400], labels[:400], agent))
    for junk in (np.full((1, 16), 999999.0), 20 * rng.normal(size=(12, 16))):
        rows = picks(command, np.r_[junk, inputs[len(junk) : 400]], labels[:400], agent)
        assert rows.min() >= len(junk)
        assert accuracy(rows) > clean - 0.04

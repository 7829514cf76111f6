from dataclasses import dataclass

import numpy as np
import pytest
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from lindley import GP, InputError, Linear, SklearnAgent, check_agent
from lindley.agents import resolve_agent


@pytest.mark.parametrize(
    "agent",
    [
        GP(),
        Linear(),
        GP(exact_limit=3, n_landmarks=32),
        Linear(exact_limit=3),
        Linear(exact_limit=3, n_landmarks=6),
        SklearnAgent(LogisticRegression()),
    ],
    ids=repr,
)
def test_agent_keeps_the_contract(agent):
    check_agent(agent)


@dataclass
class Tampered:
    """An honest agent whose predictive passes through `change`."""

    change: object
    belief: object = None

    def observe(self, examples, rng):
        return Tampered(self.change, Linear().observe(examples, rng))

    def log_predictive(self, inputs):
        return self.change(self.belief.log_predictive(inputs), inputs)


def overwrite(values, inputs):
    inputs[0, 0] = np.float32(inputs[0, 0].round(4))
    return values


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda values, _: values[:, :3], "shape"),
        (lambda values, _: np.exp(values), "sum to 1"),
        (lambda values, _: log_softmax(values + np.arange(4), axis=1), "not uniform"),
        (lambda values, _: log_softmax(values - values.mean(axis=0), axis=1), "rows beside it"),
        (lambda values, _: log_softmax(0 * values, axis=1), "gained only"),
        (overwrite, "caller's arrays"),
    ],
)
def test_a_broken_agent_is_told_what_it_broke(change, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_agent(Tampered(change))


def test_agents_are_found_by_name_and_named_by_kind():
    assert resolve_agent("linear") == ("linear", Linear())
    assert resolve_agent(GP(exact_limit=9)) == ("gp", GP(exact_limit=9))


@pytest.mark.parametrize(
    ("agent", "message"),
    [("lineer", "Did you mean 'linear'"), (LogisticRegression(), "SklearnAgent"), (GP, "no agent")],
)
def test_what_is_no_agent_is_refused(agent, message):
    with pytest.raises(InputError, match=message):
        resolve_agent(agent)

import numpy as np
import pytest

from lindley.agents import GP, Linear
from lindley.core.examples import Examples
from lindley.core.protocols import adapted

WIDTH = 60


def accuracy(agent, inputs, labels, minor_block=None):
    rng = np.random.default_rng(0)
    belief = adapted(agent, inputs, rng, minor_block).observe(
        Examples(inputs[:150], labels[:150], ("a", "b", "c")), rng
    )
    return np.mean(belief.log_predictive(inputs[150:]).argmax(axis=1) == labels[150:])


@pytest.mark.parametrize("agent", [GP(), Linear()])
@pytest.mark.parametrize("telling", [0, 1])
def test_a_block_of_noise_costs_little_on_either_side(agent, telling, rng):
    labels, blocks = rng.integers(3, size=1500), rng.normal(size=(2, 1500, WIDTH))
    blocks[telling] += 0.3 * rng.normal(size=(3, WIDTH))[labels]
    alone = accuracy(agent, blocks[telling], labels)
    weighed = accuracy(agent, np.hstack(blocks), labels, slice(WIDTH, None))
    assert weighed > max(alone - 0.025, accuracy(agent, np.hstack(blocks), labels))


@pytest.mark.parametrize("constant", [0, 1])
def test_a_constant_block_does_no_harm(constant, rng):
    labels, blocks = rng.integers(3, size=300), rng.normal(size=(2, 300, 3))
    blocks += 5 * np.eye(3)[labels]
    blocks[constant] = 1
    assert accuracy(GP(), np.hstack(blocks), labels, slice(3)) > 0.95


def test_a_linear_agent_keeps_its_weights(rng):
    inputs, labels = rng.uniform(size=(60, 8)), rng.integers(2, size=40)
    inputs[:40, 6] += labels
    agent = adapted(Linear(), inputs, rng, slice(5, None))
    belief = agent.observe(Examples(inputs[:40], labels, ("a", "b")), rng).portable()
    weights, bias = belief.coefficients()
    by_weights = (inputs[40:] @ weights + bias) @ [-1, 1]
    assert (
        np.argsort(by_weights).tolist()
        == np.argsort(belief.log_predictive(inputs[40:])[:, 1]).tolist()
    )

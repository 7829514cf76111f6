"""The two baselines that a probe's result is set against."""

import numpy as np

from lindley.core.arrays import Floats, Ints, row_chunks


def control_labels(types: Ints, training_labels: Ints, rng: np.random.Generator) -> Ints:
    """One random label for each type, at the training frequencies (Hewitt & Liang 2019).

    Args:
        types: `[example]`, numbered from 0, such as each word's type.
        training_labels: The real labels of the training examples.
        rng: Draws the labels.
    """
    labels: Ints = rng.choice(training_labels, size=types.max() + 1)[types]
    return labels


def join_inputs(
    baseline: tuple[Floats, Floats], added: tuple[Floats, Floats]
) -> tuple[Floats, Floats]:
    """Two representations side by side, for conditional probing (Hewitt et al. 2021).

    Each is a pair of training and test inputs. The added one is brought to the baseline's total
    variance on the training inputs, so that neither drowns the other through its unit.
    """
    spreads = _spread(baseline[0]), _spread(added[0])
    factor = spreads[0] / spreads[1] if min(spreads) > 0 else 1.0
    train, test = (np.hstack([a, b * factor]) for a, b in zip(baseline, added, strict=True))
    return train, test


def _spread(inputs: Floats) -> float:
    centre = inputs.mean(axis=0, dtype=np.float64)
    squares = sum(np.square(inputs[rows] - centre).sum() for rows in row_chunks(*inputs.shape))
    return float(np.sqrt(squares / len(inputs)))

"""An agent as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from lindley.agents._registry import resolve_agent
from lindley.core.arrays import Floats, row_chunks
from lindley.core.examples import Examples
from lindley.core.protocols import Agent, adapted


class AgentClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that predicts with an agent's belief, for pipelines and cross-validation.

    Args:
        agent: A name, such as `gp` or `linear`, or an agent.
        random_state: Seeds the fit, as in scikit-learn.

    Attributes:
        classes_: The labels seen in `fit`.
        belief_: The agent's belief after them.
    """

    def __init__(self, agent: str | Agent = "gp", *, random_state: Any = 0) -> None:
        self.agent = agent
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Observe the examples. `groups` is equal for those that are not independent."""
        inputs, labels = validate_data(self, X, y, accept_sparse="csr")
        check_classification_targets(labels)
        examples = Examples.of(_dense(inputs), labels, groups)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        agent = adapted(resolve_agent(self.agent)[1], examples.inputs, rng)
        self.belief_ = agent.observe(examples, rng)
        self.classes_ = np.unique(labels)
        return self

    def predict_log_proba(self, X: Any) -> Floats:
        """Natural log-probabilities, `[example, class]`."""
        check_is_fitted(self, "belief_")
        inputs = validate_data(self, X, accept_sparse="csr", reset=False)
        parts = [self.belief_.log_predictive(_dense(inputs[r])) for r in row_chunks(*inputs.shape)]
        # Agents may work in float32, but scikit-learn's metrics want sums of 1 in float64.
        log_probabilities: Floats = log_softmax(np.concatenate(parts, dtype=np.float64), axis=1)
        return log_probabilities

    def predict_proba(self, X: Any) -> Floats:
        """Probabilities, `[example, class]`."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each example."""
        best = self.predict_log_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[best]
        return labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _dense(inputs: Any) -> Any:
    return inputs.toarray() if sparse.issparse(inputs) else inputs

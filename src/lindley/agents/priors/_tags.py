"""The names of tags as a prior: their vote, added to an agent's log-odds."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lindley.agents.priors._names import Similarity
from lindley.agents.priors._weighing import weigh
from lindley.core.arrays import Floats
from lindley.core.examples import Examples
from lindley.core.protocols import Affine, TagBelief
from lindley.core.values import plain

# The mean and deviation of each vote's weight before any label. No weight is negative, so the
# intercept needs a vote for either sign.
_NAMES, _AGENT, _PLUS_ONE, _MINUS_ONE = (0.4, 0.4), (0.9, 0.3), (0.5, 1.0), (0.0, 1.0)


@plain("prior.combined-tags")
@dataclass(frozen=True, eq=False)
class CombinedTags:
    """Log-odds that are the sum of the `names`' vote and `weight` times those of a `belief`."""

    names: Similarity
    weight: float
    belief: TagBelief

    @classmethod
    def fit(
        cls, names: Similarity, belief: TagBelief, seen: Examples, left_out: Floats
    ) -> tuple[Self, Floats]:
        """Weigh both on the examples `seen`, for which the belief has the `left_out` log-odds.

        The second result is the combination's log-odds for those examples, each left out.
        """
        # A row that is near all names is not likelier to have any of them.
        weights = names.weights - names.weights.mean(axis=1, keepdims=True)
        bias = names.bias - names.bias.mean()
        ones = np.ones_like(left_out)
        votes = np.array([Similarity(weights, bias)(seen.inputs), left_out, ones, -ones])
        # Each tag of each example is a choice between two classes, of which "absent" has no vote.
        pairs = votes.reshape(len(votes), -1, 1) * [0, 1]
        applies, blocks = seen.labels.ravel().astype(np.intp), seen.blocks.repeat(seen.n_classes)
        prior = np.transpose([_NAMES, _AGENT, _PLUS_ONE, _MINUS_ONE])
        (of_names, own, plus, minus), logits = weigh(pairs, applies, blocks, *prior)
        weighed = Similarity(of_names * weights, of_names * bias + plus - minus)
        return cls(weighed, float(own), belief), logits[:, 1].reshape(left_out.shape)

    def log_odds(self, inputs: NDArray[Any], /) -> Floats:
        """`[example, tag]`."""
        return self.names(inputs) + self.weight * self.belief.log_odds(inputs)

    def coefficients(self) -> tuple[Floats, Floats] | None:
        """The log-odds' weights and bias, if the agent's own are affine."""
        found = self.belief.coefficients() if isinstance(self.belief, Affine) else None
        return found and self.names.added_to(*(self.weight * each for each in found))

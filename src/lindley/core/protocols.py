"""The agent, and the optional abilities that give it fast paths. Logarithms are natural."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError
from lindley.core.examples import Examples


@runtime_checkable
class Belief(Protocol):
    """What an agent expects after some examples (Pimentel & Cotterell 2021, eq. 8)."""

    def log_predictive(self, inputs: NDArray[Any], /) -> Floats:
        """Log-probabilities, `[example, label]`, over the whole label set."""
        ...


@runtime_checkable
class Draws(Protocol):
    """Functions drawn from a posterior. Each is fixed: the same for every row, chunk and call."""

    @property
    def weights(self) -> Floats | None:
        """Probabilities, `[draw]`, or None where the draws weigh the same."""
        ...

    def log_likelihood(self, inputs: NDArray[Any], /) -> Floats:
        """Log-probabilities, `[example, draw, label]`."""
        ...


@runtime_checkable
class Posterior(Belief, Protocol):
    """A belief that can be sampled."""

    def sample(self, n: int, rng: np.random.Generator, /) -> Draws:
        """`n` draws, whose mean approximates the predictive."""
        ...


@runtime_checkable
class Agent(Protocol):
    """Frozen settings: a likelihood and a prior (Pimentel & Cotterell 2021, Definition 1)."""

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> Belief:
        """The belief after `examples`, from the prior; with no examples, the prior itself."""
        ...


@runtime_checkable
class Adaptive(Protocol):
    """An agent with label-free steps, such as scaling, to fit once on all the training inputs."""

    def adapt(self, inputs: NDArray[Any], rng: np.random.Generator, /) -> Agent:
        """The same agent with those steps fixed. Adapting it again changes nothing."""
        ...


@runtime_checkable
class Blockwise(Protocol):
    """An adapted agent that can weigh two blocks of features by the labels."""

    def in_blocks(self, minor_block: slice, /) -> Agent:
        """The same agent, expecting less of those features. A second call changes nothing."""
        ...


@runtime_checkable
class SemiSupervised(Protocol):
    """An adapted agent that can also learn from the shape of inputs that have no label."""

    def with_pool(self, inputs: NDArray[Any], rng: np.random.Generator, /) -> Agent:
        """The same agent, knowing the pool's `inputs`. A second pool changes nothing."""
        ...


@runtime_checkable
class Private(Protocol):
    """An adapted agent whose beliefs hold training rows, unless it is told to do without."""

    def private(self) -> Agent:
        """The same agent, whose beliefs hold only weights, and means of `FEWEST_ROWS` rows."""
        ...


@runtime_checkable
class Validating(Protocol):
    """An agent that, like those of the papers, stops its training early on validation data."""

    def with_validation(self, validation: Examples, /) -> Agent:
        """The same agent, bound to those examples."""
        ...


@runtime_checkable
class Nested(Protocol):
    """An agent that shares work between the sizes of a curve."""

    def observe_nested(
        self,
        examples: Examples,
        sizes: Sequence[int],
        inputs: NDArray[Any],
        rngs: Sequence[np.random.Generator],
        /,
    ) -> Iterator[tuple[Belief, Floats]]:
        """`observe(examples[:n], rng)` for each rising size, and its predictive for `inputs`."""
        ...


@runtime_checkable
class Resuming(Protocol):
    """An agent that can start a fit from an earlier one."""

    def observe_after(
        self, earlier: Belief, examples: Examples, rng: np.random.Generator, /
    ) -> Belief:
        """The belief after `examples`, of which `earlier` has observed the first few."""
        ...


@runtime_checkable
class Featured(Protocol):
    """An adapted agent, or a belief, that Bayesian regression on one-hot labels approximates.

    The weights have a standard normal prior, so observing an example is a rank-one update.
    """

    @property
    def noise(self) -> float:
        """The variance of the regression's noise."""
        ...

    def features(self, inputs: NDArray[Any], /) -> Floats:
        """`[example, feature]`, float32; inner products approximate the prior covariance."""
        ...


@runtime_checkable
class HasPriors(Agent, Protocol):
    """An adapted agent that may tell inputs apart before it has any label."""

    def heeds_priors(self, examples: Examples, /) -> bool:
        """Whether any prior has a say after `examples`."""
        ...


@runtime_checkable
class CrossValidated(Protocol):
    """A belief that knows how it would have predicted its own examples without seeing them."""

    def held_out(self) -> tuple[Ints, Any]:
        """The examples that it held out, and its predictive for them, in its usual form."""
        ...


class Densities(Protocol):
    """What a belief expects of some examples' labels, where those are numbers."""

    def log_density(self, labels: Floats, /) -> Floats:
        """`[example]`, per unit of the labels."""
        ...

    def values(self) -> Floats:
        """`[example, 3]`: the predicted value, and the low and the high end of a 95% interval."""
        ...


@runtime_checkable
class NumberBelief(Protocol):
    """A belief about labels that are numbers."""

    def predict(self, inputs: NDArray[Any], /) -> Densities:
        """The density of each input's label."""
        ...


@runtime_checkable
class Regressing(Protocol):
    """An agent that also learns labels that are numbers. Any other is given classes only."""

    def observe_numbers(self, examples: Examples, rng: np.random.Generator, /) -> NumberBelief:
        """The belief after `examples`, whose labels are floats."""
        ...


@runtime_checkable
class TagBelief(Protocol):
    """A belief about labels that are sets of tags, each of which is predicted by itself."""

    def log_odds(self, inputs: NDArray[Any], /) -> Floats:
        """`[example, tag]`, that the tag applies."""
        ...


@runtime_checkable
class Tagging(Protocol):
    """An agent that also learns labels that are sets of tags."""

    def observe_tags(self, examples: Examples, rng: np.random.Generator, /) -> TagBelief:
        """The belief after `examples`, whose labels are booleans, `[example, tag]`."""
        ...


@runtime_checkable
class Portable(Protocol):
    """A belief that can be saved."""

    def portable(self) -> "Belief | NumberBelief | TagBelief":
        """A plain value with the same predictive, and nothing that predicting does not need."""
        ...


@runtime_checkable
class Affine(Protocol):
    """A portable belief whose logits may be an affine function of the input."""

    def coefficients(self) -> tuple[Floats, Floats] | None:
        """The weights, `[feature, label]`, and bias, `[label]`; None for other logits."""
        ...


def adapted(
    agent: Agent, inputs: NDArray[Any], rng: np.random.Generator, minor_block: slice | None = None
) -> Agent:
    """`agent` with its label-free steps fitted on `inputs`, whose `minor_block` may stand apart."""
    agent = agent.adapt(inputs, rng) if isinstance(agent, Adaptive) else agent
    return agent.in_blocks(minor_block) if minor_block and isinstance(agent, Blockwise) else agent


def with_pool(
    agent: Agent, inputs: NDArray[Any], rng: np.random.Generator, minor_block: slice | None = None
) -> Agent:
    """`agent`, adapted to `inputs` and, if it can learn from them too, given them as its pool."""
    agent = adapted(agent, inputs, rng, minor_block)
    return agent.with_pool(inputs, rng) if isinstance(agent, SemiSupervised) else agent


def private(agent: Agent) -> Agent:
    """The adapted `agent`, as it learns a model that may be saved and passed on."""
    return agent.private() if isinstance(agent, Private) else agent


def regressing(agent: Agent) -> Regressing:
    """`agent` itself, or an error if it cannot learn labels that are numbers."""
    if not isinstance(agent, Regressing):
        raise InputError(
            f"The agent {type(agent).__name__} needs classes, and these labels are numbers. Use "
            "gp or linear, or put the labels into bins."
        )
    return agent


def tagging(agent: Agent) -> Tagging:
    """`agent` itself, or an error if it cannot learn labels that are tags."""
    if not isinstance(agent, Tagging):
        raise InputError(
            f"The agent {type(agent).__name__} needs classes, and these labels are tags. Use gp "
            "or linear."
        )
    return agent


def observe_after(
    agent: Agent, earlier: Belief | None, examples: Examples, rng: np.random.Generator
) -> Belief:
    """`Resuming.observe_after` for any agent; with no earlier belief, a fit from the prior."""
    if earlier is not None and isinstance(agent, Resuming):
        return agent.observe_after(earlier, examples, rng)
    return agent.observe(examples, rng)


def observe_nested(
    agent: Agent,
    examples: Examples,
    sizes: Sequence[int],
    inputs: NDArray[Any],
    rngs: Sequence[np.random.Generator],
) -> Iterator[tuple[Belief, Floats]]:
    """`Nested.observe_nested` for any agent: by its fast path, or by one fit for each size."""
    if isinstance(agent, Nested):
        yield from agent.observe_nested(examples, sizes, inputs, rngs)
        return
    belief = None
    for n, rng in zip(sizes, rngs, strict=True):
        belief = observe_after(agent, belief, examples[:n], rng)
        yield belief, belief.log_predictive(inputs)

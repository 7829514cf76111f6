"""The two agents that need neither a validation set nor torch: their priors."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from lindley.agents.gp._calibrated import CalibratedAgent, CalibratedBelief, Prior, sample_of
from lindley.agents.gp._copies import Lookup
from lindley.agents.gp._exact import Exact, Process
from lindley.agents.gp._experts import Expert
from lindley.agents.gp._in_cells import InCells
from lindley.agents.gp._joint_features import JOINT_NOISE, JointFeatures
from lindley.agents.gp._kernels import Kernel, neighbour_distance
from lindley.agents.gp._landmarks import ThroughLandmarks
from lindley.agents.gp._linear import Ridge, Softmax, Subspace
from lindley.agents.gp._network import Network
from lindley.agents.gp._predictor import View
from lindley.agents.gp._trees import Trees
from lindley.core.arrays import Floats
from lindley.core.errors import InputError
from lindley.core.examples import Examples
from lindley.core.protocols import NumberBelief, TagBelief
from lindley.core.scaling import RobustScaling

# Two unrelated rows, at a squared distance of 2, covary by a half. The noise is the variance of a
# one-hot label among about 20 classes.
_WIDE = Process(Kernel(radial=((1.0, 0.35),)), noise=0.05)
# Near neighbours covary by about a fifth. Each label rests on few others, so there is more noise.
_NARROW_RATE_PER_NEIGHBOUR, _NARROW_NOISE = 1.5, 0.1
# Where the pool has clusters, they say more with few labels than any other expert.
_POOLED = Process(replace(_WIDE.kernel, pooled=0.7), _WIDE.noise, share=2.0)
# With so many times √n landmarks for n rows, twice as many gain under 0.01 bits.
_LANDMARKS_PER_ROOT = 10


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What `GP` and `Linear` have in common."""

    exact_limit: int = 5000
    n_landmarks: int = 2048
    _is_affine: ClassVar[bool]

    def __post_init__(self) -> None:
        if self.exact_limit < 1 or self.n_landmarks < 1:
            raise InputError(f"{self} needs an exact_limit and n_landmarks of 1 or more.")

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> CalibratedBelief:
        """The belief after `examples`, with the label-free steps fitted on their inputs alone."""
        return self.adapt(examples.inputs, rng).observe(examples, rng)

    def observe_numbers(self, examples: Examples, rng: np.random.Generator, /) -> NumberBelief:
        """The belief after `examples`, whose labels are numbers."""
        return self.adapt(examples.inputs, rng).observe_numbers(examples, rng)

    def observe_tags(self, examples: Examples, rng: np.random.Generator, /) -> TagBelief:
        """The belief after `examples`, whose labels are sets of tags."""
        return self.adapt(examples.inputs, rng).observe_tags(examples, rng)

    def adapt(self, inputs: NDArray[Any], rng: np.random.Generator, /) -> CalibratedAgent:
        """This agent with its scaling and landmarks fitted on `inputs`, `[example, feature]`."""
        scaling = RobustScaling.fit(inputs)
        sample = sample_of(inputs, scaling, self.n_landmarks, rng)
        return CalibratedAgent(self, scaling, sample, len(inputs))

    def _prior(self, agent: CalibratedAgent, view: View) -> Prior:
        raise NotImplementedError

    def _subspace(self, sample: Floats) -> Subspace:
        return Subspace(sample[: self.n_landmarks], self.n_landmarks, self.exact_limit)


@dataclass(frozen=True, kw_only=True)
class GP(Settings):
    """The default agent: experts on one-hot labels, weighed by how they predict left-out labels.

    The experts are a linear, a wide and a narrow Gaussian process, boosted trees, a look-up of
    copies and, beyond 20,000 labels, a small network.
    `docs/methods/agents.md` states the prior, the likelihood and the approximations.

    Attributes:
        exact_limit: The most examples that are fitted exactly, at a cubic cost.
        n_landmarks: The largest rank of the approximations beyond that, and in a saved model: the
            most Nyström features of a process, and the most dimensions of the linear one.
    """

    _is_affine: ClassVar[bool] = False

    def _prior(self, agent: CalibratedAgent, view: View) -> Prior:
        sample = agent.sample
        most = min(self.n_landmarks, _LANDMARKS_PER_ROOT * math.isqrt(agent.n_inputs))
        narrow_rate = _NARROW_RATE_PER_NEIGHBOUR / neighbour_distance(sample)
        narrow = Process(Kernel(radial=((1.0, narrow_rate),)), _NARROW_NOISE)
        smooth = (_WIDE,) if view.pool is None else (_WIDE, _POOLED)
        few: Expert = Exact((narrow, *smooth))
        in_cells: tuple[Expert, ...] = (InCells(narrow, self.exact_limit, sample),)
        if agent.is_private:  # Both of those hold training rows.
            few, in_cells = ThroughLandmarks((narrow, *smooth), view, sample, most), ()
        ridge = Ridge(noises=(1.0,), shares=(1.0,), subspace=self._subspace(sample))
        always = (ridge, Trees(), Lookup(agent.fewest_copies), Network())
        many = (*in_cells, ThroughLandmarks(smooth, view, sample, most))
        features = JointFeatures(view, sample[: self.n_landmarks])
        return Prior(view, (*always, few), (*always, *many), features, JOINT_NOISE)


@dataclass(frozen=True, kw_only=True)
class Linear(Settings):
    """`GP` with linear experts alone: its logits are an affine function of the input.

    Attributes:
        exact_limit: The most examples that are fitted in all the dimensions of a wide input.
        n_landmarks: Wider inputs are projected on this many training inputs beyond that limit.
    """

    _is_affine: ClassVar[bool] = True

    def _prior(self, agent: CalibratedAgent, view: View) -> Prior:
        subspace = self._subspace(agent.sample)
        experts = (
            Ridge(noises=(0.1, 2.0), shares=(2.0, 2.0), subspace=subspace),
            Softmax(penalty=0.05, shares=(0.5,), subspace=subspace),
        )
        return Prior(view, experts, experts, subspace.features, noise=0.5)

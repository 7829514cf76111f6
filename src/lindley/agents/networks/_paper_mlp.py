"""The probe of Pimentel & Cotterell 2021: a perceptron at its MAP weights, stopped early."""

import math
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from lindley.agents.networks._modules import PaperPerceptron
from lindley.agents.networks._posterior import NetworkBelief
from lindley.agents.networks._saving import saved
from lindley.agents.networks._torch import seeded, usable_device
from lindley.core.arrays import Floats
from lindley.core.errors import InputError, notify, unknown_name
from lindley.core.examples import Examples
from lindley.core.protocols import Belief
from lindley.core.scaling import Scaling

Prior: TypeAlias = Literal["decay", "gaussian"]

_BATCH_SIZE = 2048
_STEPS_BETWEEN_CHECKS = 100
_LEAST_FALL = 0.02 * math.log(2)
_PRIOR_DEVIATION = 10.0


class Architecture(NamedTuple):
    """The widths of the hidden layers, and the dropout rate on the input and after each ReLU."""

    hidden: tuple[int, ...]
    dropout: float

    @classmethod
    def sample(cls, rng: np.random.Generator) -> Self:
        """0 to 2 layers, the first 32 to 1,024 wide and the second half that; dropout up to 0.5."""
        depth, width = rng.integers(3), int(2 ** rng.uniform(5, 10))
        return cls((width, width // 2)[:depth], int(rng.integers(51)) / 100)


@dataclass(frozen=True, kw_only=True)
class PaperMLP:
    """The paper's agent (eq. 28). It is one network, so it has no draws, and inputs are not scaled.

    `probe` gives it the data's dev split to stop early on, and its results then say so.

    Attributes:
        architecture: One for all fits, or one for each number of examples. By default each fit
            samples its own, which all representations of a study share.
        prior: `decay` is AdamW's default weight decay, as in the authors' code; `gaussian` is the
            Normal(0, 10²) of their text.
        patience: Training ends this many steps after the validation loss last fell by 0.02 bits;
            without validation data, after this many steps.
        device: A torch device, such as `cuda`.
    """

    architecture: Architecture | Mapping[int, Architecture] | None = None
    prior: Prior = "decay"
    patience: int = 1000
    device: str = "cpu"

    def __post_init__(self) -> None:
        if self.prior not in get_args(Prior):
            raise unknown_name("prior", self.prior, get_args(Prior))
        if not self.patience > 0:
            raise InputError(f"`patience` is {self.patience}; give a positive number of steps.")
        if (given := self.architecture) is not None:
            for each in given.values() if isinstance(given, Mapping) else [given]:
                _check_architecture(each)
        usable_device(self.device)

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> "PointBelief":
        """A new network, trained for `patience` steps; with no examples, the belief is uniform."""
        notify(
            f"paper-mlp has no dev split to stop early on, so it trains for {self.patience:,} "
            "steps, and may be more overconfident than in the paper."
        )
        return _fit(self, examples, None, rng)

    def with_validation(self, validation: Examples, /) -> "StoppedEarly":
        """This agent, keeping the weights that do best on `validation`."""
        return StoppedEarly(self, validation)

    def architecture_at(self, n: int, rng: np.random.Generator) -> Architecture:
        """The architecture that a fit on `n` examples with this generator has."""
        if self.architecture is None:
            return Architecture.sample(rng)
        if not isinstance(self.architecture, Mapping):
            return self.architecture
        if n not in self.architecture:
            raise InputError(
                f"paper-mlp has architectures for the sizes {sorted(self.architecture)}, but none "
                f"for {n}. Add one, or ask for those sizes."
            )
        return self.architecture[n]


@dataclass(frozen=True, eq=False)
class StoppedEarly:
    """A `PaperMLP` with its validation data."""

    settings: PaperMLP
    validation: Examples

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> "PointBelief":
        """A new network. Validation examples whose label is not in the label set are ignored."""
        places = {name: place for place, name in enumerate(examples.classes)}
        labels = np.array([places.get(name, -1) for name in self.validation.classes])
        labels = labels[self.validation.labels]
        if not (usable := labels >= 0).any():
            raise InputError("No validation example has a label of the training data's label set.")
        notify(
            f"paper-mlp stops early on {usable.sum():,} validation labels, as in the paper, so its "
            "result at N has used that many labels more than N."
        )
        validation = Examples(self.validation.inputs[usable], labels[usable], examples.classes)
        return _fit(self.settings, examples, validation, rng)


@dataclass(frozen=True, eq=False)
class PointBelief:
    """The prediction of one set of weights, which stands in for eq. 8."""

    _network: NetworkBelief
    _scaling: Scaling

    def log_predictive(self, inputs: NDArray[Any], /) -> Floats:
        """Log-probabilities, `[example, label]`."""
        return self._network.log_predictive(inputs)

    def portable(self) -> Belief:
        """The same, as a plain value."""
        return saved(self._network, self._scaling)


def _fit(
    settings: PaperMLP, examples: Examples, validation: Examples | None, rng: np.random.Generator
) -> PointBelief:
    device, n = usable_device(settings.device), len(examples)
    unscaled = Scaling.fit(examples.inputs[:0])  # It only checks the rows, and makes them float32.

    def prepare(inputs: NDArray[Any]) -> Tensor:
        return torch.from_numpy(unscaled(inputs)).to(device)

    def tensors(each: Examples) -> tuple[Tensor, Tensor]:
        return prepare(each.inputs), torch.tensor(each.labels, dtype=torch.int64, device=device)

    architecture = settings.architecture_at(n, rng) if n else Architecture((), 0.0)
    with seeded(rng, device), torch.inference_mode(False), torch.enable_grad():
        network = PaperPerceptron(len(unscaled.centre), examples.n_classes, *architecture).to(
            device
        )
        if n:
            held_out = None if validation is None else tensors(validation)
            _train(network, settings, tensors(examples), held_out)
    return PointBelief(NetworkBelief(network, prepare, float(n > 0), _BATCH_SIZE), unscaled)


def _train(
    network: nn.Module,
    settings: PaperMLP,
    examples: tuple[Tensor, Tensor],
    validation: tuple[Tensor, Tensor] | None,
) -> None:
    inputs, labels = examples
    optimiser = _optimiser(network, settings.prior, len(labels))
    best_loss, best_step, best_weights = math.inf, 0, network.state_dict()
    for step, rows in enumerate(_batches(len(labels)), start=1):
        optimiser.zero_grad()
        torch.autograd.backward(nn.functional.cross_entropy(network(inputs[rows]), labels[rows]))
        optimiser.step()
        if validation is not None and step % _STEPS_BETWEEN_CHECKS == 0:
            loss = _validation_loss(network, *validation)
            if loss < best_loss - _LEAST_FALL:
                best_loss, best_step, best_weights = loss, step, deepcopy(network.state_dict())
        if step - best_step >= settings.patience:
            break
    network.load_state_dict(best_weights)  # Until a check copies them, these are the live weights.


def _optimiser(network: nn.Module, prior: Prior, n_examples: int) -> torch.optim.Optimizer:
    if prior == "decay":
        return torch.optim.AdamW(network.parameters(), 1e-3, weight_decay=0.01, fused=True)
    # The prior adds |weights|² / 2σ² to the summed loss, and a step descends the mean loss.
    penalty = 1 / (_PRIOR_DEVIATION**2 * n_examples)
    return torch.optim.Adam(network.parameters(), 1e-3, weight_decay=penalty, fused=True)


def _batches(n_examples: int) -> Iterator[Tensor]:
    """Endless shuffled passes; the last batch of each may be small."""
    while True:
        yield from torch.split(torch.randperm(n_examples), _BATCH_SIZE)


@torch.no_grad()
def _validation_loss(network: nn.Module, inputs: Tensor, labels: Tensor) -> float:
    network.eval()
    logits = torch.cat([network(batch) for batch in torch.split(inputs, _BATCH_SIZE)])
    network.train()
    return float(nn.functional.cross_entropy(logits, labels))


def _check_architecture(given: object) -> None:
    if not (
        isinstance(given, Architecture)
        and isinstance(given.hidden, tuple | list)
        and all(isinstance(width, int | np.integer) and width > 0 for width in given.hidden)
        and 0 <= given.dropout < 1
    ):
        raise InputError(
            f"The architecture is {given!r}; give positive widths and a dropout rate below 1, "
            "such as Architecture((256, 128), 0.2)."
        )

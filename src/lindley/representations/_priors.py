"""A representation together with what is known before any label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from lindley.agents.priors import Guesser, Informed, Names
from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.core.errors import InputError
from lindley.core.protocols import Agent
from lindley.core.seeds import stream
from lindley.datasets import Dataset, label_set
from lindley.execution import Runtime, code_digest
from lindley.representations._guesses import Guesses, GuessSource
from lindley.representations._names import encode_names
from lindley.representations._representation import Representation

NAMES = "class names"
"""What results call that prior."""

# The names are matched to the clusters of at most this many training rows.
_SAMPLE = 16_384


@dataclass(frozen=True, eq=False)
class Priors:
    """What is known of a data set's labels before anyone has given one.

    Attributes:
        names: Whether the names of the classes count.
        descriptions: By class, what to read beside its name.
        guesses: Each other model's probabilities, `[example, answer]`; all 0 for no guess.
        has_all_classes: Whether the classes were listed. If not, more may turn up.
    """

    names: bool = False
    descriptions: Mapping[str, str] = field(default_factory=dict)
    guesses: Mapping[GuessSource, Floats] = field(default_factory=dict)
    has_all_classes: bool = True

    def __bool__(self) -> bool:
        return self.names or bool(self.guesses)

    def each_alone(self) -> list["Priors"]:
        """Each prior without the others."""
        alone = [Priors(guesses=dict([each])) for each in self.guesses.items()]
        return alone + [replace(self, guesses={})] * self.names

    def chance_of(self, name: str, examples: Ints) -> Floats:
        """The mean of the other models' probabilities of that class; 0 without any."""
        found = np.zeros(len(examples))
        for source, probabilities in self.guesses.items():
            if name in source.answers:
                found += probabilities[examples, source.answers.index(name)] / len(self.guesses)
        return found

    def described(self) -> dict[str, str]:
        """For provenance: a digest of each prior, by its name."""
        found = {each.name: digest(each.answers, values) for each, values in self.guesses.items()}
        names = digest(dict(self.descriptions), self.has_all_classes)
        return found | ({NAMES: names} if self.names else {})


@dataclass(frozen=True, eq=False, kw_only=True)
class WithPriors(Representation):
    """Its inputs are those of `alone`, and then the columns of each model's guess.

    The priors' label-free steps are fitted on the training examples of `dataset`, when needed.
    """

    alone: Representation
    priors: Priors
    dataset: Dataset = field(repr=False)
    runtime: Runtime = field(repr=False)
    _names: dict[tuple[str, ...], Names | None] = field(default_factory=dict, repr=False)

    def inputs(self, examples: Ints) -> Floats:
        vectors, columns = self.alone.inputs(examples), self._guessers.values()
        return np.hstack([vectors, *(each[examples] for each in columns)]) if columns else vectors

    def pool(self, examples: Ints) -> Floats:
        return self.inputs(examples) if self.priors.guesses else self.alone.pool(examples)

    def vectors_in(self, inputs: Floats) -> Floats:
        n_columns = sum(each.shape[1] for each in self._guessers.values())
        return inputs[:, : inputs.shape[1] - n_columns]

    def informing(self, agent: Agent) -> Agent:
        guessers = tuple(self._guessers)
        return Informed(agent, self.width, guessers, self.names_of, self.priors.has_all_classes)

    @cached_property
    def _guessers(self) -> dict[Guesser, Floats]:
        """Each with its columns for every example."""
        found, train = {}, self.dataset.train
        for source, probabilities in self.priors.guesses.items():
            leverage, pool = np.zeros(len(probabilities)), self.alone.pool(train)
            guesser, leverage[train] = Guesser.fit(source.answers, probabilities[train], pool)
            found[guesser] = Guesser.columns(probabilities, leverage)
        return found

    def names_of(self, classes: tuple[str, ...]) -> Names | None:
        """What the names of those classes say, if they count and can be read."""
        if not self.priors.names:
            return None
        if (ordered := tuple(sorted(classes))) not in self._names:
            self._names[ordered] = self._fitted_names(ordered)
        names = self._names[ordered]
        return None if names is None else names.in_order(np.searchsorted(ordered, classes))

    def _fitted_names(self, classes: tuple[str, ...]) -> Names | None:
        texts = [_as_read(name, self.priors.descriptions.get(name)) for name in classes]
        if not any(map(str.isalpha, "".join(texts))):  # Codes such as 0 and 1 say nothing.
            return None
        sample = np.sort(stream(0, "names").permutation(self.dataset.train)[:_SAMPLE])
        vectors = encode_names(self.alone, self.dataset, texts, self.runtime)
        return None if vectors is None else Names.fit(vectors, self.alone.inputs(sample))


def with_priors(
    representation: Representation, priors: Priors, dataset: Dataset, device: str | None
) -> Representation:
    """`representation` under its own name, with those `priors`, if there are any."""
    if not priors:
        return representation
    code = code_digest("lindley.agents.priors", __name__)
    own: dict[str, Any] = vars(representation) | {
        "key": digest(representation.key, priors.described(), dataset.train, code),
        "provenance": {**representation.provenance, "priors": priors.described()},
    }
    runtime = Runtime(device, progress=False)
    return WithPriors(**own, alone=representation, priors=priors, dataset=dataset, runtime=runtime)


def for_study(
    alone: Representation, priors: Priors, dataset: Dataset, device: str | None
) -> Representation:
    """`with_priors`, under a name that lists the priors. Unreadable class names are refused."""
    found = with_priors(alone, priors, dataset, device)
    if not isinstance(found, WithPriors):
        return found
    if priors.names and found.names_of(label_set(dataset)) is None:
        raise InputError(
            f"{alone.name} cannot read the names of the classes: it reads no texts, or the names "
            "are codes. Describe the classes with --classes FILE, or leave out --names."
        )
    return replace(
        found, name=" + ".join([alone.name, *priors.described()]), model=None, layer=None
    )


def columns_of_guesses(
    sources: Sequence[GuessSource], dataset: Dataset, given: Sequence[Guesses] = ()
) -> Floats:
    """The columns that follow the vectors of new rows: from the `given` guesses, or the rows'."""
    if given and len(given) != len(sources):
        raise InputError(
            f"The model has {len(sources)} prior(s) of guesses, and --prior gives {len(given)}. "
            "Give those of the fit, in the same order."
        )
    parts = [np.empty((len(dataset), 0), np.float32)]
    for at, source in enumerate(sources):
        if guesses := given[at] if given else Guesses.in_data(dataset, source.columns):
            parts.append(Guesser.columns(guesses.probabilities(source.answers)))
        else:
            parts.append(Guesser.columns(np.zeros((len(dataset), len(source.answers)))))
    return np.hstack(parts)


def _as_read(name: str, description: str | None) -> str:
    """`card_arrival` is read as `card arrival`."""
    words = name.replace("_", " ")
    return f"{words}: {description}" if description else words

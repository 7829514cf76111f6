"""A fitted representation and a belief, which together predict the labels of new rows."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, Unpack

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.errors import InputError, notify
from lindley.core.examples import UNLABELLED
from lindley.core.files import StrPath
from lindley.core.items import Sentences
from lindley.core.label_types import CLASSES, NUMBERS, AnyBelief, LabelType, type_named
from lindley.core.values import NotPlainError, flatten
from lindley.datasets import DataOptions, Dataset, Layout, Source, ignoring, is_table, load_like
from lindley.encoders import Beside, Encoding, Paired, Transform, UserFunction
from lindley.execution import Runtime
from lindley.models._file import explained_damage, read_about, read_parts, write_model
from lindley.models._findings import findings
from lindley.models._linear import LinearForm, linear_form
from lindley.representations import Guesses, GuessSource, applied, columns_of_guesses, joined
from lindley.store import claim

_Part = TypeVar("_Part")

# Four times the usual chunk, since each chunk reads a file of word vectors again.
_CHUNK_FACTOR = 4


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `fit` learnt. It refers neither to its training data nor to the cache.

    Attributes:
        classes: The labels, in the order of `predict_proba`'s columns; empty for numbers.
        summary: What it learnt from, and its figures on the test split.
        provenance: Library versions, the representation with its revision, and the agent.
        warnings: The notices that `fit` raised. They are not saved.
    """

    classes: tuple[str, ...]
    summary: Mapping[str, Any]
    provenance: Mapping[str, Any]
    warnings: Sequence[str]
    _schema: Layout
    _transform: Transform
    _belief: AnyBelief
    _priors: tuple[GuessSource, ...] = ()

    def predict(
        self, data: Source, *, allow_shift: bool = False, **data_options: Unpack[DataOptions]
    ) -> NDArray[Any]:
        """The number predicted for each example, or its likeliest class.

        Classes come as text, unless all are integers or booleans.

        Args:
            data: Whatever `lindley.load` takes, such as a list of texts, an array or a data frame.
                Columns are matched by name. A treebank's model also takes lists of words.
            allow_shift: Predict even if most of a column is unlike what training saw.
            **data_options: How to read `data`, where it differs from the training data.
        """
        answers, chunks = label_type_of(self).answers, self._chunks(data, data_options, allow_shift)
        return np.concatenate([answers(each, self.classes) for each in chunks])

    def predict_proba(
        self, data: Source, *, allow_shift: bool = False, **data_options: Unpack[DataOptions]
    ) -> Floats:
        """For classes: the probabilities, `[example, class]`."""
        if not self.classes:
            raise InputError("A model of numbers has no probabilities; use predict_interval.")
        return np.concatenate(list(self._chunks(data, data_options, allow_shift)))

    def predict_interval(
        self, data: Source, *, allow_shift: bool = False, **data_options: Unpack[DataOptions]
    ) -> Floats:
        """For numbers: `[example, 2]`, the ends of a 95% interval for each label."""
        if self.classes:
            raise InputError("A model of classes has no intervals; use predict_proba.")
        return np.concatenate(
            [each[:, 1:] for each in self._chunks(data, data_options, allow_shift)]
        )

    @property
    def weights(self) -> Floats:
        """For the agent `linear`, `[class, feature]`: the logits are `x @ weights.T + bias`.

        Here x is a table's or an array's own numbers, before any scaling or PCA, or else the
        representation's vector. With two classes, the direction is `weights[1] - weights[0]`.
        `predict_proba` mixes the softmax with the labels' frequencies, so it is less sure, above
        all with few labels. For numbers there is one row, and the sum is the predicted value.
        """
        return self._linear_form.weights

    @property
    def bias(self) -> Floats:
        """`[class]`, to go with `weights`."""
        return self._linear_form.bias

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """What each column of `weights` belongs to, if the data were a table."""
        return self._linear_form.names

    def save(self, path: StrPath, *, force: bool = False) -> None:
        """Write one file, with no pickle; with `force`, over any other that holds no labels."""
        parts = {"schema": self._schema, "transform": self._transform, "belief": self._belief}
        parts |= {"priors": self._priors} if self._priors else {}
        parts = {name: _on_device(part, None) for name, part in parts.items()}
        for part in parts.values():
            require_plain(part)
        about = {name: getattr(self, name) for name in ("classes", "summary", "provenance")}
        # Warnings quote cells and paths, and a model file is passed to people who may see neither.
        about["warnings"] = []
        write_model(claim_model(path, self.provenance["key"], force=force), about, parts)

    def __repr__(self) -> str:
        return "\n".join(findings(self.summary))

    def _chunks(self, data: Source, options: DataOptions, allow_shift: bool) -> Iterator[Floats]:
        dataset = read_for(self, data, options, allow_shift=allow_shift)
        return (each for _, each in predictions_of(self, dataset))

    @cached_property
    def _linear_form(self) -> LinearForm:
        return linear_form(self._schema, self._transform, self._belief, self.summary["agent"])


def load_model(path: StrPath, *, device: str | None = None) -> Model:
    """The model that `fit` or `Model.save` wrote.

    Args:
        path: Its file.
        device: Where its encoder and its network run, such as `cuda`.
    """
    path = Path(path).expanduser()
    about, parts = read_parts(path)
    with explained_damage(path):
        model = Model(
            tuple(about["classes"]),
            about["summary"],
            about["provenance"],
            about["warnings"],
            parts["schema"],
            parts["transform"],
            parts["belief"],
            parts.get("priors", ()),
        )
    return on_device(model, device)


def label_type_of(model: Model) -> LabelType:
    """The type of the labels that `model` predicts."""
    return type_named(model.summary["label_type"])


def on_device(model: Model, device: str | None) -> Model:
    """`model`, with its encoder and its network on `device`. None leaves them where they are."""
    if device is None:
        return model
    return replace(
        model,
        _transform=_on_device(model._transform, device),
        _belief=_on_device(model._belief, device),
    )


def claim_model(out: StrPath, key: str, inputs: Sequence[object] = (), *, force: bool) -> Path:
    """The path for a model. Without `force`, a file there must hold the model of the same `key`."""

    def is_the_same_model(path: Path) -> bool:
        with suppress(InputError, LookupError, TypeError):
            return bool(read_about(path)["provenance"]["key"] == key)
        return False

    return claim(out, inputs, force=force, is_spare=is_the_same_model)


def require_plain(part: object) -> None:
    """Refuse a transform or a belief that holds the user's own code."""
    try:
        flatten(part)
    except NotPlainError as error:
        what, remedy = "agent", "Use gp, linear or a built-in network"
        if isinstance(part, UserFunction):
            what, remedy = f"representation {part.name}", "Give its vectors as an array instead"
        raise InputError(
            f"This model cannot be saved: its {what} is code of your own or of another library, "
            f"and a model file holds no code. {remedy}, or leave out `out` and use the model in "
            "memory."
        ) from error


def read_for(
    model: Model, data: Source, options: DataOptions, *, allow_shift: bool = False
) -> Dataset:
    """New rows, read as the model's training data were."""
    if model._schema.kind == "words" and isinstance(data, list | tuple):
        return _sentences(data, model._schema.task)
    if is_table(data):
        options = ignoring(options, [name for each in model._priors for name in each.columns])
    return load_like(data, model._schema, allow_shift=allow_shift, **options)


def _sentences(sentences: Sequence[Any], task: str) -> Dataset:
    if task == "deprel":
        raise InputError("A model of arcs needs each word's head, so give it a CoNLL-U file.")
    if not sentences or any(isinstance(words, str) or not len(words) for words in sentences):
        raise InputError("A treebank's model takes a CoNLL-U file, or sentences as lists of words.")
    items = Sentences(tuple(tuple(map(str, words)) for words in sentences))
    rows = np.arange(len(items))
    labels = np.full(len(rows), UNLABELLED)
    return Dataset("data", task, items, rows[:, None], labels, (), None, None, rows, rows[:0])


def predictions_of(
    model: Model, dataset: Dataset, runtime: Runtime | None = None, guesses: Sequence[Guesses] = ()
) -> Iterator[tuple[Ints, Floats]]:
    """The positions of all examples in order, a chunk at a time, each with its predictions.

    These are probabilities, `[example, class]`; for numbers, the predicted value and the two ends
    of its interval. With a `runtime`, a pretrained encoder uses the cache and the workers. The
    priors' `guesses` are by default those in the data's columns.
    """
    guessed = columns_of_guesses(model._priors, dataset, guesses)
    return _predictions(model, dataset, applied(model._transform, dataset, runtime), guessed)


def _predictions(
    model: Model, dataset: Dataset, encode: Callable[[Ints], Encoding], guessed: Floats
) -> Iterator[tuple[Ints, Floats]]:
    row_size = (model.summary["width"] + 8 * len(model.classes)) // _CHUNK_FACTOR
    counts: Counter[str] = Counter()
    for chunk in row_chunks(len(dataset), row_size):
        rows = dataset.item_rows[chunk]
        encoding = encode(rows.ravel())
        counts.update({message: len(set(each)) for message, each in encoding.notices.items()})
        inputs = joined(encoding.vectors, rows, model.summary["representation"])
        predicted = label_type_of(model).predict(model._belief, np.hstack([inputs, guessed[chunk]]))
        yield np.arange(chunk.start, chunk.stop), predicted
    for message, count in (+counts).items():
        notify(message.format(count=f"{count:,} of {len(dataset.items):,}"))


def predicted_by(belief: AnyBelief, inputs: Floats, *, are_numbers: bool) -> Floats:
    """`[example, class]`, the probabilities; for numbers, the value and its interval's ends."""
    return (NUMBERS if are_numbers else CLASSES).predict(belief, inputs)


def _on_device(part: _Part, device: str | None) -> _Part:
    if isinstance(part, Beside | Paired):
        return replace(part, text=_on_device(part.text, device))
    if is_dataclass(part) and "device" in (each.name for each in fields(part)):
        return replace(part, device=device)  # type: ignore[type-var]
    return part

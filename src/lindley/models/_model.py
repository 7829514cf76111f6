"""A fitted representation and a belief, which together predict the labels of new rows."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TypeVar, Unpack

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.errors import InputError, muted_notices, notify
from lindley.core.examples import UNLABELLED, Examples, among_classes
from lindley.core.files import StrPath
from lindley.core.items import Items
from lindley.core.label_types import CLASSES, TAGS, AnyBelief, LabelType, type_named
from lindley.core.seeds import stream
from lindley.core.set_confidence import SetConfidence
from lindley.core.tags import tag_list
from lindley.core.units import per_nat
from lindley.core.values import NotPlainError, flatten, mapped
from lindley.datasets import (
    DataOptions,
    Dataset,
    Layout,
    Source,
    ignoring,
    is_table,
    label_set,
    load,
    load_like,
)
from lindley.encoders import Encoding, Transform, UserFunction
from lindley.execution import Runtime
from lindley.models._file import explained_damage, read_about, read_parts, write_model
from lindley.models._findings import findings
from lindley.models._importances import importances
from lindley.models._linear import LinearForm, linear_form
from lindley.models._new_rows import as_rows, as_sentences
from lindley.models._novelty import Novelty
from lindley.models._places import found_from, seen_from, without_folders
from lindley.representations import Guesses, GuessSource, applied, columns_of_guesses, joined
from lindley.store import claim

_Part = TypeVar("_Part")

# Chunks are four times as large as usual, because each one reads any file of word vectors again.
_CHUNK_FACTOR = 4
_PREDICTIONS_FOR_IMPORTANCES = 500_000


class Predictions(NamedTuple):
    """Some examples by position, with their vectors and what `LabelType.predict` gives for them."""

    examples: Ints
    vectors: Floats
    predicted: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `fit` learnt. It refers neither to its training data nor to the cache.

    Attributes:
        classes: The classes or tags, in the order of `predict_proba`'s columns; empty for numbers.
        summary: What it learnt from, and its figures on the test split.
        provenance: Library versions, the representation with its revision, and the agent.
        warnings: The notices that `fit` raised. They are not saved.
        erasure: For a probe of a run with `ablate`, the arrays that erase its labels from
            vectors: `x - (x - mean) @ weights @ directions`. Otherwise None.
    """

    classes: tuple[str, ...]
    summary: Mapping[str, Any]
    provenance: Mapping[str, Any]
    warnings: Sequence[str]
    _schema: Layout
    _transform: Transform
    _belief: AnyBelief
    _novelty: Novelty | None
    _priors: tuple[GuessSource, ...]
    _set_confidence: SetConfidence
    erasure: Mapping[str, Floats] | None = None

    def predict(
        self, data: Source, *, allow_shift: bool = False, **data_options: Unpack[DataOptions]
    ) -> NDArray[Any]:
        """For each example, its likeliest class, its number, or the list of its tags.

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
        """The probabilities, `[example, class]`; for tags, that each applies, `[example, tag]`."""
        if not self.classes:
            raise InputError("A model of numbers has no probabilities; use predict_interval.")
        return np.concatenate(list(self._chunks(data, data_options, allow_shift)))

    def predict_interval(
        self, data: Source, *, allow_shift: bool = False, **data_options: Unpack[DataOptions]
    ) -> Floats:
        """For numbers: `[example, 2]`, the ends of a 95% interval for each label."""
        if self.classes:
            raise InputError("Only a model of numbers has intervals; use predict_proba.")
        return np.concatenate(
            [each[:, 1:] for each in self._chunks(data, data_options, allow_shift)]
        )

    def novelty(self, data: Source, **data_options: Unpack[DataOptions]) -> Floats:
        """For each example, the share of the training rows, each left out, that were more familiar.

        So above 0.95 means stranger than 19 in 20 of them. Unlabelled rows count too.
        """
        if self._novelty is None:
            raise InputError("This model is from before novelty was measured. Fit it again.")
        chunks = predictions_of(self, read_for(self, data, data_options, allow_shift=True))
        return np.concatenate([self._novelty(each.vectors, each.predicted) for each in chunks])

    def importances(self, data: Source, **data_options: Unpack[DataOptions]) -> pl.DataFrame:
        """For a table: what each `column` is worth, as `importance` with a 95% `low` and `high`.

        That is the information about a label, in the model's unit, that is lost when the column is
        shuffled. Columns that tell the same may share their worth in any proportion.

        Args:
            data: Labelled rows that the model has not learnt from; its test split, if it has one.
            **data_options: As for `predict`.
        """
        dataset = read_for(self, data, data_options, allow_shift=True)
        rows = dataset.test if len(dataset.test) else np.arange(len(dataset))
        rows = rows[dataset.labels[rows] != UNLABELLED]
        guessed = columns_of_guesses(self._priors, dataset)[rows]
        return importances_on(self, dataset, rows, guessed, _PREDICTIONS_FOR_IMPORTANCES)

    def score(self, data: Source, labels: ArrayLike) -> float:
        """The accuracy, or for numbers R², as in scikit-learn. A row's tags must all be right."""
        from sklearn.metrics import accuracy_score, r2_score  # They are slow to import.

        predicted = self.predict(data)
        if label_type_of(self) is TAGS:  # They may be given as lists, as text, or as a 0/1 matrix.
            given = load((np.zeros((len(predicted), 1)), labels), label_type=TAGS.name)
            labels = np.array([*given.classes, ""])[given.labels]
            predicted = np.array(list(map(tag_list, predicted)))
        return float((accuracy_score if self.classes else r2_score)(labels, predicted))

    def fit(self, *_: object) -> NoReturn:
        """Refused. scikit-learn's tools ask for this method even of a model that is fitted."""
        raise InputError("A Model is fitted already. To fit in scikit-learn, use AgentClassifier.")

    @property
    def classes_(self) -> NDArray[Any]:
        """`classes` as `predict` gives them, under scikit-learn's name."""
        certain = np.eye(len(self.classes), dtype=bool)
        return CLASSES.answers(certain, self.classes) if self.classes else np.empty(0)

    @property
    def weights(self) -> Floats:
        """For the agent `linear`, `[class, feature]`: the logits are `x @ weights.T + bias`.

        Here x is a table's or an array's own numbers, before any scaling or PCA, or else the
        representation's vector. With two classes, the direction is `weights[1] - weights[0]`.
        `predict_proba` mixes the softmax with the labels' frequencies, so it is less sure, above
        all with few labels. For tags the sums are log-odds. For numbers there is one row, and
        the sum is the predicted value.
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
        for part in (self._transform, self._belief):
            require_plain(part)
        path = claim_model(path, self.provenance["key"], force=force)
        parts = {
            "schema": self._schema,
            "transform": seen_from(path.resolve().parent, _on_device(self._transform, None)),
            "belief": _on_device(self._belief, None),
            "novelty": self._novelty,
            "priors": self._priors,
            "set_confidence": self._set_confidence,
            "erasure": self.erasure,
        }
        # Warnings are not saved: they quote paths and cells, and the file may be passed on.
        name = without_folders(self.summary["representation"])
        about = {
            "classes": self.classes,
            "summary": {**self.summary, "representation": name},
            "provenance": without_folders(self.provenance),
            "warnings": [],
        }
        write_model(path, about, parts)

    def __repr__(self) -> str:
        return "\n".join(findings(self.summary))

    def __sklearn_tags__(self) -> Any:
        from lindley.models._estimators import AgentClassifier, AgentRegressor

        return (AgentClassifier if self.classes else AgentRegressor)().__sklearn_tags__()

    def _chunks(self, data: Source, options: DataOptions, allow_shift: bool) -> Iterator[Floats]:
        dataset = read_for(self, data, options, allow_shift=allow_shift)
        return (each.predicted for each in predictions_of(self, dataset))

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
            found_from(path.resolve().parent, parts["transform"]),
            parts["belief"],
            parts.get("novelty"),
            parts.get("priors", ()),
            parts.get("set_confidence", SetConfidence()),
            parts.get("erasure"),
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


def claim_model(out: StrPath, key: str, *, force: bool) -> Path:
    """The path for a model. Without `force`, a file there must hold the model of the same `key`."""

    def is_the_same_model(path: Path) -> bool:
        with suppress(InputError, LookupError, TypeError):
            return bool(read_about(path)["provenance"]["key"] == key)
        return False

    return claim(out, (), force=force, is_spare=is_the_same_model)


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
        return as_sentences(data, model._schema.task)
    if is_table(data := as_rows(data, model._schema)):
        options = ignoring(options, [name for each in model._priors for name in each.columns])
    options = options | {"label_type": model.summary["label_type"]}
    return load_like(data, model._schema, allow_shift=allow_shift, **options)


def predictions_of(
    model: Model, dataset: Dataset, runtime: Runtime | None = None, guesses: Sequence[Guesses] = ()
) -> Iterator[Predictions]:
    """Those of all examples in order, a chunk at a time.

    With a `runtime`, a pretrained encoder uses the cache and the workers. The priors' `guesses` are
    by default those in the data's columns.
    """
    guessed = columns_of_guesses(model._priors, dataset, guesses)
    return _predictions(model, dataset, applied(model._transform, dataset, runtime), guessed)


def _predictions(
    model: Model, dataset: Dataset, encode: Callable[[Ints], Encoding], guessed: Floats
) -> Iterator[Predictions]:
    row_size = (model.summary["width"] + 8 * len(model.classes)) // _CHUNK_FACTOR
    counts: Counter[str] = Counter()
    for chunk in row_chunks(len(dataset), row_size):
        rows = dataset.item_rows[chunk]
        encoding = encode(rows.ravel())
        counts.update({message: len(set(each)) for message, each in encoding.notices.items()})
        inputs = joined(encoding.vectors, rows, model.summary["representation"])
        whole = np.hstack([inputs, guessed[chunk]]) if model._priors else inputs
        predicted = label_type_of(model).predict(model._belief, whole)
        yield Predictions(np.arange(chunk.start, chunk.stop), inputs, predicted)
    for message, count in (+counts).items():
        notify(message.format(count=f"{count:,} of {len(dataset.items):,}"))


def answer_columns(model: Model, chunk: Predictions) -> list[pl.Series]:
    """As in a predictions file. `novelty` is blank for a model from before it was measured."""
    answers = label_type_of(model).columns(chunk.predicted, model.classes, model._set_confidence)
    if model._novelty is None:
        return [*answers, pl.Series("novelty", dtype=pl.Float32).clear(len(chunk.examples))]
    novelty = model._novelty(chunk.vectors, chunk.predicted)
    return [*answers, pl.Series("novelty", novelty, pl.Float32)]


def importances_on(
    model: Model, dataset: Dataset, rows: Ints, guessed: Floats, budget: int
) -> pl.DataFrame:
    """`Model.importances` from labelled `rows`, with about `budget` predictions.

    `guessed` has the priors' columns for each of those rows.
    """
    label_type = label_type_of(model)
    positions = {name: at for at, name in enumerate(model.classes)}
    labels = label_type.decoded(dataset.labels[rows], dataset.classes)
    if label_type is TAGS:  # A tag that the model lacks has no bearing on the others.
        labels = among_classes(labels, label_set(dataset), model.classes) > 0
    elif positions:
        labels = np.array([positions.get(name, -1) for name in dataset.classes], int)[labels]
        if not (is_known := labels >= 0).all():
            notify(f"{(~is_known).sum():,} row(s) are left out: the model lacks their class.")
        rows, labels, guessed = rows[is_known], labels[is_known], guessed[is_known]
    scale, lines = per_nat(model.summary["unit"]), np.arange(len(rows))

    def log_likelihood(items: Items) -> Floats:
        table = replace(dataset, items=items, item_rows=lines[:, None])
        vectors = applied(model._transform, table, runtime)(lines).vectors
        examples = Examples(np.hstack([vectors, guessed]), labels, model.classes)
        return scale * label_type.score(model._belief, examples, labels).log_likelihood

    groups, rng = dataset.groups_of(rows), stream(model.summary["seed"], "importances")
    # With a runtime, the texts of a column come from the cache while the others are shuffled.
    with Runtime(progress=False) as runtime, muted_notices():
        return importances(dataset.items, rows, groups, log_likelihood, budget, rng)


def _on_device(part: _Part, device: str | None) -> _Part:
    def moved(each: Any) -> Any:
        has_device = any(field.name == "device" for field in fields(each))
        return replace(each, device=device) if has_device else each

    return mapped(part, moved)

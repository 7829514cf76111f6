"""Treebanks: which file is which split, and which label each task gives a word."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import polars as pl

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, notify, unknown_name
from lindley.core.items import Sentences
from lindley.datasets._conllu import Sentence, Word, read_conllu
from lindley.datasets._decoding import stem_of, suffix_of
from lindley.datasets._rows import SPLIT_NAMES, Rows, Split

_TASKS = ("upos", "xpos", "deprel", "feats:NAME")
_MANY_MISSING_FORMS = 0.05


def conllu_files(path: Path) -> list[Path]:
    """The CoNLL-U files that `path` is or holds; of a file and its packed copy, only the first."""
    found = sorted(path.iterdir(), key=_natural_order) if path.is_dir() else [path]
    return [
        file
        for file in found
        if suffix_of(file) in (".conllu", ".conllup", ".conll")
        and (file == path or not file.name.startswith("."))
        and not (file.suffix == ".gz" and file.with_suffix("") in found)
    ]


def treebank_rows(
    path: Path,
    name: str,
    task: str,
    test: Path | None,
    reader: Callable[[Path], Iterable[Sentence]] = read_conllu,
) -> Rows:
    """The examples of one task.

    The items are the words of the train, dev and test files, in that order, whatever the task and
    also if `test` is one of those files, so that all such runs share their vectors.
    """
    if task not in _TASKS[:-1] and not re.fullmatch("feats:.+", task):
        raise unknown_name("task", task, _TASKS)
    files = _with_training(_with_test(conllu_splits(path), test), name)
    read = [(sentence, split) for file, split in files.items() for sentence in reader(file)]
    sentences = [sentence for sentence, _ in read]
    words = [word for sentence in sentences for word in sentence.words]
    _notice_missing_forms(words, name)

    lengths = np.array([len(sentence.words) for sentence in sentences], dtype=np.int64)
    groups = np.repeat(np.arange(len(sentences)), lengths)
    item_rows = np.arange(len(words))[:, None]
    if task == "deprel":
        heads = np.array([word.head or 0 for word in words], dtype=np.int64)
        head_rows = (lengths.cumsum() - lengths)[groups] + heads - 1
        item_rows = np.column_stack([item_rows, head_rows])[heads > 0]
    kept = item_rows[:, 0]
    label_of = _labeller(task, words)
    return Rows(
        name=name,
        task=task,
        items=Sentences(
            tuple(tuple(word.form for word in each.words) for each in sentences),
            tuple(tuple(word.space_after for word in each.words) for each in sentences),
        ),
        splits=np.array([split for _, split in read], dtype=np.int64)[groups[kept]],
        labels=pl.Series(task, [label_of(words[row]) for row in kept], pl.String),
        groups=pl.Series(groups[kept]),
        ids=_word_ids(sentences).gather(kept),
        item_rows=item_rows,
    )


def _natural_order(path: Path) -> list[str | int]:
    parts = re.split(r"([0-9]+)", path.name)
    return [int(part) if position % 2 else part for position, part in enumerate(parts)]


def sentence_of(items: Sentences, rows: Ints) -> Ints:
    """The position of each word's sentence."""
    return np.cumsum([len(sentence) for sentence in items.sentences]).searchsorted(rows, "right")


def conllu_splits(path: Path) -> dict[Path, Split]:
    """The split that each file's name gives, train first. A file alone is training data."""
    files = conllu_files(path)
    named = {}
    for file in files:
        said = [part for part in re.split(r"[^a-z]+", stem_of(file).lower()) if part in SPLIT_NAMES]
        if said:
            named[file] = SPLIT_NAMES[said[-1]]
    if not named or len(files) == 1:
        return dict.fromkeys(files, Split.TRAIN)
    if unnamed := [file for file in files if file not in named]:
        raise InputError(
            f"The name of {unnamed[0]} does not say train, dev or test, as the others in its "
            "folder do. Rename it, or move it away."
        )
    return dict(sorted(named.items(), key=lambda entry: entry[1]))


def _with_test(files: dict[Path, Split], test: Path | None) -> dict[Path, Split]:
    if test is None:
        return files
    if not (given := conllu_files(test)):
        raise InputError(f"The test data of a treebank must be CoNLL-U, and {test} is not.")
    if test.is_dir():
        given = [
            file for file, split in conllu_splits(test).items() if split == Split.TEST
        ] or given
    own = {file.resolve(): file for file in files}
    kept = {file: Split.DEV if split == Split.TEST else split for file, split in files.items()}
    if Split.TRAIN not in files.values():  # the former test split must not stand in for training
        kept = {file: split for file, split in files.items() if split != Split.TEST}
    return kept | {own.get(file.resolve(), file): Split.TEST for file in given}


def _with_training(files: dict[Path, Split], name: str) -> dict[Path, Split]:
    if Split.TRAIN in files.values():
        return files
    if Split.DEV not in files.values():
        raise InputError(f"{name} has nothing left to train on beside its test data.")
    notify(f"{name} has no train file, so its dev file is the training data.")
    return {file: Split.TRAIN if split == Split.DEV else split for file, split in files.items()}


def _labeller(task: str, words: list[Word]) -> Callable[[Word], str | None]:
    if not task.startswith("feats:"):
        return lambda word: None if getattr(word, task) == "_" else getattr(word, task)
    feature = task.removeprefix("feats:")
    values = {
        feats: dict(pair.split("=", 1) for pair in feats.split("|") if "=" in pair)
        for feats in {word.feats for word in words}
    }
    if feature not in (known := {name for pairs in values.values() for name in pairs}):
        raise unknown_name("feature", feature, sorted(known) or ["(the treebank has none)"])
    return lambda word: values[word.feats].get(feature, "_")


def _word_ids(sentences: list[Sentence]) -> pl.Series:
    ids = [f"{each.id}#{n}" for each in sentences for n in range(1, len(each.words) + 1)]
    return pl.Series("id", ids, pl.String)


def _notice_missing_forms(words: list[Word], name: str) -> None:
    missing = sum(word.form == "_" for word in words)
    if missing > _MANY_MISSING_FORMS * len(words):
        notify(
            f"{missing / len(words):.1%} of the words of {name} have the form _, so a "
            "representation sees only their context."
        )

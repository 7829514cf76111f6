"""Treebanks and tagged words: which file is which split, and the label that each task gives."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, notify, unknown_name
from lindley.core.items import Sentences
from lindley.datasets._conllu import Sentence, Word, read_conllu
from lindley.datasets._decoding import suffix_of
from lindley.datasets._rows import SPLIT_NAMES, Rows, Split
from lindley.datasets._tagged import is_tagged, read_tagged

_TASKS = ("upos", "xpos", "deprel", "feats:NAME")
_TAG_TASK = re.compile("tag(?::([0-9]{1,9}))?")
_SPLIT_NAMES = {**SPLIT_NAMES, "testa": Split.DEV, "testb": Split.TEST}  # as in CoNLL-2003
_MANY_MISSING_FORMS = 0.05


def sentence_files(path: Path) -> list[Path]:
    """The files of sentences that `path` is or holds, without gzipped copies of them."""
    found = sorted(path.iterdir(), key=_natural_order) if path.is_dir() else [path]
    return [
        file
        for file in found
        if (suffix_of(file) in (".conllu", ".conllup", ".conll") or is_tagged(file))
        and (file == path or not file.name.startswith("."))
        and not (file.suffix == ".gz" and file.with_suffix("") in found)
    ]


def treebank_rows(
    path: Path,
    name: str,
    task: str | None,
    test: Path | None,
    reader: Callable[[Path], Iterable[Sentence]] | None = None,
) -> Rows:
    """The examples of one task; by default, of the usual one for such files.

    The items are the words of the train, dev and test files, in that order, whatever the task and
    also if `test` is one of those files, so that all such runs share their vectors.
    """
    files = _with_training(_with_test(sentence_splits(path), test), name)
    task = _checked_task(task, list(files))
    reader = reader or reader_for(task)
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


def reader_for(task: str) -> Callable[[Path], Iterable[Sentence]]:
    """What reads the files that have this task."""
    if found := _TAG_TASK.fullmatch(task):
        return partial(read_tagged, column=int(found[1]) if found[1] else None)
    return read_conllu


def _checked_task(task: str | None, files: list[Path]) -> str:
    tagged = [file for file in files if is_tagged(file)]
    if not tagged:
        if task and task not in _TASKS[:-1] and not re.fullmatch("feats:.+", task):
            raise unknown_name("task", task, _TASKS)
        return task or "upos"
    if others := [file for file in files if file not in tagged]:
        raise InputError(
            f"{others[0]} is CoNLL-U, but {tagged[0]} has only words and tags. Give files of one "
            "format."
        )
    if task and not _TAG_TASK.fullmatch(task):
        raise InputError(
            f"{tagged[0]} has only words and tags, so no task {task!r}. Leave out --task, or give "
            "tag:N for the tags in column N."
        )
    return task or "tag"


def _natural_order(path: Path) -> list[str | int]:
    parts = re.split(r"([0-9]+)", path.name)
    return [int(part) if position % 2 else part for position, part in enumerate(parts)]


def sentence_of(items: Sentences, rows: Ints) -> Ints:
    """The position of each word's sentence."""
    return np.cumsum([len(sentence) for sentence in items.sentences]).searchsorted(rows, "right")


def sentence_splits(path: Path) -> dict[Path, Split]:
    """The split that each file's name gives, train first. A file alone is training data."""
    files = sentence_files(path)
    named = {}
    for file in files:
        said = [part for part in re.split(r"[^a-z]+", file.name.lower()) if part in _SPLIT_NAMES]
        if said:
            named[file] = _SPLIT_NAMES[said[-1]]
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
    if not (given := sentence_files(test)):
        raise InputError(f"The test data must be CoNLL-U or one word a line, and {test} is not.")
    if test.is_dir():
        given = [
            file for file, split in sentence_splits(test).items() if split == Split.TEST
        ] or given
    own = {file.resolve(): file for file in files}
    kept = {file: Split.DEV if split == Split.TEST else split for file, split in files.items()}
    if Split.TRAIN not in files.values():  # The former test split must not be trained on.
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
        field = task.partition(":")[0]
        return lambda word: None if getattr(word, field) == "_" else getattr(word, field)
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

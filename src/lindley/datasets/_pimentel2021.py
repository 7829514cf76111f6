"""A treebank as the code of Pimentel & Cotterell 2021 reads it."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np

from lindley.core.errors import InputError
from lindley.core.examples import UNLABELLED
from lindley.datasets._conllu import Sentence, Word, read_conllu, standard_rows
from lindley.datasets._dataset import Dataset
from lindley.datasets._load import Source, locate, task_and_test
from lindley.datasets._options import DataOptions
from lindley.datasets._rows import Split, assemble
from lindley.datasets._treebank import sentence_files, treebank_rows

_TASKS = ("upos", "deprel")
_MOST_ROWS = 100


def load_pimentel2021(source: Source, **options: Unpack[DataOptions]) -> Dataset:
    """`load`, with the paper's filters.

    Sentences of more than 100 rows go, as do the tag `X` and the relation `root`. Empty nodes count
    as words, and labels that only the dev split has are in the label set.
    """
    name, path = locate(source) if isinstance(source, str | os.PathLike) else ("", None)
    if path is None or not sentence_files(path):
        raise InputError(
            "The preset pimentel2021 reads treebanks: give CoNLL-U files or ud:NAME@VERSION, or "
            "leave the preset out."
        )
    task, test = task_and_test(options)
    if task and task not in _TASKS:
        raise InputError(
            f"The preset pimentel2021 has the tasks upos and deprel, not {task!r}. Choose one of "
            "them, or leave the preset out."
        )
    rows = treebank_rows(path, name, task or "upos", test, _read_filtered)
    # The dev examples are assembled as test examples, so that their labels join the label set.
    splits = np.where(rows.splits == Split.DEV, Split.TEST, rows.splits)
    dataset = assemble(replace(rows, splits=splits))
    kept = dataset.labels != UNLABELLED
    return replace(
        dataset,
        train=np.flatnonzero(kept & (rows.splits == Split.TRAIN)),
        test=np.flatnonzero(kept & (rows.splits == Split.TEST)),
    )


def _read_filtered(path: Path) -> Iterator[Sentence]:
    for sentence in read_conllu(path):
        rows = standard_rows(sentence)
        if len(rows) <= _MOST_ROWS:
            yield sentence._replace(words=[_filtered(each) for each in _nodes(sentence, rows)])


def _nodes(sentence: Sentence, rows: list[list[str]]) -> Iterator[Word]:
    """The words and the empty nodes, with each head moved to where its word now stands.

    The paper's code also counts multiword ranges here and does not move the heads, which gives
    many arcs the wrong head. That fault is not copied.
    """
    nodes = [row for row in rows if "-" not in row[0]]
    places = {row[0]: place for place, row in enumerate(nodes, start=1)}
    for own, form, _, upos, xpos, feats, *_ in nodes:
        if "." in own:
            yield Word(form, upos, xpos, feats, None, "_")
        else:
            word = sentence.words[int(own) - 1]
            yield word._replace(head=word.head and places[str(word.head)])


def _filtered(word: Word) -> Word:
    return word._replace(
        upos="_" if word.upos == "X" else word.upos,
        deprel="_" if word.deprel == "root" else word.deprel,
    )

"""The file of a person's answers: an ordinary labels file, saved whole after each of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from filelock import Timeout

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, LindleyError, muted_notices
from lindley.core.files import StrPath, claim_file
from lindley.core.label_types import TAGS
from lindley.core.locks import locked
from lindley.core.origins import Origin
from lindley.datasets import Dataset, describe, folded, read_table
from lindley.labelling._catalogue import Catalogue
from lindley.labelling._digests import row_digests
from lindley.labelling._labels import origin_column
from lindley.labelling._lines import Answer, Line, read_lines
from lindley.labelling._matching import Matcher
from lindley.store import csv_path, write_csv

# With one of these, a line means more than that a row has a label.
_COLUMNS_OF_OTHER_FILES = {"score", "source", "sample", "annotator"}


class Entry(NamedTuple):
    """A line of the file.

    Attributes:
        label: None if the row was skipped.
        origin: How the row came before the person.
        given: If they reviewed it, the label that it had before.
    """

    label: str | None
    origin: Origin
    given: str | None = None


_SKIPPED = Entry(None, Origin.PICKED)


@contextmanager
def open_answers(out: StrPath, inputs: Iterable[object]) -> Iterator["AnswerFile"]:
    """The file at `out`, which no other process can open in this way meanwhile."""
    path = claim_file(csv_path(out, "The labels"), inputs).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with locked(path.with_name(f".{path.name}.lock"), wait=False):
            yield AnswerFile(path)
    except Timeout:
        raise InputError(
            f"Another lindley label is writing to {path}. Use its page, or stop it first."
        ) from None


class AnswerFile:
    """Columns that a person has added, and lines that fit no row, stay as they are.

    Attributes:
        path: Where it lies.
        answers: By position among the training examples, oldest first.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._stamp = path, _stamp_of(path)
        self.answers: dict[int, Entry] = {}
        is_new = self._stamp is None or not path.stat().st_size
        self._table = pl.DataFrame() if is_new else _read(path)
        self._positions = np.full(len(self._table), -1)

    def find_rows(self, dataset: Dataset) -> None:
        """Match the lines to the training examples of `dataset`, and so fill in `answers`."""
        self._dataset = dataset
        if self._table.is_empty():
            return
        rows, name, cells = Catalogue.of(dataset), str(self.path), self._table["label"].drop_nulls()
        # Read as classes, each `[]` would be taken for a skipped row.
        are_lists = len(cells) and cells.str.contains(r'(?s)^\[(".*")?\]$').all()
        if are_lists and dataset.label_type != TAGS.name:
            raise InputError(f"{name} holds tags. To go on with it, add --label-type tags.")
        with muted_notices():
            lines = read_lines(self._table, name, dataset, rows.shown, {}, all_blanks=True)
        found = Matcher(rows).find(lines, name)
        self._positions = np.array([-1 if each is None else each for each in found])
        for position, line in zip(found, lines, strict=True):
            if position is not None and (line.label or position not in self.answers):
                self.answers[position] = Entry(line.label, line.answer.origin, line.given)
        origins = {*self._table.get_column("origin", default=pl.Series([None]))}
        if not origins <= {*map(str, Origin), None}:  # It is a column of the data.
            self._table = self._table.rename({"origin": "data_origin"})
        # New lines will have digests of the data as they are now, and all must be of one kind.
        matched = np.flatnonzero(self._positions >= 0)
        digests = pl.Series("digest", [line.digest for line in lines], pl.String)
        self._table = self._table.with_columns(
            _replaced(digests, matched, rows.digests(self._positions[matched].tolist())),
            origin_column(np.array([line.answer.origin for line in lines])),
        )

    def lines(self) -> list[tuple[int, Line]]:
        """The answers with their positions, as a command would read them."""
        return [
            (
                position,
                Line(Answer(label, origin, bool(given) or origin is Origin.REVIEW), given=given),
            )
            for position, (label, origin, given) in self.answers.items()
        ]

    def respell(self, labels: Mapping[int, str | None]) -> None:
        """Give those rows' labels another spelling. The file gets it with the next answer."""
        self.answers |= {at: self.answers[at]._replace(label=each) for at, each in labels.items()}
        if len(lines := np.flatnonzero(np.isin(self._positions, list(labels)))):
            cells = [labels[at] for at in self._positions[lines].tolist()]
            self._table = self._table.with_columns(_replaced(self._table["label"], lines, cells))

    def save(self, changes: Mapping[int, Entry | None]) -> None:
        """Write these answers, and remove those that are None; on an error, change nothing."""
        if _stamp_of(self.path) not in (self._stamp, None):
            raise LindleyError(
                f"Another program has changed {self.path}, so it is not overwritten. Stop lindley "
                "label and start it again, to go on from the file as it is now."
            )
        added = np.array([at for at in changes if at not in self.answers], np.intp)
        blank, positions = self._lines(added), np.r_[self._positions, added]
        table = pl.concat([blank.clear(), self._table, blank], how="diagonal")
        lines = np.flatnonzero(np.isin(positions, list(changes)))
        answers = [changes[at] or _SKIPPED for at in positions[lines].tolist()]
        table = table.with_columns(
            _replaced(table["label"], lines, [each.label for each in answers]),
            _replaced(table["origin"], lines, [str(each.origin) for each in answers]),
            _replaced(table["given"], lines, [each.given for each in answers]),
        )
        kept = ~np.isin(positions, [at for at, answer in changes.items() if answer is None])
        for notes in table.drop(blank.columns):  # A line with a note stays, as a skipped one.
            kept |= notes.is_not_null().to_numpy()
        table = table.filter(kept).with_columns(rank=pl.int_range(1, pl.len() + 1).cast(pl.String))
        write_csv(table, self.path, for_spreadsheet=True)

        self._table, self._positions, self._stamp = table, positions[kept], _stamp_of(self.path)
        self.answers |= {at: answer or _SKIPPED for at, answer in changes.items()}
        for at in np.setdiff1d(list(changes), self._positions).tolist():
            del self.answers[at]

    def _lines(self, positions: Ints) -> pl.DataFrame:
        """Blank lines for those rows. Without a checksum, no command will overwrite them."""
        examples = self._dataset.train[positions]
        described = describe(self._dataset, examples)
        blank = pl.lit(None, pl.String)
        return described.select(
            blank.alias("rank"),
            pl.col("row").cast(pl.String),
            "id",
            row_digests(self._dataset, examples),
            blank.alias("origin"),
            *described.drop("row", "id", "label"),
            blank.alias("given"),
            blank.alias("label"),
        )


def _read(path: Path) -> pl.DataFrame:
    table = read_table(path)
    names = set(table.columns)
    is_of_labels = "label" in names and names & {"row", "id"}
    if not is_of_labels or _COLUMNS_OF_OTHER_FILES & set(map(folded, names)):
        raise InputError(
            f"{path} is not a plain file of labels, with `label` and `row` or `id`, so it is not "
            "written to. Choose another --out; if it holds labels, give it with --labels."
        )
    return table


def _replaced(column: pl.Series, lines: Ints, cells: Sequence[str | None]) -> pl.Series:
    return column.clone().scatter(lines, pl.Series(cells, dtype=pl.String))


def _stamp_of(path: Path) -> tuple[int, int] | None:
    if not path.exists():
        return None
    status = path.stat()
    return status.st_mtime_ns, status.st_size

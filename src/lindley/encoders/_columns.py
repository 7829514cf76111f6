"""`raw` for a table of mixed columns: each column gives features of its own."""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.items import Column, Table, Texts
from lindley.core.privacy import FEWEST_ROWS, hashed
from lindley.core.values import plain
from lindley.encoders._encoding import Encoding, in_chunks
from lindley.encoders._tfidf import LatentTerms

_SECONDS_A_DAY = 86_400
_DAYS_IN_CYCLE = {"day": 1, "week": 7, "year": 365.2425}


@plain("raw.table")
@dataclass(frozen=True, eq=False)
class FlatTable:
    """`(features - centre) / scale`, with a blank at the centre.

    Attributes:
        parts: For each column, what gives its features in their own units.
        feature_names: Such as `age`, `age is blank` or `port=Cherbourg`.
        centre: For each feature.
        scale: For each feature; infinite for a number that was constant in training.
    """

    parts: tuple["_Part", ...]
    feature_names: tuple[str, ...]
    centre: Floats
    scale: Floats

    @classmethod
    def fit(cls, table: Table, rows: Ints) -> Self:
        fitted = [_fit_part(column, rows) for column in table.columns]
        return cls(
            tuple(each.part for each in fitted),
            tuple(name for each in fitted for name in each.names),
            np.concatenate([_padded(each.centre, len(each.names), 0) for each in fitted]),
            np.concatenate([_padded(each.scale, len(each.names), 1) for each in fitted]),
        )

    def __call__(self, table: Table, rows: Ints, /) -> Encoding:
        def encode(chunk: Ints) -> Encoding:
            blocks = [
                part(each, chunk) for part, each in zip(self.parts, table.columns, strict=True)
            ]
            features = np.hstack([block.vectors for block in blocks], dtype=np.float64)
            features -= self.centre
            features /= self.scale
            features[np.isnan(features)] = 0
            notices = {text: at for block in blocks for text, at in block.notices.items() if at}
            return Encoding(features, notices)

        return in_chunks(encode, rows, len(self.centre), len(self.centre))


def mean_and_deviation(values: Floats) -> tuple[Floats, Floats]:
    """The mean and the standard deviation of each column of `[row, column]`."""
    values = values.astype(np.float64, copy=False)
    if not len(values):
        return np.zeros(values.shape[1]), np.full(values.shape[1], np.inf)
    # A constant column's deviation is rounding noise, or 0, so it must not be divided by it.
    return values.mean(axis=0), np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), np.inf)


def blank_notice(column: str) -> str:
    """For rows with a blank in a column that had none in training."""
    return f"{{count}} rows have a blank {_quoted(column)}, and get its training mean."


@plain("raw.table.numbers")
@dataclass(frozen=True, eq=False)
class _Numeric:
    """A number, a vector or a date in days; its place in each of `cycles`; a mark for blanks."""

    cycles: tuple[str, ...]
    marks_blanks: bool

    def __call__(self, column: Column, rows: Ints) -> Encoding:
        values = _numbers(column, rows)
        is_blank = np.isnan(values[:, :1])
        angles = [2 * np.pi * (values / _DAYS_IN_CYCLE[cycle] % 1) for cycle in self.cycles]
        blocks = [values, *(wave(angle) for angle in angles for wave in (np.sin, np.cos))]
        if self.marks_blanks:
            return Encoding(np.hstack([*blocks, is_blank]))
        return Encoding(
            np.hstack(blocks), {blank_notice(column.name): rows[is_blank[:, 0]].tolist()}
        )


@plain("raw.table.categories")
@dataclass(frozen=True, eq=False)
class _OneHot:
    """A feature for each of `categories` or their hashes; with `pools_rest`, one for all others."""

    categories: tuple[str, ...]
    pools_rest: bool

    def __call__(self, column: Column, rows: Ints) -> Encoding:
        rest = len(self.categories)
        slot_of = {category: slot for slot, category in enumerate(self.categories)}
        present, positions = np.unique(column.values[rows], return_inverse=True)
        words = (column.words[each] for each in present)
        slots = np.array([slot_of.get(w, slot_of.get(hashed(w), rest)) for w in words])[positions]
        features = slots[:, None] == np.arange(rest + self.pools_rest)
        message = (
            f"{{count}} rows have a category of {_quoted(column.name)} that no training row has, "
            "so that column says nothing of them."
        )
        return Encoding(
            features, {} if self.pools_rest else {message: rows[slots == rest].tolist()}
        )


@plain("raw.table.text")
@dataclass(frozen=True, eq=False)
class _Terms:
    """The `tfidf` vector of a text."""

    terms: LatentTerms

    def __call__(self, column: Column, rows: Ints) -> Encoding:
        cells = column.values[rows]
        encoding = self.terms(Texts(column.words), cells)
        notices = {
            f"In {_quoted(column.name)}, {message}": rows[np.isin(cells, texts)].tolist()
            for message, texts in encoding.notices.items()
        }
        return Encoding(encoding.vectors, notices)


_Part: TypeAlias = _Numeric | _OneHot | _Terms


@dataclass(frozen=True, eq=False)
class _Fitted:
    """A column's part, the names of its features, and the centre and scale of the first few."""

    part: _Part
    names: list[str]
    centre: Floats | tuple[()] = ()
    scale: Floats | tuple[()] = ()


def _fit_part(column: Column, rows: Ints) -> _Fitted:
    if not column.words:
        return _fit_numeric(column, rows)
    if column.type == "category" or column.blanks()[rows].all():
        return _fit_categories(column, rows)
    terms = LatentTerms.fit(Texts(column.words), column.values[rows])
    return _Fitted(_Terms(terms), _numbered(column.name, terms.axes.shape[1]))


def _fit_numeric(column: Column, rows: Ints) -> _Fitted:
    values = _numbers(column, rows)
    filled = values[~np.isnan(values[:, 0])]
    # The mean and the deviation of a few cells among blanks would give those cells away.
    are_few = len(filled) < min(FEWEST_ROWS, len(values) / 2)
    centre, scale = mean_and_deviation(filled[:0] if are_few else filled)
    names = [column.name]
    if column.type == "vector":  # One scale keeps its geometry, and weighs it as one column.
        names = _numbered(column.name, len(centre))
        scale[:] = np.linalg.norm(scale[np.isfinite(scale)]) or np.inf
    cycles = _cycles(filled[:, 0]) if column.type == "date" else ()
    names += [f"{column.name}: {wave} of {cycle}" for cycle in cycles for wave in ("sin", "cos")]
    if marks_blanks := len(filled) < len(values):
        names.append(f"{column.name} is blank")
    return _Fitted(_Numeric(cycles, marks_blanks), names, centre, scale)


def _fit_categories(column: Column, rows: Ints) -> _Fitted:
    counts = column.commonest(rows)
    categories = tuple(
        word if count >= FEWEST_ROWS or not word else hashed(word)
        for word, count in sorted(counts.items())
    )
    part = _OneHot(categories, pools_rest=sum(counts.values()) < len(rows))
    names = [f"={category}" if category else " is blank" for category in part.categories]
    return _Fitted(part, [column.name + each for each in names + [" is rare"] * part.pools_rest])


def _cycles(days: Floats) -> tuple[str, ...]:
    """The cycles in which the dates take different places, and which they span."""
    if not len(days):
        return ()
    span = np.ptp(days)
    return tuple(
        cycle
        for cycle, length in _DAYS_IN_CYCLE.items()
        if span > length / 2 and np.ptp(days % length) * _SECONDS_A_DAY >= 1
    )


def _numbers(column: Column, rows: Ints) -> Floats:
    values = column.values[rows].reshape(len(rows), -1)
    return values / _SECONDS_A_DAY if column.type == "date" else values


def _padded(values: Floats | tuple[()], length: int, filler: float) -> Floats:
    return np.concatenate([values, np.full(length - len(values), filler, np.float64)])


def _numbered(name: str, width: int) -> list[str]:
    return [f"{name}[{position}]" for position in range(width)]


def _quoted(name: str) -> str:
    """The name with its braces doubled, since a notice is a format string."""
    return repr(name).replace("{", "{{").replace("}", "}}")

"""Which example each line of a file of labels means.

A line may name its example in three ways. Its row goes stale when the data are sorted. Its id may
have been changed by a spreadsheet, or given out anew. Its content fails when the row is edited. So
the id or row counts where the content fits it, and otherwise the content is looked for.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

import polars as pl

from lindley.datasets import Dataset
from lindley.labelling._content_matching import Contents, positions_of
from lindley.labelling._digests import ROUGH, kind_of
from lindley.labelling._lines import Line
from lindley.labelling._spelling import is_rounded, loosely


class Doubt(Enum):
    """Why a match needs a warning."""

    MOVED = auto()  # The example is no longer in the line's row.
    EQUAL_ROWS = auto()  # It has moved, and several examples have its content.
    EDITED = auto()  # The id fits, and the content does not.
    UNCHECKED = auto()  # The content is of another form, such as a text and its vector.


@dataclass
class Match:
    """A line, and the example that it means.

    Attributes:
        position: The example's position among the training examples; None if the line fits none.
        with_content: The positions of all examples that have the line's content, once looked for.
    """

    line: Line
    position: int | None
    doubt: Doubt | None = None
    with_content: list[int] = field(default_factory=list)


class Matcher:
    """Finds lines among the training examples, one file after another."""

    def __init__(self, dataset: Dataset, described: pl.DataFrame) -> None:
        self._contents, self._kind = Contents(dataset, described), kind_of(dataset)
        self._labels = described["label"]
        self._position_of_row = {row: at for at, row in enumerate(described["row"])}
        self._ids = described["id"].fill_null("").to_list() if dataset.ids else None
        # Equal rows are shared out over all files, so that none gets the labels of two picks.
        self._placed: dict[Hashable, int] = {}
        self._taken: set[int | None] = set()

    def match(self, lines: Sequence[Line]) -> list[Match]:
        """A match for each line of one file."""
        matches = [Match(line, self._named(line)) for line in lines]
        self._contents.digests(
            each.position for each in matches if each.line.digest and each.position is not None
        )
        if not all(self._fits(each.line, each.position) for each in matches):
            self._search(matches)
        for each in matches:
            self._taken.add(each.position)
            if each.line.row and each.position not in (None, self._at_row(each.line.row)):
                each.doubt = each.doubt or Doubt.MOVED
        return matches

    def _named(self, line: Line) -> int | None:
        """The example that the line's id or row names."""
        # Data without ids have their row numbers for ids.
        at_row = self._at_row(line.row or (None if self._ids else line.id))
        if self._ids is None or line.id is None:
            return at_row
        if at_row is not None and loosely(self._ids[at_row]) == loosely(line.id):
            return at_row
        if line.id in self._by_id:
            return self._by_id[line.id][0]
        if at_row is not None and (
            is_rounded(self._ids[at_row], line.id)
            or (line.has_content and self._fits(line, at_row))
        ):
            return at_row
        alike = self._by_loose_id.get(loosely(line.id), [])
        return alike[0] if len(alike) == 1 else None

    def _search(self, matches: list[Match]) -> None:
        """Correct the matches of a file whose data have changed."""
        # A row number alone settles nothing now: it may hold any of several equal rows.
        unsure = [
            each
            for each in matches
            if each.line.has_content
            and not (self._has_id(each.line) and self._fits(each.line, each.position, ROUGH))
        ]
        for each in unsure:
            each.with_content = self._contents.with_digest(each.line)
        missed = [each.line.digest for each in unsure if each.line.digest and not each.with_content]
        # Where most digests fail, the data have other columns than they had, or are other data.
        digests_hold = 2 * len(missed) <= sum(each.line.digest is not None for each in matches)
        has_cells = any(each.line.cells for each in unsure)
        if not digests_hold and not has_cells and missed[0][0] != self._kind:
            for each in unsure:  # picks of texts, say, with the texts' vectors for data
                each.doubt = Doubt.UNCHECKED
            return
        unsure = [each for each in unsure if each.with_content or not self._has_id_and_cells(each)]
        for each in unsure:
            if not each.with_content and not (each.line.digest and digests_hold):
                each.with_content = self._contents.with_cells(each.line, each.position)
        self._decide(unsure, matches)

    def _decide(self, unsure: list[Match], matches: list[Match]) -> None:
        """Weigh each line's id against the examples that have its content."""
        n_elsewhere = sum(
            self._has_id(each.line) and each.position is not None and bool(each.with_content)
            for each in unsure
        )
        # If two or more ids point away from their content, the data were given new ids.
        ids_hold = n_elsewhere < 2 and any(each.position is not None for each in matches)
        undecided = set(map(id, unsure))
        in_use = {each.position for each in matches if id(each) not in undecided}
        for each in unsure:
            if not (self._has_id(each.line) and ids_hold):
                named, each.position = each.position, self._share_out(each, in_use)
                in_use.add(each.position)
                if len(each.with_content) > 1 and each.position not in (None, named):
                    each.doubt = Doubt.EQUAL_ROWS
            elif each.position is None or n_elsewhere:
                each.position = None
            else:
                each.doubt = Doubt.EDITED

    def _share_out(self, match: Match, in_use: set[int | None]) -> int | None:
        """One of the equal examples that have the line's content, if one is left."""
        line = match.line
        pick = (line.row, line.id, *match.with_content[:1])
        if pick not in self._placed:
            if not (free := [at for at in match.with_content if at not in in_use]):
                return None
            self._placed[pick] = min(
                free,
                key=lambda at: (
                    self._labels[at] not in (line.given, line.label),
                    at in self._taken,
                    at != match.position,
                ),
            )
        return self._placed[pick]

    def _fits(self, line: Line, position: int | None, *part: slice) -> bool:
        return position is not None and self._contents.fits(line, position, *part)

    def _has_id(self, line: Line) -> bool:
        return self._ids is not None and line.id is not None

    def _has_id_and_cells(self, match: Match) -> bool:
        line, position = match.line, match.position
        if position is None or not line.cells or not self._has_id(line):
            return False
        return self._contents.has_cells(line, position)

    def _at_row(self, row: str | None) -> int | None:
        return self._position_of_row.get(loosely(row or ""))

    @cached_property
    def _by_id(self) -> dict[Hashable, list[int]]:
        return positions_of(self._ids or ())

    @cached_property
    def _by_loose_id(self) -> dict[Hashable, list[int]]:
        return positions_of(map(loosely, self._ids or ()))

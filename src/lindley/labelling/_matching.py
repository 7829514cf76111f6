"""Which row each line of a file of labels means. Every command finds rows in this one way.

A line may name its row in three ways. Its row number goes stale when the data are sorted. Its id
may have been changed by a spreadsheet, or given out anew. Its content fails when the row is edited.
So the id or row number counts where the content fits it, and otherwise the content is looked for.
A line that is found in neither way is reported.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import Enum
from functools import cached_property
from itertools import count

from lindley.core.errors import InputError, notify
from lindley.labelling._catalogue import Catalogue, positions_of
from lindley.labelling._digests import ROUGH
from lindley.labelling._lines import Line
from lindley.labelling._spelling import is_rounded, loosely

_IF_SURE = "If you are sure of its rows or ids, keep only those columns and `label`."


class _Doubt(Enum):
    """Why a match needs a warning, in the words of that warning."""

    MOVED = "are now in other rows of {data}, and were found by their id or content"
    EQUAL_ROWS = "have moved among equal rows of {data}. Each label goes to one of those rows"
    EDITED = "have other content than {data} has for their id. Their labels are used"
    UNCHECKED = "were picked from another form of {data}. Their rows cannot be checked"


@dataclass
class _Match:
    line: Line
    position: int | None
    doubt: _Doubt | None = None
    with_content: list[int] = field(default_factory=list)


class Matcher:
    """Finds lines among the rows of a catalogue, one file after another."""

    def __init__(self, rows: Catalogue) -> None:
        self._rows, described = rows, rows.described
        self._position_of_row = dict(zip(described["row"].to_list(), count()))
        self._ids = described["id"].fill_null("").to_list() if rows.dataset.ids else None
        # Equal rows are shared out over all files, so that none gets the labels of two picks.
        self._placed: dict[Hashable, int] = {}
        self._taken: set[int | None] = set()

    def find(self, lines: Sequence[Line], source: str) -> list[int | None]:
        """Each line's position, or None. Warns of any doubt, and fails if most lines are lost."""
        if not self._rows.has_digests:
            lines = [self._without_digest(line, source) for line in lines]
        matches = [_Match(line, self._named(line)) for line in lines]
        self._rows.digests(
            each.position for each in matches if each.line.digest and each.position is not None
        )
        if not all(self._rows.fits(each.line, each.position) for each in matches):
            self._search(matches)
        for each in matches:
            self._taken.add(each.position)
            if each.line.row and each.position not in (None, self._at_row(each.line.row)):
                each.doubt = each.doubt or _Doubt.MOVED
        self._report(matches, source)
        return [each.position for each in matches]

    def _without_digest(self, line: Line, source: str) -> Line:
        if line.digest and not (line.cells or self._has_id(line)):
            raise InputError(
                f"{self._rows.dataset.name} has no digests, ids or content, so nothing shows that "
                f"its rows are in the order that {source} was picked from. Give predictions that "
                f"have one of those, as lindley predict writes them. {_IF_SURE}"
            )
        return replace(line, digest=None)

    def _named(self, line: Line) -> int | None:
        """The row that the line's id or row number names."""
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
            or (line.has_content and self._rows.fits(line, at_row))
        ):
            return at_row
        alike = self._by_loose_id.get(loosely(line.id), [])
        return alike[0] if len(alike) == 1 else None

    def _search(self, matches: list[_Match]) -> None:
        """Correct the matches of a file whose data have changed."""
        rows = self._rows
        # A row number alone settles nothing now: it may hold any of several equal rows.
        unsure = [
            each
            for each in matches
            if each.line.has_content
            and not (self._has_id(each.line) and rows.fits(each.line, each.position, ROUGH))
        ]
        for each in unsure:
            each.with_content = rows.with_digest(each.line)
        missed = [each.line.digest for each in unsure if each.line.digest and not each.with_content]
        # If not one digest is found, the data have other columns than they had, or are other data.
        digests_hold = len(missed) < sum(each.line.digest is not None for each in matches)
        is_other_form = bool(missed) and missed[0][0] != rows.digests([0])[0][0]
        if is_other_form and not digests_hold and not any(each.line.cells for each in unsure):
            for each in unsure:  # These are picks of texts, say, and the data are their vectors.
                each.doubt = _Doubt.UNCHECKED
            return
        unsure = [each for each in unsure if each.with_content or not self._has_id_and_cells(each)]
        for each in unsure:
            if not each.with_content and not (each.line.digest and digests_hold):
                each.with_content = rows.with_cells(each.line, each.position)
        self._decide(unsure, matches)

    def _decide(self, unsure: list[_Match], matches: list[_Match]) -> None:
        """Give each line the row of its id, while the ids hold, or else a row with its content."""
        # One id that points away from its content shows that the ids were given out anew.
        ids_hold = any(each.position is not None for each in matches) and not any(
            self._has_id(each.line) and each.position is not None and each.with_content
            for each in unsure
        )
        undecided = set(map(id, unsure))
        in_use = {each.position for each in matches if id(each) not in undecided}
        for each in unsure:
            if self._has_id(each.line) and ids_hold:
                each.doubt = None if each.position is None else _Doubt.EDITED
                continue
            named, each.position = each.position, self._share_out(each, in_use)
            in_use.add(each.position)
            if len(each.with_content) > 1 and each.position not in (None, named):
                each.doubt = _Doubt.EQUAL_ROWS

    def _share_out(self, match: _Match, in_use: set[int | None]) -> int | None:
        """One of the equal rows that have the line's content, if one is left."""
        line, labels = match.line, self._rows.described["label"]
        pick = (line.row, line.id, *match.with_content[:1])
        if pick not in self._placed:
            if not (free := [at for at in match.with_content if at not in in_use]):
                return None
            self._placed[pick] = min(
                free,
                key=lambda at: (
                    labels[at] not in (line.given, line.label),
                    at in self._taken,
                    at != match.position,
                ),
            )
        return self._placed[pick]

    def _report(self, matches: list[_Match], source: str) -> None:
        data = self._rows.dataset.name
        lost = [each.line for each in matches if each.position is None]
        misfits = lost + [each.line for each in matches if self._may_be_foreign(each)]
        if 2 * len(misfits) > len(matches):
            raise InputError(
                f"{source} does not belong to {data}: {len(misfits)} of its {len(matches)} lines "
                f"fit no training row there, such as {misfits[0]}. Give the data, and the "
                f"options, that it was picked from. {_IF_SURE}"
            )
        if lost:
            notify(
                f"{len(lost)} line(s) of {source} fit no training row of {data}, and are "
                f"skipped, such as {lost[0]}."
            )
        for doubt in _Doubt:
            if lines := [each.line for each in matches if each.doubt is doubt]:
                what = doubt.value.format(data=data)
                notify(f"{len(lines)} line(s) of {source}, such as {lines[0]}, {what}.")

    def _may_be_foreign(self, match: _Match) -> bool:
        """Whether the id is weak evidence: the text differs, or any data could have that id."""
        number = loosely(match.line.id or "")
        is_counter = isinstance(number, Decimal) and number <= len(self._rows.dataset)
        return match.doubt is _Doubt.EDITED and (is_counter or "text" in match.line.cells)

    def _has_id(self, line: Line) -> bool:
        return self._ids is not None and line.id is not None

    def _has_id_and_cells(self, match: _Match) -> bool:
        line = match.line
        return (
            self._has_id(line) and bool(line.cells) and self._rows.has_cells(line, match.position)
        )

    def _at_row(self, row: str | None) -> int | None:
        return self._position_of_row.get(loosely(row or ""))

    @cached_property
    def _by_id(self) -> dict[Hashable, list[int]]:
        return positions_of(self._ids or ())

    @cached_property
    def _by_loose_id(self) -> dict[Hashable, list[int]]:
        return positions_of(map(loosely, self._ids or ()))

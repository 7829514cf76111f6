"""Which answers count, where a row has several.

Each named annotator has one vote on a row. A label without a name replaces all earlier votes, and
is itself replaced by the next label. A review settles the row. The votes that it overrules stay on
record, since they show how often votes are wrong.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import polars as pl

from lindley.core.origins import Origin


class Change(NamedTuple):
    """A line of some `source` that replaces a row's `old` label by a `new` one."""

    source: int
    position: int
    old: str
    new: str


@dataclass(frozen=True, eq=False)
class Tally:
    """What the lines of `Labels` come to.

    Attributes:
        votes: `position, label, annotator` of each vote that counts; a row's latest is its last.
        reviewed: The label of each row that a review has settled.
        changes: The lines that contradict the answer that they replace.
    """

    votes: pl.DataFrame
    reviewed: dict[int, str]
    changes: list[Change]

    @classmethod
    def of(cls, lines: pl.DataFrame) -> Self:
        """The tally of those lines, oldest first."""
        answers = lines.drop_nulls("label")
        stands_alone = pl.col("position").is_unique() & (pl.col("origin") != Origin.REVIEW)
        votes: dict[int, dict[str | None, str]] = {}
        reviewed, changes = {}, []
        for position, label, annotator, origin, source in answers.filter(~stands_alone).rows():
            earlier = votes.setdefault(position, {})
            if origin == Origin.REVIEW:
                reviewed[position], votes[position] = label, earlier or {None: label}
            elif label != reviewed.get(position):
                settled = reviewed.pop(position, None)
                if annotator is None or None in earlier:
                    old = settled or next(reversed(earlier.values()), None)
                    earlier.clear()
                else:
                    old = earlier.pop(annotator, None)
                earlier[annotator] = label
                if old not in (None, label):
                    changes.append(Change(source, position, old, label))
        alone = answers.filter(stands_alone).select("position", "label", "annotator")
        cast = [(at, label, who) for at, each in votes.items() for who, label in each.items()]
        return cls(alone.vstack(pl.DataFrame(cast, alone.schema, orient="row")), reviewed, changes)

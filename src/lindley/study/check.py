"""`lindley check`: look for a table on which a claimed identity or inequality fails."""

import textwrap
from dataclasses import dataclass

from lindley.core.errors import InputError
from lindley.core.options import documents_options
from lindley.core.seeds import stream
from lindley.core.units import Unit
from lindley.exact import CounterExample, search


@dataclass(frozen=True, repr=False)
class Verdict:
    """What the search found.

    Attributes:
        claim: The claim, as it was given.
        counter_example: A table on which it fails; None if there was none, which is no proof.
        n_tables: The tables tried on which both sides were finite.
        unit: The unit of the counter-example's values.
    """

    claim: str
    counter_example: CounterExample | None
    n_tables: int
    unit: Unit

    @property
    def refuted(self) -> bool:
        """Whether the claim is known to be false."""
        return self.counter_example is not None

    def __repr__(self) -> str:
        found = self.counter_example
        if found is None:
            return f"Found no counter-example in {self.n_tables:,} random tables. That is no proof."
        left, _, right = found.comparison
        # Enough digits to show where the two sides part.
        digits = next((n for n in range(6, 16) if round(found.left, n) != round(found.right, n)), 6)
        values = [
            f"{side} = {value:z.{digits}f} {self.unit}"
            for side, value in ((left, found.left), (right, found.right))
            if side.measures
        ]
        return "\n\n".join(
            [
                f"False: {found.comparison}",
                "Counter-example (any other row has the count 0):",
                textwrap.indent(_columns(found), "  "),
                "\n".join(values),
            ]
        )


@documents_options
def check(claim: str, *, tables: int = 2000, seed: int = 0, unit: Unit = "bits") -> Verdict:
    """Search small random tables for one that breaks `claim`.

    Args:
        claim: Expressions joined by `==`, `<=`, `>=`, `<` or `>`, such as
            `"I[X; y] == I[y; X]"`. A small letter stands for an outcome, as in the paper.
        tables: How many tables to try.
        unit: The unit of the values shown, and of any bare number in the claim.
    """
    if tables < 1:
        raise InputError(f"Asked to try {tables} tables; give at least 1.")
    return Verdict(claim, *search(claim, tables, stream(seed, "check"), unit), unit)


def _columns(found: CounterExample) -> str:
    rows = [[*found.names, "count"], *([*cell, str(n)] for cell, n in found.counts.items())]
    if found.belief_counts is not None:
        for row, believed in zip(rows, ["q", *found.belief_counts.values()], strict=True):
            row.append(str(believed))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.rjust, row, widths)) for row in rows)

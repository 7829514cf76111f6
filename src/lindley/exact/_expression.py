"""Expressions of the notation, apart from any table, and how they are written."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, combinations
from typing import NamedTuple, Self, TypeAlias

from lindley.core.errors import InputError

MAX_ENTROPIES = 4096
BARE_NAME = r"""[^\s\[\]();,|\u2223="'`][^\s\[\]();,|\u2223="`]*"""

_LATEX_SYMBOLS = {
    **{symbol: f"\\{symbol}" for symbol in "_%#&${}"},
    "\\": r"\backslash{}",
    "~": r"{\sim}",
    "^": r"\hat{\ }",
    "<": "{<}",
    ">": "{>}",
}
_LATEX_SYMBOL = re.compile(f"([{re.escape(''.join(_LATEX_SYMBOLS))}])")


class Term(NamedTuple):
    """A free variable, or one outcome of it."""

    name: str
    outcome: str | None = None

    def __str__(self) -> str:
        return "=".join(_quoted(part) for part in self if part is not None)

    def latex(self) -> str:
        """The term in LaTeX's math mode."""
        return "{=}".join(_latex_name(part) for part in self if part is not None)


Group: TypeAlias = tuple[Term, ...]


@dataclass(frozen=True)
class Measure:
    """H[G | C] if there is one group, and otherwise I[G1; ...; Gn | C]; under q if `believed`."""

    groups: tuple[Group, ...]
    given: Group = ()
    believed: bool = False

    def entropies(self) -> Iterator[tuple[int, "Measure"]]:
        """The signed entropies that it is the sum of (Kirsch & Gal 2021, eq. 15–18)."""
        first, *others = self.groups
        for size in range(len(others) + 1):
            for chosen in combinations(others, size):
                given = tuple(chain(*chosen, self.given))
                yield (-1) ** size, Measure((first,), given, self.believed)

    @property
    def terms(self) -> Group:
        """Every variable and outcome, on either side of the bar."""
        return tuple(chain(*self.groups, self.given))

    def __str__(self) -> str:
        return f"{self._symbol}{'_q' * self.believed}[{self._arguments(str, '|')}]"

    def latex(self) -> str:
        """The measure in LaTeX's math mode."""
        arguments = self._arguments(Term.latex, r"\mid")
        return rf"\mathrm{{{self._symbol}}}{'_q' * self.believed}[{arguments}]"

    @property
    def _symbol(self) -> str:
        return "H" if len(self.groups) == 1 else "I"

    def _arguments(self, write: Callable[[Term], str], bar: str) -> str:
        *groups, given = (", ".join(map(write, group)) for group in (*self.groups, self.given))
        return "; ".join(groups) + (f" {bar} {given}" if given else "")


@dataclass(frozen=True, repr=False)
class Expression:
    """A weighted sum of measures. `str` gives text that `parse` reads back.

    Attributes:
        addends: Coefficients with their measures; with None, the coefficient is a bare number.
    """

    addends: tuple[tuple[float, Measure | None], ...]

    def __post_init__(self) -> None:
        if self.n_entropies > MAX_ENTROPIES:
            raise InputError(
                f"The expression is too long: it is a sum of more than {MAX_ENTROPIES:,} "
                "entropies, as each group of an I doubles their number. Use fewer groups."
            )

    @property
    def measures(self) -> list[Measure]:
        """Its measures, in order."""
        return [measure for _, measure in self.addends if measure is not None]

    @property
    def names(self) -> list[str]:
        """The variables that it mentions, once each."""
        return list(dict.fromkeys(term.name for each in self.measures for term in each.terms))

    @property
    def n_entropies(self) -> int:
        """How many entropies its value is made of."""
        return sum(1 << (len(measure.groups) - 1) for measure in self.measures)

    def with_terms(self, change: Callable[[Term], Term]) -> Self:
        """The same expression with `change` applied to each variable and outcome."""

        def changed(measure: Measure) -> Measure:
            *groups, given = (tuple(map(change, each)) for each in (*measure.groups, measure.given))
            return replace(measure, groups=tuple(groups), given=given)

        return type(self)(tuple((weight, each and changed(each)) for weight, each in self.addends))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.addends + other.addends)

    def __mul__(self, factor: float) -> Self:
        return type(self)(tuple((factor * weight, each) for weight, each in self.addends))

    def __str__(self) -> str:
        return self._sum(str)

    __repr__ = __str__

    def latex(self) -> str:
        """The expression in LaTeX's math mode."""
        return self._sum(Measure.latex)

    def _repr_latex_(self) -> str:
        return f"${self.latex()}$"

    def _sum(self, write: Callable[[Measure], str]) -> str:
        text = ""
        for weight, measure in self.addends:
            factors = [f"{abs(weight):.15g}"] if measure is None or abs(weight) != 1 else []
            factors += [] if measure is None else [write(measure)]
            plus, minus = (" + ", " - ") if text else ("", "-")
            text += (minus if weight < 0 else plus) + " ".join(factors)
        return text


def _quoted(name: str) -> str:
    return name if re.fullmatch(BARE_NAME, name) else '"' + name.replace('"', '""') + '"'


def _latex_name(name: str) -> str:
    if letter := re.fullmatch(r"([A-Za-z])([0-9]*)", name):
        return f"{letter[1]}_{{{letter[2]}}}" if letter[2] else name
    # MathJax reads no escapes inside \text, so special characters stand outside it.
    parts = _LATEX_SYMBOL.split(" ".join(name.split()) or '""')
    return "".join(_LATEX_SYMBOLS.get(part, rf"\text{{{part}}}") for part in parts if part)

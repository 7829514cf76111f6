"""The value of an expression."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Self

from lindley.core.errors import InputError
from lindley.core.units import Unit, per_nat
from lindley.exact._expression import Expression

_ROUNDING = 1e-12


@dataclass(frozen=True, repr=False, eq=False)
class Quantity:
    """An expression with its value, which may be infinite, or NaN where it is undefined.

    Quantities can be added, subtracted and scaled, and compared, up to rounding, with each other
    and with 0. For other numbers the unit matters, so take `bits` or `nats`.
    """

    expression: Expression
    nats: float

    @property
    def bits(self) -> float:
        """The value in bits."""
        return self.nats * per_nat("bits")

    def text(self, unit: Unit = "bits") -> str:
        """The expression and its value, as one line."""
        if math.isnan(self.nats):
            return f"{self.expression} is undefined"
        return f"{self.expression} = {self.nats * per_nat(unit):z.6f} {unit}"

    def latex(self, unit: Unit = "bits") -> str:
        """The expression and its value, in LaTeX's math mode."""
        if math.isnan(self.nats):
            return rf"{self.expression.latex()} \text{{ is undefined}}"
        number = f"{self.nats * per_nat(unit):z.6f}".replace("inf", r"\infty")
        return rf"{self.expression.latex()} = {number} \text{{ {unit}}}"

    def __repr__(self) -> str:
        return self.text()

    def _repr_latex_(self) -> str:
        return f"${self.latex()}$"

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Quantity):
            return NotImplemented
        return type(self)(self.expression + other.expression, self.nats + other.nats)

    def __mul__(self, factor: float) -> Self:
        if not isinstance(factor, Real):
            return NotImplemented
        weight = float(factor)
        return type(self)(self.expression * weight, weight * self.nats if weight else 0.0)

    __rmul__ = __mul__

    def __neg__(self) -> Self:
        return self * -1

    def __sub__(self, other: Self) -> Self:
        return self + -other

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Quantity | Real):
            return NotImplemented
        return math.isclose(self.nats, _nats(other), rel_tol=_ROUNDING, abs_tol=_ROUNDING)

    def __le__(self, other: "Quantity | float") -> bool:
        return self.nats < _nats(other) or self == other

    def __ge__(self, other: "Quantity | float") -> bool:
        return self.nats > _nats(other) or self == other

    def __lt__(self, other: "Quantity | float") -> bool:
        return self.nats < _nats(other) and self != other

    def __gt__(self, other: "Quantity | float") -> bool:
        return self.nats > _nats(other) and self != other


def _nats(other: object) -> float:
    if isinstance(other, Quantity):
        return other.nats
    if other != 0:
        raise InputError(f"{other!r} has no unit; compare it with the quantity's .bits or .nats.")
    return 0.0

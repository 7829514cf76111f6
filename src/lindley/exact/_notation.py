"""The notation of Kirsch & Gal 2021 as Python calls."""

from collections.abc import Sequence
from typing import TypeAlias

from lindley.core.errors import InputError
from lindley.exact._expression import Expression, Measure, Term
from lindley.exact._joint import Joint, Variable
from lindley.exact._quantity import Quantity

Variables: TypeAlias = Variable | Sequence[Variable]


def H(*terms: Variables, given: Variables = (), belief: Joint | None = None) -> Quantity:
    """The entropy of variables and outcomes: `H(X, Y(1), given=Z)` is H[X, y | Z] (eq. 11–14).

    With a `belief` it is H_q, the cross-entropy (Definition 2.2).
    """
    return _measure([[term for each in terms for term in _listed(each)]], given, belief)


def I(*groups: Variables, given: Variables = (), belief: Joint | None = None) -> Quantity:  # noqa: E743
    """The information between groups: `I([X, W], Y(1), given=Z)` is I[X, W; y | Z] (eq. 15–18).

    Order matters: I[X; y] is the information gain, and I[y; X] the surprise. With a `belief`
    every entropy in it is an H_q, which makes I_q[X; Y] the Bayesian MI of Y about X.
    """
    if len(groups) < 2:
        raise InputError(f"I takes two groups or more, as in I(X, Y), but got {len(groups)}.")
    return _measure(groups, given, belief)


def _listed(variables: Variables) -> Sequence[Variable]:
    return variables if isinstance(variables, Sequence) else [variables]


def _measure(groups: Sequence[Variables], given: Variables, belief: Joint | None) -> Quantity:
    lists = [_listed(each) for each in (*groups, given)]
    variables = [variable for each in lists for variable in each]
    if not all(lists[:-1]) or not all(isinstance(each, Variable) for each in variables):
        raise InputError(
            "H and I take variables from a table, such as `X, Y = table.variables`, and their "
            "outcomes, such as `Y(1)`. For text, use `table.evaluate`."
        )
    if len({variable.table for variable in variables}) > 1:
        raise InputError("These variables come from different tables; take them all from one.")
    *subjects, conditions = (tuple(Term(v.name, v.outcome) for v in each) for each in lists)
    measure = Measure(tuple(subjects), conditions, believed=belief is not None)
    return variables[0].table.evaluate(Expression(((1.0, measure),)), belief)

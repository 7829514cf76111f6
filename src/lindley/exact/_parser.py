"""The papers' own text, read by a grammar. No text is ever evaluated as code."""

import math
from functools import cache, reduce
from operator import add
from typing import Any, NamedTuple

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from lindley.core.errors import InputError
from lindley.exact._expression import BARE_NAME, Expression, Group, Measure, Term

_MAX_LENGTH = 4000
_MAX_DEPTH = 32
_EXCERPT = 40

_GRAMMAR = rf"""
claim: sum (RELATION sum)+
sum: first later*
first: [SIGN] _product -> addend
later: SIGN _product -> addend
_product: NUMBER | (NUMBER _TIMES?)? (measure | "(" sum ")")
measure: SYMBOL ("[" _arguments "]" | "(" _arguments ")")
_arguments: groups [_BAR group]
groups: group (";" group)*
group: term ("," term)*
term: _name ("=" _name)?
_name: BARE | QUOTED

SYMBOL: /[HI](_q)?/
BARE: /{BARE_NAME}/
QUOTED: /"([^"]|"")*"|'([^']|'')*'|`([^`]|``)*`/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?(\/[0-9]+)?/
RELATION: /[=<>]=?|[≤≥]/
SIGN: /[-+−]/
_TIMES: /[*·×]/
_BAR: /[|\u2223]/
%ignore /\s+/
"""

_DESCRIPTIONS = {
    "SYMBOL": "H, I, H_q, I_q",
    "BARE": "a name",
    "NUMBER": "a number",
    "RELATION": "a relation (==, <=, >=, <, >)",
    "SIGN": "'+', '-'",
    "EQUAL": "'='",
    "COMMA": "','",
    "SEMICOLON": "';'",
    "_BAR": "'|'",
    "LSQB": "'['",
    "RSQB": "']'",
    "LPAR": "'('",
    "RPAR": "')'",
    "$END": "the end",
}
_RELATIONS = {"=": "==", "≤": "<=", "≥": ">="}


class Comparison(NamedTuple):
    """Two expressions and one of `==`, `<=`, `>=`, `<` and `>`."""

    left: Expression
    relation: str
    right: Expression

    def __str__(self) -> str:
        return f"{self.left} {self.relation} {self.right}"


def parse(text: str) -> Expression:
    """Read a sum such as `H[X] - I[X; "Sky colour"=grey | Z]`, with no table at hand."""
    expression = _sum(text, _tree(text, "sum"), depth=0)
    if not expression.measures:
        raise _error_at(text, 0, "expected an H or an I, not only a bare number")
    return expression


def parse_claim(text: str) -> list[Comparison]:
    """Read a claim; a chain such as `0 <= I[X; Y] <= H[X]` gives a comparison for each link."""
    parts = _tree(text, "claim").children
    sides = [_sum(text, side, depth=0) for side in parts[::2]]
    relations = [_RELATIONS.get(relation, str(relation)) for relation in parts[1::2]]
    return list(map(Comparison, sides, relations, sides[1:]))


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", start=["sum", "claim"])


def _tree(text: str, start: str) -> Any:
    if not isinstance(text, str):
        raise InputError(f"Got a {type(text).__name__}; give text, such as 'I[X; Y=1]'.")
    if len(text) > _MAX_LENGTH:
        raise InputError(
            f"The expression is too long: it has {len(text):,} characters, and the limit is "
            f"{_MAX_LENGTH:,}. Split it into several."
        )
    try:
        return _parser().parse(text, start=start)
    except UnexpectedInput as error:
        ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        raise _syntax_error(text, start, len(text) if ended else error.pos_in_stream or 0) from None


def _syntax_error(text: str, start: str, position: int) -> InputError:
    # The failed parser may have left the state before the error, so parse up to it again.
    state: Any = _parser().parse_interactive(text[:position], start=start)
    state.exhaust_lexer()
    accepted = state.accepts()
    *others, last = (words for terminal, words in _DESCRIPTIONS.items() if terminal in accepted)
    problem = f"expected {', '.join(others)} or {last}" if others else f"expected {last}"
    if "BARE" in accepted and text[position : position + 1] in ('"', "'", "`"):
        problem = "this quote is never closed"
    elif "COMMA" in accepted and text[position : position + 1].isalnum():
        problem += ". Put a name with spaces in quotes"
    return _error_at(text, position, problem)


def _error_at(text: str, position: int, problem: str) -> InputError:
    start = max(0, position - _EXCERPT)
    excerpt = "".join(c if c.isprintable() else " " for c in text[start : position + _EXCERPT])
    caret = " " * (position - start) + "^"
    return InputError(f"At column {position + 1}: {problem}.\n  {excerpt}\n  {caret}")


def _sum(text: str, tree: Tree[Token], depth: int) -> Expression:
    if depth > _MAX_DEPTH:
        raise InputError(
            f"The expression is too deep: it has more than {_MAX_DEPTH} levels of parentheses. "
            "Multiply some of them out."
        )
    return reduce(add, (_addend(text, addend, depth) for addend in tree.children))


def _addend(text: str, tree: Any, depth: int) -> Expression:
    sign, *factors = tree.children
    last = factors[-1]
    if isinstance(last, Token):
        expression = Expression(((1.0, None),))
    elif last.data == "sum":
        expression = _sum(text, last, depth + 1)
    else:
        expression = Expression(((1.0, _measure(text, last)),))
    if isinstance(number := factors[0], Token):
        above, _, below = number.partition("/")
        expression *= float(above) / (float(below or 1) or math.nan)
        if not all(math.isfinite(weight) for weight, _ in expression.addends):
            raise _error_at(text, number.start_pos or 0, "this is no finite number")
    return expression if sign in (None, "+") else expression * -1


def _measure(text: str, tree: Any) -> Measure:
    symbol, groups, given = tree.children
    if symbol.startswith("H") and len(groups.children) > 1:
        raise _error_at(text, symbol.start_pos, "H takes commas, as in H[X, Y], and no ';'")
    if symbol.startswith("I") and len(groups.children) == 1:
        raise _error_at(text, symbol.start_pos, "I takes groups parted by ';', as in I[X; Y]")
    conditions = () if given is None else _group(given)
    return Measure(tuple(map(_group, groups.children)), conditions, symbol.endswith("_q"))


def _group(tree: Any) -> Group:
    return tuple(Term(*map(_unquoted, term.children)) for term in tree.children)


def _unquoted(token: Token) -> str:
    quote = token[0]
    return token[1:-1].replace(2 * quote, quote) if token.type == "QUOTED" else str(token)

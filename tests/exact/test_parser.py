import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mutations import mutations

from lindley import InputError
from lindley.exact import Joint, parse, search

TABLE = Joint.from_array([[1, 0], [2, 3]], "XY")
PIECES = [*"HI[]();,|=+-*/\"'`<>XYy01. ", "_q", "H[X]", "I[X; Y=1", "H[Y=1 | X=0]", "9e99", "=="]
texts = st.text() | st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@pytest.mark.parametrize(
    ("text", "read_as"),
    [
        ("I[Rain;Sky = grey|Season]", "I[Rain; Sky=grey | Season]"),
        ("H_q(X ∣ Y) − I(X; Y)", "H_q[X | Y] - I[X; Y]"),
        ("-H[X] - 2*(H[Y] - 1/4 H[Z])", "-H[X] - 2 H[Y] + 0.5 H[Z]"),
        ("H[age-group=-1.5, id=007, X', 色=灰]", "H[age-group=-1.5, id=007, X', 色=灰]"),
        ("H['a b'=`<=50K`, 'it''s', H, I='']", 'H["a b"="<=50K", it\'s, H, I=""]'),
    ],
)
def test_text_is_read_as_in_the_papers(text, read_as):
    assert str(parse(text)) == read_as
    assert parse(read_as) == parse(text)


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("", 1, "expected H, I"),
        ("H[X", 4, "or ']'"),
        ("H[X)", 4, "or ']'"),
        ("I[X; ]", 6, "expected a name"),
        ("H[Sky colour]", 7, "in quotes"),
        ('H["Sky]', 3, "never closed"),
        ("H[X] + I[X, Y]", 8, "parted by ';'"),
        ("H[X; Y]", 1, "no ';'"),
        ("H[X | Y | Z]", 9, "expected"),
        ("H[X] == H[Y]", 6, "or the end"),
        ("1/0 H[X]", 1, "no finite number"),
        ("1e300 (1e300 H[X])", 1, "no finite number"),
    ],
)
def test_an_error_points_at_its_column(text, column, message):
    with pytest.raises(InputError, match=f"column {column}: .*{re.escape(message)}") as error:
        parse(text)
    assert str(error.value).splitlines()[1:] == [f"  {text}", "  " + "^".rjust(column)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("H[X] + " * 100_000 + "H[X]", "too long"),
        ("I[X" + "; X" * 1000 + "]", "too long"),
        (" + ".join(["I[X" + "; X" * 10 + "]"] * 5), "too long"),
        ("(" * 1900 + "H[X]" + ")" * 1900, "too deep"),
    ],
    ids=["characters", "groups", "sums of groups", "parentheses"],
)
def test_limits(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


def test_text_is_never_code(tmp_path):
    code = f"__import__('pathlib').Path('{tmp_path / 'ran'}').touch()"
    for text in (code, f"H[{code}]", f'H["{code}"]', f'H[X="{code}"]'):
        with pytest.raises(InputError):
            TABLE.evaluate(text)
    assert not (tmp_path / "ran").exists()


@pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")
@settings(max_examples=400)
@given(texts)
def test_any_text_gives_a_result_or_our_own_error(text):
    with suppress(InputError):
        assert isinstance(TABLE.evaluate(text).nats, float)
    for claim in (text, f"H[X] <= {text}", f"I[{text}; Y] == 0"):
        with suppress(InputError):
            assert search(claim, 3, np.random.default_rng(0))[1] > 0


VALID = "-2 * (H[X, Y=1 | 'X'=0] - 1/4 I_q(X; Y)) + 1e-3 I[X; Y; X | Y=0]"
EXTREME = ["(" * 1500, "(" * 40, ")" * 40, "9" * 400, "1e999", "e-999", "/0", "; X" * 11, "\ud800"]


@pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")
@settings(max_examples=300)
@given(
    text=mutations(VALID, st.sampled_from(["", *PIECES, *EXTREME]) | st.text(max_size=2)),
    factor=st.sampled_from(["", "1e308", "1e-320", "0", "9" * 308]),
    depth=st.sampled_from([1, 1, 1, 30, 1900]),
)
def test_a_damaged_expression_gives_a_result_or_our_own_error(text, factor, depth):
    text = factor + "(" * depth + text + ")" * depth
    with suppress(InputError):
        quantity = TABLE.evaluate(text, belief=TABLE)
        assert parse(str(quantity.expression)).names == quantity.expression.names
    with suppress(InputError):
        assert search(f"{text} <= {factor or 1}", 2, np.random.default_rng(0))[1] > 0


@settings(max_examples=200)
@given(texts, texts)
def test_any_name_survives_quoting_and_stays_text_in_latex(name, outcome):
    quoted = ('"' + each.replace('"', '""') + '"' for each in (name, outcome))
    expression = parse("H[{}={}]".format(*quoted))
    assert expression.names == [name]
    assert parse(str(expression)) == expression
    symbols = r"\\text\{[^\\{}$%#&_^~<>\n]*\}|\\[_%#&${}]|\\backslash\{\}|\{\\sim\}|\\hat\{\\ \}"
    rest = re.sub(symbols, "", expression.latex())
    assert re.fullmatch(r"\\mathrm\{H\}\[([A-Za-z](_\{\d+\})?|\{[=<>]\})*\]", rest)

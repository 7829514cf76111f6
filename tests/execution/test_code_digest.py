import pytest

from lindley.execution._code import code_lines

SOURCE = '''"""Halving."""

from math import floor


def half(x):
    """Half of x.

    It is a whole number.
    """
    return floor(x / 2)  # rounded down


# The most that is allowed.
LIMIT = "  # 3"
PATTERN = floor(
    """a""",
    5,
)
"""Its docstring."""
'''


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("rounded down", "never up"),
        ("whole number", "integer"),
        ('"""Halving."""\n\n', ""),
        ("# The most that is allowed.\n", ""),
    ],
)
def test_comments_and_docstrings_do_not_count(old, new):
    assert code_lines(SOURCE.replace(old, new)) == code_lines(SOURCE)


@pytest.mark.parametrize(
    ("old", "new"),
    [("/ 2", "/ 3"), ("# 3", "# 4"), ("math", "numpy"), ('"a"', '"b"'), ("5,", "6,")],
)
def test_what_the_code_does_counts(old, new):
    assert code_lines(SOURCE.replace(old, new)) != code_lines(SOURCE)

import pytest

from lindley.execution._code import statements

SOURCE = '''"""Halving."""
from math import floor
from lindley.core.arrays import Floats

def half(x):
    """Half of x."""
    return floor(x / 2)  # rounded down

LIMIT = 3
'''


def parts(source):
    return set(statements(source.encode()))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("rounded down", "never up"),
        ("Half of x", "x, halved"),
        ("floor(x / 2)", "floor(\n        x/2\n    )"),
        ("lindley.core.arrays", "lindley.core.types"),
    ],
)
def test_prose_layout_and_our_own_paths_do_not_count(old, new):
    assert parts(SOURCE.replace(old, new)) == parts(SOURCE)


@pytest.mark.parametrize(("old", "new"), [("/ 2", "/ 3"), ("= 3", "= 4"), ("math", "numpy")])
def test_what_the_code_does_counts(old, new):
    assert parts(SOURCE.replace(old, new)) != parts(SOURCE)


def test_a_definition_may_move_to_another_file():
    assert parts(SOURCE.replace("LIMIT = 3", "")) | parts("LIMIT = 3") == parts(SOURCE)

import math
from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy import stats

from lindley import InputError, LindleyWarning
from lindley.exact import H, I, Joint, cross_entropy, stirling_bound

ROWS = [("wet", 1)] * 3 + [("dry", 1)] + [("dry", 0)] * 2
COLUMNS = {"R": [row[0] for row in ROWS], "S": [row[1] for row in ROWS]}


@pytest.mark.parametrize(
    "table",
    [
        Joint.from_array([[2, 1], [0, 3]], {"R": ["dry", "wet"], "S": [0, 1]}),
        Joint.from_mapping(Counter(ROWS), ["R", "S"]),
        Joint.from_samples(ROWS, "R, S"),
        Joint.from_frame(pl.LazyFrame(COLUMNS)),
        Joint.from_samples(np.array(ROWS), ["R", "S"], weights=[1e308] * 6),
        Joint.from_frame(COLUMNS),
        Joint.from_frame(pl.DataFrame(COLUMNS).cast({"R": pl.Categorical, "S": pl.Float64})),
        Joint.from_frame(pl.DataFrame(COLUMNS).group_by("R", "S").len(), weight="len"),
    ],
)
def test_every_way_in_gives_the_same_table(table):
    assert table.to_array() == pytest.approx(np.array([[2, 1], [0, 3]]) / 6)
    assert table.to_array("S") == pytest.approx([1 / 3, 2 / 3])
    R, S = table.variables
    assert R.outcomes == ("dry", "wet")
    assert H(R("wet"), given=S(1)).nats == pytest.approx(math.log(4 / 3))


def test_outcomes_are_text():
    X = Joint.from_frame({"X": ["007", "7", "7", "10", "2.0", "True", "NA", "NA"]})["X"]
    assert X.outcomes == ("2.0", "007", "7", "10", "NA", "True")
    assert [H(X(each)).bits for each in ("007", 7, 2, "true", "NA")] == pytest.approx(
        [3, 2, 3, 3, 2]
    )
    with pytest.raises(InputError, match="Unknown X outcome '07'"):
        H(X("07"))


def test_twin_spellings_stay_apart_with_a_notice():
    with pytest.warns(LindleyWarning, match="both 'Yes' and 'yes'"):
        X = Joint.from_frame({"X": ["Yes", "yes", "yes", "no"]})["X"]
    assert [H(X("Yes")).bits, H(X("yes")).bits] == pytest.approx([2, 1])
    assert H(Joint.from_frame({"X": np.array([0.0, -0.0])})["X"]).bits == 0


@pytest.mark.parametrize("values", [[1, None, math.nan, ""], np.array([1, *[math.nan] * 3])])
def test_blanks_are_one_outcome(values):
    with pytest.warns(LindleyWarning, match="blank in 3 of 4 rows"):
        table = Joint.from_frame({"X": values})
    assert table.evaluate('H[X=""]').nats == pytest.approx(math.log(4 / 3))


def test_many_wide_columns_need_no_dense_table(rng):
    samples = rng.integers(1000, size=(300, 20))[rng.integers(300, size=2000)]
    table = Joint.from_samples(samples, [f"C{n}" for n in range(20)])
    counts = np.unique(samples, axis=0, return_counts=True)[1]
    assert H(*table.variables).nats == pytest.approx(stats.entropy(counts))
    assert H(table["C0"], given=table.variables).nats == 0
    with pytest.raises(InputError, match="name fewer axes"):
        table.to_array()


@pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")
def test_dense_and_sparse_tables_agree_on_repeated_and_impossible_terms(rng):
    terms = ["X", "Y", "Z", "X=0", "X=1", "Y=1", "Z=0"]
    for _ in range(300):
        counts = rng.integers(3, size=(2, 3, 2)) * rng.integers(2, size=(2, 3, 2))
        counts[1, 2, 1] += 1
        *groups, given = (", ".join(rng.choice(terms, n)) for n in rng.integers(1, 3, size=4))
        sparse = Joint.from_samples(np.ndindex(counts.shape), "XYZ", counts.ravel())
        for text in (f"H[{groups[0]} | {given}]", f"I[{'; '.join(groups)}]"):
            dense = Joint.from_array(counts, "XYZ").evaluate(text).nats
            assert sparse.evaluate(text).nats == pytest.approx(dense, abs=1e-12, nan_ok=True), text


def test_parity_of_ten_bits_needs_all_groups():
    bits = np.array(list(np.ndindex(*[2] * 9)))
    table = Joint.from_samples(np.c_[bits, bits.sum(axis=1) % 2], "ABCDEFGJKL")
    assert I(*table.variables).bits == pytest.approx(1)
    assert I(*table.variables[1:]).bits == pytest.approx(0)


def test_a_belief_is_matched_by_names_and_outcomes():
    table = Joint.from_mapping({("a", 0): 1, ("b", 1): 3}, "XY")
    belief = Joint.from_mapping({"c": 2, "b": 1, "a": 1}, "X")
    assert table.evaluate("H_q[X] - H[X | Y]", belief).bits == pytest.approx(2)
    assert H(table["X"], belief=Joint.from_mapping({"a": 1}, "X")).nats == math.inf
    with pytest.raises(InputError, match="variable of the belief 'Y'"):
        table.evaluate("H_q[X | Y]", belief)
    with pytest.raises(InputError, match="needs a belief"):
        table.evaluate("H_q[X]")
    with pytest.warns(LindleyWarning, match="belief gives probability 0"):
        narrow = table.evaluate("H_q[X | Y]", Joint.from_mapping({("a", 0): 1}, "XY"))
    assert math.isnan(narrow.nats)


def test_impossible_conditions_are_undefined_with_the_reason():
    table = Joint.from_array([[1, 0], [0, 1]], "XY")
    with pytest.warns(LindleyWarning, match="condition X=0, Y=1 has probability 0"):
        assert repr(table.evaluate("H[X | X=0, Y=1]")) == "H[X | X=0, Y=1] is undefined"
    with pytest.warns(LindleyWarning, match="infinite"):
        assert math.isnan(table.evaluate("H[X=0, Y=1] - H[X=0, Y=1]").nats)
    assert table.evaluate("H[X] + 0 H[X=0, Y=1]").bits == pytest.approx(1)


def test_quantities_add_up_and_show_themselves():
    X, Y = Joint.from_array([[1, 1], [0, 2]], ["X1", "Sky colour"]).variables
    total = 2 * H(X) - H(X, given=Y(0))
    assert repr(total) == '2 H[X1] - H[X1 | "Sky colour"=0] = 2.000000 bits'
    assert total._repr_latex_() == (
        r"$2 \mathrm{H}[X_{1}] - \mathrm{H}[X_{1} \mid \text{Sky colour}{=}\text{0}]"
        r" = 2.000000 \text{ bits}$"
    )
    assert I(X(1), Y(0)).latex("nats").endswith(r"= -\infty \text{ nats}")


def test_quantities_compare_up_to_rounding(table):
    _, X, Y, _ = table.variables
    assert I(X, Y) == H(X) + H(Y) - H([X, Y])
    assert I(X, Y(1)) != I(Y(1), X)
    assert 0 < I(X, Y) <= I(Y, X) <= I(X, Y) < H(X)
    assert not I(X, Y) > I(Y, X)
    assert not I(X, Y) < I(Y, X)


def test_the_table_does_not_change_with_the_callers_array():
    counts = np.ones((2, 2))
    X, _ = Joint.from_array(counts, "XY").variables
    counts[0] = 0
    assert H(X).bits == pytest.approx(1)


X, Y = Joint.from_array(np.ones((2, 2)), "XY").variables


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Joint.from_array([[1, 2], [-1, 3]], "XY"), r"found -1 at index \[1, 0\]"),
        (lambda: Joint.from_array([1, math.nan], "X"), "finite"),
        (lambda: Joint.from_array([0, 0], "X"), "Every weight is 0"),
        (lambda: Joint.from_array([], "X"), "empty"),
        (lambda: Joint.from_array([[1], [1, 2]], "XY"), "rectangular"),
        (lambda: Joint.from_array([[1]], "X"), "2 axes"),
        (lambda: Joint.from_array([[1]], "XX"), "used twice"),
        (lambda: Joint.from_array([1, 1], {"X": "aa"}), "2 different outcomes"),
        (lambda: Joint.from_mapping({}, "X"), "empty"),
        (lambda: Joint.from_mapping({"a": -1}, "X"), "not negative"),
        (lambda: Joint.from_samples([(1, 2), (1,)], "XY"), "one outcome for each variable"),
        (lambda: Joint.from_samples([(1,), (2,)], "X", [1]), "shape"),
        (lambda: Joint.from_frame({"X": [1], "Y": [1, 2]}), "equally long"),
        (lambda: Joint.from_frame({(0, 1): 0.5}), "from_mapping"),
        (lambda: Joint.from_frame({"X": [1], "count": [1]}, "cont"), "Did you mean 'count'"),
        (lambda: Joint.from_frame(pl.DataFrame({"X": [[1]]})), "text or numbers"),
        (lambda: X.table["x"], "Did you mean 'X'"),
        (lambda: X.table.evaluate("H[X] - 1"), "bare number"),
        (lambda: H(X) == 1, "no unit"),
        (lambda: Joint([[1, 2]], "XY"), "from_array"),
        (lambda: H(), "variables from a table"),
        (lambda: I("X", "Y"), "variables from a table"),
        (lambda: I(X), "two groups"),
        (lambda: I(*[X] * 1000), "too long"),
        (lambda: I(X, Joint.from_array([1], "Y")["Y"]), "different tables"),
        (lambda: cross_entropy([1, 1], [[1], [1]]), "shape"),
        (lambda: stirling_bound(3, 4), "0 ≤ r ≤ n"),
        (lambda: stirling_bound(3, 1, 1.5), "from 0 to 1"),
    ],
)
def test_bad_input_gets_a_message(call, message):
    with pytest.raises(InputError, match=message):
        call()

import pytest

import lindley
from lindley.exact import Joint


def test_eq_21_is_refuted_as_printed_and_stands_corrected(cli):
    printed = cli("check", "I[X1, X2; y] == I[X1; y] + I[X1; y | X2]")
    assert printed.out.startswith("False: I[X1, X2; Y=0] == I[X1; Y=0] + I[X1; Y=0 | X2]\n")
    assert "X1  X2  Y  count" in printed.out
    corrected = cli("check", "I[X1, X2; y] == I[X1; y] + I[X2; y | X1]")
    assert "no counter-example" in corrected.out
    assert "no proof" in corrected.out
    assert printed.code == corrected.code == 0


@pytest.mark.parametrize(
    "claim",
    [
        "I[X; Y=1] == I[Y=1; X]",
        "H[y | X] = H[X, y] - H[X]",
        "I[y1, y2; X] == I[y1; X] + I[y2; X | y1]",
        "H[X | Sky=grey] ≤ H[X]",
        "I[X; Y; z] == I[z; X; Y]",
        "I[x; y | Z] == I[y; x | Z]",
        "I[X; Y | Z] <= I[X; Y]",
        "I_q[X; Y] <= I[X; Y]",
        "H[X, Y] < H[X] + H[Y]",
        "1e-15 H[X] == 1e-15 H[Y]",
        "I[A; B] <= I[A; B | C] + I[A; B | D] + I[C; D]",  # Ingleton's inequality
    ],
)
def test_a_counter_example_can_be_verified(claim):
    found = lindley.check(claim).counter_example
    left, relation, right = found.comparison
    belief = found.belief_counts and Joint.from_mapping(found.belief_counts, found.names)
    a, b = (found.table.evaluate(side, belief).bits for side in (left, right))
    assert (a, b) == pytest.approx((found.left, found.right))
    assert not {"==": a == pytest.approx(b, abs=0), "<=": a <= b, "<": a < b - 1e-12}[relation]
    assert len(found.counts) <= 6


@pytest.mark.parametrize(
    "claim",
    [
        "0 <= I(X; Y) <= H(X)",
        "I[y; X | Z] >= 0",
        "H[X, y] == H[y] + H[X | y]",
        "I[X; Y; z] == I[Y; X; z]",
        "H_q[X | y] >= H[X | y]",
        "1e9 I[X; Y] == 1e9 (H[X] + H[Y] - H[X, Y])",
        "2 I[C; D] <= I[A; B] + I[A; C, D] + 3 I[C; D | A] + I[C; D | B]",  # Zhang and Yeung's
    ],
)
def test_nothing_is_found_against_a_truth(claim):
    verdict = lindley.check(claim, tables=300)
    assert not verdict.refuted
    assert 200 < verdict.n_tables <= 300


def test_the_link_of_a_chain_that_fails_is_named():
    found = lindley.check("0 <= H[X | Y] <= I[X; Y] <= H[X]").counter_example
    assert str(found.comparison) == "H[X | Y] <= I[X; Y]"


def test_a_small_letter_is_not_an_outcome_already_named():
    assert lindley.check("H[y] == H[Y=0]").refuted


def test_numbers_are_in_the_unit():
    assert lindley.check("H[X] <= 2.1").refuted
    assert not lindley.check("H[X] <= 2.1", unit="nats").refuted


def test_the_seed_fixes_the_result():
    assert lindley.check("I[X; Y; Z] >= 0", seed=3) == lindley.check("I[X; Y; Z] >= 0", seed=3)


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("I[X; Y]", "column 8: expected a relation"),
        ("1 == 1", "0 variables"),
        ("H[A, B, C, D, E, F, G, J, K, L, M, N, O] >= 0", "13 variables"),
        ("H[X | Y=1, Y=2] >= 0", "undefined on all"),
    ],
)
def test_a_bad_claim_exits_with_a_message(claim, message, cli):
    run = cli("check", claim, "--tables", 50)
    assert run.code == 2
    assert message in run.err

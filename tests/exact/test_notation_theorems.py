"""The definitions and lemmas of Kirsch & Gal 2021, on random tables over W, X, Y, Z."""

import itertools
import math

import numpy as np
import pytest

from lindley.exact import (
    H,
    Hypotheses,
    I,
    Joint,
    cross_entropy,
    information_content,
    kl_divergence,
    stirling_bound,
)


def same(left, right):
    return getattr(left, "nats", left) == pytest.approx(getattr(right, "nats", right), abs=1e-12)


def mean(quantity, *over, given=()):
    """The mean of `quantity(*outcomes)` over p(over | given)."""
    total = 0.0
    for outcomes in itertools.product(*([each(o) for o in each.outcomes] for each in over)):
        chance = math.exp(-H(*outcomes, given=given).nats)
        total += chance * quantity(*outcomes).nats if chance else 0
    return total


@pytest.fixture
def p(table):
    """p(x, y), p(x) and p(x | Y=1)."""
    joint = table.to_array("X", "Y")
    return joint, joint.sum(axis=1), joint[:, 1] / joint[:, 1].sum()


def test_content_cross_entropy_and_kl(table, p, rng):
    _, px, _ = p
    q = rng.random(len(px))
    assert information_content(px) == pytest.approx(-np.log(px))
    assert same(cross_entropy(px, q), -px @ np.log(q))
    assert same(cross_entropy(px, px), H(table["X"]))
    assert same(kl_divergence(px, q), cross_entropy(px, q) - cross_entropy(px, px))


def test_zero_probabilities():
    assert information_content(0) == math.inf
    assert cross_entropy([1, 0], [1, 0]) == kl_divergence([1, 0], [1, 0]) == 0
    assert cross_entropy([1, 1], [1, 0]) == kl_divergence([1, 1], [1, 0]) == math.inf


def test_a_belief_changes_the_logarithm_but_not_the_weights(table, p, rng):
    joint, px, given_y = p
    q = rng.dirichlet(np.ones(joint.size)).reshape(joint.shape)
    belief, X, Y = Joint.from_array(q.T, "YX"), table["X"], table["Y"]
    assert same(H(X, belief=belief), cross_entropy(px, q.sum(axis=1)))
    assert same(H(X, given=Y(1), belief=belief), cross_entropy(given_y, q[:, 1] / q[:, 1].sum()))
    assert same(H(X, Y(1), belief=belief), cross_entropy(given_y, q[:, 1]))
    assert same(H(Y(1), given=X, belief=belief), cross_entropy(given_y, q[:, 1] / q.sum(axis=1)))
    assert same(H(X, given=Y, belief=belief), cross_entropy(joint, q / q.sum(axis=0)))
    assert same(I(X, Y(1), belief=table), I(X, Y(1)))
    assert same(I(*table.variables, belief=table), I(*table.variables))


def test_scaling_q_shifts_cross_entropy_and_kl(p, rng):
    _, px, _ = p
    q, scale = rng.random(len(px)), rng.gamma(2)
    assert same(cross_entropy(px, scale * q), cross_entropy(px, q) - math.log(scale))
    assert same(kl_divergence(px, scale * q), kl_divergence(px, q) - math.log(scale))


def test_kl_is_at_least_minus_log_of_the_total(p, rng):
    _, px, _ = p
    q = 3 * rng.random(len(px))
    assert kl_divergence(px, q) > -math.log(q.sum())
    assert same(kl_divergence(px, q.sum() * px), -math.log(q.sum()))


def test_conditional_entropy(table):
    _, X, Y, _ = table.variables
    assert same(H(X, given=Y), mean(lambda x, y: H(x, given=y), X, Y))
    assert same(H(X, given=Y), H(X, Y) - H(Y))


def test_entropy_with_outcomes_matches_its_definition(counts, table):
    """Every way to use four variables: free or fixed, on either side of the bar, or not at all."""
    joint = counts / counts.sum()

    def marginal(axes):
        return joint.sum(axis=tuple(set(range(4)) - set(axes)), keepdims=True)

    for roles in list(itertools.product("AaBb-", repeat=4))[::3]:
        left, right = ([i for i, r in enumerate(roles) if r in side] for side in ("Aa", "Bb"))
        if left:
            event = tuple(slice(1) if role in "ab" else slice(None) for role in roles)
            both, condition = marginal(left + right)[event], marginal(right)[event]
            ratio = np.divide(both, condition, out=np.ones_like(both), where=both > 0)
            terms = [v(0) if r in "ab" else v for v, r in zip(table.variables, roles, strict=True)]
            found = H(*(terms[i] for i in left), given=[terms[i] for i in right])
            assert same(found, -(both * np.log(ratio)).sum() / both.sum()), roles
            assert found.nats >= 0


def test_joint_entropy_with_an_outcome(table, p):
    (_, px, given_y), (_, X, Y, _) = p, table.variables
    assert same(H(X, Y(1)), H(Y(1)) + H(X, given=Y(1)))
    assert same(H(Y(1), given=X), H(X, Y(1)).nats - cross_entropy(given_y, px))


def test_mutual_information(table, p):
    (joint, px, _), (_, X, Y, _) = p, table.variables
    assert same(I(X, Y), kl_divergence(joint, np.outer(px, joint.sum(axis=0))))
    assert 0 <= I(X, Y).nats <= min(H(X).nats, H(Y).nats)
    assert same(I(X(0), Y(1)), math.log(joint[0, 1] / px[0] / joint[:, 1].sum()))
    assert I(X(0), Y(1)).nats <= min(H(X(0)).nats, H(Y(1)).nats)


def test_gain_and_surprise(table, p):
    (_, px, given_y), (_, X, Y, Z) = p, table.variables
    gain, surprise = I(X, Y(1)), I(Y(1), X)
    assert same(gain, cross_entropy(px, px) - cross_entropy(given_y, given_y))
    assert same(surprise, kl_divergence(given_y, px))
    assert same(surprise, mean(lambda x: I(x, Y(1)), X, given=Y(1)))
    assert same(gain - surprise, H(X).nats - cross_entropy(given_y, px))
    assert gain.nats <= H(X).nats
    assert 0 <= surprise.nats <= H(Y(1)).nats
    conditional = I(Y(1), X, given=Z)
    assert same(conditional, mean(lambda z: I(Y(1), X, given=z), Z, given=Y(1)))
    assert conditional.nats >= 0


def test_gain_equals_surprise_for_a_uniform_variable(p):
    joint, px, _ = p
    X, Y = Joint.from_array(joint / px[:, None], "XY").variables
    assert same(I(X, Y(1)), I(Y(1), X))


def test_chaining_outcomes(table):
    _, X, Y, Z = table.variables
    y1, y2 = Y(1), Z(0)
    assert same(I(X, [y1, y2]), I(X, y1) + I(X, y2, given=y1))
    first = mean(lambda x: I(y1, x), X, given=[y1, y2])
    assert same(I([y1, y2], X), first + I(y2, X, given=y1).nats)


def test_chaining_variables(table):
    X1, X2, Y, _ = table.variables
    assert same(I([X1, X2], Y(1)), I(X1, Y(1)) + I(X2, Y(1), given=X1))
    assert same(I(Y(1), [X1, X2]), I(Y(1), X1) + I(Y(1), X2, given=X1))


def test_averaging_frees_an_outcome(table):
    W, X, Y, Z = table.variables
    for quantity in (
        lambda y: H(X, y),
        lambda y: H(X, given=y),
        lambda y: H(y, given=X),
        lambda y: I(X, y),
        lambda y: I(y, X),
        lambda y: I([W, y], X, Z),
    ):
        assert same(mean(quantity, Y), quantity(Y))
    assert same(mean(I, X, Y), I(X, Y))
    assert same(mean(lambda x, z: I(x, Y, given=[W, z]), X, Z), I(X, Y, given=[W, Z]))


def test_order_of_groups(table):
    W, X, Y, Z = table.variables
    assert same(I(W, X, Y(1), Z), I(W, X, Y(1)) - I(W, X, Y(1), given=Z))
    for later in itertools.permutations([X, Y(1), Z]):
        assert same(I(W(0), *later), I(W(0), X, Y(1), Z))
    for order in itertools.permutations([X, Y, Z]):
        assert same(I(*order, given=W), I(X, Y, Z, given=W))
        assert same(I(*(v(1) for v in order), given=W(0)), I(X(1), Y(1), Z(1), given=W(0)))
    assert same(I(X, Y, Z(0)), I(Y, X, Z(0)))


def test_what_is_no_identity(oracle):
    X, Y, Z = Joint.from_array(oracle["joint_tables"]["tables"][1]["counts"], "XYZ").variables
    x, y, z = X(0), Y(1), Z(0)
    for left, right in [
        (H(y, given=X), (H(X, y) - H(X)).nats),
        (I([y, z], X), (I(y, X) + I(z, X, given=y)).nats),
        (I([X, Z], y), (I(X, y) + I(X, y, given=Z)).nats),
        (I(X, y), I(y, X).nats),
        (I(X, Y, z), I(z, X, Y).nats),
        (I(X, y, given=Z), mean(lambda z: I(X, y, given=z), Z, given=y)),
        (I(x, y, given=Z), I(y, x, given=Z).nats),
        (I(x, y, given=Z), mean(lambda z: I(x, y, given=z), Z, given=[x, y])),
    ]:
        assert abs(left.nats - right) > 1e-4, left
    assert I(X, Y, Z).nats < 0
    X, Y = Joint.from_array([[6, 1], [0, 1]], "XY").variables
    assert H(X, given=Y(1)).nats > H(X).nats


@pytest.mark.parametrize("rate", [0.2, 0.5, 0.9])
def test_stirling_bound_is_an_entropy_of_bits(rate):
    n = 6
    chances = {
        (bits, sum(bits)): rate ** sum(bits) * (1 - rate) ** (n - sum(bits))
        for bits in itertools.product((0, 1), repeat=n)
    }
    B, R = Joint.from_mapping({(str(b), r): p for (b, r), p in chances.items()}, "BR").variables
    for r in range(n + 1):
        found = stirling_bound(n, r, rate)
        assert found == pytest.approx(
            (H(B, given=R(r)).nats, H(B, R(r)).nats, H(R(r)).nats), abs=1e-12
        )
        assert stirling_bound(n, r).bound <= found.bound
    assert H(R).nats <= math.log(n + 1)


@pytest.mark.parametrize("n", [2, 3, 17, 1000, 10**12])
def test_stirling_error_is_bounded_at_the_best_rate(n):
    for r in {1, max(1, n // 3), n // 2, n - 1}:
        variance, error = r * (n - r) / n, stirling_bound(n, r).error
        assert math.log(2 * math.pi * variance) / 2 - 1e-9 <= error
        assert error <= math.log(8 * variance) / 2 + 1e-12 <= math.log(n) + 1e-12


def test_stirling_error_is_not_bounded_at_other_rates():
    assert stirling_bound(10, 0, 0.5).error > math.log(10)
    assert stirling_bound(5000, 0, 0.5).error == pytest.approx(5000 * math.log(2))
    assert stirling_bound(5, 2, 0).error == math.inf
    assert H(*Joint.from_array([1, 2, 1], "R").variables).nats > math.log(2)


def test_variational_identity(rng):
    prior = Hypotheses(rng.random((5, 3)), rng.random(5))
    data, q = np.array([2, 0, 3]), rng.dirichlet(np.ones(5))
    expected_loss = q @ (information_content(prior.likelihoods) @ data)
    right = expected_loss + kl_divergence(q, prior.weights) - prior.code_length(data)
    assert same(kl_divergence(q, prior.after(data).weights), right)


def test_bald_is_the_mean_of_gain_and_of_surprise(table):
    K, Y1, Y2, _ = table.variables
    assert same(mean(lambda a, b: I(K, [a, b]), Y1, Y2), I(K, [Y1, Y2]))
    assert same(mean(lambda a, b: I([a, b], K), Y1, Y2), I(K, [Y1, Y2]))


def test_batchbald_is_submodular_and_batchcsd_adds_gains(rng):
    for _ in range(20):
        cells = np.einsum("ka,kb,kc->kabc", *rng.dirichlet(np.ones(3), size=(3, 4)))
        K, A, B, C = Joint.from_array(cells, "KABC").variables
        assert 0 <= (I(K, [A, B, C]) - I(K, [A, B])).nats <= (I(K, [A, C]) - I(K, A)).nats
        assert same(I(A(0), K), math.log(4) - H(K, given=A(0)).nats)
        assert same(I([A(0), B(1)], K) - I(A(0), K), I(K, B(1), given=A(0)))

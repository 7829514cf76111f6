"""Whether a count in new rows is more than training leads one to expect."""

from scipy.special import betainc


def chance_of_so_many(count: int, n: int, share: float, n_training: int) -> float:
    """That at least `count` of `n` rows have a trait, whose `share` was found in `n_training`.

    It is a binomial tail, with fewer trials to allow for the error in that share.
    """
    worth = (n_training + 1) / (n_training + 1 + n)
    return float(betainc(worth * count, worth * (n - count) + 1, share)) if count else 1.0

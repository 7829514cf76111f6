"""F1 over whole entities, for BIO tags, as CoNLL's script and seqeval count it."""

from collections.abc import Sequence

import numpy as np

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.items import BIO_TAG


def are_entity_tags(classes: Sequence[str]) -> bool:
    """Whether these classes mark the spans of entities."""
    return all(map(BIO_TAG.fullmatch, classes)) and any(tag[0] in "BI" for tag in classes)


def pointwise_entity_f1(
    guesses: Ints, labels: Ints, classes: Sequence[str], is_first: Bools
) -> Floats:
    """`[word]`: values whose mean is the F1, and whose spread gives its interval (delta method).

    An entity is a hit if its type and both its ends are right. `is_first` marks the words that do
    not continue a sentence.
    """
    actual, guessed = (_entities(each, classes, is_first) for each in (labels, guesses))
    counts = (actual > 0).astype(float) + (guessed > 0)
    if not counts.any():
        return np.full(len(labels), np.nan)
    hits = 2.0 * ((actual > 0) & (actual == guessed))
    f1 = hits.sum() / counts.sum()
    return np.asarray(f1 + (hits - f1 * counts) / counts.mean())


def _entities(tags: Ints, classes: Sequence[str], is_first: Bools) -> Ints:
    """`[word]`: 0, or where an entity starts, a number that tells its type and its end."""

    def has_role(letters: str) -> Bools:
        return np.array([name[0] in letters for name in classes])[tags]

    types = np.unique([name[2:] for name in classes], return_inverse=True)[1][tags]
    is_inside = ~has_role("O")
    is_new = is_first | has_role("BSU") | np.roll(has_role("OESLU"), 1)
    is_new |= types != np.roll(types, 1)
    starts, ends = is_inside & is_new, is_inside & np.roll(is_new | ~is_inside, -1)
    entities = np.zeros(len(tags), np.int64)
    entities[starts] = (np.flatnonzero(ends) + 1) * len(classes) + types[starts]
    return entities

"""A set of tags as text, and the belief about tags of an agent that sees no inputs."""

import json
import re
from collections.abc import Iterable

import numpy as np
from scipy.special import betaln, softmax

from lindley.core.arrays import Bools, Floats, Ints, sums_by
from lindley.core.errors import InputError

# A `#` that ends a word, as in C#, belongs to it.
_SEPARATOR = re.compile(r"[;|,]|#(?=\w)")
_QUOTED_OR_BARE = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,'"][^,]*)""")
# The logarithms of a Beta prior's two pseudo-counts are normal about 0, the uniform prior. This
# deviation lets tags be as rare as one in a thousand, and the grid covers five of them.
_DEVIATION = 1.5
_LOG_PSEUDO_COUNTS = _DEVIATION * (np.indices((41, 41)).reshape(2, -1) / 4 - 5)


def tags_in(text: str) -> tuple[str, ...]:
    """The sorted, distinct tags of a list in brackets, or of a cell such as `a;b` or `a#b`."""
    text = text.strip()
    if not (text.startswith("[") and text.endswith("]")):
        found = _SEPARATOR.split(text)
    else:
        try:
            found = json.loads(text)
        except ValueError:  # pandas writes a list as Python does, and people leave out the quotes.
            found = ["".join(each) for each in _QUOTED_OR_BARE.findall(text[1:-1])]
    if any(isinstance(tag, list | dict) for tag in found):
        raise InputError(f"The label {text[:60]!r} is nested. Give a flat list of tags.")
    return tuple(sorted({str(tag).strip() for tag in found if tag is not None} - {""}))


def tag_list(tags: Iterable[str]) -> str:
    """The one spelling of a set of tags: a sorted JSON list."""
    return json.dumps(sorted(set(tags)), ensure_ascii=False)


def marginal_log_odds(seen: Bools) -> Floats:
    """Each tag's log-odds after the labels `seen`, `[example, tag]`."""
    a, b = _shared_prior(seen)
    return np.asarray(np.log((seen.sum(axis=0) + a) / ((~seen).sum(axis=0) + b)))


def left_out_log_odds(labels: Bools, blocks: Ints, seen: Bools) -> Floats:
    """`[example, tag]`, the same after the labels that are `seen` outside each example's block."""
    counts = []
    for outcome, prior in zip((labels, ~labels), _shared_prior(labels[seen]), strict=True):
        inside = sums_by(blocks, (outcome & seen[:, None]).astype(np.float64))
        counts.append(inside.sum(axis=0) - inside[blocks] + prior)
    return np.asarray(np.log(counts[0] / counts[1]))


def _shared_prior(seen: Bools) -> Floats:
    """The pseudo-counts of the Beta prior that all tags share, as their frequencies have it.

    So a tag with few examples is expected to be about as rare as the others.
    """
    counts, n_tags = np.unique(seen.sum(axis=0), return_counts=True)
    a, b = np.exp(_LOG_PSEUDO_COUNTS)[:, :, None]
    evidence = (betaln(a + counts, b + len(seen) - counts) - betaln(a, b)) @ n_tags
    log_prior = -np.square(_LOG_PSEUDO_COUNTS / _DEVIATION).sum(axis=0) / 2
    return np.asarray(np.exp(_LOG_PSEUDO_COUNTS @ softmax(evidence + log_prior)))


def log_likelihoods(log_odds: Floats, labels: Bools) -> Floats:
    """`[example, tag]`, the log-probability of each tag's being present or absent, as it is."""
    return np.asarray(-np.logaddexp(0, np.where(labels, -log_odds, log_odds)))

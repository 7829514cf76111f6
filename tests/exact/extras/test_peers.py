import numpy as np
import pytest

import lindley
from lindley.exact import H, I, Joint, cross_entropy, kl_divergence

dit = pytest.importorskip("dit")
pd = pytest.importorskip("pandas")
pytestmark = pytest.mark.extra


def in_dit(counts):
    cells = [tuple(cell) for cell in np.argwhere(counts).tolist()]
    return dit.Distribution(cells, [counts[cell] / counts.sum() for cell in cells])


def test_shannon_quantities_agree_with_dit(counts, table, rng):
    peer, (W, X, Y, Z), of = in_dit(counts), table.variables, dit.multivariate
    for ours, theirs in [
        (H(W, X, Y, Z), of.entropy(peer)),
        (H(X, W, given=Z), of.entropy(peer, [1, 0], [3])),
        (I([W, X], Y), of.coinformation(peer, [[0, 1], [2]])),
        (I(W, Z, given=[X, Y]), of.coinformation(peer, [[0], [3]], [1, 2])),
        (I(W, X, Y, given=Z), of.coinformation(peer, [[0], [1], [2]], [3])),
        (I(W, X, Y, Z), of.coinformation(peer)),
        (I(W, X, given=Z(1)), of.coinformation(in_dit(counts[..., 1]), [[0], [1]])),
    ]:
        assert ours.bits == pytest.approx(theirs, abs=1e-7), ours

    p, q = table.to_array("X", "Y"), rng.dirichlet(np.ones(counts[0, ..., 0].size))
    pair = in_dit(p), in_dit(q.reshape(p.shape))
    assert cross_entropy(p.ravel(), q) / np.log(2) == pytest.approx(
        dit.divergences.cross_entropy(*pair)
    )
    theirs = dit.divergences.kullback_leibler_divergence(*pair)
    assert kl_divergence(p.ravel(), q) / np.log(2) == pytest.approx(theirs)


@pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")
@pytest.mark.parametrize("dtype", ["Int64", "float64", "category", "string", "object"])
def test_pandas_frames_with_missing_values(dtype):
    frame = pd.DataFrame({"X": pd.Series([1, 1, 2, None], dtype=dtype), 0: [1, 1, 4, 2]})
    for text, bits in [("H[X=1]", 2), ('H[X=""]', 2), ("H[X]", 1.5)]:
        assert Joint.from_frame(frame, weight="0").evaluate(text).bits == pytest.approx(bits)
        assert lindley.info(frame, text, weight="0")[text] == pytest.approx(bits)

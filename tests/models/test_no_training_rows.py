"""A model file is searched for the rows, cells and labels that it was fitted on."""

import json
import zipfile

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import lindley
from lindley.agents.gp._copies import signatures
from lindley.agents.gp._pool import on_sphere

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

N_ROWS, WIDTH = 200, 12
AGENTS = {
    "gp": lindley.GP(),
    "gp-beyond": lindley.GP(exact_limit=30),
    "linear": lindley.Linear(),
    "linear-beyond": lindley.Linear(exact_limit=30, n_landmarks=8),
}


def contents(path):
    """The file's arrays, and the numbers of its description as one more."""
    numbers = []
    with zipfile.ZipFile(path) as archive, np.load(path) as arrays:
        json.loads(archive.read("model.json"), parse_float=lambda text: numbers.append(float(text)))
        stored = [arrays[name] for name in arrays if name != "model.json"]
    return [*stored, np.array(numbers)]


def vectors_in(arrays, width):
    """Every slice of that length, along any axis."""
    found = [np.zeros((0, width))]
    for array in arrays:
        axes = np.flatnonzero(np.array(array.shape) == width)
        found += [np.moveaxis(array, axis, -1).reshape(-1, width) for axis in axes]
    return np.vstack(found)


@pytest.mark.parametrize("n_labels", [60, N_ROWS], ids=["with a pool", "all labelled"])
@pytest.mark.parametrize("task", ["class", "number"])
@pytest.mark.parametrize("agent", AGENTS.values(), ids=AGENTS)
def test_a_saved_model_holds_no_row_cell_label_or_hash(agent, task, n_labels, rng, tmp_path):
    inputs = rng.normal(size=(N_ROWS, WIDTH)).astype(np.float32)
    inputs[0] *= 3  # No row is near it, and it is alone in its class.
    inputs[20:50] = inputs[10:20].repeat(3, axis=0)  # Four copies are too few to be stored.
    numbers = np.exp(inputs[:, 0] + 0.3 * rng.normal(size=N_ROWS))
    classes = np.r_[["rare"], np.where(numbers[1:] > 1, "high", "low")]
    labels = (classes if task == "class" else numbers).tolist()[:n_labels]
    path, data = tmp_path / "model.lindley", (inputs, labels + [None] * (N_ROWS - n_labels))
    model = lindley.fit(data, agent=agent, label_type=task, out=path, progress=False)

    arrays, belief = contents(path), getattr(model._belief, "belief", model._belief)
    vectors = lindley.embed(inputs, progress=False).arrays["x"]
    scaled = belief.view.scaling(vectors)
    for rows in (inputs, vectors, scaled, on_sphere(scaled)):
        distances = cdist(rows, vectors_in(arrays, rows.shape[1]))
        assert (0.05 * np.linalg.norm(rows, axis=1) < distances.T).all()
    whole = np.concatenate([each.ravel() for each in arrays if each.dtype.kind in "iu"] or [[]])
    assert not np.isin(signatures(scaled), whole).any()
    stored = np.concatenate([each.ravel() for each in arrays if each.dtype.kind == "f"])
    assert not np.isin(np.r_[inputs, vectors], stored).any()
    if task == "number":
        knots = belief.centre + belief.scale * belief.marginal.knots
        assert not np.isclose(knots[:, None], numbers, rtol=1e-9).any()
    assert np.array_equal(lindley.load_model(path).predict(inputs), model.predict(inputs))


def test_an_input_that_five_rows_share_is_still_looked_up(rng):
    words, tags = rng.normal(size=(60, 4)), rng.integers(6, size=60)
    agent = lindley.GP().adapt(words.repeat(6, axis=0), rng).private()
    belief = agent.observe(lindley.Examples.of(words.repeat(6, axis=0), tags.repeat(6)), rng)
    assert (np.exp(belief.log_predictive(words))[np.arange(60), tags] > 0.8).all()

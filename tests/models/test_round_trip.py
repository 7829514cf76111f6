"""A saved model predicts as it did, in a new process, with its data and the cache gone."""

import shutil
import warnings

import numpy as np
import pytest
from saved_models import probabilities_elsewhere

import lindley

REPRESENTATIONS = {
    "array": ["raw", "pca:1", "random:4"],
    "pixels": ["raw", "edges"],
    "numbers": ["raw", "pca:2"],
    "mixed": ["raw", "pca:3", "random:4"],
    "texts": ["tfidf", "pca:4", "random:16", "vectors"],
    "images": ["raw", "edges", "pca:4", "random:4"],
    "treebank": ["tfidf", "random:16", "vectors"],
    "arcs": ["random:16"],
}
AGENTS = {
    "gp-exact": lindley.GP(),
    "gp-beyond": lindley.GP(exact_limit=20, n_landmarks=16),
    "linear-exact": lindley.Linear(),
    "linear-beyond": lindley.Linear(exact_limit=20, n_landmarks=16),
}
CASES = [
    (kind, spec, agent)
    for kind, specs in REPRESENTATIONS.items()
    for spec in specs
    for agent in AGENTS
    if agent == "gp-exact" or (kind in ("array", "texts") and spec == specs[0])
]


@pytest.fixture(scope="module")
def before_and_after(tmp_path_factory, write_data, write_word_vectors):
    folder, before, cases = tmp_path_factory.mktemp("models"), {}, {}
    vectors, doomed = write_word_vectors(folder / "words.vec"), folder / "doomed"
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        warnings.simplefilter("ignore", lindley.LindleyWarning)
        patch.setenv("LINDLEY_CACHE", str(doomed / "cache"))
        files = {
            kind: [
                write_data(kind.replace("arcs", "treebank"), place / kind, n, seed=n)
                for place, n in ((doomed, 45), (folder, 12))
            ]
            for kind in REPRESENTATIONS
        }
        for number, case in enumerate(CASES):
            (kind, spec, agent), path = case, folder / f"{number}.lindley"
            options = {"task": "deprel"} if kind == "arcs" else {}
            training, new = files[kind]
            rep = vectors if spec == "vectors" else spec
            model = lindley.fit(training, rep=rep, agent=AGENTS[agent], progress=False, **options)
            truth = lindley.load(new, **options)
            before[case] = model.predict_proba(new), truth.labels
            model.save(path)
            cases[case] = path, new
    shutil.rmtree(doomed)
    return before, probabilities_elsewhere(cases, tmp_path_factory.mktemp("elsewhere"))


@pytest.mark.parametrize("case", CASES, ids="-".join)
def test_a_saved_model_gives_the_probabilities_that_it_gave(before_and_after, case):
    (expected, labels), found = (each[case] for each in before_and_after)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-6)
    np.testing.assert_allclose(found.sum(axis=1), 1, rtol=0, atol=1e-12)
    if case[1] != "random:4":  # Vectors drawn for whole rows say nothing of new ones.
        assert (found.argmax(axis=1) == labels).mean() > 0.55

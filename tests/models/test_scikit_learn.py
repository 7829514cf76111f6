import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_iris
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import lindley
from lindley import AgentClassifier, AgentRegressor, Examples, InputError
from lindley.agents import GP, Linear

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")


@pytest.fixture
def frame(rng):
    """Only `home` and `size` tell of the labels `kind` and `weight`."""
    pd = pytest.importorskip("pandas")
    home, size = rng.choice(["nest", "reef"], 120), rng.normal(size=120)
    noise = np.where(rng.random(120) < 0.1, np.nan, rng.normal(size=120))
    kind, weight = np.where(home == "nest", "bird", "fish"), 3 * size + (home == "nest")
    return pd.DataFrame(
        {"noise": noise, "home": home, "size": size, "kind": kind, "weight": weight}
    )


@pytest.mark.parametrize("estimator", [AgentClassifier(), AgentRegressor("linear")])
def test_scikit_learns_estimator_checks(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.filterwarnings("error")
def test_cross_validation_and_grid_search():
    inputs, labels = load_iris(return_X_y=True)
    assert cross_val_score(AgentClassifier(), inputs, labels, cv=3).mean() > 0.9
    grid = {"agent": [Linear(), "gp"]}
    search = GridSearchCV(AgentClassifier(), grid, scoring="neg_log_loss", cv=3)
    assert search.fit(inputs, labels).best_score_ > -0.3


def test_a_pipeline_from_texts_to_named_classes():
    texts = [f"{word} number {n}" for n in range(8) for word in ("owl hoots", "mouse squeaks")]
    pipeline = make_pipeline(TfidfVectorizer(), AgentClassifier("linear"))
    pipeline.fit(texts, ["bird", "mammal"] * 8)
    assert list(pipeline.predict(["a mouse", "an owl"])) == ["mammal", "bird"]


def test_it_predicts_the_agents_belief_and_passes_on_groups(rng):
    inputs, labels = load_iris(return_X_y=True)
    groups = np.arange(150) // 10
    belief = GP().observe(Examples.of(inputs, labels, groups), rng)
    found = AgentClassifier().fit(inputs, labels, groups).predict_proba(inputs)
    assert found == pytest.approx(np.exp(belief.log_predictive(inputs)), abs=1e-3)


def test_an_unknown_agent_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'linear'"):
        AgentClassifier("liner").fit([[0], [1]], [0, 1])


@pytest.mark.parametrize(
    "form", [lambda x: x, np.asarray, lambda x: pl.DataFrame(x.to_dict("list"))]
)
def test_words_and_blanks_in_a_table(frame, form):
    inputs = form(frame[["noise", "home", "size"]])
    assert cross_val_score(AgentClassifier(), inputs, frame["kind"], cv=2).min() > 0.95
    assert cross_val_score(AgentRegressor(), inputs, frame["weight"], cv=2).min() > 0.95


def test_a_blank_among_numbers_in_training_or_only_later(frame):
    inputs, labels = frame[["noise", "size"]].to_numpy(), frame["size"] > 0
    for seen in (inputs, np.nan_to_num(inputs)):
        assert AgentClassifier().fit(seen, labels).score(inputs, labels) > 0.95


def test_texts_and_a_search_over_representations():
    texts = [f"{word} number {n}" for n in range(8) for word in ("owl hoots", "mouse squeaks")]
    grid = {"rep": [lambda texts: np.ones((len(texts), 2)), "tfidf"]}
    search = GridSearchCV(AgentClassifier("linear"), grid, cv=2).fit(texts, ["bird", "mammal"] * 8)
    assert search.best_params_["rep"] == "tfidf"
    assert list(search.predict(pl.Series(["a mouse", "an owl"]))) == ["mammal", "bird"]


@pytest.mark.parametrize(
    ("label", "scoring", "best"),
    [("kind", None, 1), ("kind", "neg_log_loss", 1), ("kind", "roc_auc", 1), ("weight", None, 2)],
)
def test_a_model_in_permutation_importance(frame, label, scoring, best):
    inputs = frame[["noise", "home", "size"]]
    model = lindley.fit((inputs, frame[label]), progress=False)
    for table in (inputs, pl.DataFrame(inputs.to_dict("list"))):
        found = permutation_importance(
            model, table, frame[label], scoring=scoring, n_repeats=1, random_state=0
        )
        assert found.importances_mean.argmax() == best
    with pytest.raises(InputError, match="fitted already"):
        model.fit(inputs, frame[label])

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from lindley import Examples, InputError
from lindley.agents import GP, Linear
from lindley.agents._sklearn_classifier import AgentClassifier


def test_scikit_learns_estimator_checks():
    results = check_estimator(AgentClassifier(), on_skip=None)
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

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from lindley import Examples, InputError, LindleyWarning, selection
from lindley.agents import check_agent
from lindley.agents._sklearn_agent import SklearnAgent
from lindley.core.marginal import log_marginal
from lindley.core.protocols import Posterior

CLASSES = ("a", "never observed", "c", "d")


@pytest.fixture
def examples(rng):
    labels = rng.choice([0, 2, 3], size=80)
    return Examples(rng.normal(size=(80, 3)) + labels[:, None], labels, CLASSES)


@pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")
@pytest.mark.parametrize("bags", [None, 4])
@pytest.mark.parametrize(
    "classifier",
    [
        LogisticRegression(),
        make_pipeline(StandardScaler(), RandomForestClassifier(5)),
        KNeighborsClassifier(7),
        LinearDiscriminantAnalysis(),
        GaussianNB(),
        RidgeClassifier(),
    ],
    ids=lambda classifier: type(classifier).__name__,
)
def test_the_contract(classifier, bags):
    check_agent(SklearnAgent(classifier, bags=bags))


def test_probabilities_go_to_their_own_classes(examples, rng):
    classifier = LogisticRegression()
    belief = SklearnAgent(classifier).observe(examples, rng)
    assert not hasattr(classifier, "coef_")
    plain = classifier.fit(examples.inputs, examples.labels).predict_proba(examples.inputs)
    expected = (80 * np.insert(plain, 1, 0, axis=1) + 1) / 84
    assert np.exp(belief.log_predictive(examples.inputs)) == pytest.approx(expected)


@pytest.mark.parametrize("n", [0, 1, 2, 9, 80])
def test_ignoring_the_input_gives_exactly_the_marginal(examples, rng, n):
    belief = SklearnAgent(DummyClassifier()).observe(examples[:n], rng)
    marginal = log_marginal(examples.labels[:n], len(CLASSES))
    assert belief.log_predictive(examples.inputs[:1])[0] == pytest.approx(marginal)


def test_hard_predictions_are_believed_as_far_as_they_deserve(rng):
    inputs = rng.choice([-1.0, 1.0], size=(2000, 1))
    for accuracy in (0.5, 0.8):
        labels = (inputs[:, 0] > 0) ^ (rng.random(2000) > accuracy)
        belief = SklearnAgent(RidgeClassifier()).observe(Examples.of(inputs, labels), rng)
        assert np.exp(belief.log_predictive(inputs[:1])).max() == pytest.approx(accuracy, abs=0.03)


def test_only_a_bagged_agent_serves_methods_that_need_draws(examples, rng):
    def pick(agent):
        data = examples.inputs, examples.labels, CLASSES
        return selection.pick(agent, *data, method="bald", budget=3, rng=rng, chosen=range(20))

    tree = DecisionTreeClassifier()
    assert isinstance(SklearnAgent(tree, bags=8).observe(examples, rng), Posterior)
    assert pick(SklearnAgent(tree, bags=8)).scores.min() > 0.1
    with pytest.raises(InputError, match="point estimate"):
        pick(SklearnAgent(tree))


def test_bags_keep_groups_whole(rng):
    examples = Examples.of(np.zeros((20, 1)), [0] * 10 + [1] * 10, groups=[7] * 10 + [3] * 10)
    draws = SklearnAgent(DummyClassifier(), bags=30).observe(examples, rng).sample(30, rng)
    counts = 22 * np.exp(draws.log_likelihood(np.zeros((1, 1)))) - 1
    assert set(counts.round().ravel()) == {0, 10, 20}


def test_too_few_examples_get_a_notice_and_other_failures_an_error(examples, rng):
    with pytest.warns(LindleyWarning, match="KNeighborsClassifier failed on 6 examples"):
        belief = SklearnAgent(KNeighborsClassifier(7)).observe(examples[:6], rng)
    marginal = log_marginal(examples.labels[:6], len(CLASSES))
    assert belief.log_predictive(examples.inputs[:1])[0] == pytest.approx(marginal)
    with pytest.raises(InputError, match="Negative values"):
        SklearnAgent(MultinomialNB()).observe(examples, rng)
    with pytest.raises(InputError, match="'C' parameter"):
        SklearnAgent(LogisticRegression(C=-1)).observe(examples[:6], rng)


def test_bad_settings_get_a_message():
    for classifier in (LinearRegression(), LogisticRegression, "gp"):
        with pytest.raises(InputError, match="no scikit-learn classifier"):
            SklearnAgent(classifier)
    with pytest.raises(InputError, match="2 or more"):
        SklearnAgent(LogisticRegression(), bags=1)

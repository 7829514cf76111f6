"""Class names and other models' guesses, through every command that takes them."""

import zipfile

import numpy as np
import polars as pl
import pytest

import lindley
from lindley.agents import SklearnAgent
from lindley.core.errors import InputError
from lindley.labelling import workspace_of
from lindley.labelling.live._suggestions import Suggestions
from lindley.probing import labels_to_match

pytestmark = pytest.mark.filterwarnings("ignore::lindley.core.errors.LindleyWarning")

TOPICS = {
    "billing": ["invoice", "charge", "refund", "price", "billing"],
    "login": ["password", "locked", "account", "reset", "login"],
    "shipping": ["parcel", "late", "courier", "tracking", "shipping"],
}
CLASSES, QUIET = list(TOPICS), {"progress": False}
TEXTS = {"rep": "tfidf", **QUIET}


@pytest.fixture(scope="module")
def tickets():
    """Texts with their `truth`, and no label."""
    rng, filler = np.random.default_rng(0), ["please", "help", "today", "again", "my", "the"]
    truth = rng.choice(CLASSES, 240)
    texts = [" ".join([*rng.choice(TOPICS[each], 3), *rng.choice(filler, 3)]) for each in truth]
    return pl.DataFrame({"text": texts}), truth


@pytest.fixture(scope="module")
def guessed():
    """Numbers that say little, and guesses that are right more often where they are sure."""
    rng, n = np.random.default_rng(0), 400
    truth, confidence = rng.integers(3, size=n), rng.choice([0.6, 0.99], n)
    guess = np.where(rng.random(n) < confidence, truth, rng.integers(3, size=n))
    numbers = rng.normal(size=(n, 3)) + np.eye(3)[truth]
    table = pl.DataFrame(numbers, ["x", "y", "z"])
    names = np.array(CLASSES)
    return table.with_columns(gpt=pl.Series(names[guess]), sure=confidence), names[truth]


def labelled(table, truth, n):
    return table.with_columns(label=pl.Series([*truth[:n], *[None] * (len(truth) - n)], dtype=str))


def test_names_alone_give_a_model_that_can_be_saved(tickets, tmp_path):
    table, truth = tickets
    model = lindley.fit(table, classes=CLASSES, out=tmp_path / "m.lindley", **TEXTS)
    assert (model.summary["n_labels"], model.summary["priors"]) == (0, ["class names"])
    predicted = lindley.predict(tmp_path / "m.lindley", table, **QUIET)["predicted"]
    assert np.mean(predicted.to_numpy() == truth) > 0.95


def test_descriptions_speak_for_classes_that_are_codes(tickets, tmp_path):
    table, truth = tickets
    with pytest.raises(InputError, match="no labels"):
        lindley.fit(table, classes="0,1,2", **TEXTS)
    described = {"label": [0, 1, 2], "description": ["a refund", "my password", "a parcel"]}
    pl.DataFrame(described).write_csv(tmp_path / "classes.csv")
    model = lindley.fit(table, classes=tmp_path / "classes.csv", **TEXTS)
    assert np.mean(np.array(CLASSES)[model.predict(table)] == truth) > 0.95


def test_a_saved_prior_holds_no_cell_of_the_data(guessed, tmp_path):
    lindley.fit(labelled(*guessed, 30), prior="gpt,sure", out=tmp_path / "m.lindley", **QUIET)
    with np.load(tmp_path / "m.lindley") as arrays:
        stored = np.concatenate([arrays[each].ravel() for each in arrays if each != "model.json"])
    vectors = lindley.embed(guessed[0]["x", "y", "z"], **QUIET).arrays["x"]
    assert not np.isin(vectors, stored).any()


def test_misleading_names_do_not_overrule_guesses_before_any_label(tickets):
    table, truth = tickets
    guesses = np.roll(CLASSES, 1)[np.searchsorted(CLASSES, truth)]
    data = table.with_columns(gpt=pl.Series(guesses))
    assert np.array_equal(lindley.fit(data, prior="gpt", **TEXTS).predict(data), guesses)


def test_names_can_be_switched_off(tickets):
    with pytest.raises(InputError, match="no labels"):
        lindley.fit(tickets[0], classes=CLASSES, names=False, **TEXTS)
    assert not lindley.fit(labelled(*tickets, 20), names=False, **TEXTS).summary["priors"]


def test_a_saved_model_uses_the_column_where_rows_have_it(guessed, tmp_path):
    (table, truth), path = guessed, tmp_path / "m.lindley"
    model = lindley.fit(labelled(table[:200], truth[:200], 30), prior="gpt,sure", out=path, **QUIET)
    assert (model.summary["n_labels"], model.summary["width"]) == (30, 3)
    saved, new = lindley.load_model(path), table[200:]
    with_it, without = saved.predict(new), saved.predict(new.drop("gpt", "sure"))
    assert np.mean(with_it == truth[200:]) > 0.82 > np.mean(without == truth[200:]) > 0.5
    some = new.with_columns(gpt=pl.when(pl.int_range(200) < 100).then("gpt"))
    assert saved.predict(some).tolist() == [*with_it[:100], *without[100:]]
    renamed = lindley.predict(path, new.rename({"gpt": "llm"}), prior="llm,sure", **QUIET)
    assert renamed["predicted"].to_list() == with_it.tolist()
    assert not {"llm", "sure"} & set(renamed.columns)


def test_every_form_of_the_same_guesses_gives_the_same_model(guessed, tmp_path):
    table, truth = guessed
    data, bare = labelled(table, truth, 30), labelled(table.drop("gpt", "sure"), truth, 30)
    expected = lindley.fit(data, prior="gpt,sure", **QUIET).predict_proba(table)
    in_order = table.select(predicted="gpt", confidence="sure")
    in_order.with_row_index("row").reverse().write_csv(tmp_path / "moved.csv")
    shouted = table.select(
        predicted=pl.col("gpt").str.to_uppercase(),
        confidence=pl.format("{}%", 100 * pl.col("sure")),
    )
    probabilities = table.select(
        ((pl.col("gpt") == each) * pl.col("sure") + (1 - pl.col("sure")) / 3).alias(f"p_{each}")
        for each in CLASSES
    )
    for prior in (in_order, tmp_path / "moved.csv", shouted, probabilities):
        model = lindley.fit(bare, prior=prior, **QUIET)
        found = lindley.predict(model, bare, prior=prior, probabilities=True, **QUIET)
        np.testing.assert_allclose(found[[f"p_{each}" for each in CLASSES]], expected, atol=1e-3)


def test_one_probability_serves_two_classes(guessed):
    is_login = guessed[1] == "login"
    table = guessed[0].select("x", p_login=np.where(is_login, 0.9, 0.2))
    model = lindley.fit(table, prior="p_login", classes="login,other", **QUIET)
    assert np.array_equal(model.predict(table) == "login", is_login)


def test_unknown_answers_are_counted_named_and_not_saved(guessed, tmp_path):
    table, truth = guessed
    odd = table.with_columns(gpt=pl.Series(["unsure"] * 7 + ["Mr Quux"] + [*table["gpt"][8:]]))
    model = lindley.fit(
        labelled(odd, truth, 40), prior="gpt", ignore="sure", out=tmp_path / "m.lindley", **QUIET
    )
    assert list(model.classes) == CLASSES
    assert any("8 answer" in each and "'unsure' (7)" in each for each in model.warnings)
    assert b"Quux" not in zipfile.ZipFile(tmp_path / "m.lindley").read("model.json")


@pytest.mark.parametrize("n_labels", [0, 1])
def test_the_classes_come_from_the_prior_until_the_labels_can_show_them(guessed, n_labels):
    model = lindley.fit(labelled(*guessed, n_labels), prior="gpt,sure", **QUIET)
    assert sorted(model.classes) == CLASSES
    assert model.summary["n_labels"] == n_labels
    assert model.summary.get("estimated_accuracy") is None


def test_picks_go_to_doubtful_guesses_and_do_not_show_them(guessed):
    session = lindley.Session(guessed[0], prior="gpt,sure", **QUIET)
    picks = session.next(20).picks
    assert guessed[0]["sure"].gather(picks["row"]).mean() < 0.7
    assert not {"gpt", "sure"} & set(picks.columns)
    assert session.estimate()["n_labels"] == len(session.labels) == 0


def test_a_class_is_found_by_its_guesses_before_it_has_an_example(guessed):
    session = lindley.Session(guessed[0], prior="gpt,sure", **QUIET)
    assert np.mean(guessed[1][session.next(20, find="login").rows] == "login") > 0.9


def test_the_page_suggests_the_guess_until_the_labels_refute_it(guessed):
    table, truth = guessed
    wrong = np.roll(CLASSES, 1)[np.searchsorted(CLASSES, truth)]
    data = table.select("x", "y", "z", gpt=pl.Series(wrong))
    session = lindley.Session(data, prior="gpt", **QUIET)
    assert workspace_of(session).guesses_for(3) == {"gpt": wrong[3]}
    page = Suggestions(workspace_of(session), checks=0)
    page.follow(workspace_of(session).labels, CLASSES)
    assert np.mean([page.likeliest(row)[0] == wrong[row] for row in range(100)]) > 0.95
    for _ in range(30):
        session.record(row := page.upcoming(np.zeros(len(table), bool)), truth[row])
        page.follow(workspace_of(session).labels, ["a new class", *CLASSES])
    assert np.mean([page.likeliest(row)[0] == truth[row] for row in range(100)]) > 0.45


def test_a_prior_helps_the_audit_and_the_forecast(guessed):
    table, truth = guessed
    given = np.r_[np.roll(CLASSES, 1)[np.searchsorted(CLASSES, truth[:20])], truth[20:]]
    data, without = labelled(table, given, 300), {"ignore": "gpt,sure", **QUIET}
    found = [
        (lindley.audit(data, **options).table["row"][:20] < 20).sum()
        for options in (without, {"prior": "gpt,sure", **QUIET})
    ]
    assert found[1] >= found[0] + 4
    now = [
        lindley.forecast(labelled(table, truth, 60), **options).curves.filter(n=60)["accuracy"][0]
        for options in (without, {"prior": "gpt,sure", **QUIET})
    ]
    assert now[1] > now[0] + 0.1


def test_checks_work_on_a_model_without_labels(guessed):
    table, truth = guessed
    predictions = lindley.predict(lindley.fit(table, prior="gpt,sure", **QUIET), table, **QUIET)
    checks = lindley.estimate(predictions, budget=150).table
    answered = checks.with_columns(label=pl.Series(truth[checks["row"].to_numpy()]))
    found = lindley.estimate(predictions, labels=answered).table.filter(quantity="accuracy")
    assert (
        found["low"][0] < np.mean(predictions["predicted"].to_numpy() == truth) < found["high"][0]
    )


def test_probe_says_what_each_prior_is_worth(guessed, tmp_path):
    table, truth = guessed
    data = labelled(table.with_columns(junk=pl.col("gpt").shuffle(0)), truth, len(truth))
    options = {"sizes": [10, 100, 150], "repeats": 3, **QUIET}
    result = lindley.probe(data, prior=["gpt,sure", "junk"], out=tmp_path / "run", **options)
    plain = lindley.probe(data, ignore="gpt,sure,junk", **options)
    assert result.curves.filter(representation="raw").equals(plain.curves)
    worth = pl.read_csv(tmp_path / "run/details/priors.csv").filter(n=100)
    good, junk = worth.to_dicts()
    assert (good["prior"], good["labels"], good["bound"]) == ("gpt", 50, "lower")
    assert good["low"] > 0.3 > 0 > junk["low"]
    assert f"At 100 labels, gpt adds {good['value']:.2f} bits" in repr(result)
    assert "gpt is better there than junk" in repr(lindley.report(tmp_path / "run"))
    assert np.mean(result.model(rep="raw + gpt").predict(table) == truth) > 0.82


def test_labels_to_match_interpolates_in_the_logarithm():
    found = labels_to_match([1, 100, 10_000], np.array([0.0, 2, 4]), np.array([3.0, 1, 5]))
    assert [(each.value, each.bound) for each in found] == [(999, None), (0, None), (0, "lower")]


def test_simulate_starts_from_no_label_with_names(tickets, tmp_path):
    data, options = (
        labelled(*tickets, 240),
        {"budget": 4, "trials": 1, "method": "variance", **TEXTS},
    )
    curves = lindley.simulate(data, names=True, out=tmp_path / "run", **options).curves
    assert curves.filter(n=0)["accuracy"].min() > 0.9
    assert lindley.simulate(data, **options).curves.filter(n=1)["accuracy"].max() < 0.6


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ({}, {"prior": "gtp"}, "gtp"),
        ({}, {"prior": "gpt,sure,x"}, "repeat the flag"),
        ({}, {"prior": "missing.csv"}, "missing.csv"),
        ({}, {"prior": "gpt", "label": "gpt"}, "cannot be a prior"),
        ({}, {"prior": np.arange(400)}, "data frame"),
        ({}, {"prior": pl.DataFrame({"predicted": ["login"]})}, "1 rows"),
        ({}, {"prior": pl.DataFrame({"guess": ["login"] * 400})}, "`predicted`"),
        ({"sure": pl.col("sure").log()}, {"prior": "gpt,sure"}, "log-probability"),
        ({"sure": pl.lit("high")}, {"prior": "gpt,sure"}, "'high'"),
        ({"gpt": pl.col("gpt") + "!"}, {"prior": "gpt"}, "no guess among"),
        ({"label": pl.col("x") * 2}, {"prior": "gpt"}, "--prior needs classes"),
        ({"p_login": 0.9, "p_billing": 0.9}, {"prior": "p_login,p_billing"}, "sum to 1.8"),
    ],
)
def test_a_bad_prior_is_refused_with_its_cause(guessed, change, options, cause):
    with pytest.raises(InputError, match=cause):
        lindley.fit(labelled(*guessed, 30).with_columns(**change), **options, **QUIET)


def test_what_cannot_use_a_prior_says_so(guessed):
    from sklearn.linear_model import LogisticRegression

    data = labelled(*guessed, 400)
    with pytest.raises(InputError, match="gp or linear"):
        lindley.fit(data, prior="gpt", agent=SklearnAgent(LogisticRegression()), **QUIET)
    with pytest.raises(InputError, match="cannot read the names"):
        lindley.probe(data.drop("gpt"), names=True, **QUIET)
    with pytest.raises(InputError, match="no table"):
        lindley.fit((data["x", "y"].to_numpy(), guessed[1]), prior="gpt", **QUIET)

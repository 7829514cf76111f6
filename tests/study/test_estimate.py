import re
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lindley
from lindley import InputError, LindleyWarning

N = 600
CLASSES = np.array(["cat", "dog", "owl"])
CODES = np.random.default_rng(1).choice(3, N, p=[0.6, 0.3, 0.1])
TRUTH = pl.Series("label", CLASSES[CODES])
GUIDE = Path(__file__).parents[2] / "docs" / "guides" / "estimate.md"


@pytest.fixture
def predictions(rng):
    confidence = rng.uniform(0.5, 1, N)
    return pl.DataFrame(
        {
            "text": [f"note number {row}" for row in range(N)],
            "site": rng.choice(["north", "south"], N),
            "predicted": CLASSES[(CODES + (rng.random(N) > confidence)) % 3],
            "confidence": confidence,
        }
    )


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def answered(table, truth=TRUTH):
    return table.with_columns(label=truth.gather(table["row"]))


def labels_of(rows):
    return answered(pl.DataFrame({"row": rows}))


def checks_for(predictions, budget=100, **options):
    return answered(lindley.estimate(predictions, budget=budget, **options).table)


def figure(result, quantity, name=None, group=None):
    """`estimate, low, high`."""
    is_it = pl.col("class").eq_missing(name) & pl.col("group").eq_missing(group)
    return result.table.filter(is_it, quantity=quantity)["estimate", "low", "high"].row(0)


def holds(found, value):
    return found[1] - 1e-12 <= value <= found[2] + 1e-12


def width(found):
    return found[2] - found[1]


def test_the_two_steps_in_the_shell(cli, predictions):
    predictions.drop("confidence").write_csv("p.csv")
    assert "--labels c.csv" in cli("estimate", "p.csv", "--budget", 150, "--out", "c.csv").out
    answered(pl.read_csv("c.csv")).sort("text").write_csv("c.csv", separator=";")
    for _ in range(2):  # Earlier estimates are replaced.
        done = cli("estimate", "p.csv", "--labels", "c.csv", "--by", "Site", "--out", "e.csv")
        assert (done.code, done.err) == (0, "")
    table = pl.read_csv("e.csv")
    assert table.columns[:6] == ["quantity", "class", "group", "estimate", "low", "high"]
    assert set(table["quantity"]) == {"share", "accuracy", "precision", "recall", "f1"}
    assert table["group"].value_counts()["count"].to_list() == [13] * 3
    cats = table.filter(quantity="share", **{"class": "cat"}).row(0, named=True)
    assert cats["low"] < (TRUTH == "cat").mean() < cats["high"]
    assert cats["predicted_share"] == (predictions["predicted"] == "cat").mean()
    assert f"{100 * cats['estimate']:.1f} ({100 * cats['low']:.1f} to" in done.out


def test_with_every_row_checked_each_figure_is_exact(predictions):
    result = lindley.estimate(predictions, labels=checks_for(predictions, N), by="site")
    for group in (None, "north", "south"):
        rows = predictions.with_columns(TRUTH).filter(group is None or pl.col("site") == group)
        said, true = rows["predicted"] == "owl", rows["label"] == "owl"
        expected = {
            ("accuracy", None): (rows["predicted"] == rows["label"]).mean(),
            ("share", "owl"): true.mean(),
            ("precision", "owl"): (said & true).sum() / said.sum(),
            ("recall", "owl"): (said & true).sum() / true.sum(),
            ("f1", "owl"): 2 * (said & true).sum() / (said.sum() + true.sum()),
        }
        for key, value in expected.items():
            assert figure(result, *key, group) == pytest.approx([value] * 3), key


def test_the_intervals_cover_overall_and_in_a_group(predictions):
    owls, in_north = TRUTH == "owl", predictions["site"] == "north"
    covered = []
    for seed in range(30):
        checks = checks_for(predictions, 60, seed=seed)
        result = lindley.estimate(predictions, labels=checks, by="site")
        covered += [
            holds(figure(result, "share", "owl"), owls.mean()),
            holds(figure(result, "share", "owl", "north"), owls.filter(in_north).mean()),
            holds(figure(result, "accuracy"), (predictions["predicted"] == TRUTH).mean()),
        ]
        shares = result.table.filter(pl.col("group").is_null(), quantity="share")
        assert shares["estimate"].sum() == pytest.approx(1)
    assert np.mean(covered) >= 0.9


def test_one_sample_serves_estimate_and_certify(predictions):
    ours = checks_for(predictions)
    theirs = answered(lindley.certify(predictions, max_error=0.1, budget=100).table)
    assert ours.drop("sample").equals(theirs.drop("sample"))
    for use in (lindley.estimate, lambda *a, **k: lindley.certify(*a, max_error=0.1, **k)):
        assert use(predictions, labels=ours).table.equals(use(predictions, labels=theirs).table)


@pytest.mark.filterwarnings("ignore:.*no prediction")
def test_rows_without_a_prediction_are_checked_too(predictions):
    # The model refuses to answer on owls, so the other rows say nothing of them.
    blanked = predictions.with_columns(pl.when(TRUTH != "owl").then("predicted"))
    owls, checks = (TRUTH == "owl").mean(), checks_for(blanked, 150)
    result = lindley.estimate(blanked, labels=checks)
    assert holds(figure(result, "share", "owl"), owls)
    assert width(figure(result, "share", "owl")) < owls
    assert holds(figure(result, "accuracy"), (blanked["predicted"] == TRUTH).sum() / N)

    certified = lindley.certify(blanked, max_error=0.1, labels=checks)
    assert certified.summary["n_checks"] == (checks["label"] != "owl").sum()
    assert certified.summary["n_candidates"] == blanked["predicted"].count()

    checks = answered(lindley.certify(blanked, max_error=0.1, budget=150).table)
    with pytest.warns(LindleyWarning, match="drew no checks"):
        found = figure(lindley.estimate(blanked, labels=checks), "share", "owl")
    assert found[1] == 0
    assert holds(found, owls)


def test_a_further_sample_adds_to_the_first(predictions):
    first = checks_for(predictions, 60)
    second = checks_for(predictions, 180, labels=first)
    assert not set(first["row"]) & set(second["row"])
    few, many = (lindley.estimate(predictions, labels=each) for each in (first, [first, second]))
    assert (many.summary["n_checks"], many.summary["n_scored"]) == (240, N)
    assert width(figure(many, "accuracy")) < 0.6 * width(figure(few, "accuracy"))
    as_one = lindley.estimate(predictions, labels=pl.concat([first, second]), random=True)
    assert as_one.table.equals(many.table)


def test_checks_before_other_labels_count_only_as_labels(predictions):
    first = checks_for(predictions, 60)
    between = labels_of(np.setdiff1d(np.flatnonzero(CODES == 2), first["row"]))
    second = checks_for(predictions, 80, labels=[first, between])
    result = lindley.estimate(predictions, labels=[first, between, second])
    assert result.summary["n_checks"] == 80
    assert figure(result, "share", "owl")[1] == pytest.approx((TRUTH == "owl").mean())


def test_earlier_labels_count_in_the_shares_and_not_in_the_scores(predictions):
    is_learnt = pl.Series(CODES > 0)
    taught = predictions.with_columns(predicted=TRUTH.zip_with(is_learnt, predictions["predicted"]))
    earlier = labels_of(np.flatnonzero(is_learnt))
    checks = checks_for(taught, N - len(earlier), labels=earlier)
    result = lindley.estimate(taught, labels=[earlier, checks])
    on_the_rest = (taught["predicted"] == TRUTH).filter(~is_learnt).mean()
    assert result.summary["accuracy"] == pytest.approx(on_the_rest)
    assert figure(result, "share", "owl") == pytest.approx([(TRUTH == "owl").mean()] * 3)
    assert f"{len(earlier)} row(s)" in repr(result)


def test_labels_that_follow_the_draw_do_not_bias_it(predictions):
    checks = checks_for(predictions)
    mistakes = labels_of(np.flatnonzero(predictions["predicted"] != TRUTH)[:40])
    alone, both = (
        lindley.estimate(predictions, labels=each) for each in (checks, [checks, mistakes])
    )
    assert both.summary["accuracy"] == pytest.approx(alone.summary["accuracy"], abs=0.01)


def test_checks_that_prove_nothing_are_refused(predictions):
    checks = checks_for(predictions)
    for labels, message in (
        (labels_of(range(100)), "--random"),
        (checks.head(99), "incomplete"),
        (checks_for(predictions.with_columns(confidence=1)), "other predictions"),
    ):
        with pytest.raises(InputError, match=message):
            lindley.estimate(predictions, labels=labels)


def test_a_uniform_selection_is_a_random_sample_and_picks_are_not(predictions):
    pool, quiet = predictions.select("text"), {"rep": "random:8", "progress": False}
    picks = answered(lindley.select(pool, budget=20, **quiet).picks)
    sample = answered(
        lindley.select(pool, budget=90, method="uniform", labels=picks, **quiet).picks
    )
    result = lindley.estimate(predictions, labels=[picks, sample], random=True)
    assert (result.summary["n_checks"], result.summary["n_scored"]) == (90, N - 20)
    assert holds(figure(result, "share", "cat"), (TRUTH == "cat").mean())
    bare = lindley.estimate(predictions, labels=[picks, sample["row", "label"]], random=True)
    assert bare.table.equals(result.table)
    assert not result.warnings
    with pytest.raises(InputError, match="picked"):
        lindley.estimate(predictions, labels=picks, random=True)
    skipped = sample.with_columns(sample["label"].scatter([0], None))
    with pytest.raises(InputError, match="incomplete"):
        lindley.estimate(predictions, labels=skipped, random=True)


def test_a_declared_sample_that_cannot_be_random_is_pointed_out(predictions):
    surest = predictions["confidence"].arg_sort(descending=True)[:60]
    for rows in (surest, np.flatnonzero(CODES == 2)):
        with pytest.warns(LindleyWarning, match="not drawn at random"):
            lindley.estimate(predictions, labels=labels_of(rows), random=True)


def test_a_labelled_test_set_is_scored_exactly(rng):
    inputs = rng.normal(size=(N, 3)) + 2 * np.eye(3)[CODES]
    model = lindley.fit((inputs[:100], CLASSES[CODES[:100]]), agent="linear", progress=False)
    table = lindley.predict(model, (inputs[100:], CLASSES[CODES[100:]]), progress=False)
    found = figure(lindley.estimate(table, random=True), "accuracy")
    assert found == pytest.approx([(table["predicted"] == TRUTH[100:]).mean()] * 3)


def test_a_group_without_checks_has_no_estimates(predictions):
    checks = checks_for(predictions)
    lone = np.setdiff1d(range(N), checks["row"])[:3]
    sites = predictions.with_columns(predictions["site"].clone().scatter(lone, None))
    result = lindley.estimate(sites, labels=checks, by="site")
    unknown = result.table.filter(group="(blank)")
    assert set(unknown["estimate", "low", "high", "n_checks"].rows()) == {(None, 0, 1, 0)}
    assert "?" in repr(result)


def test_an_audit_and_checks_measure_errors_that_the_audit_cannot_see(rng):
    inputs = rng.normal(size=(N, 3)) + 4 * np.eye(3)[CODES]
    given = np.where(CODES == 2, 1, CODES)  # Every owl is called a dog.
    given[:20] = 1 - given[:20]
    wrong = np.mean(given != CODES)
    data = inputs, CLASSES[given]
    audit = lindley.audit(data, agent="linear", out="audit.csv", progress=False).table

    def correct(n_rows):
        top = pl.when(pl.col("rank") <= n_rows).then(TRUTH.gather(audit["row"]))
        audit.with_columns(label=top).write_csv("audit.csv")

    correct(10)
    checks = checks_for("audit.csv", 200)
    assert not {"given", "suggested", "chance_wrong"} & {
        name.removeprefix("data_") for name in checks.columns
    }
    correct(30)  # The corrections go on after the draw.
    with pytest.warns(LindleyWarning, match="'owl'"):
        result = lindley.estimate("audit.csv", labels=checks)
    facts = result.summary
    assert 0.06 < facts["wrong_low"] < wrong < facts["wrong_high"] < 0.2
    assert holds(figure(result, "accuracy"), 1 - wrong)
    assert f"{facts['wrong_share']:.1%}" in repr(result)
    with pytest.raises(InputError, match="--budget"):
        lindley.estimate("audit.csv", random=True)


def test_predict_points_to_estimate(cli, rng):
    inputs = rng.normal(size=(60, 2))
    lindley.fit((inputs, inputs[:, 0] > 0), agent="linear", out="m.lindley", progress=False)
    np.save("new.npy", inputs)
    shown = cli("predict", "m.lindley", "new.npy", "--out", "my predictions.csv").out
    [advice] = re.findall(r"lindley (estimate .*)", shown)
    assert cli(*shlex.split(advice.replace("150", "20"))).code == 0


@pytest.mark.parametrize("draw", [lindley.estimate, lindley.certify])
def test_a_column_that_repeats_the_prediction_is_hidden(predictions, draw):
    said = pl.col("predicted")
    table = predictions.with_columns(
        answer=TRUTH,
        model_output=" " + said.str.to_titlecase() + ".",
        reply="I think it is a " + said,
        code=said.rank("dense"),
        body="a note on the " + TRUTH + " in " + pl.col("text"),
        choices=pl.lit("cat, dog or owl"),
    )
    drawn = draw(table, budget=50, **({"max_error": 0.1} if draw is lindley.certify else {}))
    assert drawn.summary["hidden"] == ["answer", "model_output", "reply", "code"]
    assert drawn.table.columns[-5:] == ["text", "site", "body", "choices", "label"]


def test_a_feature_that_the_model_leans_on_is_shown(rng):
    female = rng.integers(2, size=N)
    table = pl.DataFrame({"female": female, "predicted": female ^ (rng.random(N) < 0.1)})
    assert "female" in lindley.estimate(table, budget=50).table.columns


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"guess": "a"}, {}, "need `predicted`"),
        ({"predicted": 1.5, "low": 1, "high": 2}, {}, "predicts numbers"),
        ({"predicted": np.linspace(0, 1, 50)}, {}, "predicts numbers"),
        ({"given": np.linspace(0, 1, 50), "chance_wrong": 0.1}, {}, "predicts numbers"),
        ({"predicted": "a"}, {"by": "site"}, "site"),
        ({"predicted": "a", "user": range(2000)}, {"by": "user"}, "2,000 groups"),
        ({"predicted": "a"}, {"budget": 0}, "from 1 up"),
        ({"predicted": "a"}, {"budget": None}, "Give --budget"),
        ({"predicted": "a"}, {"random": True}, "not both"),
    ],
)
def test_bad_input_is_named(columns, options, message):
    with pytest.raises(InputError, match=message):
        lindley.estimate(pl.DataFrame(columns), **{"budget": 1} | options)


def test_no_label_is_overwritten_and_text_stays_text(predictions):
    predictions.with_columns(site="=" + pl.col("site")).write_csv("p.csv")
    lindley.estimate("p.csv", budget=40, out="checks.csv")
    checks = checks_for("p.csv", out="checks.csv")
    checks.write_csv("checks.csv")
    for options in ({"budget": 5}, {"labels": checks}, {"labels": "checks.csv"}):
        with pytest.raises(InputError):
            lindley.estimate("p.csv", out="checks.csv", force=True, **options)
    assert pl.read_csv("checks.csv")["label"].equals(checks["label"])
    lindley.estimate("p.csv", labels=checks, by="site", out="e.csv")
    assert set(pl.read_csv("e.csv")["group"]) == {None, "'=north", "'=south"}


def test_the_guide_runs_as_written(cli, real_data):
    texts = pl.read_csv(real_data / "texts" / "stance.csv.gz")
    said = pl.read_csv(real_data / "machine-labels" / "stance.csv.gz")
    texts.select("text", *said["predicted", "confidence"]).write_csv("stance.csv")
    steps = re.findall(r"^\$ lindley (.*)\n((?:[^$`].*\n|\n)*)", GUIDE.read_text(), re.MULTILINE)
    assert len(steps) >= 2
    for line, shown in steps:
        done = cli(*(words := shlex.split(line, comments=True)))
        assert (done.code, done.err) == (0, "")
        assert {*shown.splitlines()} - {"..."} <= {*done.out.splitlines()}
        if "# then label it" in line:
            out = words[words.index("--out") + 1]
            answered(pl.read_csv(out), texts["label"]).write_csv(out)

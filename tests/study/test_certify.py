import numpy as np
import polars as pl
import pytest

import lindley
from lindley import InputError, LindleyWarning

N = 400
CLASSES = np.array(["cat", "dog", "owl"])
TRUTH = pl.Series("label", CLASSES[np.arange(N) % 3])


@pytest.fixture
def predictions(rng):
    confidence = rng.uniform(0.4, 1, N)
    return pl.DataFrame(
        {
            "id": [f"t{row}" for row in range(N)],
            "text": [f"a note on the {name} number {row}" for row, name in enumerate(TRUTH)],
            "predicted": CLASSES[(np.arange(N) + (rng.random(N) > confidence)) % 3],
            "confidence": confidence,
        }
    )


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def answered(table):
    return table.with_columns(TRUTH.gather(table["row"]))


def checks_for(predictions, budget=100, **options):
    return answered(lindley.certify(predictions, max_error=0.1, budget=budget, **options).table)


def certify(predictions, *labels, **options):
    return lindley.certify(predictions, max_error=0.1, labels=list(labels), **options)


def labels_of(rows):
    return answered(pl.DataFrame({"row": rows}))


def test_the_two_steps_in_the_shell_give_a_file_that_works_as_labels(cli, predictions):
    predictions.write_csv("p.csv")
    common = ("certify", "p.csv", "--max-error", 0.1)
    assert "--labels checks.csv" in cli(*common, "--budget", 100, "--out", "checks.csv").out
    checks = answered(pl.read_csv("checks.csv"))
    checks.sort("text").with_columns(text=pl.lit("#NAME?")).write_csv("checks.csv", separator=";")
    done = cli(*common, "--labels", "checks.csv", "--out", "all.csv")
    assert (done.code, done.err) == (0, "")
    assert "at most 10% of all labels are wrong, with 95% confidence" in done.out

    table = pl.read_csv("all.csv").with_columns(predictions["predicted", "confidence"])
    assert table.columns[:5] == ["row", "id", "label", "source", "text"]
    by_model, left = table.filter(source="model"), table.filter(pl.col("source").is_null())
    assert table.filter(source="person")["row", "label"].equals(checks["row", "label"].sort("row"))
    assert (by_model["label"] == by_model["predicted"]).all()
    assert not left["label"].count()
    assert by_model["confidence"].min() > left["confidence"].max()

    with pytest.warns(LindleyWarning, match="their `source` is `model`"):
        session = lindley.Session(predictions["id", "text"], "all.csv")
    assert session.labels["row", "label"].equals(checks["row", "label"].sort("row"))


@pytest.mark.parametrize("confidence", ["telling", "equal", "misleading"])
def test_the_bound_holds_whatever_the_confidence(confidence):
    is_wrong = np.arange(N) >= N // 2  # sorted, so that ties must not go by row
    values = {"telling": 1.0 - is_wrong, "equal": np.ones(N), "misleading": 1.0 * is_wrong}
    predicted = CLASSES[(np.arange(N) + is_wrong) % 3]
    table = pl.DataFrame({"predicted": predicted, "confidence": values[confidence]})
    n_wrong = [
        (certify(table, checks_for(table, 60, seed=seed)).table["label"] != TRUTH).sum()
        for seed in range(30)
    ]
    assert sum(each > N // 10 for each in n_wrong) <= 4
    assert np.mean(n_wrong) > N // 40  # It does use the errors that it may make.


@pytest.mark.parametrize("factor", [0.7, 1.5])
def test_the_range_of_rows_left_allows_for_a_modest_and_a_bold_model(factor, rng):
    chance_wrong = rng.uniform(0, 0.4, 5000)
    table = pl.DataFrame({"predicted": 1, "confidence": 1 - chance_wrong})
    drawn = lindley.certify(table, max_error=0.1, budget=1500)
    is_right = rng.random(1500) > factor * chance_wrong[drawn.table["row"]]
    with pytest.warns(LindleyWarning, match="new class"):
        done = certify(table, drawn.table.with_columns(label=is_right.astype(int)))
    low, high = (drawn.summary[f"expected_blank_{end}"] for end in ("low", "high"))
    assert low < done.summary["n_blank"] < high
    assert f"{low:,} to {high:,} more rows" in repr(drawn)


def test_calibrated_confidence_foretells_how_many_rows_are_left(rng):
    confidence = rng.uniform(0.5, 1, 10_000)
    table = pl.DataFrame({"predicted": 1, "confidence": confidence})
    drawn = lindley.certify(table, max_error=0.1, budget=2000)
    is_right = rng.random(2000) < confidence[drawn.table["row"]]
    with pytest.warns(LindleyWarning, match="new class"):
        done = certify(table, drawn.table.with_columns(label=is_right.astype(int)))
    assert drawn.summary["expected_blank"] == pytest.approx(done.summary["n_blank"], rel=0.15)
    in_percent = table.with_columns(pl.col("confidence") * 100)
    assert lindley.certify(in_percent, max_error=0.1, budget=99).summary["expected_blank"] is None


def test_a_person_sees_nothing_that_gives_the_answer_away(predictions):
    extra = {"true_label": TRUTH, "p_cat": 0.5, "Gold": TRUTH, "reply": "predicted", "source": 1}
    wide = predictions.with_columns(**extra)
    checks = lindley.certify(wide, max_error=0.1, budget=100).table
    assert checks.columns == [
        *("rank", "row", "id", "score", "sample", "origin", "text", "data_source", "label")
    ]
    assert not checks["label"].count()
    assert not checks["score"].count()
    assert abs(np.corrcoef(checks["rank"], wide["confidence"].gather(checks["row"]))[0, 1]) < 0.3
    other_truth = wide.with_columns(true_label=pl.lit("owl"))
    assert certify(other_truth, answered(checks)).table.equals(
        certify(wide, answered(checks)).table
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda checks: checks.head(99), "incomplete: 1 of the 100"),
        (lambda checks: checks.with_columns(checks["label"].scatter([3], None)), "incomplete"),
        (lambda checks: checks.with_columns(source=pl.Series(["model"] + [""] * 99)), "incomplete"),
        (lambda checks: checks["row", "label"].head(99), "not a whole random sample"),
        (lambda _: labels_of(range(100)), "not a whole random sample"),
        (lambda checks: labels_of(range(100)).with_columns(checks["sample"]), "it has other rows"),
    ],
)
@pytest.mark.filterwarnings("ignore:1 line")
def test_checks_that_are_not_the_whole_sample_are_refused(predictions, change, message):
    with pytest.raises(InputError, match=message):
        certify(predictions, change(checks_for(predictions)))


def test_checks_of_changed_predictions_are_refused_and_a_new_sample_is_fresh(predictions):
    checks = checks_for(predictions)
    is_checked = pl.int_range(N).is_in(checks["row"].to_list())
    for column, learnt in (("predicted", TRUTH), ("confidence", 1.0)):
        taught = predictions.with_columns(
            pl.when(is_checked).then(learnt).otherwise(column).alias(column)
        )
        with pytest.raises(InputError, match="other predictions"):
            certify(taught, checks)
        with pytest.raises(InputError, match="not a whole random sample"):
            certify(taught, checks["row", "label"])
        assert len(set(checks_for(taught)["row"]) & set(checks["row"])) < 40  # 25 by chance


def test_the_checks_know_their_seed(predictions):
    checks = checks_for(predictions, seed=3)
    expected = certify(predictions, checks).table
    assert certify(predictions, checks["id", "label"], seed=3).table.equals(expected)
    assert certify(predictions, checks.tail(50), checks.head(50)).table.equals(expected)
    with pytest.raises(InputError, match="--seed 3, and not of 4"):
        certify(predictions, checks, seed=4)


def test_predictions_may_be_sorted_and_saved_again(predictions):
    table = predictions.with_row_index("row").cast({"confidence": pl.Float32})
    checks = checks_for(table)
    table.sort("confidence").rename(str.title).write_csv("p.csv", decimal_comma=True, separator=";")
    assert certify("p.csv", checks).table.equals(certify(table, checks).table)


def test_earlier_labels_count_as_a_person_s_and_are_not_checked_again(predictions):
    earlier = labels_of(range(150))
    checks = checks_for(predictions, labels=earlier)
    result = certify(predictions, earlier, checks)
    assert checks["row"].min() >= 150
    assert result.summary["n_person"] == 250
    assert certify(predictions, checks, earlier).table.equals(result.table)
    with pytest.raises(InputError, match="drawn when 150 rows had labels"):
        certify(predictions, checks)
    with pytest.raises(InputError, match="not the random sample"):
        certify(predictions, labels_of(np.setdiff1d(range(N), checks["row"])[-150:]), checks)


def test_labels_given_after_the_draw_do_not_move_the_stop(predictions):
    checks = checks_for(predictions)
    first = certify(predictions, checks).table
    final = certify(predictions, checks, answered(first.filter(pl.col("source").is_null())))
    assert final.table.filter(source="model").equals(first.filter(source="model"))
    assert final.summary["n_blank"] == 0 < first["label"].null_count()


def test_a_second_try_is_pointed_out(predictions):
    first, second = checks_for(predictions), checks_for(predictions, 150)
    with pytest.raises(InputError, match="checks of these predictions already"):
        checks_for(predictions, labels=first)
    with pytest.warns(LindleyWarning, match="confidence is only 90%"):
        assert certify(predictions, first, second).summary["n_checks"] == 150
    with pytest.warns(LindleyWarning, match="drawn for --max-error 0.1"):
        lindley.certify(predictions, max_error=0.2, labels=first)


def test_a_sample_that_is_too_small_says_so_and_accepts_nothing(predictions):
    with pytest.warns(LindleyWarning, match="too small .* at least 27"):
        checks = checks_for(predictions, 26)
    with pytest.warns(LindleyWarning, match="too small"):
        result = certify(predictions, checks)
    assert result.summary["n_model"] == 0
    assert "confidence" not in repr(result)
    assert certify(predictions, checks_for(predictions, 27)).summary["n_model"] > 0


def test_typed_labels_take_the_model_s_spelling_and_others_count_as_errors(predictions):
    checks = checks_for(predictions)
    with pytest.warns(LindleyWarning, match="is read as"):
        shouted = certify(predictions, checks.with_columns(pl.col("label").str.to_uppercase()))
    assert shouted.table.equals(certify(predictions, checks).table)
    with pytest.warns(LindleyWarning, match="'unsure'"):
        unsure = certify(predictions, checks.with_columns(label=pl.lit("unsure")))
    assert unsure.summary["n_failed"] == 100


def test_classes_that_differ_in_case_alone_stay_apart():
    table = pl.DataFrame({"predicted": ["a", "A"] * 100, "confidence": 1})
    checks = lindley.certify(table, max_error=0.1, budget=200).table
    assert certify(table, checks.with_columns(label=pl.lit("a"))).summary["n_failed"] == 100


def test_a_row_without_a_prediction_is_left_to_people():
    confidence = [None] * 10 + ["-0.1"] * (N - 10)
    table = pl.DataFrame({"predicted": TRUTH.clone().scatter([20], None), "confidence": confidence})
    with pytest.warns(LindleyWarning, match="1 row.* no prediction"):
        result = certify(table, checks_for(table)).table
    assert result.filter(pl.col("label").is_null())["row"].to_list() == [20]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"predicted": 1.5, "low": 1, "high": 2}, {}, "predicts numbers"),
        ({"predicted": "a", "score": 1}, {}, "need `predicted` and `confidence`"),
        ({"predicted": "a", "confidence": "high"}, {}, "holds 'high'"),
        ({"row": [1, 1], "predicted": "a", "confidence": 1}, {}, "more than once"),
        ({"predicted": "a", "confidence": 1}, {"max_error": 5}, "between 0 and 1"),
        ({"predicted": "a", "confidence": 1}, {"budget": 0}, "from 1 up"),
        ({"predicted": "a", "confidence": 1}, {"budget": None}, "Give --budget"),
        ({"predicted": "a", "confidence": 1}, {"out": "checks.xlsx"}, "go into a CSV file"),
    ],
)
def test_bad_input_is_named(columns, options, message):
    with pytest.raises(InputError, match=message):
        lindley.certify(pl.DataFrame(columns), **{"max_error": 0.1, "budget": 1} | options)


def test_untouched_files_are_replaced_and_whatever_was_typed_is_kept(predictions, tmp_path):
    checks_for(predictions, 50, out="checks.csv")
    checks = checks_for(predictions, out="checks.csv")
    extra = labels_of(np.setdiff1d(range(N), checks["row"])[:1])
    certify(predictions, checks, out="all.csv")
    certify(predictions, checks, extra, out="all.csv")
    for lose_labels in (
        lambda: certify(predictions, checks, out="all.csv", force=True),
        lambda: checks_for(predictions, out="all.csv", force=True),
        lambda: lindley.select(predictions["id", "text"], budget=1, out="all.csv", force=True),
    ):
        with pytest.raises(InputError, match="never overwritten"):
            lose_labels()

    pl.read_csv("checks.csv").with_columns(anna=pl.lit("cat")).write_csv("checks.csv")
    certified = tmp_path / "all.csv"
    certified.write_text(certified.read_text().replace("cat,model", "owl,model", 1))
    for out in ("checks.csv", "all.csv"):
        typed = (tmp_path / out).read_bytes()
        with pytest.raises(InputError, match="never overwritten"):
            certify(predictions, checks, extra, out=out, force=True)
        assert (tmp_path / out).read_bytes() == typed


@pytest.mark.parametrize("kind", ["array", "table"])
def test_picks_model_predictions_and_checks_fit_together(kind, rng):
    inputs = rng.normal(size=(N, 3)) + 3 * np.eye(3)[np.arange(N) % 3]
    data = inputs if kind == "array" else pl.DataFrame(inputs, schema=["sample", "low", "b"])
    picks = answered(lindley.select(data, budget=20, progress=False).picks)
    model = lindley.fit(data, labels=picks, agent="linear", progress=False)
    table = lindley.predict(model, data, probabilities=True, out="p.csv", progress=False)
    checks = checks_for(table, labels=picks)
    result = certify("p.csv", picks, checks)
    assert (result.summary["n_person"], result.summary["n_model"]) == (120, 280)
    assert len(lindley.Session(data, [picks, checks]).labels) == 120


@pytest.mark.parametrize(
    ("name", "budget", "share"), [("imagenet", 2000, 0.6), ("stance", 300, 0.2)]
)
def test_other_models_predictions(real_data, name, budget, share):
    file = real_data / "machine-labels" / f"{name}.csv.gz"
    checks = lindley.certify(file, max_error=0.05, budget=budget).table
    checks = checks.with_columns(label=pl.read_csv(file)["true_label"].gather(checks["row"]))
    summary = lindley.certify(file, max_error=0.05, labels=checks).summary
    assert summary["n_model"] > share * summary["n_rows"]

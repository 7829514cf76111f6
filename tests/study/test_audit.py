"""`audit` as a user meets it: its files, the corrections that go back in, and votes."""

import numpy as np
import polars as pl
import pytest
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.naive_bayes import GaussianNB

import lindley
from lindley import InputError, LindleyWarning

NAMES = np.array(["ant", "bee", "cat"])
WRONG = [3, 40, 77]
TRUTH = NAMES[np.arange(120) % 3]
QUICK = {"agent": "linear", "progress": False}


@pytest.fixture
def table(rng):
    codes = np.arange(120) % 3
    inputs = (rng.normal(size=(120, 3)) + 7 * np.eye(3)[codes]).round(3)
    codes[WRONG] = (codes[WRONG] + 1) % 3
    ids = [f"r{row}" for row in range(120)]
    return pl.DataFrame(inputs, list("xyz")).with_columns(id=np.array(ids), label=NAMES[codes])


def test_at_least_does_not_overshoot_among_a_hundred_labels(rng):
    (inputs, truth), shares = load_digits(return_X_y=True), []
    for _ in range(10):
        rows = rng.permutation(np.flatnonzero(truth < 4))[:100]
        labels = (truth[rows] + (np.arange(100) < 10) * rng.integers(1, 4, 100)) % 4
        shares.append(lindley.audit((inputs[rows], labels), **QUICK).summary["least_share"])
    assert 0.03 <= np.median(shares) <= max(shares) <= 0.1


def answered(audit, answers):
    return audit.with_columns(label=pl.col("row").replace_strict(answers, default=None))


def test_the_command_ranks_the_wrong_labels_first_and_keeps_what_was_typed(table, cli, tmp_path):
    table.write_csv(data := tmp_path / "data.csv")
    run = cli("audit", data, "--out", out := tmp_path / "audit.csv")
    written = pl.read_csv(out)
    assert (
        " ".join(written.columns)
        == "rank row id score chance_wrong given suggested digest origin x y z label"
    )
    assert sorted(written["row"][:3]) == WRONG
    assert written["suggested"].to_list() == TRUTH[written["row"]].tolist()
    assert written["chance_wrong"].is_sorted(descending=True)
    assert (written["score"][:3] < 0).all()
    assert "more likely wrong than right: 3." in run.out
    assert "made consistently cannot be seen" in (tmp_path / "audit.html").read_text(
        encoding="utf-8"
    )

    assert cli("audit", data, "--agent", "linear", "--out", out).code == 0
    answered(pl.read_csv(out), {3: "ant"}).write_csv(out)
    typed = out.read_bytes()
    assert "never overwritten" in cli("audit", data, "--out", out, "--force").err
    assert out.read_bytes() == typed
    (tmp_path / "index.html").write_text("mine")
    assert "--force" in cli("audit", data, "--out", tmp_path / "index.csv").err


def test_corrections_reach_every_command_and_checked_rows_are_not_raised_again(table):
    checked = answered(lindley.audit(table, **QUICK).table, {3: "ant", 40: table[40, "label"]})
    again = lindley.audit(table, labels=checked, **QUICK)
    assert again.flagged["row"].to_list() == [77]
    last = again.table.tail(2).sort("row").select("row", "given", "chance_wrong")
    assert last.rows() == [(3, "ant", 0), (40, table[40, "label"], 0)]

    kept = lindley.coreset(table, labels=checked, budget=120, method="uniform", **QUICK)
    assert kept.picks.filter(row=3)["label"].item() == "ant"
    dropped = lindley.coreset(table, labels=checked, budget=3, clean=True, **QUICK).dropped["row"]
    assert 77 in dropped
    assert 40 not in dropped
    assert lindley.Session(table, checked).labels[3, "label"] == "ant"
    mended = table.with_columns(table["label"].clone().scatter(3, "ant"))
    models = lindley.fit(table, labels=checked, **QUICK), lindley.fit(mended, **QUICK)
    np.testing.assert_allclose(*(each.predict_proba(table) for each in models), atol=1e-6)


def test_a_few_mistaken_confirmations_do_not_clear_other_flagrant_labels(table):
    flagrant = [*WRONG, 9, 50, 100]
    table = table.with_columns(table["label"].clone().scatter([9, 50, 100], ["bee", "ant", "cat"]))
    kept = answered(lindley.audit(table, **QUICK).table, {at: table[at, "label"] for at in WRONG})
    assert sorted(lindley.audit(table, labels=kept, **QUICK).flagged["row"]) == flagrant[3:]


@pytest.mark.usefixtures("recwarn")
def test_consistent_errors_are_counted_by_random_checks_and_learnt_from_them(rng, tmp_path):
    """Like a language model, the annotator calls most bees ants, and so does the learner."""
    truth = NAMES[np.arange(900) % 3]
    inputs = rng.normal(size=(900, 3)) + 2 * (truth[:, None] == NAMES)
    is_wrong = (truth == "bee") & (inputs[:, 1] < 2.7)
    data = inputs, np.where(is_wrong, "ant", truth)

    def filled(lines, n):
        labels = pl.when(pl.col("rank") <= n).then(pl.Series(truth[lines["row"]]))
        return lines.with_columns(label=labels)

    first = lindley.audit(data, **QUICK)
    assert first.summary["wrong_share"] is None
    assert first.summary["least_share"] < 0.05 < 0.2 < is_wrong.mean()
    assert repr(first).startswith("At least")

    filled(first.table, 20).write_csv(corrections := tmp_path / "audit.csv")
    checks = lindley.estimate(corrections, budget=150).table
    assert "At least" in repr(
        lindley.audit(data, labels=[corrections, filled(checks, 140)], **QUICK)
    )
    again = lindley.audit(data, labels=[corrections, filled(checks, 150)], **QUICK)
    facts = again.summary
    assert 0.1 < facts["wrong_low"] < is_wrong.mean() < facts["wrong_high"] < 0.4
    assert "At least" not in repr(again)
    unchecked = again.table.head(900 - facts["n_confirmed"])
    assert not set(unchecked["row"]) & set(checks["row"])
    still_wrong = is_wrong[unchecked["row"]]
    assert unchecked["chance_wrong"].mean() == pytest.approx(still_wrong.mean(), abs=0.07)
    assert still_wrong[:50].mean() > 2 * still_wrong.mean()


@pytest.mark.usefixtures("recwarn")
@pytest.mark.parametrize("name", ["stance", "semeval"])
def test_of_a_language_model_s_labels_only_a_lower_bound_is_claimed(name, real_data):
    texts, machine = (
        pl.read_csv(real_data / folder / f"{name}.csv.gz")[:800]
        for folder in ("texts", "machine-labels")
    )
    result = lindley.audit(texts.with_columns(label=machine["predicted"]), rep="tfidf", **QUICK)
    assert repr(result).startswith("At least")
    assert "lindley estimate" in repr(result)
    assert result.summary["least_share"] < (texts["label"] != machine["predicted"]).mean()


@pytest.mark.parametrize("digit", [1, 3])
def test_missed_positives_are_flagged(digit, rng):
    inputs, digits = load_digits(return_X_y=True)
    is_missed = (digits == digit) & (rng.random(len(digits)) < 0.3)
    flagged = lindley.audit((inputs, (digits == digit) & ~is_missed), progress=False).flagged["row"]
    assert is_missed[flagged].sum() > 0.75 * max(is_missed.sum(), len(flagged))


@pytest.mark.usefixtures("recwarn")
@pytest.mark.parametrize("signal", [0, 1])
@pytest.mark.parametrize("kind", ["mostly zero", "counts"])
def test_tied_numbers_that_are_right_are_not_flagged(kind, signal, rng):
    inputs = rng.normal(size=(400, 3))
    level = signal * inputs[:, 0] + 0.3 * rng.normal(size=400)
    labels = np.maximum(level - np.quantile(level, 0.8), 0)
    labels = rng.poisson(np.exp(level)) if kind == "counts" else labels
    assert len(lindley.audit((inputs, labels), label_type="number", progress=False).flagged) <= 8


def test_copies_cannot_vouch_for_each_other_and_conflicts_are_listed(table):
    rows = pl.concat([table, table[[3] * 6], table[5].with_columns(label=pl.lit("ant"))]).drop("id")
    result = lindley.audit(rows, progress=False)
    assert set(result.flagged["row"]) == {*WRONG, *range(120, 127)}
    assert result.conflicts.select("row", "given").rows() == [(5, "cat"), (126, "ant")]
    assert result.confusions.row(0) == ("bee", "ant", 7)
    assert "such as rows 5 and 126" in repr(result)


def test_any_agent_or_a_user_s_own_probabilities_will_do(table, tmp_path):
    agent = lindley.SklearnAgent(GaussianNB())
    assert sorted(lindley.audit(table, agent=agent, progress=False).flagged["row"]) == WRONG
    values = np.where(TRUTH[:, None] == NAMES, 1.0, 0.0)
    np.save(tmp_path / "p.npy", values)
    frame = pl.DataFrame(values, [f"p_{name}" for name in NAMES]).with_row_index("row").reverse()
    for given in (values, tmp_path / "p.npy", frame[:, ::-1]):
        assert sorted(lindley.audit(table, own_probabilities=given).flagged["row"]) == WRONG
    # Classes that come from a file are sorted for this, however common they are.
    labels = table.select("id", "label").reverse()
    result = lindley.audit(table.drop("label"), labels=labels, own_probabilities=values)
    assert sorted(result.flagged["row"]) == WRONG
    for bad, cause in [
        (values[:50], "for 50 rows"),
        (values[:, :2], "3 classes"),
        (values - 2, "softmax"),
        (values * np.nan, "sum to nan"),
        (frame.drop("p_bee"), "no column 'bee'"),
        (frame[1:], "row 119"),
    ]:
        with pytest.raises(InputError, match=cause):
            lindley.audit(table, own_probabilities=bad)
    with pytest.warns(LindleyWarning, match="cross-validation"):
        lindley.audit(table, own_probabilities=table["label"].to_numpy()[:, None] == NAMES)


def test_inputs_that_say_nothing_flag_nothing_and_too_few_labels_are_refused(rng):
    labels = rng.choice(NAMES, 200, p=[0.8, 0.15, 0.05])
    with pytest.warns(LindleyWarning, match="say little"):
        assert lindley.audit((rng.normal(size=(200, 5)), labels), **QUICK).flagged.is_empty()
    with pytest.raises(InputError, match="needs 10 labelled"):
        lindley.audit((np.eye(6), TRUTH[:6]))


def test_a_slipped_decimal_point_is_found_and_corrected(rng):
    inputs = rng.normal(size=(150, 2))
    prices = 50 + 10 * inputs[:, 0] + rng.normal(size=150)
    typed = np.where(np.arange(150) == 7, 100 * prices, prices)
    result = lindley.audit((inputs, typed), **QUICK)
    assert result.flagged["row"].to_list() == [7]
    assert float(result.table[0, "suggested"]) == pytest.approx(prices[7], abs=4)
    again = lindley.audit((inputs, typed), labels=answered(result.table, {7: prices[7]}), **QUICK)
    assert again.flagged.is_empty()
    assert float(again.table[-1, "given"]) == pytest.approx(prices[7])


def test_skewed_numbers_are_judged_in_proportion(rng):
    inputs = rng.normal(size=(200, 2))
    counts = np.exp(3 * inputs[:, 0] + 0.2 * rng.normal(size=200))
    counts[least := inputs[:, 0].argmin()] = np.median(counts)
    assert lindley.audit((inputs, counts), **QUICK).flagged["row"].to_list() == [least]


def test_the_report_shows_images_and_keeps_text_as_text(tmp_path, rng):
    for number in range(24):
        (folder := tmp_path / "images" / ("dark", "<i>light")[number % 2]).mkdir(
            parents=True, exist_ok=True
        )
        shade = 200 * (number % 2 and number != 1) + rng.integers(40, size=(8, 8))
        Image.fromarray(shade.astype(np.uint8)).save(folder / f"{number}.png")
    result = lindley.audit(tmp_path / "images", rep="raw", out=tmp_path / "a.csv", **QUICK)
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert result.table[0, "id"].endswith("/1.png")
    assert page.count('src="data:image/png') == 24
    assert "<i>" not in page + result._repr_html_()


@pytest.fixture
def votes(rng):
    """Ann is always right. Bob, who votes last, is wrong on every fourth row."""
    bob = np.where(np.arange(120) % 4, TRUTH, np.roll(TRUTH, 1))
    return pl.DataFrame(
        {"id": [f"r{row}" for row in range(120)] * 2, "label": np.r_[TRUTH, bob]}
    ).with_columns(who=np.repeat(["ann", "bob"], 120))


@pytest.mark.parametrize("form", ["file of labels", "rows with ids", "rows alone"])
def test_votes_are_combined_by_every_command(form, table, votes):
    data, given = table.drop("label"), {"annotator": "who", "labels": votes, **QUICK}
    if form != "file of labels":
        data, given["labels"] = votes.join(data, on="id", maintain_order="left"), None
        data = data.drop("id") if form == "rows alone" else data
    result = lindley.audit(data, **given)
    assert result.table.sort("row")["given"].to_list() == TRUTH.tolist()
    assert result.table.filter(row=0)["all_votes"].item() == "ann: ant; bob: cat"
    assert result.annotators["annotator"].to_list() == ["bob", "ann"]
    assert result.annotators["reliability"].to_list() == pytest.approx([0.75, 1], abs=0.02)
    assert (result.summary["agreement"], result.summary["n_disputed"]) == (0.75, 30)
    kept = lindley.coreset(data, budget=120, method="uniform", **given).picks
    assert kept.sort("row")["label"].to_list() == TRUTH.tolist()
    assert lindley.fit(data, **given).summary["n_labels"] == 120


@pytest.mark.usefixtures("recwarn")
@pytest.mark.parametrize("n_shared", [5, 60, 600])
def test_reliabilities_fit_the_agreement(n_shared, rng):
    """The inputs say nothing, so only the rows with both votes show that anybody errs."""
    truth = rng.integers(3, size=600)
    bob = (truth + (np.arange(600) % 5 == 0)) % 3
    by_ann, by_bob = np.r_[:n_shared, n_shared:600:2], np.r_[:n_shared, n_shared + 1 : 600 : 2]
    votes = pl.DataFrame(
        {
            "row": np.r_[by_ann, by_bob],
            "label": NAMES[np.r_[truth[by_ann], bob[by_bob]]],
            "who": ["ann"] * len(by_ann) + ["bob"] * len(by_bob),
        }
    )
    result = lindley.audit(rng.normal(size=(600, 3)), labels=votes, annotator="who", **QUICK)
    reliabilities = result.annotators["reliability"]
    assert result.summary["agreement"] == pytest.approx(0.8)
    if n_shared < 10:
        assert not reliabilities.count()
    else:
        assert reliabilities.product() == pytest.approx(0.8, abs=0.05)


def test_without_the_option_the_later_label_counts(table, votes):
    data = table.drop("label")
    with pytest.warns(LindleyWarning, match="changes 30 earlier"):
        assert lindley.Session(data, votes).labels["label"].equals(votes["label"][120:])
    assert lindley.Session(data, votes, annotator="who", **QUICK).labels[0, "label"] == "ant"
    with pytest.raises(InputError, match="'whom' of annotators"):
        lindley.Session(data, votes[:120], annotator="whom")


def test_votes_that_are_numbers_give_their_median(table):
    votes = pl.DataFrame({"row": 0, "who": list("abcb"), "label": ["9", "1", "10", "2.5"]})
    with pytest.warns(LindleyWarning, match="'1' to '2.5'"):
        session = lindley.Session(table.drop("label"), votes, annotator="who", label_type="number")
    assert session.labels["label"].to_list() == ["9"]


@pytest.mark.parametrize(("n_singletons", "n_flagged"), [(2, 2), (60, 0)])
@pytest.mark.usefixtures("recwarn")
def test_the_only_label_of_a_class_is_suspect_only_where_few_are(n_singletons, n_flagged, rng):
    clusters = np.arange(300) % 4
    inputs = 4 * np.eye(4)[clusters] + rng.normal(0, 0.7, (300, 4))
    labels = np.r_[4 + np.arange(n_singletons), clusters[n_singletons:]]
    result = lindley.audit((inputs, labels), agent="linear", progress=False)
    assert sorted(result.flagged["row"]) == list(range(n_flagged))
    assert any("only one of its class" in each for each in result.warnings) == (not n_flagged)

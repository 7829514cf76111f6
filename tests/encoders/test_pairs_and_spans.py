import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cosine

import lindley
from lindley import InputError, LindleyWarning, load
from lindley.datasets import describe

PAIRS = pl.DataFrame(
    {
        "a": ["owls hunt the mice", "it is so cold", "we ran home again", "owls hunt the mice"],
        "b": ["mice are hunted by owls", "we ran home again", "we came home late", "it is a bird"],
        "label": list("ynyn"),
    }
)
SPANS = pl.DataFrame(
    {
        "text": ["  Ada saw Oslo", "Ada saw Oslo", "to Rome ", "Bo ran"],
        "from": [2, 7, 3, 0],
        "to": [5, 12, 8, 2],
        "label": ["person", "place", "place", "person"],
    }
)


def test_a_pair_is_both_vectors_and_how_they_compare(encode):
    u, v = np.split(encode([*PAIRS["a"], *PAIRS["b"]], "random:4"), 2)
    cosines = [[1 - cosine(*both)] for both in zip(u, v, strict=True)]
    for text in ("a,b", ["a", "b"]):
        found = encode(load(PAIRS, text=text), "random:4")
        assert_allclose(found, np.hstack([u, v, abs(u - v), u * v, cosines]), atol=1e-6)


def test_two_texts_are_a_pair_only_on_request():
    with pytest.warns(LindleyWarning) as notices:
        assert load(PAIRS).schema.kind == "table"
    assert any("--text a,b" in str(each.message) for each in notices)


def test_the_terms_of_pairs_come_from_training_rows_alone():
    dataset = load(PAIRS[:3], text="a,b", test=PAIRS[3:].with_columns(b=pl.lit("zzz")))
    with pytest.warns(LindleyWarning, match="share no term"):
        second = np.split(lindley.embed(dataset).arrays["x_test"][:, :-1], 4, axis=1)[1]
    assert not second.any()


def test_without_a_model_a_span_is_read_alone(encode):
    dataset = load(SPANS, span="from,to")
    assert_array_equal(
        encode(dataset, "random:4"), encode(["Ada", "Oslo", "Rome", "Bo"], "random:4")
    )
    assert describe(dataset, np.arange(2))["text"].to_list() == ["[Ada] saw Oslo", "Ada saw [Oslo]"]


def test_offsets_that_include_the_end_are_pointed_out():
    with pytest.warns(LindleyWarning, match="3 span.* inside a word, the first being 'Ad'"):
        load(SPANS.with_columns(pl.col("to") - 1), span="from,to")


@pytest.mark.parametrize(
    ("table", "flags"),
    [(PAIRS, ["--text", "a", "--text", "b"]), (SPANS, ["--span", "from,to"])],
)
def test_a_saved_model_reads_new_rows_alike(cli, tmp_path, table, flags):
    data, model, out = (tmp_path / name for name in ("a.csv", "a.lindley", "out.csv"))
    table.write_csv(data)
    cli("fit", data, *flags, "--rep", "random:16", "--out", model)
    cli("predict", model, data, "--out", out)
    loaded = lindley.load_model(model)
    assert pl.read_csv(out)["predicted"].to_list() == loaded.predict(table[:, ::-1]).tolist()
    assert_allclose(loaded.predict_proba(table.drop("label").rows()), loaded.predict_proba(data))
    with pytest.raises(InputError, match="lacks the column"):
        loaded.predict(table.drop(table.columns[1]))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (SPANS, {"span": "to,from"}, "Row 0 .* span 5 to 2"),
        (SPANS.with_columns(pl.col("to") + 1), {"span": "from,to"}, "Row 1 .* passes the end"),
        (SPANS.with_columns(pl.col("to") / 2), {"span": "from,to"}, "'2.5', but --span needs"),
        (SPANS, {"span": "from"}, "takes START,END"),
        (SPANS.rename({"text": "x"}), {"span": "from,to"}, "Name it with --text"),
        (PAIRS, {"text": "a,b,label"}, "two for pairs"),
        (PAIRS, {"text": "a,b", "label": "b"}, "cannot be an input too"),
    ],
)
def test_mistakes_are_named(table, options, message):
    with pytest.raises(InputError, match=message):
        load(table, **options)

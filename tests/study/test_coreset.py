import gzip

import numpy as np
import polars as pl
import pytest
from PIL import Image

import lindley
from lindley import InputError, LindleyWarning
from lindley.datasets import load, read_table

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

TRUTH = np.arange(120) % 3
CLUSTERS = 4 * np.eye(3)[TRUTH] + np.random.default_rng(0).normal(size=(120, 3))
TABLE = pl.DataFrame(
    {
        "id": [f"{row:03}" for row in range(12)],
        "text": [f"={('red fox', 'green tree')[row % 2]}; {row}" for row in range(12)],
        "label": ["a", "b"] * 6,
        "note": [0.5] * 12,
    }
)


def coreset(data, budget=4, **options):
    return lindley.coreset(data, budget=budget, progress=False, **options)


def test_the_default_covers_the_classes_and_passes_over_wrong_labels():
    is_wrong = np.arange(120) % 5 == 0
    inputs, labels = CLUSTERS.astype(np.float32), (TRUTH + is_wrong) % 3
    inputs.flags.writeable = labels.flags.writeable = False
    result = coreset((inputs, labels), 9)
    assert not is_wrong[result.rows].any()
    assert set(TRUTH[result.rows]) == {0, 1, 2}
    assert result.picks["label"].to_list() == [str(label) for label in labels[result.rows]]


@pytest.mark.parametrize("method", ["lift", "csd", "variance", "uniform"])
def test_only_labelled_training_rows_are_kept_under_their_own_numbers(method):
    splits = ["test", "train", "train"] * 4
    labels = ["a", "b", None, "a", "a", "b"] * 2
    data = pl.DataFrame({"x": CLUSTERS[:12, 0], "label": labels, "split": splits})
    with pytest.warns(LindleyWarning, match="only 6 examples"):
        assert sorted(coreset(data, 10, method=method).rows) == [1, 4, 5, 7, 10, 11]


def test_without_labels_only_a_label_free_method_works():
    with pytest.raises(InputError, match="--method variance"):
        coreset(CLUSTERS)
    assert len(set(coreset(CLUSTERS, method="variance").rows)) == 4


def test_from_the_shell_twice_but_not_over_corrected_labels(tmp_path, cli):
    TABLE.write_csv(tmp_path / "a.csv")
    command = ("coreset", tmp_path / "a.csv", "--budget", 4, "--out", tmp_path / "p.csv")
    assert "lift picked 4 of 12 rows" in cli(*command).out
    assert cli(*command).code == 0
    picks = read_table(tmp_path / "p.csv")
    assert picks.columns == ["rank", "row", "id", "score", "digest", "origin", "text", "label"]
    picks.with_columns(label=pl.lit("c")).write_csv(tmp_path / "p.csv")
    assert "never overwritten" in cli(*command).err


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        (".csv", lambda path: TABLE.write_csv(path, separator=";")),
        (".tsv", lambda path: TABLE.write_csv(path, separator="\t")),
        (".csv.gz", lambda path: path.write_bytes(gzip.compress(TABLE.write_csv().encode()))),
        (".parquet", TABLE.write_parquet),
        (".jsonl", TABLE.write_ndjson),
        (".json", TABLE.write_json),
        pytest.param(".xlsx", TABLE.write_excel, marks=pytest.mark.extra),
    ],
)
def test_kept_rows_of_a_table_have_its_format_and_every_column(tmp_path, suffix, write):
    if suffix == ".xlsx":
        pytest.importorskip("xlsxwriter")
    data, kept = tmp_path / f"data{suffix}", tmp_path / f"kept{suffix}"
    write(data)
    result = coreset(data, subset=kept, method="uniform")
    assert read_table(kept).equals(read_table(TABLE)[np.sort(result.rows)])
    assert kept.read_bytes()[:3] == data.read_bytes()[:3]


def test_kept_rows_of_arrays_come_with_the_whole_test_split(tmp_path):
    arrays = {"x_train": CLUSTERS, "y_train": TRUTH, "x_test": -CLUSTERS, "y_test": TRUTH}
    np.savez(tmp_path / "data.npz", **arrays)
    rows = np.sort(coreset(tmp_path / "data.npz", subset=tmp_path / "kept.npz").rows)
    with np.load(tmp_path / "kept.npz") as kept:
        for name, array in arrays.items():
            np.testing.assert_array_equal(kept[name], array[rows] if "train" in name else array)


def test_kept_images_are_copied_into_their_class_folders(tmp_path):
    for row in range(8):
        path = tmp_path / "data" / ("dark", "light")[row % 2] / f"{row}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (4, 4), 200 * (row % 2) + row).save(path)
    picks = coreset(tmp_path / "data", subset=tmp_path / "kept").picks
    assert load(tmp_path / "kept").ids == tuple(sorted(picks["id"]))
    assert picks["file"].to_list() == [str(tmp_path / "data" / name) for name in picks["id"]]
    for subset, message in (("kept", "new or empty folder"), ("data/kept", "part of the data")):
        with pytest.raises(InputError, match=message):
            coreset(tmp_path / "data", subset=tmp_path / subset, force=True)


def test_kept_words_come_in_their_sentences(tmp_path):
    sentences = [
        f"# sent_id = s{n}\n1\towl{n}\t_\tNOUN\t_\t_\t2\t{relation}\t_\t_\n"
        "2\thunts\t_\tVERB\t_\t_\t0\troot\t_\t_\n\n"
        for n, relation in enumerate(["nsubj", "obj"] * 3)
    ]
    (tmp_path / "a.conllu").write_text("".join(sentences))
    result = coreset(
        tmp_path / "a.conllu", 1, task="deprel", rep="random:8", subset=tmp_path / "b.conllu"
    )
    n = result.rows[0] // 2
    assert result.picks.select("id", "text").row(0) == (f"s{n}#1", f"[owl{n}] {{hunts}}")
    assert (tmp_path / "b.conllu").read_text() == sentences[n]


@pytest.mark.parametrize(
    ("subset", "force", "message"),
    [
        ("a.csv", True, "is an input"),
        ("p.csv", True, "are both"),
        ("old.csv", False, "replace it with --force"),
        ("b.parquet", False, r"give a \.csv file"),
    ],
)
def test_a_subset_loses_nothing(tmp_path, subset, force, message):
    for name in ("a.csv", "old.csv"):
        TABLE.write_csv(tmp_path / name)
    with pytest.raises(InputError, match=message):
        coreset(tmp_path / "a.csv", out=tmp_path / "p.csv", subset=tmp_path / subset, force=force)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "old.csv"]


def test_a_class_that_is_left_out_gets_a_warning(rng):
    labels = np.arange(60) % 3
    inputs = rng.normal(size=(60, 3)) + 4 * np.eye(3)[labels]
    with pytest.warns(LindleyWarning, match="no example of 1 class"):
        lindley.coreset((inputs, labels), budget=2, progress=False)

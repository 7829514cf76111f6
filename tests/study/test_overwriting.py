"""No command replaces a file that holds a person's label, even by force."""

import gzip
import json
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import lindley
from lindley import InputError

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

QUICK = {"agent": "linear", "progress": False, "force": True}
DATA = pl.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), ["x", "y"]).with_columns(
    id=pl.format("r{}", pl.int_range(30)), label=pl.Series(["a", "b"] * 12 + [None] * 6)
)
TEXTS = pl.DataFrame({"text": [f"note {number}" for number in range(9)]})
PREDICTIONS = pl.DataFrame({"predicted": ["a", "b"] * 15, "confidence": 1})


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """A folder with the data in each format, a model, and the tables that people fill in."""
    folder = tmp_path_factory.mktemp("overwriting")
    DATA.write_csv(folder / "data.csv")
    DATA.write_parquet(folder / "data.parquet")
    DATA.write_ndjson(folder / "data.jsonl")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LINDLEY_CACHE", str(folder / "cache"))
        lindley.fit(DATA, out=folder / "model", **QUICK)
        lindley.predict(folder / "model", DATA, out=folder / "predictions.csv")
        lindley.select(DATA, budget=3, out=folder / "picks.csv", **QUICK)
        lindley.audit(DATA, out=folder / "audit.csv", **QUICK)
        lindley.certify(PREDICTIONS, max_error=0.5, budget=9, out=folder / "checks.csv")
    DATA.select("id", "label").write_csv(folder / "by-id.csv")
    DATA.with_row_index("row").select("row", "label").write_csv(folder / "by-row.csv")
    return folder


def subset(place, out):
    source = place / f"data{out.suffix}"
    lindley.coreset(
        source if source.exists() else place / "data.csv", budget=2, subset=out, **QUICK
    )


COMMANDS = {
    "select": lambda _, out: lindley.select(DATA, budget=1, out=out, **QUICK),
    "tasks": lambda _, out: lindley.select(TEXTS, budget=1, tasks=out, **QUICK),
    "coreset": lambda _, out: lindley.coreset(DATA, budget=2, out=out, **QUICK),
    "subset": subset,
    "audit": lambda _, out: lindley.audit(DATA, out=out, **QUICK),
    "fit": lambda _, out: lindley.fit(DATA, out=out, **QUICK),
    "save": lambda place, out: lindley.load_model(place / "model").save(out, force=True),
    "predict": lambda place, out: lindley.predict(place / "model", DATA, out=out, force=True),
    "certify": lambda _, out: lindley.certify(
        PREDICTIONS, max_error=0.5, budget=9, out=out, force=True
    ),
    "score": lambda _, out: lindley.score(
        np.full((3, 2, 2), 0.5), method="entropy", out=out, force=True
    ),
    "embed": lambda _, out: lindley.embed(DATA, out=out, force=True),
    "probe": lambda _, out: lindley.probe(DATA, sizes=[4], out=out.parent, **QUICK),
    "simulate": lambda _, out: lindley.simulate(DATA, budget=2, out=out.parent, **QUICK),
    "forecast": lambda _, out: lindley.forecast(DATA, out=out.parent, **QUICK),
}


def zipped(table, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("anna.jsonl", table.write_ndjson())


def exported(table, path):
    tasks = [{"data": {"text": "a"}, "annotations": [{"result": each}]} for each in table["label"]]
    path.write_text(json.dumps(tasks))


SAVERS = {
    "commas.csv": lambda table, path: table.write_csv(path),
    "semicolons.csv": lambda table, path: table.rename(str.upper).write_csv(path, separator=";"),
    "utf16.csv": lambda table, path: path.write_bytes(table.write_csv().encode("utf-16")),
    "title.csv": lambda table, path: path.write_text("Round 1\n\n" + table.write_csv()),
    "tabs.tsv": lambda table, path: table.write_csv(path, separator="\t"),
    "packed.csv.gz": lambda table, path: path.write_bytes(
        gzip.compress(table.write_csv().encode())
    ),
    "table.parquet": lambda table, path: table.write_parquet(path),
    "lines.jsonl": lambda table, path: table.write_ndjson(path),
    "export.json": exported,
    "export.zip": zipped,
}


@pytest.mark.parametrize("command", COMMANDS)
@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    kind=st.sampled_from(["picks", "audit", "checks", "predictions", "by-id", "by-row", "data"]),
    saver=st.sampled_from(list(SAVERS)),
    line=st.integers(0, 2),
)
def test_no_command_replaces_a_persons_label(place, command, kind, saver, line):
    table = pl.read_csv(place / f"{kind}.csv", infer_schema=False)
    labels = table.get_column("label", default=pl.Series("label", [None] * len(table), pl.String))
    is_folder = command in ("probe", "simulate", "forecast")
    path = place / command / ("curves.csv" if is_folder else saver)
    path.parent.mkdir(exist_ok=True)
    is_curves_packed = is_folder and Path(saver).suffix in (".gz", ".zip", ".parquet")
    SAVERS["commas.csv" if is_curves_packed else saver](
        table.with_columns(labels.scatter(line, "typed")), path
    )
    before = path.read_bytes()
    with suppress(InputError):
        COMMANDS[command](place, path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("command", sorted(COMMANDS.keys() - {"probe", "simulate", "forecast"}))
def test_a_file_without_labels_is_replaced_by_force_and_so_is_the_commands_own(
    place, command, tmp_path
):
    path = tmp_path / {"tasks": "out.json", "embed": "out.npz"}.get(command, "out.csv")
    path.write_text("a,b\n1,2\n")
    for _ in range(2):
        COMMANDS[command](place, path)
    assert path.read_bytes() != b"a,b\n1,2\n"

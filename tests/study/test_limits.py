"""Past each limit comes a refusal with the figure, in a process too small to try the work."""

import gzip
import re
import struct
import sys
import zipfile
import zlib
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from processes import cap_resources, run_forked
from scipy import sparse

import lindley
from lindley import InputError
from lindley.core import limits

OVER_THE_CAP = r" needs about [\d.,]+ [GT]B of memory, but ulimit -v leaves"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LINDLEY_MEMORY", raising=False)


def refusal(command, **lowered):
    if sys.platform != "linux":
        pytest.skip("only Linux enforces a cap on memory")
    code, errors = run_forked(partial(cap_resources, **lowered), *command.split())
    assert code == 2, errors
    return errors


def labelled(n_rows, n_classes):
    return {"x": np.sin(np.arange(n_rows)), "y": np.arange(n_rows) % n_classes}


def packed_line_ends(n_bytes):
    return gzip.compress(b"\n" * 10**7) * (n_bytes // 10**7)


def zip_that_claims(path, name, n_bytes):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, b"")
        archive.getinfo(name).file_size = n_bytes


def png_that_claims(side):
    chunks = (b"IHDR" + struct.pack(">2I5B", side, side, 8, 0, 0, 0, 0), b"IDAT")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each))
        for each in chunks
    )


def test_classes():
    pl.DataFrame(labelled(50_000, 50_000)).write_csv("ids.csv")
    assert "50,000 different labels" in refusal("probe ids.csv --label y --out run")


def test_classes_that_people_really_bring_are_read_and_measurements_are_not():
    assert len(lindley.load(labelled(50_000, 21_841)).classes) == 21_841
    for shape in ((3000, 2500), (100_000, 50_000)):
        with pytest.raises(InputError, match="The limit is 25,000, or 2,000"):
            lindley.load(labelled(*shape))


@pytest.mark.parametrize("name", ["long.csv", "long.jsonl", "long.conllu"])
def test_line_length(name):
    Path(f"{name}.gz").write_bytes(gzip.compress(b"#\n" + b"a" * 6 * 10**7, 1))
    assert "line 2: it has 60 MB, and the limit is 50 MB" in refusal(f"probe {name}.gz --out run")


def test_line_length_of_word_vectors():
    Path("texts.csv").write_text("text\nowls\n")
    Path("words.gz").write_bytes(gzip.compress(b"owls 1 2\n" * 30 + b"a" * 6 * 10**7, 1))
    message = refusal("embed texts.csv --rep vectors:words.gz --out x.npz")
    assert "line 31 passes the limit of 50 MB" in message


def test_columns():
    Path("wide.csv").write_text(",".join(f"c{n}" for n in range(200_000)))
    assert "200,000 columns, and the limit is 100,000" in refusal("info wide.csv H[c1]")


def test_unpacked_size_of_text():
    Path("bomb.csv.gz").write_bytes(packed_line_ends(10**10))
    message = refusal("info bomb.csv.gz H[X]", MAX_UNPACKED_BYTES=10**8)
    assert "or more, and the limit is 100 MB" in message


def test_memory_for_unpacked_text(monkeypatch):
    monkeypatch.setenv("LINDLEY_MEMORY", "3.5GB")
    Path("long.csv.gz").write_bytes(gzip.compress((b"a," + b"b" * 997 + b"\n") * 10**4) * 55)
    with pytest.raises(InputError, match=r"Reading long\.csv\.gz needs about"):
        lindley.load("long.csv.gz")


def test_unpacked_size_of_a_model_s_description():
    zip_that_claims("bomb.lindley", "model.json", 180 * 10**6)
    with pytest.raises(InputError, match="unpacks to 180 MB, and the limit is 100 MB"):
        lindley.load_model("bomb.lindley")


@pytest.mark.extra
def test_unpacked_size_of_a_workbook():
    zip_that_claims("bomb.xlsx", "xl/worksheets/sheet1.xml", 3 * 10**9)
    assert "unpacks to 3 GB or more, and the limit is 2 GB" in refusal("info bomb.xlsx H[X]")


@pytest.mark.extra
def test_a_stray_cell_in_the_far_corner_of_a_workbook():
    with pytest.importorskip("xlsxwriter").Workbook("corner.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["X", "a"])
        sheet.write("XFD1048576", "x")
    assert re.search("XFD1048576," + OVER_THE_CAP, refusal("info corner.xlsx H[X]"))


def test_unpacked_size_of_arrays():
    zip_that_claims("bomb.npz", "x.npy", 10**11)
    assert "Unpacking bomb.npz needs about 100 GB" in refusal("probe bomb.npz --out run")


def test_unpacked_size_of_parquet():
    pl.select(pl.repeat("a" * 10**4, 10**6, dtype=pl.Categorical).alias("X")).write_parquet("a.pq")
    assert re.search("1,000,000 rows of a.pq" + OVER_THE_CAP, refusal("info a.pq H[X]"))


def test_cells_of_a_table_with_short_rows():
    Path("ragged.csv").write_text(",".join(f"c{n}" for n in range(10**4)) + "\n1,2" * 10**5)
    assert re.search("ragged.csv" + OVER_THE_CAP, refusal("info ragged.csv H[c1]"))


def test_pixels():
    Path("photos").mkdir()
    Path("photos/huge.png").write_bytes(png_that_claims(50_000))
    assert "2500000000 pixels) exceeds limit" in refusal("embed photos --out x.npz")


@pytest.mark.parametrize(
    "command",
    [
        "probe --out run",
        "simulate --budget 9 --out run",
        "select --budget 9 --out picks.csv",
        "coreset --budget 9 --out picks.csv",
        "embed --out x.npz",
    ],
    ids=lambda command: command.split()[0],
)
def test_memory_of_a_run(command):
    arrays = labelled(50_000, 2)
    np.savez("data.npz", x=arrays["x"], y=np.r_[np.nan, arrays["y"][1:]])
    message = refusal(f"{command} data.npz --rep random:65536")
    assert re.search("rows of 65,536 features.*" + OVER_THE_CAP, message)


def test_memory_for_many_classes():
    np.savez("data.npz", **labelled(200_000, 5000))
    assert re.search("5,000 classes" + OVER_THE_CAP, refusal("probe data.npz --out run"))


def test_encodings_check_their_own_memory(monkeypatch):
    monkeypatch.setenv("LINDLEY_MEMORY", "15MB")
    with pytest.raises(InputError, match="tfidf of 1,000 texts needs about"):
        lindley.embed(["owls " * 200] * 1000, rep="tfidf")
    with pytest.raises(InputError, match="1,000 vectors of 5,000 numbers needs about 20 MB"):
        lindley.embed(np.ones((1000, 5000), np.uint8), rep="pca:2")
    with pytest.raises(InputError, match="made dense, needs about 800 MB"):
        lindley.embed(np.ones(100), rep=sparse.csr_array((100, 10**6)))


def test_the_variable_overrides_the_machine(monkeypatch):
    with pytest.raises(InputError, match=r"It needs about 900 TB .* Do less\. .*LINDLEY_MEMORY"):
        limits.require_memory(9e14, "It", "Do less.")
    monkeypatch.setenv("LINDLEY_MEMORY", "999 TB")
    limits.require_memory(9e14, "It", "Do less.")
    monkeypatch.setenv("LINDLEY_MEMORY", "plenty")
    with pytest.raises(InputError, match="give a size"):
        limits.require_memory(9e14, "It", "Do less.")


@pytest.mark.skipif(sys.platform != "linux", reason="control groups are Linux's")
@pytest.mark.parametrize(
    ("membership", "file"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/hidden", "memory/memory.limit_in_bytes")],
)
def test_the_limit_of_a_container_or_job_counts(monkeypatch, membership, file):
    for name, content in {file: "1000", "job/step/memory.max": "max", "own": membership}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{content}\n")
    monkeypatch.setattr(limits, "_OWN_CGROUPS", Path("own"))
    monkeypatch.setattr(limits, "_CGROUP_ROOT", Path())
    with pytest.raises(InputError, match="this container or job leaves 0 kB"):
        limits.require_memory(10**8, "It", "Do less.")

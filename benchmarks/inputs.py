"""Files of any size from public data. All but Banking77 are for the table of timings.

Most have `n` training examples and a fifth as many for testing. A file that exists is kept.
"""

import gzip
import tarfile
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

import lindley
from benchmarks.harness import data_folder

MINILM = "onnx:Xenova/all-MiniLM-L6-v2"


def texts(folder: Path, n: int) -> Path:
    """The comments of GoEmotions that have one emotion."""
    table = _table("tags/goemotions").with_columns(pl.col("label").str.json_decode(pl.List(str)))
    single = table.filter(pl.col("label").list.len() == 1).with_columns(pl.col("label").list.get(0))
    return _split(single, n, folder / f"texts-{n}.csv")


def tags(folder: Path, n: int) -> Path:
    """All comments of GoEmotions, with JSON lists of emotions."""
    return _split(_table("tags/goemotions"), n, folder / f"tags-{n}.csv")


def table(folder: Path, n: int, label: str = "cut") -> Path:
    """Diamonds, with six columns of numbers and three of categories."""
    diamonds = _table("tables/diamonds").rename({label: "label"})
    return _split(diamonds, n, folder / f"{label}-{n}.csv")


def prices(folder: Path, n: int) -> Path:
    """Diamonds, with a number as the label."""
    return table(folder, n, "price")


def images(folder: Path, n: int) -> Path:
    """JPEG files of CIFAR-10, as `SPLIT/CLASS/NUMBER.jpg`."""
    if not (path := folder / f"images-{n}").exists():
        for_each_class = {"train": max(1, n // 10), "test": max(1, n // 50)}
        with tarfile.open(data_folder() / "cifar10-images.tar.gz") as archive:
            for member in archive:
                file = Path(member.name)
                if int(file.stem) < for_each_class[file.parts[0]]:
                    archive.extract(member, path, filter="data")
    return path


def treebank(folder: Path, n: int) -> Path:
    """Basque, whose dev file serves for training."""
    if not (path := folder / f"treebank-{n}").exists():
        path.mkdir()
        for split, source, n_words in (("train", "dev", n), ("test", "test", n // 5)):
            file = data_folder() / "ud-2.6" / "UD_Basque-BDT" / f"eu_bdt-ud-{source}.conllu"
            sentences = file.read_text(encoding="utf-8").split("\n\n")
            lengths = np.cumsum([each.count("\t") // 9 for each in sentences])
            kept = sentences[: np.searchsorted(lengths, n_words) + 1]
            (path / f"{split}.conllu").write_text("\n\n".join([*kept, ""]), encoding="utf-8")
    return path


def tweets_with_wrong_tags(folder: Path, n: int) -> tuple[Path, np.ndarray]:
    """The words of WNUT 17, one a line, and which of them got another word's different tag."""
    text = gzip.decompress((data_folder() / "wnut17" / "train.conll.gz").read_bytes()).decode()
    lines = [line.split() for line in text.splitlines()]
    words = [line for line in lines if line][:n]
    given, is_wrong = with_wrong_labels(np.array([tag for _, tag in words]))
    for word, tag in zip(words, given, strict=True):
        word[1] = tag
    end = next(at for at, line in enumerate(lines) if line is words[-1])
    path = folder / f"tweets-{n}.conll"
    path.write_text("".join("\t".join(line) + "\n" for line in lines[: end + 1]), encoding="utf-8")
    return path, is_wrong


def with_wrong_labels(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The labels after a tenth were replaced by random rows' labels, and which of them changed."""
    rng = np.random.default_rng(0)
    given = np.where(rng.random(len(labels)) < 0.1, rng.permutation(labels), labels)
    return given, given != labels


def partly_labelled(path: Path, n_labels: int) -> Path:
    """The training rows of a table, of which the first `n_labels` keep their labels."""
    rows = pl.read_csv(path).filter(split="train").drop("split")
    label = pl.when(pl.int_range(pl.len()) < n_labels).then("label")
    rows.with_columns(label).write_csv(out := path.with_stem(f"{path.stem}-{n_labels}-labels"))
    return out


def machine_labels(folder: Path, n: int) -> tuple[Path, np.ndarray]:
    """GPT-4o's labels of statements on global warming, drawn with replacement, and the truth."""
    rows = _table("machine-labels/stance").with_columns(_table("texts/stance")["text"])
    rows = rows.sample(n, with_replacement=True, seed=0).with_row_index("id")
    rows.drop("true_label").write_csv(path := folder / f"stance-{n}.csv")
    return path, rows["true_label"].to_numpy()


def samples(folder: Path, n: int) -> Path:
    """Diamonds, drawn with replacement."""
    if not (path := folder / f"samples-{n}.csv").exists():
        _table("tables/diamonds").sample(n, with_replacement=True, seed=0).write_csv(path)
    return path


def banking77(folder: Path) -> dict[str, np.ndarray]:
    """Its two splits, as MiniLM vectors."""
    if not (path := folder / "banking77.npz").exists():
        lindley.embed(data_folder() / "texts" / "banking77.csv.gz", rep=MINILM, out=path)
    return dict(np.load(path))


@cache
def _table(name: str) -> pl.DataFrame:
    return pl.read_csv(data_folder() / f"{name}.csv.gz")


def _split(rows: pl.DataFrame, n: int, path: Path) -> Path:
    if not path.exists():
        split = pl.when(pl.int_range(pl.len()) < n).then(pl.lit("train")).otherwise(pl.lit("test"))
        shuffled = rows.sample(n + n // 5, shuffle=True, seed=0)
        shuffled.with_columns(split=split).write_csv(path)
    return path

"""Small real runs, made once."""

from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_digits

import lindley

AWKWARD_NAMES = (
    "_lead",
    r"$\frac$ 5% & #1",
    "<script>alert(1)</script>",
    "{{ 7 }} ^~" + "long" * 30,
)


@pytest.fixture(scope="session")
def run_command(tmp_path_factory):
    def run(command, data, **settings):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("LINDLEY_CACHE", str(tmp_path_factory.mktemp("cache")))
            return getattr(lindley, command)(data, progress=False, **settings).run

    return run


@pytest.fixture(scope="session")
def blobs():
    """Three classes that the first three features separate, and the others do not."""
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=300)
    return rng.normal(size=(300, 6)) + 3 * np.eye(6)[labels], labels


@pytest.fixture(scope="session")
def probe_blobs(run_command, blobs):
    """Probe representations that keep the given columns of `blobs`."""

    def probe(columns, **settings):
        rep = {name: blobs[0][:, kept] for name, kept in columns.items()}
        settings = {"sizes": [0, 4, 30, 120], "repeats": 3, "agent": "linear"} | settings
        return run_command("probe", blobs, rep=rep, **settings)

    return probe


@pytest.fixture(scope="session")
def probe_run(probe_blobs):
    return probe_blobs({"noise": [3, 4, 5], "signal": [0, 1, 2], "half": [0, 3]})


@pytest.fixture(scope="session")
def sweep_run(probe_blobs):
    """Six layers, of which the third and the fourth are equal and the best."""
    layers = [[3], [0], [0, 1, 2], [0, 1, 2], [1], [4]]
    run = probe_blobs({f"hf:owner/model@{at}": kept for at, kept in enumerate(layers)})
    table = run.tables["representations"].with_columns(
        model=pl.lit("hf:owner/model"), layer=pl.int_range(pl.len())
    )
    return replace(run, tables={**run.tables, "representations": table})


@pytest.fixture(scope="session")
def words_run(run_command, tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("UD_Toy"), np.random.default_rng(0)
    for split, n_sentences in (("train", 30), ("test", 10)):
        sentences = [
            "".join(
                f"{at}\tw{word}\t_\t{('NOUN', 'VERB', 'ADJ')[word % 3]}\t_\t_\t0\troot\t_\t_\n"
                for at, word in enumerate(rng.integers(40, size=5), start=1)
            )
            for _ in range(n_sentences)
        ]
        (folder / f"xx_toy-ud-{split}.conllu").write_text("\n".join(sentences))
    settings = {"sizes": [5, 100], "repeats": 2, "agent": "linear", "control": True}
    return run_command("probe", folder, rep=["random:8", "random:32"], given="random:4", **settings)


@pytest.fixture(scope="session")
def awkward_run(run_command, blobs):
    """One size, with markup wherever a user's text goes."""
    inputs, labels = blobs
    rep = {name: inputs[:, at:] for at, name in enumerate(AWKWARD_NAMES)}
    data = inputs, np.array(AWKWARD_NAMES)[labels]
    run = run_command("probe", data, rep=rep, sizes=[40], repeats=1, agent="linear")
    named = {**run.data, "name": AWKWARD_NAMES[2], "task": AWKWARD_NAMES[1]}
    return replace(run, data=named, warnings=list(AWKWARD_NAMES))


@pytest.fixture(scope="session")
def simulate_run(run_command):
    digits = load_digits()
    data = digits.images[:300], digits.target[:300]
    settings = {"budget": 24, "batch_size": 4, "trials": 2, "label_noise": 0.3}
    return run_command("simulate", data, agent="linear", target=[0.3, 1], **settings)


class Page(HTMLParser):
    """What a reader gets from some HTML: its text, its tags and its tables' rows."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.rows, self._pieces, self._cell = [], [], [], None
        self.feed(html)
        self.text = " ".join("".join(self._pieces).split())
        self.rows = [[" ".join(cell) for cell in row] for row in self.rows]

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self._cell = []
            self.rows[-1].append(self._cell)

    def handle_endtag(self, tag):
        if tag in ("td", "th"):
            self._cell = None

    def handle_data(self, data):
        if not self.tags or self.tags[-1][0] != "style":
            self._pieces.append(data)
        if self._cell is not None:
            self._cell.append(data)


@pytest.fixture(scope="session")
def read_html():
    return Page

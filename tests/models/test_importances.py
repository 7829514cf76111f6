import re

import numpy as np
import polars as pl
import pytest

import lindley
from lindley.core.items import Numbers
from lindley.models._importances import importances

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")


@pytest.fixture
def table(rng):
    home, size = rng.choice(["nest", "reef"], 240), rng.normal(size=240)
    is_bird = 3 * (home == "nest") + size + rng.normal(size=240) / 2 > 1.5
    columns = {"noise": rng.normal(size=240), "size": size, "home": home}
    return pl.DataFrame({**columns, "label": np.where(is_bird, "bird", "fish")})


def test_they_agree_with_every_swap_of_cells(table):
    model, test = lindley.fit(table[:200], progress=False), table[200:]
    found = model.importances(test)
    assert found["column"].to_list() == ["home", "size", "noise"]

    def bits(rows):
        is_fish = (rows["label"] == "fish").to_numpy().astype(int)
        return -np.log2(model.predict_proba(rows)[np.arange(len(rows)), is_fish]).mean()

    own, other = np.nonzero(~np.eye(40, dtype=bool))
    for name, _, low, high in found.rows():
        assert low < bits(test[own].with_columns(test[name][other])) - bits(test) < high


@pytest.mark.parametrize("budget", [0, 10**6])
def test_the_interval_covers_a_known_value(rng, budget):
    """Under a loss of (x - y)², where y is x, a shuffle of x costs twice its variance."""
    rows, n_covered = np.arange(200), 0
    for _ in range(200):
        x = rng.normal(size=(200, 1))

        def log_likelihood(items, y=x):
            return -np.square(items.values - y)[:, 0]

        _, _, low, high = importances(Numbers(x), rows, None, log_likelihood, budget, rng).row(0)
        n_covered += low < 2 < high
    assert 0.91 < n_covered / 200 < 0.995


def test_fit_prints_them_and_judges_by_the_test_split(table, cli, tmp_path):
    split = table.with_columns(split=np.repeat(["train", "test"], 120))
    split.write_csv(data := tmp_path / "animals.csv")
    shown = cli("fit", data, "--out", path := tmp_path / "model.lindley").out
    model = lindley.load_model(path)
    found = model.importances(data)
    name, _, low, high = found.row(0)
    assert low < float(re.search(rf"{name}: (\S+) \(", shown)[1]) < high
    assert found.equals(model.importances(table[120:]))


def test_numbers_in_an_array_and_in_nats(rng):
    inputs = rng.normal(size=(200, 2))
    data = inputs, inputs[:, 1] + rng.normal(size=200) / 2
    bits, nats = (lindley.fit(data, unit=unit).importances(data) for unit in ("bits", "nats"))
    assert bits["column"].to_list() == ["1", "0"]
    assert bits["importance"][0] == pytest.approx(nats["importance"][0] / np.log(2))


def test_labels_are_matched_by_name_and_needed(table):
    model = lindley.fit(table, progress=False)
    with_ant = pl.concat([table, table[:1].with_columns(label=pl.lit("ant"))])
    with pytest.warns(lindley.LindleyWarning, match="1 row.* the model lacks their class"):
        assert model.importances(with_ant).equals(model.importances(table))
    with pytest.raises(lindley.InputError, match="two labelled rows"):
        model.importances(table.drop("label"))

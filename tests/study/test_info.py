import json
import math
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lindley
from lindley import InputError, LindleyWarning
from lindley.exact import Joint

ORACLE = json.loads((Path(__file__).parents[1] / "oracle.json").read_text())
WEATHER = "Rain,Sky,count,model\nyes,grey,2,1\nno,grey,1,1\nno,blue,1,1\nyes,blue,0,1\n"


@pytest.fixture
def weather(tmp_path):
    path = tmp_path / "weather.csv"
    path.write_text(WEATHER)
    return path


@pytest.mark.parametrize("entry", ORACLE["joint_tables"]["tables"], ids=lambda each: each["name"])
def test_the_oracle_holds_through_the_command_line(entry, cli, tmp_path):
    rows = [[*cell, count] for cell, count in np.ndenumerate(entry["counts"])]
    pl.DataFrame(rows, [*entry["variables"], "n"], orient="row").write_csv(tmp_path / "t.csv")
    expected = {case["expr"]: case["value"] for case in entry["cases"]}
    run = cli("info", tmp_path / "t.csv", *expected, "--weight", "n", "--unit", "nats", "--json")
    assert run.code == 0
    assert json.loads(run.out) == {"unit": "nats", "values": pytest.approx(expected, abs=1e-12)}


def test_values_are_shown_in_bits_and_keyed_as_given(weather, cli):
    run = cli("info", weather, "H[rain]", "I[Rain;Sky=blue]", "--weight", "count")
    assert run.out == "H[rain] = 1.000000 bits\nI[Rain; Sky=blue] = 1.000000 bits\n"
    assert not run.err
    values = lindley.info(weather, "I[Rain;Sky=blue]", weight="count", unit="nats")
    assert values == {"I[Rain;Sky=blue]": pytest.approx(math.log(2))}
    assert r"\text{Sky}{=}\text{blue}] = 0.693147 \text{ nats}" in values._repr_latex_()


def test_frames_mappings_arrays_and_joints(weather):
    frame, counts = pl.read_csv(weather), [[2, 0], [1, 1]]
    names = {"Rain": ["yes", "no"], "Sky": ["grey", "blue"]}
    text = "H[Rain=yes | Sky=grey]"
    for values in (
        lindley.info(frame, text, weight="count"),
        lindley.info(frame.lazy(), text, weight="count"),
        lindley.info(frame.to_dict(as_series=False), text, weight="count"),
        lindley.info(np.array(counts), text, names=names),
        lindley.info(Joint.from_array(counts, names), text),
    ):
        assert values[text] == pytest.approx(math.log2(3 / 2))


def test_a_belief_is_a_column_or_a_second_table(weather, cli, tmp_path):
    (tmp_path / "q.csv").write_text("Rain,count\nno,0.25\nyes,0.25\nhail,0.5\n")
    for belief, surplus in (("model", 0), (tmp_path / "q.csv", 1)):
        run = cli("info", weather, "H_q[Rain] - H[Rain]", "--weight", "count", "--belief", belief)
        assert run.out.endswith(f"= {surplus}.000000 bits\n")
    columns = pl.read_csv(weather).to_dict(as_series=False)
    assert lindley.info(columns, "H_q[Sky]", weight="count", belief="model") == {"H_q[Sky]": 1}
    with pytest.warns(LindleyWarning, match="No expression uses the belief"):
        lindley.info(weather, "H[Rain]", weight="count", belief="model")


def test_cells_stay_text_and_blanks_count(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("id;Sky colour;p\n007;light grey;0,25\n7;NA;0,5\n8;;0,25\n")
    texts = ["H[id=007]", "H[id=7]", "H['Sky colour'=NA]", "H['Sky colour'='']"]
    with pytest.warns(LindleyWarning, match="blank in 1 of 3"):
        assert list(lindley.info(path, *texts, weight="p").values()) == pytest.approx([2, 1, 1, 2])


@pytest.mark.parametrize("write", [list, json.dumps, str])
def test_a_set_of_tags_is_one_outcome_in_any_order(write):
    table = pl.DataFrame({"T": [write(tags) for tags in (["a", "b"], ["b", "a"], ["a"], [])]})
    with pytest.warns(LindleyWarning, match="tags"):
        assert lindley.info(table, "H[T]")["H[T]"] == pytest.approx(1.5)


def test_notices_about_likely_mistakes(weather):
    with pytest.warns(LindleyWarning, match="give --weight count"):
        lindley.info(weather, "H[Rain]")
    with pytest.warns(LindleyWarning, match="poor estimate"):
        lindley.info(pl.DataFrame({"id": range(100), "Y": [0, 1] * 50}), "I[id; Y]")
    with pytest.warns(LindleyWarning, match="from_samples"):
        lindley.info(np.ones((100, 2)), "I[X; Y]", names="XY")


def test_an_impossible_condition_is_explained(weather, cli):
    run = cli("info", weather, "H[Sky | Rain=yes, Sky=blue]", "--weight", "count")
    assert run.out.endswith("is undefined\n")
    assert "the condition Rain=yes, Sky=blue has probability 0" in run.err


@pytest.mark.parametrize(
    ("content", "expression", "message"),
    [
        (WEATHER, "H[Rian]", "Did you mean 'Rain'?"),
        (WEATHER, "H[Sky=gray]", "Did you mean 'grey'?"),
        (WEATHER, "H[Rain | ]", "column 10"),
        (WEATHER, "H[count]", "holds the weights"),
        (WEATHER, "H_q[Rain]", "--belief"),
        (WEATHER, "2", "bare number"),
        ("X,Y,count\n0,0,1\n", "I[X; y]", "Y=OUTCOME"),
        ("X,count\na,1\nb,-2\n", "H[X]", "negative weight -2"),
        ("X,count\na,1\nb,\n", "H[X]", "is blank"),
        ("X,count\na,1\nb,many\n", "H[X]", "'many'"),
        ("X,count\na,0\n", "H[X]", "Every weight is 0"),
        ("X,count\n", "H[X]", "empty"),
        ("", "H[X]", "empty"),
    ],
)
def test_bad_input_exits_with_a_message(content, expression, message, cli, tmp_path):
    (tmp_path / "t.csv").write_text(content)
    run = cli("info", tmp_path / "t.csv", expression, "--weight", "count")
    assert (run.code, run.out) == (2, "")
    assert message in run.err


def test_an_array_needs_names_and_a_call_needs_an_expression(weather):
    with pytest.raises(InputError, match="needs `names`"):
        lindley.info(np.ones((2, 2)), "H[X]")
    with pytest.raises(InputError, match="leave it out"):
        lindley.info(np.ones(2), "H[X]", names="X", weight="count")
    with pytest.raises(InputError, match="nothing to evaluate"):
        lindley.info(weather)

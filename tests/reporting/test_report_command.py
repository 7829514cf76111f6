import json

import pytest

import lindley
from lindley import InputError, LindleyWarning
from lindley.reporting import write_report
from lindley.reporting._result import Result
from lindley.store import write_run

FILES = {"report.html", "table.tex", "curves.png", "curves.pdf"}


@pytest.fixture
def saved(tmp_path, probe_run, simulate_run):
    write_run(probe_run, tmp_path / "probe")
    write_run(simulate_run, tmp_path / "simulate")
    return tmp_path / "probe", tmp_path / "simulate"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


@pytest.mark.parametrize("name", ["sweep_run", "simulate_run"])
def test_saved_files_alone_give_the_same_report(name, request, cli, tmp_path):
    run = request.getfixturevalue(name)
    write_report([run], tmp_path / "direct")
    write_run(run, tmp_path / "run")
    outcome = cli("report", tmp_path / "run", "--out", tmp_path / "again")
    assert (outcome.code, outcome.err) == (0, "")
    assert "report.html" in outcome.out
    assert contents(tmp_path / "again") == contents(tmp_path / "direct")
    by_layer = {"layers.png", "layers.pdf", "layer-profile.png", "layer-profile.pdf"}
    assert set(contents(tmp_path / "again")) == FILES | (by_layer if name == "sweep_run" else set())


def test_a_glob_may_name_the_output_and_a_run_twice(saved, cli, tmp_path):
    out = tmp_path / "all"
    out.mkdir()
    outcome = cli("report", out, *saved, saved[0], "--out", out)
    assert outcome.code == 0
    assert "more than once" in outcome.err
    assert "2 runs side by side" in (out / "report.html").read_text(encoding="utf-8")


def test_a_runs_own_report_is_replaced_only_by_itself_or_by_force(saved, cli):
    probe, simulate = saved
    assert cli("report", probe, "--out", probe).code == 0
    before = contents(probe)
    outcome = cli("report", probe, simulate, "--out", probe)
    assert outcome.code == 2
    assert "--force" in outcome.err
    assert contents(probe) == before
    assert cli("report", simulate, "--out", probe, "--force").code == 0
    assert {name for name, old in before.items() if contents(probe)[name] != old} == FILES


def test_an_earlier_reports_heat_map_does_not_linger(probe_run, tmp_path):
    for name in ("report.html", "layers.png", "notes.txt"):
        (tmp_path / name).touch()
    write_report([probe_run], tmp_path)
    assert set(contents(tmp_path)) == FILES | {"notes.txt"}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda results: results["tables"].pop("bands"), "run their command again"),
        (lambda results: results["data"].pop("n_test"), "run their command again"),
        (lambda results: results.update(command="embed"), "no report for runs of 'embed'"),
    ],
)
def test_edited_results_get_a_message(damage, message, saved, cli, tmp_path):
    file = saved[0] / "results.json"
    results = json.loads(file.read_text(encoding="utf-8"))
    damage(results)
    file.write_text(json.dumps(results))
    outcome = cli("report", saved[0], "--out", tmp_path / "out")
    assert outcome.code == 2
    assert message in outcome.err
    assert not (tmp_path / "out").exists()


def test_bad_places_get_a_message(saved, cli, tmp_path):
    assert "no results.json" in cli("report", tmp_path, "--out", tmp_path / "out").err
    assert "is a file" in cli("report", saved[0], "--out", saved[0] / "curves.csv").err


def test_python_takes_folders_runs_and_results(saved, words_run, simulate_run):
    result = lindley.report([str(saved[0]), words_run, Result(simulate_run)])
    assert result.files == []
    assert len(result.figure().axes) == 4
    assert r"\toprule" in result.latex()
    assert "signal yields the most" in repr(result)
    assert result._repr_html_().count("<img") == 4
    with pytest.warns(LindleyWarning, match="more than once"):
        assert len(lindley.report([words_run, words_run]).runs) == 1


@pytest.mark.parametrize(("runs", "message"), [([], "at least one"), (3, "type int")])
def test_python_refuses_what_is_no_run(runs, message):
    with pytest.raises(InputError, match=message):
        lindley.report(runs)


def test_a_tilde_is_the_home_folder(probe_run, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    Result(probe_run).save("~/run")
    lindley.report("~/run", out="~/again")
    assert {path.parent.name for path in tmp_path.glob("home/*/report.html")} == {"run", "again"}
    assert not (tmp_path / "~").exists()

import os
import subprocess
import sys

import polars as pl
import pytest

import lindley

COMMANDS = [
    "demo",
    "probe",
    "embed",
    "select",
    "coreset",
    "score",
    "simulate",
    "info",
    "check",
    "report",
]


def run_and_list_imports(*arguments):
    finished = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "lindley", *map(str, arguments)],
        capture_output=True,
        text=True,
        check=True,
    )
    lines = [line for line in finished.stderr.splitlines() if line.startswith("import time:")]
    return finished.stdout, {line.split("|")[-1].strip().split(".")[0] for line in lines}


def test_help_imports_no_heavy_library():
    shown, imported = run_and_list_imports("--help")
    assert all(command in shown for command in COMMANDS)
    assert "typer" in imported
    assert not imported & {"torch", "scipy", "polars", "matplotlib", "numpy"}


@pytest.mark.extra  # Only where torch is installed can it be imported by mistake.
def test_the_demo_probes_and_picks_without_torch(tmp_path):
    shown, imported = run_and_list_imports("demo", "--out", tmp_path)
    assert not imported & {"torch", "transformers"}
    assert str(tmp_path / "report.html") in shown
    probed = pl.read_csv(tmp_path / "curves.csv").filter(pl.col("n") > 1000)
    bits = dict(probed.group_by("representation").agg(pl.mean("bayesian_mi")).rows())
    assert bits["raw"] > bits["pca:4"] > 2 > 0.05 > abs(bits["random:64"])
    picked = pl.read_csv(tmp_path / "coreset" / "curves.csv").filter(n=50)
    accuracy = dict(picked.group_by("method").agg(pl.mean("accuracy")).rows())
    assert accuracy["lift"] > accuracy["uniform"]
    assert pl.read_csv(tmp_path / "prior" / "details" / "priors.csv").filter(n=8)["low"].item() > 0


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_and_a_function_of_its_name(cli, command):
    assert cli(command, "--help").code == 0
    assert getattr(lindley, command).__name__ == command


def test_every_public_name_exists():
    assert all(hasattr(lindley, name) for name in lindley.__all__)
    assert not hasattr(lindley, "no_such_name")


def test_a_folder_that_cannot_be_made_is_a_message(cli, tmp_path):
    (tmp_path / "file").touch()
    outcome = cli("demo", "--out", tmp_path / "file" / "below")
    assert outcome.code == 2
    assert outcome.err.startswith("Error: ")


def test_output_survives_an_ascii_pipe(tmp_path):
    (tmp_path / "table.csv").write_text("é,b\nyes,1\nno,2\n", encoding="utf-8")
    finished = subprocess.run(
        [sys.executable, "-m", "lindley", "info", "table.csv", "H[é]"],
        capture_output=True,
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert finished.returncode == 0
    assert b"\\xe9" in finished.stdout

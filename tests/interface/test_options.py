"""Docstrings and flags are made from the table of options."""

import inspect

import pytest
import typer
from interface.listing import COMMANDS

import lindley
from lindley.cli._app import program
from lindley.core.options import DATA_OPTIONS, OPTIONS, documents_options, keywords_of
from lindley.datasets import DataOptions


def described(function):
    """Each argument's description, on one line."""
    section = inspect.getdoc(function).split("Args:\n")[1].split("\n\n")[0]
    lines = section.replace("\n" + " " * 8, " ").splitlines()
    return dict(line.strip().split(": ", 1) for line in lines)


def test_the_table_has_the_data_options_that_load_takes():
    assert DATA_OPTIONS.keys() == DataOptions.__annotations__.keys()


def test_shared_options_join_a_docstring_in_the_order_of_the_signature():
    @documents_options
    def study(data, *, depth=1, seed=0, unit="bits", **data_options):
        """A study.

        Args:
            depth: How far to go,
                in steps.
            unit: Of the steps.

        Returns:
            Nothing.
        """

    found = described(study)
    assert list(found) == ["data", "depth", "seed", "unit", *DATA_OPTIONS]
    assert found["depth"] == "How far to go, in steps."
    assert found["seed"] == OPTIONS["seed"].help
    assert found["unit"] == "Of the steps."
    assert study.__doc__.endswith("\n\nReturns:\n    Nothing.")


def test_a_class_without_a_list_of_arguments_gets_one():
    @documents_options
    class Loop:
        """A loop."""

        def __init__(self, seed=0): ...

    assert list(described(Loop)) == ["seed"]


def test_a_shared_keyword_becomes_a_flag_with_its_default(cli, monkeypatch):
    def check(claim, *, jobs=3):
        return f"{claim} in {jobs + 1} processes"

    monkeypatch.setattr(lindley, "check", check)
    assert cli("check", "x").out == "x in 4 processes\n"
    assert cli("check", "x", "--jobs", "5").out == "x in 6 processes\n"
    flag = typer.main.get_command(program(["check"])).commands["check"].params[1]
    assert flag.help == OPTIONS["jobs"].help


@pytest.mark.parametrize("name", [*sorted(COMMANDS.keys() - {"cache"}), "load", "Session"])
def test_help_describes_every_keyword(name):
    function = getattr(lindley, name)
    assert described(function).keys() >= keywords_of(function).keys()

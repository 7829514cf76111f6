"""The public interface is the stored one, is even, and is all in the manual."""

import inspect
import re
import subprocess
import sys
from collections import defaultdict

import pytest
from interface import listing

import lindley
from lindley.datasets import DataOptions

DOCS = listing.FOLDER.parents[1] / "docs"
FUNCTIONS = [name for name in listing.COMMANDS if name != "cache"]
ONLY_IN_THE_SHELL = {"info": {"--json"}, "score": {"--logits", "--log-probs"}}
ONLY_IN_PYTHON = {"info": {"--names"}, "predict": {"--test"}, "score": {"--form"}}
# A command gives these a default, a number of values or a help text of its own.
PARTICULAR = {
    "--agent",
    "--budget",
    "--classes",
    "--clean",
    "--label",
    "--labels",
    "--method",
    "--names",
    "--out",
    "--preset",
    "--rep",
    "--sizes",
    "--test",
}


def stored(name):
    return (listing.FOLDER / f"{name}.txt").read_text(encoding="utf-8")


def flags(command):
    parameters = listing.COMMANDS[command].params
    return {each.opts[0]: each for each in parameters if each.opts[0].startswith("--")}


def mentioned(text):
    """Every word in backticks, flags too."""
    return {
        word for code in re.findall(r"`([^`\n]+)`", text) for word in re.findall(r"[\w-]+", code)
    }


def test_names_and_signatures_are_as_stored():
    assert listing.core_listing() == stored("core")


@pytest.mark.extra
def test_the_networks_are_as_stored_and_in_the_manual():
    pytest.importorskip("torch")
    assert listing.networks_listing() == stored("networks")
    page = (DOCS / "reference/python.md").read_text(encoding="utf-8")
    assert set(listing.public_names(listing.NETWORKS)) <= mentioned(page)


def test_flags_and_defaults_are_as_stored():
    assert listing.commands_listing() == stored("commands")


@pytest.mark.parametrize("command", FUNCTIONS)
def test_each_flag_is_a_keyword_with_the_same_default(command):
    parameters = inspect.signature(getattr(lindley, command)).parameters
    defaults = dict.fromkeys(DataOptions.__annotations__) if "data_options" in parameters else {}
    defaults |= {name: p.default for name, p in parameters.items() if p.kind is p.KEYWORD_ONLY}
    keywords = {f"--{name.replace('_', '-')}": default for name, default in defaults.items()}
    own = flags(command)
    assert own.keys() - keywords.keys() == ONLY_IN_THE_SHELL.get(command, set())
    assert keywords.keys() - own.keys() - {"--progress"} == ONLY_IN_PYTHON.get(command, set())
    for name in own.keys() & keywords.keys() - {"--out"}:  # A function need write nothing.
        default = inspect.Parameter.empty if own[name].required else own[name].default
        assert default == keywords[name], name


def test_a_shared_flag_is_the_same_on_every_command():
    forms = defaultdict(set)
    for command in listing.COMMANDS:
        for name, flag in flags(command).items():
            forms[name].add((flag.default, flag.metavar, flag.help))
    assert {name for name, found in forms.items() if len(found) > 1} <= PARTICULAR


@pytest.mark.parametrize("command", listing.COMMANDS)
def test_the_manual_gives_a_command_its_flags_and_no_others(command):
    page = (DOCS / "reference/commands.md").read_text(encoding="utf-8")
    synopsis = re.search(rf"^    lindley {command} .*(\n {{8}}.*)*", page, re.MULTILINE)[0]
    named = set(re.findall(r"--[a-z-]+", synopsis))
    shared = mentioned(page.split("## Shared flags")[1])
    assert named <= flags(command).keys() <= named | shared


@pytest.mark.parametrize("module", listing.CORE_MODULES)
def test_the_manual_has_every_public_name(module):
    page = (DOCS / "reference/python.md").read_text(encoding="utf-8")
    assert set(listing.public_names(module)) <= mentioned(page)


def test_one_import_reaches_the_public_packages():
    code = "; ".join(["import lindley", *reversed(listing.CORE_MODULES)])
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

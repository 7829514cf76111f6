"""The examples in the README and the manual run as written, and their links lead somewhere."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from interface.listing import COMMANDS

import lindley

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run -->\n+)?```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def name(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, *languages):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(kind, code) for skipped, kind, code in found if kind in languages and not skipped]


@pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python", "pycon")], ids=name
)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for kind, code in blocks(page, "python", "pycon"):
        if kind == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        session = doctest.DocTestParser().get_doctest(code, names, page.name, page.name, 0)
        flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
        assert not doctest.DocTestRunner(optionflags=flags).run(session, clear_globs=False).failed
        names = session.globs


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_shell_examples_use_flags_that_exist(page):
    shell = "".join(
        code for _, kind, code in BLOCK.findall(page.read_text()) if kind in ("sh", "console")
    )
    for command, rest in re.findall(
        r"^(?:\$ )?lindley (\w+)(.*)", shell.replace("\\\n", ""), re.MULTILINE
    ):
        offered = {flag for each in COMMANDS[command].params for flag in each.opts}
        assert set(re.findall(r" (--[a-z-]+)", rest)) <= {*offered, "--help"}, command


@pytest.mark.parametrize("command", COMMANDS)
def test_the_example_in_a_command_s_help_parses(command):
    for example in re.findall(rf"Example: lindley {command} (.*)", COMMANDS[command].help):
        COMMANDS[command].make_context(command, shlex.split(example))


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def links(page):
    """The file and the anchor of each link within the repository."""
    for link in re.findall(r"\]\((?!https?:)([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        file, _, anchor = link.partition("#")
        yield (page.parent / file if file else page).resolve(), anchor


def test_every_page_and_figure_can_be_reached_from_the_readme():
    reached, waiting = set(), {PAGES[0].resolve()}
    while waiting:
        reached |= waiting
        pages = [file for file in waiting if file.suffix == ".md" and file.exists()]
        waiting = {target for page in pages for target, _ in links(page)} - reached
    assert {file.resolve() for file in [*PAGES, *ROOT.glob("docs/figures/*.png")]} <= reached


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in links(page):
        assert target.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ]


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_source_files_that_a_page_names_exist(page):
    for file in re.findall(r"[` ]((?:\w+/)+\w+\.py)\b", page.read_text(encoding="utf-8")):
        assert (ROOT / file).exists() or (ROOT / "src" / "lindley" / file).exists(), file


def test_the_citation_is_of_this_release():
    assert f"\nversion: {lindley.__version__}\n" in (ROOT / "CITATION.cff").read_text()

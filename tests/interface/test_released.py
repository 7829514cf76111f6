"""A program written against any release keeps working.

Each folder in `released/` holds the listings of the commit that names it, and is never rewritten.
"""

import ast
import re

import pytest
from interface import listing

RELEASED = listing.FOLDER / "released"
each_release = pytest.mark.parametrize("commit", sorted(each.name for each in RELEASED.iterdir()))


def entries(text):
    """A listing as `{(section, name): the rest of its line}`, with members as `Class.member`."""
    found = {}
    for line in text.replace("\n" + " " * 8, " ").splitlines():
        if line.startswith("# "):
            section = line[2:]
        elif line and section == "**data_options":
            found |= {(section, name): "" for name in line.split(", ")}
        elif line:
            name, rest = re.fullmatch(r"(?:class | +)?([\w.-]+)(.*)", line).groups()
            if not name.startswith("."):
                owner = name
            found[section, owner + name if name.startswith(".") else name] = rest.strip()
    return found


def parameters(signature):
    """The positional parameters, and the default of every parameter; `...` if it has none."""
    # This default of `Dataset` is a private mark for "not stated", whose text is no promise.
    signature = re.sub(r"schema=\w+\(.*?\),\s+written", "schema=unstated, written", signature)
    found = ast.parse(f"def f{signature.replace('<factory>', 'factory')}: ...").body[0].args
    positional = [each.arg for each in found.posonlyargs + found.args]
    defaults = [None] * (len(positional) - len(found.defaults)) + found.defaults + found.kw_defaults
    names = positional + [each.arg for each in found.kwonlyargs]
    written = [... if each is None else ast.unparse(each) for each in defaults]
    starred = {stars: "()" for stars, has in (("*", found.vararg), ("**", found.kwarg)) if has}
    return positional, dict(zip(names, written, strict=True)) | starred


def python_survives(old, new):
    if old.startswith("(") and new.startswith("("):
        (old_order, old_defaults), (new_order, new_defaults) = parameters(old), parameters(new)
        added = [new_defaults[name] for name in new_defaults.keys() - old_defaults.keys()]
        is_same_order = new_order[: len(old_order)] == old_order
        # A parameter that was required may gain a default.
        are_kept = all(
            name in new_defaults and default in (..., new_defaults[name])
            for name, default in old_defaults.items()
        )
        return is_same_order and are_kept and ... not in added
    if old.startswith("= ("):  # A tuple of names may grow.
        return set(ast.literal_eval(old[2:])) <= set(ast.literal_eval(new[2:]))
    return old == new


def flag_survives(old, new):
    """A flag may gain choices, come to take several values, or cease to be required."""
    (old_choices, _, old_default), (new_choices, _, new_default) = (
        each.partition("=") for each in (old, new)
    )
    before, after = (set(re.split(r"[ |]", each)) - {""} for each in (old_choices, new_choices))
    if "(required)" in before:
        return before - {"(required)"} <= after
    return old_default == new_default and before <= after and "(required)" not in after


def broken(released, present, survives):
    old, new = entries(released), entries(present)
    lost = [key for key in old if key not in new or not survives(old[key], new[key])]
    sections = {section for section, _ in old}
    demanded = [key for key in new.keys() - old.keys() if new[key].endswith("(required)")]
    return lost + [key for key in demanded if key[0] in sections]


def released(commit, name):
    return (RELEASED / commit / f"{name}.txt").read_text(encoding="utf-8")


@each_release
def test_released_names_keywords_and_defaults_survive(commit):
    assert not broken(released(commit, "core"), listing.core_listing(), python_survives)


@each_release
@pytest.mark.extra
def test_released_networks_survive(commit):
    pytest.importorskip("torch")
    assert not broken(released(commit, "networks"), listing.networks_listing(), python_survives)


@each_release
def test_released_flags_and_defaults_survive(commit):
    assert not broken(released(commit, "commands"), listing.commands_listing(), flag_survives)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("core", "    .refuted\n", ""),
        ("core", "tables=2000", "tables=1000"),
        ("core", "tables=2000, ", ""),
        ("core", "check(claim, *,", "check(claim, *, depth,"),
        ("core", "(rows, scores)", "(scores, rows)"),
        ("core", "load(data, **data_options)", "load(data)"),
        ("core", "'powerbald', ", ""),
        ("core", "decimal, sheet, test", "decimal, test"),
        ("commands", "--control = False\n", ""),
        ("core", "check(claim, *,", "check(*,"),
        ("commands", "--budget (required)\n", ""),
        ("commands", "--jobs = 1", "--jobs = 2"),
        ("commands", "--rep ...", "--rep"),
        ("commands", "random|file", "random"),
        ("commands", "--given\n", "--given (required)\n"),
        ("commands", "--given\n", "--given\n--depth (required)\n"),
    ],
)
def test_a_break_is_noticed(name, old, new):
    survives = flag_survives if name == "commands" else python_survives
    stored = released("e90c8f0", name)
    assert broken(stored, stored.replace(old, new), survives)

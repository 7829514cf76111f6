"""The public interface as text. Running this file stores it, after a deliberate change."""

import inspect
import re
import textwrap
from importlib import import_module
from pathlib import Path

import typer

from lindley.cli._app import program
from lindley.core import items
from lindley.core.protocols import Adaptive
from lindley.datasets import DataOptions

FOLDER = Path(__file__).parent
CORE_MODULES = (
    "lindley",
    "lindley.agents",
    "lindley.exact",
    "lindley.probing",
    "lindley.selection",
)
NETWORKS = "lindley.agents.networks"
COMMANDS = typer.main.get_command(program()).commands

# Users meet these without importing them: as `Dataset.items`, or by writing a method.
_UNNAMED = (items.ImageFiles, items.Numbers, items.Sentences, items.Texts, Adaptive)
# Their methods are those of a protocol, or are for Lindley's own use.
_SETTINGS_ONLY = {
    *("GP", "Linear", "SklearnAgent", "Predictions"),
    *("DropoutMLP", "DropoutPosterior", "LeNet", "MCDropout", "PaperMLP", "ResNet18"),
}
_WITHOUT_CONSTRUCTOR = {"Joint"}


def public_names(module):
    return sorted(set(import_module(module).__all__) - {"__version__"})


def core_listing():
    sections = [_section(module, _module_lines(module)) for module in CORE_MODULES]
    unnamed = [line for each in _UNNAMED for line in _lines(each.__name__, each)]
    sections.append(_section("Met without an import", unnamed))
    sections.append(_section("**data_options", [", ".join(DataOptions.__annotations__)]))
    return "\n".join(sections)


def networks_listing():
    return _section(NETWORKS, _module_lines(NETWORKS))


def commands_listing():
    return "\n".join(
        _section(f"lindley {name}", (_parameter_line(command, each) for each in command.params))
        for name, command in COMMANDS.items()
    )


def _section(title, lines):
    wrapped = (textwrap.fill(line, 100, subsequent_indent=" " * 8) for line in lines)
    return "\n".join([f"# {title}", *wrapped, ""])


def _module_lines(module):
    for name in public_names(module):
        value = getattr(import_module(module), name)
        if module != "lindley" and name in public_names("lindley"):
            assert value is getattr(import_module("lindley"), name)
            yield f"{name} = lindley.{name}"
        else:
            yield from _lines(name, value)


def _lines(name, value):
    if not callable(value):
        yield f"{name} = {value!r}"
    elif not inspect.isclass(value):
        yield name + _signature(value)
    elif issubclass(value, BaseException):
        yield f"class {name}: {', '.join(base.__name__ for base in value.__bases__)}"
    else:
        is_abstract = getattr(value, "_is_protocol", False) or inspect.isabstract(value)
        has_constructor = not is_abstract and name not in _WITHOUT_CONSTRUCTOR
        yield f"class {name}{_signature(value) if has_constructor else ''}"
        if name not in _SETTINGS_ONLY:
            yield from _member_lines(value)


def _member_lines(owner):
    for name, member in inspect.getmembers(owner):
        function = getattr(member, "fget", None) or getattr(member, "func", member)
        is_ours = str(getattr(function, "__module__", "")).startswith("lindley.")
        if is_ours and (name == "__call__" or not name.startswith("_")):
            is_value = not callable(member)
            yield f"    .{name}{'' if is_value else _signature(member)}"


def _signature(function):
    """Without annotations, whose text depends on the releases of Python and NumPy."""
    parameters = [
        each.replace(annotation=each.empty)
        for name, each in inspect.signature(function).parameters.items()
        if name != "self" and not name.startswith("_")
    ]
    return str(inspect.Signature(parameters))


def _parameter_line(command, parameter):
    is_flag = parameter.opts[0].startswith("--")
    words = [parameter.opts[0] if is_flag else parameter.name.upper()]
    annotation = inspect.signature(command.callback).parameters[parameter.name].annotation
    if choices := re.search(r"Literal\[(.*?)\]", str(annotation)):
        words.append("|".join(re.findall(r"\w+", choices[1])))
    if parameter.multiple or parameter.nargs == -1:
        words.append("...")
    if parameter.required:
        words.append("(required)")
    elif parameter.default is not None:
        words.append(f"= {parameter.default}")
    return " ".join(words)


if __name__ == "__main__":
    for listing in (core_listing, networks_listing, commands_listing):
        name = listing.__name__.removesuffix("_listing")
        (FOLDER / f"{name}.txt").write_text(listing(), encoding="utf-8")

"""The help page of every command, with its lists read from the registries."""

from typing import Any

from typer.core import TyperCommand, TyperOption


class HelpPage(TyperCommand):
    """A command whose flags' help may name lists such as `{representations}`."""

    def format_help(self, context: Any, formatter: Any) -> None:
        """Fill in the lists, and show the help."""
        lists = _lists()
        for flag in self.get_params(context):
            if isinstance(flag, TyperOption):
                flag.help = flag.help and flag.help.format_map(lists)
                if flag.is_flag:
                    flag.metavar = " "  # Else typer shows <bool>, as if the switch took a value.
        super().format_help(context, formatter)


def _lists() -> dict[str, str]:
    # Imported only now, so that `lindley --help` starts quickly.
    from lindley.agents import AGENTS
    from lindley.encoders import FORMS
    from lindley.selection import LABEL_AWARE, METHODS, method_named

    lists = {
        "agents": AGENTS,
        "representations": FORMS,
        "methods": METHODS,
        "label_aware_methods": LABEL_AWARE,
        "label_free_methods": [name for name in METHODS if name not in LABEL_AWARE],
        "ranking_methods": [name for name in METHODS if method_named(name).ranks],
    }
    # Square brackets would be read as markup.
    return {
        key: f"{', '.join(names[:-1])} or {names[-1]}".replace("[", r"\[")
        for key, names in lists.items()
    }

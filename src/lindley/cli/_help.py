"""Help that lists what the library's registries hold, and imports them only when it is shown."""

from typing import Any

from typer.core import TyperCommand


class Command(TyperCommand):
    """A command whose flags' help may name lists, such as `{representations}`."""

    def format_help(self, *arguments: Any) -> None:
        """Fill in the lists, and show the help."""
        lists = _lists()
        for parameter in self.params:
            if text := getattr(parameter, "help", None):
                parameter.help = text.format_map(lists)  # type: ignore[attr-defined]
        super().format_help(*arguments)


def _lists() -> dict[str, str]:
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

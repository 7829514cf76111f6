"""The help page of every command: flags grouped by purpose, and lists read from the registries."""

from typing import Any

from typer.core import TyperCommand, TyperOption

# In the order shown. Above them stand the flags that are required or particular to the command.
_PANELS = {
    "Labels": ("--labels", "--classes", "--label", "--label-type", "--task", "--annotator"),
    "Learner": ("--rep", "--agent", "--pool"),
    "Data": (),  # `data_flag` puts its other flags here.
    "Running": ("--seed", "--unit", "--force", "--device", "--jobs", "--scheduler"),
}
_PANEL_OF = {flag: panel for panel, flags in _PANELS.items() for flag in flags}


class Command(TyperCommand):
    """A command whose flags are shown in panels, and may name lists such as `{representations}`."""

    def format_help(self, context: Any, formatter: Any) -> None:
        """Fill in the lists, sort the flags into their panels, and show the help."""
        lists = _lists()
        flags = [each for each in self.get_params(context) if isinstance(each, TyperOption)]
        for flag in flags:
            flag.help = flag.help and flag.help.format_map(lists)
            flag.rich_help_panel = _PANEL_OF.get(flag.opts[0], flag.rich_help_panel)
            if flag.is_flag:
                flag.metavar = " "  # Else typer shows <bool>, as if the switch took a value.
        # typer shows the panels in the order of their first flags.
        order = {panel: place for place, panel in enumerate(_PANELS, 1)}
        self.params.sort(key=lambda each: order.get(getattr(each, "rich_help_panel", ""), 0))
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

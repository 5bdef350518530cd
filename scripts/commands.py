"""Write docs/commands.md from the commands' own help. `make export` runs it, and a test fails if it is stale."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer.main

from nko_workbench.cli.main import app

PAGE = Path(__file__).resolve().parents[1] / "docs/commands.md"
HEADER = """# Commands

Results go to standard output or `-o`, and messages to standard error. A mistake gives one line and a non-zero exit.
[settings.ini](../settings.ini) has every default. `scripts/commands.py` writes this page from each command's `--help`.
"""


def commands(group: Any, name: str = "nko") -> Iterator[tuple[str, Any]]:
    for word, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} {word}")
        else:
            yield f"{name} {word}", command


def table_row(parameter: Any) -> str:
    notes = [parameter.help or ""]
    if parameter.param_type_name == "argument":
        name = parameter.human_readable_name.upper()
    else:
        kind = "|".join(getattr(parameter.type, "choices", ())) or parameter.type.name.split()[0].upper()
        name = " / ".join(filter(None, map(", ".join, (parameter.opts, parameter.secondary_opts))))
        name += "" if parameter.is_flag else f" {parameter.metavar or kind}"
        notes += ["Required."] * parameter.required
        notes += ["May be repeated."] * (parameter.multiple and "repeated" not in notes[0])
    if parameter.default not in (None, True, False, ""):
        notes.append(f"Default: `{parameter.default}`.")
    return (
        "| " + " | ".join(cell.replace("|", r"\|") for cell in (f"`{name}`", " ".join(notes).strip())) + " |"
    )


def page() -> str:
    found = dict(commands(typer.main.get_command(app)))
    lines = [HEADER, "| Command | Does |", "|---|---|"]
    for name, command in found.items():
        lines.append(f"| [`{name}`](#{name.replace(' ', '-')}) | {command.help.splitlines()[0]} |")
    for name, command in found.items():
        details = inspect.cleandoc(command.help).partition("\n")[2].strip()
        lines += ["", f"## {name}", "", *([details, ""] if details else []), "| Parameter | |", "|---|---|"]
        lines += map(table_row, command.params)
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

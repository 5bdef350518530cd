"""The manual against the program."""

import re
import runpy
from pathlib import Path

import pytest
import typer.main

from nko_workbench.cli.main import app
from nko_workbench.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
REFERENCE = runpy.run_path(str(ROOT / "scripts/commands.py"))
COMMANDS = dict(REFERENCE["commands"](typer.main.get_command(app)))
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(page):
    return page.read_text(encoding="utf-8")


def test_the_command_reference_is_current():
    assert read(REFERENCE["PAGE"]) == REFERENCE["page"](), "Run `make export`."


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in read(PAGES[0])] == []


@each_page
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", read(target))
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


@each_page
def test_commands_settings_and_scripts_exist(page):
    text, settings = read(page), Settings.load().values
    for line in re.findall(r"(?m)(?:^ *|`)(nko [a-z][^`#\n]*)", text):
        words = line.split()
        if command := COMMANDS.get(" ".join(words[:2])) or COMMANDS.get(" ".join(words[:3])):
            known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
            assert {word for word in words if re.fullmatch(r"--?[a-z-]+", word)} <= known | {"--help"}, line
        else:
            assert words == ["nko", "corpus"]
    sections = "|".join({key.split(".")[0] for key in settings} - {"agp", "script"})
    for key in re.findall(rf"`((?:{sections})\.[a-z_]+)[` ]", text):
        assert key in settings or key.endswith((".safetensors", ".db"))
    for script in re.findall(r"python ((?:benchmarks|scripts)/[\w./]+)", text):
        assert (ROOT / script).exists()

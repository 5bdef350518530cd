"""The manual against the program."""

import re
import runpy
import tomllib
from importlib.util import find_spec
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


def test_the_index_gives_every_page_a_reader():
    index = ROOT / "docs/index.md"
    assert [page.name for page in PAGES[1:] if page != index and f"({page.name})" not in read(index)] == []


@pytest.mark.parametrize(("page", "language"), [("speakers.md", "en"), ("speakers.fr.md", "fr")])
def test_the_speakers_page_names_buttons_that_the_demo_has(page, language):
    interface = tomllib.loads(read(ROOT / f"nko_workbench/assets/interface/{language}.toml"))
    tables = [table for table in interface.values() if isinstance(table, dict)]
    labels = {" ".join(text.split()) for table in tables for text in table.values() if isinstance(text, str)}
    named = set(re.findall(r"(?<!\*)\*([A-ZÉ][^*\n]*)\*(?!\*)", read(ROOT / "docs" / page)))
    assert named
    assert named <= labels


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
        assert (
            key in settings or key.endswith((".safetensors", ".db")) or find_spec(f"nko_workbench.{key}")
        ), key
    for script in re.findall(r"python ((?:benchmarks|scripts)/[\w./]+)", text):
        assert (ROOT / script).exists()

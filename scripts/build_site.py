"""Build the nbdev site in build/site/_docs from the notebooks' stored outputs. Quarto must be on PATH.

python scripts/build_site.py [PAGE ...]    every notebook, or only these, such as index.ipynb agp/gate.ipynb
"""

import re
import shutil
import sys
from pathlib import Path

import nbformat
from nbdev.quarto import nbdev_docs

from nko_workbench.views.markup import style_sheet

ROOT = Path(__file__).resolve().parents[1]
SITE = ROOT / "build" / "site"
# The pages show the source and run nothing, so the steps that would swap it for signatures are left out.
PROJECT = """[project]
name = "nko-workbench"
description = "Manding speech to N'Ko text"

[tool.nbdev]
nbs_path = "nbs"
lib_path = "empty"
title = "The N'Ko workbench"
skip_procs = "add_show_docs,exec_show_docs,rm_export,add_links"
"""
QUARTO = """project:
  type: website
format:
  html:
    theme: [cosmo, offline.scss]
    css: nko.css
    html-math-method: plain
    toc: true
    grid:
      body-width: 1100px
website:
  search: true
  sidebar:
    style: floating
    collapse-level: 1
metadata-files: [nbdev.yml, sidebar.yml]
"""
# The theme would fetch its font from Google. Few computers have one for N'Ko, so the site brings its own.
THEME = """/*-- scss:defaults --*/
$web-font-path: false;
$font-family-sans-serif: "Workbench NKo", system-ui, sans-serif;
$font-family-monospace: "Workbench NKo", ui-monospace, monospace;
"""
# Quarto adds jQuery and RequireJS to any page with HTML output, for widgets that no notebook here has.
WIDGET_SCRIPTS = re.compile(
    r'<script src="https://[^"]+/(jquery|require)\.min\.js"[^>]*></script>|<script[^>]*>define\(.jquery.*?</script>'
)
FETCHES = re.compile(r'(?:<(?:script|link|img)\b[^>]*\b(?:src|href)=|@import\s*(?:url\()?)"(https?://[^"]+)')


def write_page(notebook: Path, page: Path) -> None:
    content = nbformat.read(notebook, as_version=4)
    for cell in content.cells:
        if cell.cell_type == "markdown":
            cell.source = cell.source.replace("__init__.ipynb)", "package.ipynb)")
        else:
            cell.source = re.sub(
                r"\A# ?\| *export\b", "#| code-fold: true\n#| code-summary: Source", cell.source
            )
    # Of the first cell, nbdev keeps only the title and the line under it.
    if heading := re.match(r"# .*\n(\n> .*\n)?", opening := content.cells[0].source):
        content.cells[:1] = map(nbformat.v4.new_markdown_cell, (heading[0], opening[heading.end() :]))
    nbformat.write(content, page)


def stage(pages: list[Path]) -> None:
    """A copy of the notebooks as a project of its own, since nbdev writes its settings beside them."""
    shutil.rmtree(SITE, ignore_errors=True)
    (SITE / "empty").mkdir(parents=True)
    for page in pages:
        # nbdev and Quarto both pass over a name that begins with an underscore.
        copy = SITE / "nbs" / page.with_name(page.name.replace("__init__", "package"))
        copy.parent.mkdir(parents=True, exist_ok=True)
        write_page(ROOT / "nbs" / page, copy)
    (SITE / "pyproject.toml").write_text(PROJECT, encoding="utf-8")
    for name, text in {"_quarto.yml": QUARTO, "offline.scss": THEME, "nko.css": style_sheet()}.items():
        (SITE / "nbs" / name).write_text(text, encoding="utf-8")


def keep_offline(site: Path) -> None:
    """Reading the site must need no network, and tell nobody."""
    for file in [*site.rglob("*.html"), *site.rglob("*.css")]:
        file.write_text(text := WIDGET_SCRIPTS.sub("", file.read_text(encoding="utf-8")), encoding="utf-8")
        if fetched := FETCHES.search(text):
            sys.exit(f"{file} would fetch {fetched[1]}.")


def main() -> None:
    if not shutil.which("quarto"):  # nbdev would download it with sudo.
        sys.exit("Quarto is not on PATH. `make docs` takes it from conda-forge.")
    every = [path.relative_to(ROOT / "nbs") for path in ROOT.glob("nbs/**/*.ipynb")]
    stage([*map(Path, sys.argv[1:])] or [page for page in every if ".ipynb_checkpoints" not in page.parts])
    nbdev_docs.__wrapped__(path=str(SITE / "nbs"))
    keep_offline(SITE / "_docs")
    print(SITE / "_docs" / "index.html")


if __name__ == "__main__":
    main()

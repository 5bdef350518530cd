"""scripts/nb.py, in a small clone of its own."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def clone(tmp_path):
    for name in (
        "scripts/nb.py",
        "pyproject.toml",
        ".gitignore",
        "nbs/splits.ipynb",
        "nko_workbench/splits.py",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(ROOT / name, tmp_path / name)
    (tmp_path / "nko_workbench/__init__.py").touch()
    for step in (["init"], ["add", "."]):
        subprocess.run(["git", *step], cwd=tmp_path, check=True, capture_output=True)
    return tmp_path


def nb(clone, *arguments):
    return subprocess.run(
        [sys.executable, "scripts/nb.py", *arguments], cwd=clone, capture_output=True, text=True
    )


def test_export_restores_the_tree_after_nbdevs_own_commands(clone):
    changes = ["git", "ls-files", "--modified", "--others", "--exclude-standard"]
    for command in ("nbdev-export", "nbdev-clean"):
        subprocess.run([Path(sys.executable).with_name(command)], cwd=clone, check=True)
    assert subprocess.check_output(changes, cwd=clone)
    assert nb(clone, "export").returncode == 0 and not subprocess.check_output(changes, cwd=clone)


def test_a_syntax_error_stops_the_export_and_keeps_the_edit(clone):
    notebook = clone / "nbs/splits.ipynb"
    notebook.write_text(
        broken := notebook.read_text("utf-8").replace("def shuffled(", "def shuffled(("), "utf-8"
    )
    result = nb(clone, "export")
    assert result.returncode == 1 and "splits.ipynb, cell" in result.stderr
    assert notebook.read_text("utf-8") == broken
    assert (clone / "nko_workbench/splits.py").read_bytes() == (ROOT / "nko_workbench/splits.py").read_bytes()


def test_the_check_fails_on_a_dead_link_and_on_a_notebook_with_no_output(clone):
    (clone / "nko_workbench/__init__.py").unlink()
    notebook = clone / "nbs/splits.ipynb"
    assert nb(clone, "link").returncode == 0
    assert "splits.ipynb links to index.ipynb, which does not exist" in nb(clone, "check").stderr

    content = json.loads(notebook.read_bytes())
    content["cells"].pop()
    notebook.write_text(json.dumps(content))
    assert nb(clone, "check").returncode == 0

    content["cells"].append(
        {"cell_type": "markdown", "id": "a", "metadata": {}, "source": ["Chapter 2 of it."]}
    )
    notebook.write_text(json.dumps(content))
    assert "splits.ipynb is a chapter with no stored picture" in nb(clone, "check").stderr

    for cell in content["cells"]:
        cell.get("outputs", []).clear()
    notebook.write_text(json.dumps(content))
    result = nb(clone, "check")
    assert result.returncode == 1 and "splits.ipynb has no stored output" in result.stderr


def test_links_follow_the_imports_and_are_written_once(clone):
    for name in ("errors", "plugins"):
        shutil.copyfile(ROOT / f"nbs/{name}.ipynb", clone / f"nbs/{name}.ipynb")
    for _ in range(2):
        assert nb(clone, "link").returncode == 0
    assert (clone / "nbs/plugins.ipynb").read_text("utf-8").count("**Uses** [errors](errors.ipynb).") == 1
    assert "[plugins](plugins.ipynb)" in (clone / "nbs/errors.ipynb").read_text("utf-8")


def test_a_chart_is_stored_as_a_png_which_an_untrusted_notebook_shows(clone):
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><rect width="9" height="9"/></svg>'
    cell = nbformat.v4.new_code_cell(f"from IPython.display import SVG\nSVG({svg!r})")
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), notebook := clone / "nbs/chart.ipynb")
    assert nb(clone, "run", notebook).returncode == 0
    (output,) = nbformat.read(notebook, 4).cells[0].outputs
    assert set(output.data) == {"image/png", "text/plain"} and output.metadata["image/png"] == {"width": 40}

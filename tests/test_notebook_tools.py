"""scripts/nb.py, in a small clone of its own."""

import shutil
import subprocess
import sys
from pathlib import Path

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


def export(clone):
    return subprocess.run(
        [sys.executable, "scripts/nb.py", "export"], cwd=clone, capture_output=True, text=True
    )


def test_export_restores_the_tree_after_nbdevs_own_commands(clone):
    changes = ["git", "ls-files", "--modified", "--others", "--exclude-standard"]
    for command in ("nbdev-export", "nbdev-clean"):
        subprocess.run([Path(sys.executable).with_name(command)], cwd=clone, check=True)
    assert subprocess.check_output(changes, cwd=clone)
    assert export(clone).returncode == 0 and not subprocess.check_output(changes, cwd=clone)


def test_a_syntax_error_stops_the_export_and_keeps_the_edit(clone):
    notebook = clone / "nbs/splits.ipynb"
    notebook.write_text(
        broken := notebook.read_text("utf-8").replace("def shuffled(", "def shuffled(("), "utf-8"
    )
    result = export(clone)
    assert result.returncode == 1 and "splits.ipynb, cell" in result.stderr
    assert notebook.read_text("utf-8") == broken
    assert (clone / "nko_workbench/splits.py").read_bytes() == (ROOT / "nko_workbench/splits.py").read_bytes()

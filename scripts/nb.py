"""Edit notebooks as text, and keep the package equal to them.

python scripts/nb.py get nbs/scoring.ipynb > scoring.txt    print a notebook in jupytext's percent format
python scripts/nb.py put nbs/scoring.ipynb < scoring.txt    write it back, and export its module
python scripts/nb.py run nbs/scoring.ipynb ...              run notebooks and store their outputs
python scripts/nb.py export                                 export every notebook, and undo nbdev-clean
python scripts/nb.py check                                  fail if the package differs from the notebooks
"""

import argparse
import ast
import hashlib
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import jupytext
import nbformat
from nbdev.export import nb_export

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "nko_workbench"
KERNEL = {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}}


def ruff(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "ruff", *arguments, "--quiet"], check=False, cwd=ROOT)


def as_text(notebook: Path) -> str:
    content = jupytext.read(notebook)
    content.metadata = {"jupytext": {"notebook_metadata_filter": "-all"}}
    return str(jupytext.writes(content, "py:percent"))


def from_text(notebook: Path, text: str) -> None:
    """Replace the notebook's cells. A cell that did not change keeps its output."""
    old_cells = jupytext.read(notebook).cells if notebook.exists() else []
    outputs = {cell.source: cell.outputs for cell in old_cells if cell.cell_type == "code"}
    content = jupytext.reads(text, "py:percent")
    content.metadata = KERNEL
    for position, cell in enumerate(content.cells):
        # Exported modules quote the ids, so random ones would change every module on every edit.
        cell.id = hashlib.sha256(f"{notebook.stem}{position}".encode()).hexdigest()[:8]
        cell.metadata = {key: value for key, value in cell.metadata.items() if key == "tags"}
        if cell.cell_type == "code":
            cell.outputs = outputs.get(cell.source, [])
    notebook.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(content, notebook)
    ruff("check", "--select", "I", "--fix", notebook)
    ruff("format", notebook)


def run(notebook: Path) -> None:
    from nbclient import NotebookClient

    content = nbformat.read(notebook, as_version=4)
    NotebookClient(content, record_timing=False).execute(cwd=str(notebook.parent))
    content.metadata = KERNEL
    for cell in content.cells:
        if cell.cell_type == "code":
            cell.execution_count = None
            # Progress bars and warnings name paths on the author's machine.
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    nbformat.write(content, notebook)


def refuse_syntax_errors(notebook: Path) -> None:
    """nbdev would export the cell all the same."""
    for number, cell in enumerate(json.loads(notebook.read_bytes())["cells"], 1):
        source = "".join(cell["source"])
        if not re.search(r"(?m)^# ?\| *export", source):  # An example may use IPython's % and ! commands.
            source = re.sub(r"(?s)\A%%.*", "", re.sub(r"(?m)^( *)[%!](?=\w).*", r"\1pass", source))
        try:
            ast.parse(source if cell["cell_type"] == "code" else "")
        except SyntaxError as error:
            sys.exit(f"{notebook}, cell {number}, line {error.lineno}: {error.msg}. Nothing was exported.")


def exported(notebooks: list[Path]) -> dict[Path, str]:
    """The formatted modules of these notebooks, by path within the package."""
    for notebook in notebooks:
        refuse_syntax_errors(notebook)
    # Beside the package, so that nbdev and ruff write the same paths and find the same settings.
    with tempfile.TemporaryDirectory(dir=ROOT, prefix=".export", suffix="_cache") as folder:
        for notebook in notebooks:
            nb_export(notebook.resolve(), lib_path=Path(folder))
        modules = list(Path(folder).rglob("*.py"))
        if modules:
            ruff("format", *modules)
        texts = {module.relative_to(folder): module.read_text(encoding="utf-8") for module in modules}
    folders = {path.parent for path in texts} - {Path()}
    bare = (folder for folder in folders if not (ROOT / "nbs" / folder / "__init__.ipynb").exists())
    return {folder / "__init__.py": "" for folder in bare} | texts


def export(notebooks: list[Path]) -> None:
    for path, text in exported(notebooks).items():
        (PACKAGE / path).parent.mkdir(parents=True, exist_ok=True)
        (PACKAGE / path).write_text(text, encoding="utf-8")


def undo_cleaning() -> None:
    """Give git's copy back to each notebook that differs from it only by what nbdev-clean does."""
    from nbdev.clean import clean_nb

    if not (ROOT / ".git").exists():
        return
    changed = ["git", "diff", "--name-only", "--diff-filter=M", "-z", "--", "*.ipynb"]
    for name in filter(None, subprocess.check_output(changed, cwd=ROOT, text=True).split("\0")):
        stored = subprocess.check_output(["git", "show", f":{name}"], cwd=ROOT)
        clean_nb(cleaned := json.loads(stored), allowed_cell_metadata_keys=["tags"])
        if cleaned == json.loads((ROOT / name).read_bytes()):
            (ROOT / name).write_bytes(stored)


def check(notebooks: list[Path]) -> None:
    wanted = exported(notebooks)
    modules = (
        path for path in PACKAGE.rglob("*.py") if path.name != "_modidx.py"
    )  # nbdev's index, for its site
    found = {path.relative_to(PACKAGE): path.read_text(encoding="utf-8") for path in modules}
    if stale := sorted(str(path) for path in wanted | found if wanted.get(path) != found.get(path)):
        sys.exit(f"Not as the notebooks export them (run `make export`, delete orphans): {', '.join(stale)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["get", "put", "run", "export", "check"])
    parser.add_argument("notebooks", nargs="*", type=Path)
    arguments = parser.parse_args()
    if arguments.action in ("get", "put") and len(arguments.notebooks) != 1:
        parser.error(f"{arguments.action} takes one notebook")
    every = [path for path in sorted(ROOT.glob("nbs/**/*.ipynb")) if ".ipynb_checkpoints" not in path.parts]
    notebooks = arguments.notebooks or every
    match arguments.action:
        case "get":
            print(as_text(notebooks[0]), end="")
        case "put":
            from_text(notebooks[0], sys.stdin.read())
            export(notebooks)
        case "run":
            for notebook in notebooks:
                run(notebook)
        case "export":
            undo_cleaning()
            export(notebooks)
        case "check":
            check(every)


if __name__ == "__main__":
    main()

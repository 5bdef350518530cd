"""Edit notebooks as text, and keep the package equal to them.

python scripts/nb.py get nbs/scoring.ipynb > scoring.txt    print a notebook in jupytext's percent format
python scripts/nb.py put nbs/scoring.ipynb < scoring.txt    write it back, and export its module
python scripts/nb.py run nbs/scoring.ipynb ...              run notebooks and store their outputs
python scripts/nb.py export                                 export every notebook, and undo nbdev-clean
python scripts/nb.py link                                   end each notebook with links to its neighbours
python scripts/nb.py check                                  fail on a stale module, a missing output or a dead link
"""

import argparse
import ast
import base64
import hashlib
import io
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import jupytext
import nbformat
from nbdev.export import nb_export

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "nko_workbench"
KERNEL = {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}}
MOST_LINKS = 8


def ruff(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "ruff", *arguments, "--quiet"], check=False, cwd=ROOT)


def cell_id(notebook: Path, position: int) -> str:
    """Exported modules quote the ids, so random ones would change every module on every edit."""
    return hashlib.sha256(f"{notebook.stem}{position}".encode()).hexdigest()[:8]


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
        cell.id = cell_id(notebook, position)
        cell.metadata = {key: value for key, value in cell.metadata.items() if key == "tags"}
        if cell.cell_type == "code":
            cell.outputs = outputs.get(cell.source, [])
    notebook.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(content, notebook)
    ruff("check", "--select", "I", "--fix", notebook)
    ruff("format", notebook)


def charts_as_png(content: nbformat.NotebookNode) -> None:
    """JupyterLab shows no stored SVG in a notebook that it does not trust yet, as it trusts none in a new clone."""
    import vl_convert
    from PIL import Image

    for output in (output for cell in content.cells for output in cell.get("outputs", ())):
        if svg := output.get("data", {}).pop("image/svg+xml", None):
            drawn = Image.open(io.BytesIO(vl_convert.svg_to_png(svg, scale=2))).convert("RGB")
            drawn.quantize(64, Image.Quantize.FASTOCTREE).save(png := io.BytesIO(), "PNG", optimize=True)
            output.data["image/png"] = base64.b64encode(png.getvalue()).decode()
            output.metadata = {"image/png": {"width": drawn.width // 2}}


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
    charts_as_png(content)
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


def module_name(notebook: Path) -> str:
    parts = notebook.relative_to(ROOT / "nbs").with_suffix("").parts
    return ".".join((PACKAGE.name, *parts)).removesuffix(".__init__")


def imported(notebook: Path, homes: dict[str, Path]) -> set[Path]:
    """The notebooks whose modules this one's exported cells import."""
    sources = ("".join(cell["source"]) for cell in json.loads(notebook.read_bytes())["cells"])
    code = ast.parse("\n".join(source for source in sources if re.match(r"# ?\| *export", source)))
    found = (
        homes.get(f"{node.module}.{alias.name}") or homes.get(node.module or "")
        for node in ast.walk(code)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    )
    return {home for home in found if home and home != notebook}


def link(notebooks: list[Path]) -> None:
    """End each library notebook with a cell of links to those that it imports and that import it."""
    homes = {module_name(each): each for each in notebooks if b"default_exp" in each.read_bytes()}
    uses = {each: imported(each, homes) for each in homes.values()}
    users = {each: {other for other in uses if each in uses[other]} for each in uses}

    def path_from(notebook: Path, other: Path) -> str:
        return Path(os.path.relpath(other, notebook.parent)).as_posix()

    def listed(notebook: Path, others: set[Path]) -> str:
        # Its own folder first, and last what every module uses.
        nearest = sorted(
            others, key=lambda other: (other.parent != notebook.parent, len(users[other]), other)
        )
        links = (
            f"[{module_name(other).removeprefix(f'{PACKAGE.name}.')}]({path_from(notebook, other)})"
            for other in sorted(nearest[:MOST_LINKS])
        )
        return ", ".join(links) + (f" and {more} more" if (more := len(others) - MOST_LINKS) > 0 else "")

    for notebook in uses:
        kinds = {"Uses": uses[notebook], "Used by": users[notebook]}
        lines = [f"**{kind}** {listed(notebook, others)}." for kind, others in kinds.items() if others]
        lines.append(f"Back to [the index]({path_from(notebook, ROOT / 'nbs/index.ipynb')}).")
        content = nbformat.read(notebook, as_version=4)
        cells = [cell for cell in content.cells if "links" not in cell.metadata.get("tags", ())]
        footer = nbformat.v4.new_markdown_cell("\n\n".join(lines), metadata={"tags": ["links"]})
        footer.id = cell_id(notebook, len(cells))
        content.cells = [*cells, footer]
        nbformat.write(content, notebook)


def reading_faults(notebook: Path) -> Iterator[str]:
    """What a reader who has run nothing would find missing."""
    cells, name = json.loads(notebook.read_bytes())["cells"], notebook.relative_to(ROOT)
    outputs = [output for cell in cells for output in cell.get("outputs", ())]
    if not outputs or any(output["output_type"] == "error" for output in outputs):
        yield f"{name} has no stored output, or an error. Give it an example, and run `scripts/nb.py run {name}`."
    if any("image/svg+xml" in output.get("data", ()) for output in outputs):
        yield f"{name} has an SVG chart, which JupyterLab hides until it is run. `scripts/nb.py run` stores a PNG."
    prose = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    if re.search(r"Chapter \d+ of", prose) and not any(
        "image/png" in each.get("data", ()) for each in outputs
    ):
        yield f"{name} is a chapter with no stored picture. Run `scripts/nb.py run {name}`."
    for target in re.findall(r"\]\(([^)#:\s]+)(?:#[^)]*)?\)", re.sub(r"`[^`]*`", "", prose)):
        if not (notebook.parent / unquote(target)).exists():
            yield f"{name} links to {target}, which does not exist. `scripts/nb.py link` renews its last cell."


def check(notebooks: list[Path]) -> None:
    wanted = exported(notebooks)
    modules = (
        path for path in PACKAGE.rglob("*.py") if path.name != "_modidx.py"
    )  # nbdev's index, for its site
    found = {path.relative_to(PACKAGE): path.read_text(encoding="utf-8") for path in modules}
    faults = [fault for notebook in notebooks for fault in reading_faults(notebook)]
    if stale := sorted(str(path) for path in wanted | found if wanted.get(path) != found.get(path)):
        faults += [
            f"Not as the notebooks export them (run `make export`, delete orphans): {', '.join(stale)}"
        ]
    if faults:
        sys.exit("\n".join(faults))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["get", "put", "run", "export", "link", "check"])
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
        case "link":
            link(every)
        case "check":
            check(every)


if __name__ == "__main__":
    main()

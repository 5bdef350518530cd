import json
import os
import re
import shutil

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from nko_workbench.errors import UserError
from nko_workbench.experiments.frame_rate import STRIDE_ARMS
from nko_workbench.experiments.harness.matrix import Arm, trained
from nko_workbench.experiments.harness.needs import NOTEBOOKS, needs_of
from nko_workbench.experiments.harness.runner import chosen_notebooks, run_paper
from nko_workbench.experiments.harness.study import Study, open_study
from nko_workbench.files import packaged
from nko_workbench.workbench import Workbench


@pytest.fixture(scope="module")
def run(tiny, nko, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    result = nko("paper", "--profile", tiny, "--data", tiny.parent, "-o", folder)
    assert result.stdout.strip() == str(folder / "results/report.html")
    assert result.stderr.index("Disk:") < result.stderr.index("Running script_advantage")
    return folder


def table(run, name):
    return pd.read_csv(run / "results/tables" / f"{name}.csv")


def test_every_notebook_reaches_the_report_with_its_files(run, tiny):
    assert {path.stem for path in packaged("paper").glob("*.ipynb")} == set(NOTEBOOKS)
    text = (run / "results/report.html").read_text(encoding="utf-8")
    page = BeautifulSoup(text, "html.parser")
    assert [section["id"] for section in page("section")] == list(NOTEBOOKS)
    for section in page("section"):
        files = [run / "results" / link["href"] for link in section("a")]
        assert {file.suffix for file in files} == {".csv", ".tex", ".pdf"} and section("img")
        assert all(file.read_bytes().startswith(b"%PDF") for file in files if file.suffix == ".pdf")
        assert all("\\begin{tabular}" in file.read_text("utf-8") for file in files if file.suffix == ".tex")
    assert "Made by <eSpeak>." in page.text and "20.57" in page.text and "not reproduced" in page.text
    assert str(run) not in text and str(tiny.parent) not in text


def test_no_number_in_the_prose_is_typed():
    for name in NOTEBOOKS:
        cells = nbformat.read(packaged(f"paper/{name}.ipynb"), 4).cells
        assert not [
            cell.source for cell in cells if cell.cell_type == "markdown" and re.search(r"\d", cell.source)
        ]


def test_synthetic_speech_settles_no_claim(run):
    for name in set(NOTEBOOKS) - {"bridge"}:
        claims = table(run, f"{name}-claims")
        assert set(claims.Verdict) == {"undecided"} and set(claims["Measured on"]) == {"synthetic speech"}


def test_the_record_has_what_a_rerun_needs(run):
    record = json.loads((run / "results/run.json").read_text(encoding="utf-8"))
    (start,), inputs = record["starts"], record["inputs"]
    assert list(start["minutes"]) == list(NOTEBOOKS) and "cores" in start["hardware"] and "commit" in start
    assert start["packages"]["torch"] and start["packages"]["papermill"]
    assert inputs["profile"]["training"]["seeds"] == [1, 2] and inputs["settings"]["model.int8"] is True
    assert inputs["copy of read"]["rows"] == 20 and len(inputs["copy of read"]["sha256"]) == 64


def test_a_figure_is_that_of_the_kept_predictions(run):
    rows = pd.concat(pd.read_json(path, lines=True) for path in run.glob("predictions/tests/latin-TAR-*"))
    rows = rows[rows.test == "other voices"]
    assert len(rows) == 6 * 2
    line = (
        table(run, "script_advantage-errors")
        .set_index(["Test", "Script", "Head"])
        .loc["other voices", "Latin", "TAR"]
    )
    assert pytest.approx(100 * rows.phoneme_edits.sum() / rows.phonemes.sum(), abs=1e-3) == line.PER


def test_the_bridge_counts_what_it_misses(run):
    assert table(run, "bridge-coverage").set_index("Text").Share["Bambara, spoken"] == pytest.approx(
        100 * 83 / 84, abs=1e-3
    )
    assert table(run, "bridge-spelling").set_index("Measure").Share["exact, rules alone"] == 50


def test_the_rate_is_chosen_on_validation_and_a_graph_model_can_be_used(run, tiny):
    study = open_study(str(tiny), tiny.parent, run)
    cells, searched = (
        trained(study, [Arm(variant="both")]),
        table(run, "script_advantage-rates").set_index("Arm"),
    )
    assert [cell.seed for cell in cells] == [1, 2]
    assert {cell.learning_rate for cell in cells} == {float(searched.loc["nko-both"].idxmin())}
    (row,) = Workbench(cells[0].folder(study)).transcribe(study.clips(study.profile.speech.sources[0])[:1])
    assert row.identity.mode == "trajectory+graph"


def test_a_resumed_run_redoes_only_what_is_missing_and_gets_the_same_numbers(run, tiny, tmp_path):
    again = shutil.copytree(run, tmp_path / "again")
    lost = [
        path
        for kind in ("models", "predictions/tests")
        for path in (again / kind).glob(f"{STRIDE_ARMS[0]}-*")
    ]
    before = {path: path.read_bytes() for each in lost for path in [each, *each.glob("*")] if path.is_file()}
    for path in lost:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    shutil.rmtree(again / "results/tables")
    kept = {path: path.stat().st_mtime_ns for path in again.glob("models/*/*")}
    for notebook in again.glob("notebooks/*"):
        notebook.unlink()
    # In worker processes this time, which must not change a bit.
    (profile := tmp_path / "two.toml").write_text(tiny.read_text().replace("processes = 1", "processes = 2"))
    run_paper(Study(str(profile), tiny.parent, again), ["frame_rate"])
    assert before and {path: path.read_bytes() for path in before} == before
    assert {path: path.stat().st_mtime_ns for path in kept} == kept
    assert table(again, "frame_rate-errors").equals(table(run, "frame_rate-errors"))


def test_a_folder_serves_one_profile_and_one_copy_of_the_data(run, tiny, tmp_path):
    (other := tmp_path / "other.toml").write_text(tiny.read_text().replace("epochs = 1", "epochs = 2"))
    with pytest.raises(UserError, match="another profile"):
        open_study(str(other), tiny.parent, run)
    data = shutil.copytree(tiny.parent, tmp_path / "data")
    first, second, *_ = sorted(data.glob("read/*.wav"))
    shutil.copyfile(first, second)
    with pytest.raises(UserError, match="another copy of read"):
        open_study(str(tiny), data, run).clips(str(tiny.with_name("read.toml")))
    with pytest.raises(UserError, match="holds other files"):
        run_paper(Study(str(tiny), tiny.parent, tmp_path), ["bridge"])


def test_the_full_profile_states_its_needs_and_all_that_is_missing_before_it_starts(nko, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    result = nko(
        "paper", "--profile", "full", "--data", tmp_path, "-o", tmp_path / "run", check=False, env=offline
    )
    assert result.returncode == 1 and not (tmp_path / "run").exists()
    assert (
        "57 heads" in result.stderr and "196.4 hours" in result.stderr and "Disk: about 104" in result.stderr
    )
    assert "afvoices cannot be reached" in result.stderr and "manifest.jsonl is missing" in result.stderr


def test_mistakes_are_named(tiny, tmp_path):
    with pytest.raises(UserError, match=r"no notebook fram_rate\. Choose from: script_advantage"):
        chosen_notebooks(["fram-rate"])
    for old, new, cause in [
        ("epochs", "epoks", "training.epochs"),
        ('preset = "tiny"', 'preset = "huge"', "preset must be"),
    ]:
        (profile := tmp_path / "wrong.toml").write_text(tiny.read_text().replace(old, new))
        with pytest.raises(UserError, match=cause):
            needs_of(Study(str(profile), tiny.parent, tmp_path), ["bridge"])

import json
import os
import re
import shutil

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from nko_workbench.errors import UserError
from nko_workbench.experiments.bridge import bridge_counts
from nko_workbench.experiments.encoders import encoders_of
from nko_workbench.experiments.frame_rate import STRIDE_ARMS
from nko_workbench.experiments.harness.matrix import Arm, trained
from nko_workbench.experiments.harness.needs import NOTEBOOKS, needs_of
from nko_workbench.experiments.harness.parameters import parameters_for
from nko_workbench.experiments.harness.report import publish
from nko_workbench.experiments.harness.runner import chosen_notebooks, run_paper
from nko_workbench.experiments.harness.speech import some_training_speech, split_of
from nko_workbench.experiments.harness.study import Study, open_study
from nko_workbench.files import packaged
from nko_workbench.workbench import Workbench


@pytest.fixture(scope="module")
def run(tiny, nko, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    # Fewer heads and budgets than the defaults, and the two models that share an encoder's download.
    choices = {
        "variants": "both,TAR,BiLSTM",
        "budgets": "0.05",
        "folds": "2",
        "probe_epochs": "1",
        "models": "frozen-whisper,starter",
    }
    options = [part for pair in choices.items() for part in ("-p", *pair)]
    result = nko("paper", "--profile", tiny, "--data", tiny.parent, "-o", folder, *options)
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
    own = record["encoders"]
    assert list(record) == list(NOTEBOOKS) and "cores" in own["hardware"] and "commit" in own
    assert own["packages"]["torch"] and own["packages"]["papermill"]
    assert own["profile"]["training"]["seeds"] == [1, 2] and own["settings"]["model.int8"] is True
    assert own["data"]["read"]["rows"] == 20 and len(own["data"]["read"]["sha256"]) == 64
    assert list(own["models"]) == own["parameters"]["models"] == ["frozen-whisper", "starter"]


def test_parameters_reach_their_notebooks(run):
    assert list(table(run, "agp_benchmark-risk")["Risk budget"]) == [5]
    assert list(table(run, "encoders-errors").Encoder) == ["whisper-small, frozen", "whisper-small, tuned"]
    assert "graph" not in set(table(run, "script_advantage-errors").Head)


def test_each_encoder_gets_a_probe_that_is_scored_on_clips_it_never_learned(run, tiny):
    assert list(table(run, "encoders-probes").Encoder) == ["frozen whisper-small", "tuned whisper-small"]
    study = open_study(str(tiny), tiny.parent, run)
    learned = {example.id for example in some_training_speech(study, minutes=15)}
    clips = {clip.id for clip in study.clips(study.profile.applied.benchmark)}
    frozen, tuned = (
        pd.read_json(path, lines=True) for path in sorted(run.glob("predictions/probes/*.jsonl"))
    )
    assert learned & clips and set(frozen.row_id) == set(tuned.row_id) == clips - learned
    titles = [each.title for each in encoders_of(["frozen-whisper", "starter", "accurate"])]
    assert titles[2:] == ["frozen w2v-bert-2.0", "tuned w2v-bert-2.0"]


def test_the_report_opens_with_findings_and_gives_no_go_on_training_data(run):
    page = BeautifulSoup((run / "results/report.html").read_text(encoding="utf-8"), "html.parser")
    assert page.h2.text == "Findings" and "Anticipation Geometry Partition" in page.dl.text
    assert page.text.index("A round trip keeps over 99% of words (") < page.text.index("Terms")
    benchmark = page.find(id="agp_benchmark").text
    assert "used for tuning" in benchmark and "GO" not in benchmark
    assert all(cell["data-label"] for section in page("section") for cell in section("td"))


def test_a_notebook_links_to_its_own_tables(run):
    cells = nbformat.read(run / "notebooks/bridge.ipynb", 4).cells
    shown = [
        output.get("data", {}).get("text/html", "") for cell in cells for output in cell.get("outputs", ())
    ]
    links = re.findall('href="(.+?)"', "".join(shown))
    assert links and all((run / "notebooks" / link).is_file() for link in links)


def test_publishing_replaces_only_the_named_sections(run, tmp_path):
    publish(run / "results", ["frame_rate", "bridge"], tmp_path)
    (stale := tmp_path / "tables/bridge-old.csv").touch()
    page = BeautifulSoup(publish(run / "results", ["bridge"], tmp_path).read_text("utf-8"), "html.parser")
    assert [section["id"] for section in page("section")] == ["frame_rate", "bridge"] and not stale.exists()
    assert all((tmp_path / link["href"]).is_file() for section in page("section") for link in section("a"))


def test_a_result_is_reused_only_for_the_same_data(run, tiny, tmp_path):
    again = shutil.copytree(run, tmp_path / "again", ignore=shutil.ignore_patterns("models"))
    with pytest.raises(UserError, match="is missing"):
        bridge_counts(open_study(str(tiny), tmp_path / "nowhere", again), folds=2)
    (manifest := tmp_path / "mine.csv").write_text("audio_filepath,text\n", encoding="utf-8")
    sound, kept = next(tiny.parent.glob("read/*.wav")), again / "predictions/bridge/coverage.jsonl"

    def words_in(text):
        manifest.write_text(f"audio_filepath,text\n{sound},{text}\n", encoding="utf-8")
        counts = bridge_counts(open_study(str(tiny), manifest, again))
        return counts[counts.part == "coverage"].total.sum(), kept.stat().st_mtime_ns

    first = words_in("i ni ce")
    assert first[0] == 3 and words_in("i ni ce") == first and words_in("an bɛ taa so")[0] == 4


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
    shutil.rmtree(again / "results/sections")
    # In worker processes this time, which must not change a bit.
    (profile := tmp_path / "two.toml").write_text(tiny.read_text().replace("processes = 1", "processes = 2"))
    run_paper(Study(str(profile), tiny.parent, again), ["frame_rate"])
    assert before and {path: path.read_bytes() for path in before} == before
    assert {path: path.stat().st_mtime_ns for path in kept} == kept
    assert table(again, "frame_rate-errors").equals(table(run, "frame_rate-errors"))


def test_a_folder_serves_one_profile_and_one_copy_of_the_data(run, tiny, tmp_path):
    (other := tmp_path / "other.toml").write_text(tiny.read_text().replace("epochs = 1", "epochs = 2"))
    with pytest.raises(UserError, match="another profile"):
        split_of(open_study(str(other), tiny.parent, run))
    data = shutil.copytree(tiny.parent, tmp_path / "data")
    first, second, *_ = sorted(data.glob("read/*.wav"))
    shutil.copyfile(first, second)
    with pytest.raises(UserError, match="another copy of the speech"):
        split_of(open_study(str(tiny), data, run))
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
    with pytest.raises(UserError, match=r"no parameter budget\. Choose from: .*budgets"):
        parameters_for(["agp_benchmark"], [("budget", "0.1")])
    with pytest.raises(UserError, match="folds takes a value like 5"):
        parameters_for(["bridge"], [("folds", "many")])
    with pytest.raises(UserError, match=r"training\.epochs"):
        needs_of(Study(str(tiny), tiny.parent, tmp_path, {"epochs": 0}), ["frame_rate"])
    for old, new, cause in [
        ("epochs", "epoks", "training.epochs"),
        ('preset = "tiny"', 'preset = "huge"', "preset must be"),
    ]:
        (profile := tmp_path / "wrong.toml").write_text(tiny.read_text().replace(old, new))
        with pytest.raises(UserError, match=cause):
            needs_of(Study(str(profile), tiny.parent, tmp_path), ["bridge"])

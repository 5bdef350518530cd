import json
import shutil

import numpy as np
import pytest
import srt
import torch
from corpus_kit import make_row, put
from typer.testing import CliRunner

from nko_workbench.cli.main import app
from nko_workbench.corpus.ingest import ingest
from nko_workbench.corpus.scenes import load_scene_reader
from nko_workbench.corpus.store import Corpus
from nko_workbench.errors import UserError
from nko_workbench.files import packaged
from nko_workbench.settings import Settings


def run(*arguments):
    result = CliRunner().invoke(app, ["corpus", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_from_a_recording_to_a_training_row(tmp_path):
    database, recording = tmp_path / "radio.db", shutil.copy(packaged("assets/example.opus"), tmp_path)
    (broken := tmp_path / "broken.mp3").write_text("not sound")
    run("add", database, broken, recording)
    rows = [json.loads(line) for line in run("export", database).splitlines()]
    assert rows[0]["deployment"]["overlap_risk"] < 0.3 and rows[0]["provenance"]["speaker"]
    row_id = rows[0]["identity"]["row_id"]
    assert row_id in run("review", database)
    assert run("search", database, rows[0]["final"]["written"]).startswith(f"{recording}\t0:0")
    run("review", database, "--edit", row_id, "ji sumana", "--reviewer", "Awa")
    assert json.loads(run("search", database, "ji", "sumana", "--json").splitlines()[0])["reviewed"]
    assert json.loads(run("status", database, "--json"))["rows"]["training"] == 1
    run("export", database, "--format", "nemo", "-o", tmp_path / "nemo")
    assert json.loads((tmp_path / "nemo/train.jsonl").read_text("utf-8"))["latin"] == "ji sumana"


def test_a_second_edit_is_refused_and_not_dropped(nko, corpus):
    result = nko("corpus", "review", corpus.path, "--edit", "a", "ji", "--edit", "b", "so", check=False)
    assert result.returncode == 1 and "--edit once" in result.stderr


def test_subtitles_have_the_reviewers_text_and_no_excluded_row(corpus, tmp_path):
    put(corpus, "1.wav", [make_row(row_id="a"), make_row(row_id="b", start=3, end=5)])
    put(corpus, "2.wav", [make_row(row_id="c")])
    run("review", corpus.path, "--edit", "a", "ߖߌ߫ ߞߊߟߊ߲", "--exclude", "b")
    run("export", corpus.path, "--format", "srt", "-o", tmp_path / "out")
    (cue,) = srt.parse((tmp_path / "out/1.srt").read_text("utf-8"))
    assert "ߖߌ߫ ߞߊߟߊ߲" in cue.content
    assert len(run("export", corpus.path, "--format", "text").splitlines()) == 2
    assert "excluded by a reviewer" in run("status", corpus.path)
    assert run("search", corpus.path, "zzzz") == ""


def test_reading_commands_write_nothing_but_thresholds_given_for_a_writable_corpus(corpus, tmp_path):
    put(corpus, "1.wav", [make_row(consensus=0.7)])
    (lenient := tmp_path / "lenient.ini").write_text("[gates]\nmin_consensus = 0.6\n")
    before = corpus.path.read_bytes()

    def training_rows(*options):
        assert run("search", corpus.path, "ji", *options) and run("review", corpus.path, *options)
        assert json.loads(run("export", corpus.path, *options))["provenance"]["speaker"] == "voice-1"
        return json.loads(run("status", corpus.path, "--json", *options))["rows"]["training"]

    assert training_rows() == 0
    corpus.path.chmod(0o444)
    assert training_rows("--settings", lenient) == 1
    assert corpus.path.read_bytes() == before
    corpus.path.chmod(0o644)
    assert training_rows("--settings", lenient) == training_rows() == 1


def test_mistakes_are_refused_and_overwrite_nothing(corpus):
    recording = put(corpus, "1.wav", [make_row()])
    before = corpus.path.read_bytes(), recording.read_bytes()
    for arguments, cause in [
        (["export", corpus.path, "--format", "jsonl", "-o", corpus.path], "also an input"),
        (["export", corpus.path, "--format", "glossary", "-o", recording], "also an input"),
        (["export", corpus.path, "--format", "docx"], "nemo"),
        (["add", recording, corpus.path], "corpus comes first"),
        (["add", corpus.path, "missing.wav"], "Nothing could be added"),
        (["review", corpus.path, "--accept", "a", "--exclude", "z"], "no row"),
    ]:
        with pytest.raises(UserError, match=cause):
            run(*arguments)
    assert (corpus.path.read_bytes(), recording.read_bytes()) == before


def test_a_second_recogniser_is_asked_but_may_not_be_the_first(corpus, workbench):
    def add(second_model):
        settings = corpus.settings.override({"corpus.second_model": second_model})
        ingest(Corpus(corpus.path, settings), [packaged("assets/example.opus")], lambda: workbench)

    with pytest.raises(UserError, match="same model"):
        add("starter")
    add("facebook/wav2vec2-base-960h")
    row = next(corpus.rows())
    assert row.asr.second_opinion and row.deployment.evidence["consensus"] < 0.9
    assert "training: not reviewed, and the two recognisers disagree" in row.deployment.exclusion_reasons


def test_a_vision_language_model_answers_by_its_likeliest_word(tmp_path):
    """The structure and processor of SmolVLM, tiny, with an output layer that always prefers four words."""
    from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor

    name = "HuggingFaceTB/SmolVLM-256M-Instruct"
    config, processor = AutoConfig.from_pretrained(name), AutoProcessor.from_pretrained(name)
    tiny = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    config.vision_config.update(tiny)
    config.text_config.update(tiny | {"num_key_value_heads": 1, "head_dim": 16})
    model = AutoModelForImageTextToText.from_config(config)
    with torch.no_grad():
        model.get_input_embeddings().weight.add_(10)
        model.lm_head.weight.zero_()[
            processor.tokenizer.encode(" Yes crowd Two woman", add_special_tokens=False)
        ] = 1
    model.save_pretrained(tmp_path), processor.save_pretrained(tmp_path)
    read = load_scene_reader(Settings.load().override({"corpus.scene_model": tmp_path}))
    scene = read(np.zeros((90, 160, 3), np.uint8))
    assert (scene.kind, scene.speaking, scene.quality) == ("a crowd", "a woman", 4)
    # It says yes to every description, and a picture that fits two names nobody.
    for lines, in_view in (("Awa,a woman", "Awa"), ("Awa,a woman\nMusa,a man", None)):
        (cast := tmp_path / "cast.csv").write_text(f"name,description\n{lines}")
        read = load_scene_reader(
            Settings.load().override({"corpus.scene_model": tmp_path, "corpus.cast": cast})
        )
        assert read(np.zeros((90, 160, 3), np.uint8)).in_view == in_view

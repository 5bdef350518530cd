from pathlib import Path

import pytest

from nko_workbench import Workbench
from nko_workbench.acoustic.hub import SHIPPED_MODELS, model_folder
from nko_workbench.acoustic.recognisers import load_second_opinion
from nko_workbench.agp.accounting import evaluate
from nko_workbench.agp.replay import replay
from nko_workbench.audio.reading import read_audio
from nko_workbench.errors import UserError
from nko_workbench.files import packaged
from nko_workbench.formats.predictions import read_any
from nko_workbench.manifests import read_manifest
from nko_workbench.scoring import score
from nko_workbench.settings import Settings

EXAMPLE = packaged("assets/example.jsonl")


@pytest.fixture(scope="module")
def accurate():
    try:
        return Workbench("accurate")
    except UserError as error:
        if "cannot be downloaded" in str(error) or "hf auth login" in str(error):
            pytest.skip(f"the hub refuses w2v-BERT: {error}")
        raise


def test_the_prior_is_stored_once():
    assert [(model_folder(name) / "prior.safetensors").exists() for name in SHIPPED_MODELS] == [True, False]


def test_accurate_has_a_gate_and_its_rows_replay_without_naming_it(accurate, workbench):
    assert accurate.governor.calibration.model_id == accurate.model_id != workbench.model_id
    assert accurate.governor.analyser.prior_id == workbench.governor.analyser.prior_id
    rows = accurate.transcribe(EXAMPLE)
    assert evaluate(rows).latin.cer_after.value < 0.1
    again = list(replay(rows, Settings.load()))
    assert [(row.final.text, row.provenance.calibration) for row in again] == [
        (row.final.text, row.provenance.calibration) for row in rows
    ]


def test_accurate_gives_a_second_opinion(accurate):
    heard = load_second_opinion("accurate", Settings.load()).text(read_audio(packaged("assets/example.opus")))
    said = " ".join(row.final.text for row in accurate.transcribe(EXAMPLE))
    assert score([said], [heard]).cer < 0.15


def test_accurate_makes_fewer_errors_on_real_words(accurate, workbench, shared_data):
    words = read_manifest(shared_data / "manding/bambara_words/manifest.jsonl")[::3]
    few, more = (evaluate(each.transcribe(words)).latin.cer_before.value for each in (accurate, workbench))
    assert few < more < 0.22


def test_rows_of_the_untuned_starter_replay_under_its_gate():
    rows = list(read_any(Path(__file__).parents[1] / "samples/rows-of-the-untuned-starter.jsonl"))
    for saved, again in zip(rows, replay(rows, Settings.load()), strict=True):
        assert again.final.text == saved.final.text
        assert "on 596 rows" in again.provenance.calibration

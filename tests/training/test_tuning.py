import numpy as np
import pytest
import torch

from nko_workbench import Workbench
from nko_workbench.acoustic.config import PRESETS, EncoderConfig
from nko_workbench.acoustic.model import Model
from nko_workbench.manifests import read_manifest
from nko_workbench.settings import Settings
from nko_workbench.training.examples import clip_examples
from nko_workbench.training.runs import train
from nko_workbench.training.trainer import Schedule
from nko_workbench.training.tuning import LiveFeatures, Tuner, tuned

SETTINGS = Settings.load().override({"training.batch_seconds": 4, "training.learning_rate": 0.003})
EXACT = SETTINGS.override({"model.int8": False})


@pytest.fixture(scope="module")
def examples(spoken):
    return clip_examples(read_manifest(spoken)[:6])


@pytest.fixture(scope="module")
def conformer(small_w2v_bert):
    encoder = EncoderConfig(name=str(small_w2v_bert), layers=(1, 2), padding_seconds=0)
    return PRESETS["tiny"].model_copy(update={"encoder": encoder})


def apart(first, second):
    return np.std(np.float32(first) - second) / np.std(np.float32(first))


def test_a_tuned_model_learns_and_its_folder_transcribes(spoken, tmp_path):
    clips = read_manifest(spoken)
    settings = SETTINGS.override({"training.epochs": 10, "training.patience": 10})
    config = PRESETS["tiny"].model_copy(
        update={"encoder": EncoderConfig(name="openai/whisper-tiny", layers=(2,))}
    )
    result = train(clips[6:], tmp_path / "model", settings, config, validation=clips[1:6], tune_encoder=True)
    assert result.history[-1].loss < result.history[0].loss / 2
    trained = Workbench(tmp_path / "model")
    assert trained.governor.calibration.model_id == trained.model_id
    sound = clip_examples(clips[:1])[0].sound()
    assert apart(Model.new(config, SETTINGS).encoder(sound), trained.recogniser.encoder(sound)) > 0.05


def test_tuning_goes_on_from_an_adapter_and_leaves_the_parent_alone(conformer, examples):
    sound, schedule = examples[0].sound(), Schedule(2, batch_seconds=3, adapter_rate=0.03)
    plain = Model.new(conformer, EXACT)
    before = plain.posteriors(sound).log_probs
    first = tuned(plain, examples, schedule, EXACT)
    np.testing.assert_array_equal(plain.posteriors(sound).log_probs, before)
    assert apart(plain.encoder(sound), first.encoder(sound)) > 0.1
    # Unmerged in peft, the adapter does what it does when merged for use.
    assert apart(first.encoder(sound), LiveFeatures(first.encoder, torch.device("cpu"))(examples[0])) < 0.03
    second = tuned(first, examples, Schedule(1, batch_seconds=3, adapter_rate=1e-4), EXACT)
    assert 0 < apart(first.encoder(sound), second.encoder(sound)) < 0.05
    assert len({plain.model_id, first.model_id, second.model_id}) == 3


def test_a_resumed_run_keeps_the_adapter_of_its_best_epoch(conformer, examples, tmp_path):
    def run(checkpoint, scores):
        tuner = Tuner(Model.new(conformer, EXACT), examples, Schedule(4, batch_seconds=3), EXACT)
        adapters = []
        tuner.fit(lambda head: adapters.append(tuner.cache.adapter()) or scores.pop(0), checkpoint)
        return adapters, tuner.result().encoder.adapter

    adapters, kept = run(None, [0.9, 0.8, 0.5, 0.6])
    assert kept == adapters[2] != adapters[3]
    with pytest.raises(IndexError):
        run(tmp_path / "checkpoint", [0.9, 0.8])
    assert run(tmp_path / "checkpoint", [0.5, 0.6])[1] == kept

import shutil
from dataclasses import replace

import pytest
import torch
from distributed import LocalCluster

from nko_workbench import Workbench, to_nko
from nko_workbench.audio.reading import file_hash, read_audio
from nko_workbench.errors import UserError
from nko_workbench.files import packaged
from nko_workbench.manifests import read_manifest
from nko_workbench.settings import Settings
from nko_workbench.training import adaptation
from nko_workbench.training.self_training import SpeakerLearner
from nko_workbench.training.teaching import teacher, tuned_lessons
from nko_workbench.training.trainer import Schedule
from nko_workbench.views.language import language


@pytest.fixture
def settings(tmp_path, monkeypatch):
    """The starter, with little augmentation and no rehearsal, so that adapting takes seconds."""
    monkeypatch.setattr(teacher, "_MOST_VERSIONS", 1)
    monkeypatch.setattr(teacher, "REHEARSAL_FILE", "absent.opus")
    shutil.copytree(packaged("assets/starter"), tmp_path / "base")
    return Settings.load().override({"model.name": tmp_path / "base"})


def test_adapting_learns_a_users_spelling(spoken, tmp_path, settings, monkeypatch):
    monkeypatch.setattr(teacher, "_WITH_TEXT", Schedule(5, learning_rate=5e-4, batch_seconds=4))
    clips = [replace(clip, text=clip.text.replace("bɛ", "bi")) for clip in read_manifest(spoken)[:25]]
    stored = file_hash(tmp_path / "base/model.safetensors")
    result = adaptation.adapt(clips, tmp_path / "mine", settings)
    assert result.cer_after < result.cer_before
    adapted = Workbench(tmp_path / "mine")
    assert adapted.governor.calibration.model_id == adapted.model_id
    assert (
        to_nko("bi") in adapted.transcribe(next(clip for clip in clips if " bi " in clip.text))[0].final.text
    )
    assert file_hash(tmp_path / "base/model.safetensors") == stored
    with pytest.raises(UserError, match="already learned 25"):
        again = settings.override({"model.name": tmp_path / "mine"})
        adaptation.adapt(read_manifest(spoken)[:30], tmp_path / "again", again)


def test_a_worse_model_is_not_saved(spoken, tmp_path, settings, monkeypatch):
    monkeypatch.setattr(teacher, "_WITH_TEXT", Schedule(1, learning_rate=0.1, batch_seconds=4))
    with pytest.raises(UserError, match="nothing was saved") as refusal:
        adaptation.adapt(read_manifest(spoken)[:12], tmp_path / "mine", settings)
    french = language("fr").message(str(refusal.value))
    assert french.startswith("L’adaptation a fait passer") and "rien n’a été gardé" in french
    assert not {word for word in str(refusal.value).split() if word.isalpha()} & set(french.split())
    with pytest.raises(UserError, match="at least 10 clips"):
        adaptation.adapt(read_manifest(spoken)[:9], tmp_path / "mine", settings)
    assert not (tmp_path / "mine").exists()


def test_test_time_training_moves_two_blocks_of_a_copy_and_resets(workbench):
    model, samples = workbench.recogniser, read_audio(packaged("assets/example.opus"), 0, 3)
    stored, learner = {name: w.clone() for name, w in model.head.state_dict().items()}, SpeakerLearner(model)
    first, second = (learner.for_speaker("awa")(samples).log_probs for _ in range(2))
    moved = [
        name for name, weights in learner.head.state_dict().items() if not torch.equal(weights, stored[name])
    ]
    last = len(model.head.layers) - 1
    assert {".".join(name.split(".")[:3]) for name in moved} == {
        f"layers.{n}.feed_forward" for n in (last - 1, last)
    }
    assert (first != second).any()
    assert (learner.for_speaker("musa")(samples).log_probs == first).all()
    torch.testing.assert_close(model.head.state_dict(), stored, rtol=0, atol=0)


def test_enough_text_tunes_the_encoder_unasked_but_not_for_the_worse(spoken, tmp_path, settings, monkeypatch):
    monkeypatch.setattr(tuned_lessons, "has_bfloat16", lambda device: True)
    monkeypatch.setattr(tuned_lessons, "_BYTES_FOR_A_SIZE", 0)
    monkeypatch.setattr(tuned_lessons, "_FEWEST_SECONDS", 5)
    monkeypatch.setattr(tuned_lessons, "_MOST_PASSES", 2)
    monkeypatch.setattr(tuned_lessons, "_SCHEDULE", Schedule(1, learning_rate=0.1, batch_seconds=4))
    monkeypatch.setattr(teacher, "_WITH_TEXT", Schedule(5, learning_rate=5e-4, batch_seconds=4))
    clips, stages = (
        [replace(clip, text=clip.text.replace("bɛ", "bi")) for clip in read_manifest(spoken)[:25]],
        [],
    )
    adaptation.adapt(clips, tmp_path / "mine", settings, progress=lambda stage, _: stages.append(stage.code))
    assert stages.index("adaptation.tuning") < stages.index("adaptation.trying")
    assert len({file_hash(tmp_path / name / "adapter_model.safetensors") for name in ("mine", "base")}) == 1


def test_the_encoder_can_be_tuned_and_a_cluster_can_encode(spoken, tmp_path, settings, monkeypatch):
    monkeypatch.setattr(tuned_lessons, "_SCHEDULE", Schedule(1, learning_rate=1e-3, batch_seconds=4))
    monkeypatch.setattr(tuned_lessons, "_MOST_PASSES", 4)
    clips = [replace(clip, text=clip.text.replace("bɛ", "bi")) for clip in read_manifest(spoken)[:25]]
    settings = settings.override(
        {"model.int8": False}
    )  # So no other test has left these features in the cache.
    options = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        address = cluster.scheduler_address
        result = adaptation.adapt(clips, tmp_path / "mine", settings, scheduler=address, tune_encoder=True)
        assert cluster.scheduler.n_tasks >= result.held_out_clips > 0
    assert result.cer_after < result.cer_before
    tuned, base = (file_hash(tmp_path / name / "adapter_model.safetensors") for name in ("mine", "base"))
    assert tuned != base

"""Learning from recordings that have no text, and refusing to."""

import json
import shutil
from collections import Counter
from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest

from nko_workbench import Workbench
from nko_workbench.acoustic.encoders.encoder import Encoder
from nko_workbench.acoustic.hub import model_folder
from nko_workbench.acoustic.recognisers import load_own_model
from nko_workbench.audio.augmentation import hiss, mixed
from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio, read_audio
from nko_workbench.errors import UserError
from nko_workbench.files import cache_folder
from nko_workbench.manifests import Clip, expand_inputs, read_manifest
from nko_workbench.script.spoken import spell_numbers
from nko_workbench.settings import Settings
from nko_workbench.training import adaptation
from nko_workbench.training.examples import Example, clip_examples
from nko_workbench.training.teaching import safeguards, screening, speech, teacher
from nko_workbench.training.trainer import Trainer

SETTINGS = Settings.load()
PAUSE = np.zeros(SAMPLE_RATE, np.float32)


def recording(path, sounds):
    path.write_bytes(encode_audio(np.concatenate([part for sound in sounds for part in (sound, PAUSE)])))
    return expand_inputs([path])


@pytest.fixture(autouse=True)
def short_rounds(monkeypatch):
    monkeypatch.setattr(teacher, "_ROUND", replace(teacher._ROUND, epochs=2))
    monkeypatch.setattr(teacher, "_WORD_ROUND", replace(teacher._WORD_ROUND, epochs=2))
    monkeypatch.setattr(teacher, "ROUNDS", 2)


@pytest.fixture(scope="module")
def words(shared_data):
    return read_manifest(shared_data / "manding/bambara_words/manifest.jsonl")


@pytest.fixture(scope="module")
def radio(words, shared_data, tmp_path_factory):
    """Fifty words, and then a song."""
    song = read_audio(read_manifest(shared_data / "nonspeech/music/manifest.jsonl")[0].path, 0, 10)
    spoken = [read_audio(word.path) for word in words[:50]]
    over_music = [mixed(np.concatenate(spoken[:4]), song, 3, np.random.default_rng(0))]
    return recording(tmp_path_factory.mktemp("radio") / "radio.wav", spoken + over_music)


def test_a_stopped_run_resumes_and_gives_a_model_that_claims_nothing(radio, tmp_path, workbench, monkeypatch):
    def stop(stage, share):
        if stage.code == "adaptation.checking":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        adaptation.adapt(radio, tmp_path / "mine", SETTINGS, progress=stop)
    assert not (tmp_path / "mine").exists()
    stored = set(cache_folder("features").glob("*/*.npy"))
    with monkeypatch.context() as done_already:
        for owner, name in ((Encoder, "__call__"), (Trainer, "_step"), (speech, "cut_at_pauses")):
            done_already.setattr(owner, name, None)
        result = adaptation.adapt(radio, tmp_path / "mine", SETTINGS)
    # Three versions of each word were stored, and a finished run gives their room back.
    assert sum(not path.exists() for path in stored) > 100

    card = (tmp_path / "mine/README.md").read_text(encoding="utf-8")
    assert result.cer_before is result.cer_after is None and "%" not in result.summary + card
    assert "of music" in result.summary and "labelled itself" in card
    adapted = Workbench(tmp_path / "mine")
    own, parents = adapted.governor.gate, workbench.governor.gate
    assert own == parents
    before, after = (each.transcribe(radio) for each in (workbench, adapted))
    assert "labelled itself" in after[0].provenance.learned_from and before[0].provenance.learned_from is None
    assert "was trained from" in after[0].provenance.calibration

    def mean(rows, measure):
        return fmean(getattr(span, measure) for row in rows for span in row.spans)

    assert mean(after, "stability") > mean(before, "stability") + 0.05
    assert mean(after, "confidence") < mean(before, "confidence") + 0.1
    with pytest.raises(UserError, match="already learned"):
        adaptation.adapt(radio, tmp_path / "again", SETTINGS.override({"model.name": tmp_path / "mine"}))


def test_a_model_that_has_collapsed_or_forgotten_is_not_saved(radio, tmp_path, monkeypatch):
    monkeypatch.setattr(teacher, "_is_a_word_list", lambda read: False)
    monkeypatch.setattr(teacher, "ROUNDS", 1)
    monkeypatch.setattr(teacher, "_ROUND", replace(teacher._ROUND, epochs=1, learning_rate=0.05))
    with pytest.raises(UserError, match="has forgotten"):
        adaptation.adapt(radio, tmp_path / "mine", SETTINGS)
    monkeypatch.setattr(safeguards, "_MOST_FORGOTTEN", float("inf"))
    with pytest.raises(UserError, match="quite unlike"):
        adaptation.adapt(radio, tmp_path / "mine", SETTINGS)
    assert not (tmp_path / "mine").exists()


@pytest.mark.parametrize(
    ("folder", "count", "cause"),
    [
        ("nonspeech/music", 5, "of music"),
        ("english/librispeech_test_other", 14, "another language"),
        ("african/swahili_radio", 30, "another language"),
    ],
)
def test_what_is_not_manding_speech_teaches_nothing(shared_data, tmp_path, folder, count, cause):
    clips = [
        Clip(clip.path, clip.id) for clip in read_manifest(shared_data / folder / "manifest.jsonl")[:count]
    ]
    with pytest.raises(UserError, match=cause):
        adaptation.adapt(clips, tmp_path / "mine", SETTINGS)
    assert not (tmp_path / "mine").exists()


def test_one_sentence_repeated_teaches_nothing(shared_data, tmp_path):
    sentence, chance = read_audio(shared_data / "manding/griot/audio/0000.wav"), np.random.default_rng(0)
    takes = [mixed(sentence, hiss(len(sentence), chance), 20, chance) for _ in range(9)]
    with pytest.raises(UserError, match="same words repeated"):
        adaptation.adapt(recording(tmp_path / "loop.wav", takes), tmp_path / "mine", SETTINGS)


def repeated(texts):
    return len(screening.repeats({Example(text, "", np.empty, text, 3.0): text for text in texts}))


def test_dates_and_years_are_no_loop_but_an_advertisement_among_them_is():
    years = [spell_numbers(f"san {year}") for year in range(1950, 2025, 2)]
    dates = [spell_numbers(f"marisi kalo tile {1 + day % 31} san {1985 + day}") for day in range(40)]
    advertisement = "muso ye ji di den ma ka sɔrɔ ka taa sugu la"
    takes = [advertisement[:at] + advertisement[at + 1 :] for at in range(30)]
    assert repeated(years + dates) == repeated(dates) == 0
    assert 27 <= repeated(dates + takes) <= 30


@pytest.mark.parametrize(("minutes", "passes", "copies"), [(5, 3, 3), (60, 1, 2)])
def test_only_short_speech_gets_a_new_copy_in_each_round(monkeypatch, minutes, passes, copies):
    monkeypatch.setattr(teacher, "_ROUND", replace(teacher._ROUND, epochs=3))
    own, keys, epochs = teacher.Teacher(load_own_model("starter", SETTINGS), SETTINGS), set(), set()
    monkeypatch.setattr(own.cache, "fill", lambda lessons: keys.update(each.key for each in lessons))
    monkeypatch.setattr(own, "trained", lambda start, lessons, schedule, tuning: epochs.add(schedule.epochs))
    read = [Example("radio", "ߊ ߞߊ", np.empty, str(number), 10.0) for number in range(6 * minutes)]
    for number in (1, 2):
        own.after_round(own.model, read, number)
    assert epochs == {passes} and len(keys) == (1 + copies) * len(read)


def test_a_pupil_that_forgets_a_little_too_much_is_drawn_back(monkeypatch):
    own = teacher.Teacher(load_own_model("starter", SETTINGS), SETTINGS)
    pupil = teacher.part_of_the_way(own.model, own.model, 1)
    pupil.head.output.bias.data[:: len(pupil.alphabet.symbols)] += 3
    monkeypatch.setattr(safeguards, "_MOST_FORGOTTEN", 0.95 * safeguards._forgotten(own, pupil))
    with pytest.raises(UserError, match="has forgotten"):
        safeguards.refuse_forgetting(own, pupil)
    safeguards.refuse_forgetting(own, nearer := safeguards.reined_in(own, pupil))
    assert safeguards._forgotten(own, nearer) > 0


def test_a_persons_text_and_a_test_split_keep_their_sound_from_the_machine(radio, workbench, tmp_path):
    lines = [
        {"audio_filepath": str(radio[0].path), "offset": 0, "duration": 20, "text": "kumu dɛmɛ"},
        {"audio_filepath": str(radio[0].path), "offset": 20, "duration": 100, "split": "test"},
    ]
    (tmp_path / "lines.jsonl").write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    (tmp_path / "broken.mp3").write_bytes(b"not sound")
    whole = speech.gather(radio, workbench.recogniser, SETTINGS, 3600)
    clips = radio + expand_inputs([tmp_path / "lines.jsonl", tmp_path / "broken.mp3"])
    found = speech.gather(clips, workbench.recogniser, SETTINGS, 3600)
    assert [example.text for example in found.written] == ["kumu dɛmɛ"]
    assert 0 < len(found.unwritten) < len(whole.unwritten) / 4


def test_a_bound_takes_its_share_from_all_through_each_recording(radio, words, workbench, tmp_path):
    other = recording(tmp_path / "other.wav", [read_audio(word.path) for word in words[50:75]])
    sample = speech.gather(radio + other, workbench.recogniser, SETTINGS, 30).unwritten
    counts = Counter(example.id for example in sample)
    assert 30 <= speech.seconds_of(sample) < 35 and 1.5 <= counts["radio"] / counts["other"] <= 2.7
    starts = [example.sound.args[1] for example in sample if example.id == "radio"]
    assert min(starts) < 30 and max(starts) > 100


def test_a_model_that_has_learned_one_sample_is_given_another(words, tmp_path):
    shutil.copytree(model_folder("starter"), tmp_path / "mine")
    model = load_own_model(str(tmp_path / "mine"), SETTINGS)
    first = {example.fingerprint for example in speech.gather(words, model, SETTINGS, 60).written}
    (tmp_path / "mine/learned.txt").write_text("\n".join(first))
    second = {example.fingerprint for example in speech.gather(words, model, SETTINGS, 60).written}
    assert len(second - first) > len(first) / 2


def test_text_that_recognisers_agreed_on_is_no_persons(words, workbench):
    clips = [replace(clip, extra={"basis": "consensus"}) for clip in words[:4]] + words[4:6]
    found = speech.gather(clips, workbench.recogniser, SETTINGS, 3600)
    assert {example.id for example in found.written} == {clip.id for clip in words[4:6]} and found.unwritten


def test_text_that_is_already_learned_still_shows_a_loss(words):
    own, written = teacher.Teacher(load_own_model("starter", SETTINGS), SETTINGS), clip_examples(words[:12])
    safeguards.refuse_unlearning(own, pupil := teacher.part_of_the_way(own.model, own.model, 1), written)
    pupil.head.output.bias.data[:: len(pupil.alphabet.symbols)] += 8
    with pytest.raises(UserError, match="both have learned"):
        safeguards.refuse_unlearning(own, pupil, written)

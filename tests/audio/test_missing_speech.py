import runpy
from pathlib import Path

import numpy as np
import pytest

from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio, read_audio
from nko_workbench.audio.segments import cut_at_pauses
from nko_workbench.files import packaged
from nko_workbench.manifests import Clip
from nko_workbench.messages import Message

CONDITIONS = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/detectors.py"))
EXAMPLE = read_audio(packaged("assets/example.opus"))


def saved(path, *parts):
    samples = np.concatenate(parts)
    path.write_bytes(encode_audio(samples / max(1, np.abs(samples).max())))
    return path


def hiss(seconds, level):
    return np.random.default_rng(0).normal(0, level, seconds * SAMPLE_RATE).astype(np.float32)


def beeps(seconds):
    time = np.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE
    return (0.2 * np.sin(2 * np.pi * 880 * time) * (time % 0.5 < 0.4)).astype(np.float32)


@pytest.mark.parametrize("listed", [False, True])
def test_words_in_a_hall_get_text_though_they_sound_like_music(workbench, shared_data, tmp_path, listed):
    lost = 0
    for number in (26, 54, 64, 154, 168, 186, 200):  # The sound networks alone drop most of these.
        word = read_audio(shared_data / f"manding/bambara_words/audio/{number:04}.mp3")
        path = saved(tmp_path / "a.wav", CONDITIONS["in_a_hall"](word, np.random.default_rng(number)))
        lost += not any(row.final.text for row in workbench.transcribe(Clip(path, "a", listed=listed)))
    assert lost <= 1


def test_most_speech_under_louder_music_gets_text(workbench, shared_data, tmp_path):
    griot = read_audio(shared_data / "manding/griot/audio/0000.wav")
    music = read_audio(shared_data / "nonspeech/music/audio/0000.opus", 5, 10)
    alone, mixed = (
        sum(len(row.final.text) for row in workbench.transcribe(saved(tmp_path / "a.wav", sound)))
        for sound in (griot, CONDITIONS["under"](griot, music, 3))
    )
    assert mixed > 0.7 * alone


def test_a_song_gets_no_text_and_is_reported(workbench, shared_data, caplog):
    song = Clip(shared_data / "nonspeech/music/audio/0001.opus", "song", offset=8, duration=32)
    assert not workbench.transcribe(song)
    assert "has no text at 0:08.0-0:40.0" in caplog.text


def test_an_audible_stretch_with_no_row_is_named_and_a_pause_is_not(workbench, tmp_path, caplog):
    path = saved(tmp_path / "a.wav", EXAMPLE[:96_000], hiss(20, 1e-4), beeps(8), hiss(4, 1e-4), EXAMPLE)
    assert len(workbench.transcribe(path)) == 4
    [message] = (record.msg for record in caplog.records)
    assert isinstance(message, Message) and message.code == "audio.no_text"
    times = [float(time[2:]) for time in message.arguments["times"].split("-")]
    assert times == pytest.approx([26, 34], abs=0.5)


@pytest.mark.parametrize(("level", "said"), [(0, "is silent"), (0.1, "has no text at 0:00.0-0:03.0")])
def test_a_file_with_no_row_is_named_among_others(workbench, tmp_path, caplog, level, said):
    empty, spoken = saved(tmp_path / "empty.wav", hiss(3, level)), saved(tmp_path / "spoken.wav", EXAMPLE)
    assert len(workbench.transcribe(empty, spoken)) == 2
    assert len(caplog.messages) == 1 and f"{empty} {said}" in caplog.text


@pytest.mark.parametrize("level", [0, 1e-4, 0.01])
def test_the_recogniser_is_not_asked_about_pauses(workbench, level):
    asked = []
    sound = np.concatenate([EXAMPLE, hiss(50, 0), EXAMPLE])
    blocks = np.array_split(sound + np.resize(hiss(70, level), len(sound)), 2)
    found = cut_at_pauses(blocks, workbench.settings, lambda samples: asked.append(samples) or [])
    assert (len(list(found)), len(asked)) == (4, 0)


def test_a_row_knows_the_length_of_its_recording_and_a_textgrid_ends_there(workbench, tmp_path):
    rows = workbench.transcribe(saved(tmp_path / "a.wav", EXAMPLE[:48_000], hiss(7, 1e-4)))
    rows.save(tmp_path / "a.TextGrid")
    assert rows[0].identity.source_seconds == 10
    assert "xmax = 10" in (tmp_path / "a.TextGrid").read_text(encoding="utf-8").splitlines()[4]

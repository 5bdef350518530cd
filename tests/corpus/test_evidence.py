import runpy
from pathlib import Path

import numpy as np
import pytest
from corpus_kit import Parrot, make_row, put

from nko_workbench.audio.fingerprint import fingerprint, likeness
from nko_workbench.audio.quality import measure_sound
from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio, excerpts, read_audio
from nko_workbench.audio.voice import voice_print
from nko_workbench.corpus.funnel import funnel
from nko_workbench.corpus.store import Corpus
from nko_workbench.manifests import read_manifest
from nko_workbench.settings import Settings


@pytest.fixture(scope="module")
def measured(shared_data, tmp_path_factory):
    benchmark = runpy.run_path(Path(__file__).parents[2] / "benchmarks/corpus_gates.py")
    stretches = benchmark["stretches_of"](shared_data, every=2)
    figures, rand_index = benchmark["measure"](stretches, Parrot, tmp_path_factory.mktemp("assembled"))
    return figures, rand_index


def share(figures, *names):
    count, total = np.sum([figures[name] for name in names], axis=0)
    return count / total


def test_music_gives_no_subtitles_and_hardly_any_music_or_noise_gets_text(measured):
    figures, _ = measured
    assert share(figures, "music: stretches in subtitles") == 0
    # Some noise passes for speech: see the limits in docs/corpus.md.
    assert share(figures, "noise: stretches in subtitles") <= 0.03
    assert share(figures, "music: stretches with text", "noise: stretches with text") <= 0.06


def test_single_words_and_speech_over_music_keep_their_text(measured):
    assert share(measured[0], "word: stretches in subtitles") >= 0.95
    assert share(measured[0], "over music: stretches in subtitles") >= 0.95


def test_overlap_is_barred_from_tts_and_clean_speech_is_not(measured):
    assert share(measured[0], "overlap: rows barred from TTS") >= 0.9
    assert share(measured[0], "clean: rows that pass the audio checks") >= 0.8


def test_speakers_are_found_across_files(measured):
    assert measured[1] >= 0.85


@pytest.mark.parametrize(
    "samples", [np.zeros(0), np.zeros(SAMPLE_RATE), np.ones(1), np.ones(SAMPLE_RATE)], ids=len
)
def test_degenerate_sound_is_no_speech_and_has_a_voice_print(samples):
    samples = samples.astype(np.float32)
    assert not measure_sound(samples).holds_speech(Settings.load())
    assert np.isfinite(voice_print(samples)).all()


def test_volume_changes_nothing_but_clipping_and_noise_are_heard(episodes, tmp_path):
    speech = read_audio(episodes / "ep0.wav", 0, 3)
    plain = measure_sound(speech)
    assert vars(measure_sound(speech / 100)) == pytest.approx(vars(plain), abs=0.01)
    (path := tmp_path / "clipped.opus").write_bytes(
        encode_audio(np.clip(speech / speech.std(), -1, 1) / 4, "opus")
    )
    assert plain.clipping_risk < 0.5 < measure_sound(read_audio(path)).clipping_risk
    hiss = np.random.default_rng(0).normal(0, speech.std() / 2, len(speech)).astype(np.float32)
    assert plain.noise_risk < 0.8 < measure_sound(speech + hiss).noise_risk


def test_one_speakers_similar_phrases_are_no_duplicates(shared_data):
    clips = read_manifest(shared_data / "manding/maninka_commands/manifest.jsonl")
    # Several devices recorded each utterance at once, so take one device's.
    prints = [fingerprint(read_audio(clip.path)) for clip in clips if "_d004_" in clip.extra["upstream_file"]]
    assert len(prints) > 20
    closest = max(likeness(one, other) for one in prints for other in prints if one is not other)
    assert closest < Settings.load().corpus.duplicate_likeness


def test_only_clean_speech_counts_towards_enough_and_overlap_has_no_speaker(corpus):
    kinds = [
        ("Awa", {}),
        ("Awa", {}),
        ("Madu", {}),
        ("Madu", {"music_risk": 1}),
        ("Madu", {"overlap_risk": 1}),
    ]
    put(
        corpus,
        "1.wav",
        [
            make_row(row_id=str(at), start=6 * at, end=6 * at + 6, speaker=name, **fault)
            for at, (name, fault) in enumerate(kinds)
        ],
    )
    corpus = Corpus(corpus.path, corpus.settings.override({"corpus.adaptation_minutes": 0.15}))
    found = [
        (one.name, one.clean_minutes, one.cleanliness, one.enough_for_adaptation)
        for one in funnel(corpus).speakers
    ]
    assert found == [("Awa", 0.2, 1, True), ("Madu", 0.1, 0.5, False)]
    assert corpus.row("4").provenance.speaker is None


def test_excerpts_in_any_order_are_the_samples_of_their_times(tmp_path):
    (path := tmp_path / "ramp.wav").write_bytes(
        encode_audio(np.linspace(-1, 1, 200 * SAMPLE_RATE, dtype=np.float32))
    )
    whole, stretches = read_audio(path), [(1, 2), (1.5, 40), (70, 71), (190, 200), (5, 6)]
    for (start, end), samples in zip(stretches, excerpts(path, stretches), strict=True):
        assert np.array_equal(samples, whole[round(start * SAMPLE_RATE) : end * SAMPLE_RATE])

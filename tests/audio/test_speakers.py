import av
import numpy as np
import pytest

from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio, read_audio
from nko_workbench.audio.segments import speech_within
from nko_workbench.corpus.ingest import ingest
from nko_workbench.corpus.store import Corpus
from nko_workbench.errors import UserError
from nko_workbench.files import packaged
from nko_workbench.manifests import Clip, read_manifest
from nko_workbench.scoring import score
from nko_workbench.transcript import Rows

EXAMPLE = packaged("assets/example.opus")


def record(path, *tracks):
    """Each track is channels by samples."""
    with av.open(str(path), "w") as container:
        layouts = ["mono" if len(track) == 1 else "stereo" for track in tracks]
        streams = [container.add_stream("pcm_s16le", SAMPLE_RATE, layout=layout) for layout in layouts]
        for stream, layout, track in zip(streams, layouts, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(np.array(track, np.float32), "fltp", layout)
            frame.sample_rate, frame.pts = SAMPLE_RATE, 0
            container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.fixture(scope="module")
def readers(shared_data, workbench):
    """Three utterances each, with no pause at their ends, of two people that nothing was tuned on."""
    clips = read_manifest(shared_data / "english/librispeech_test_other/manifest.jsonl")
    return [
        [
            speech_within(read_audio(clip.path, duration=5), workbench.settings).samples[2400:-2400]
            for clip in own
        ]
        for own in (clips[10:13], clips[30:33])
    ]


def test_rows_are_cut_and_labelled_where_the_voice_changes_without_a_pause(nko, readers, tmp_path):
    turns = [turn for pair in zip(*readers, strict=True) for turn in pair]
    (path := tmp_path / "interview.wav").write_bytes(encode_audio(np.concatenate(turns)))
    nko("transcribe", "--speakers", path, "-o", tmp_path / "rows.jsonl")
    rows, ends = Rows.load(tmp_path / "rows.jsonl"), np.cumsum([*map(len, turns)]) / SAMPLE_RATE
    right = [
        row.provenance.speaker == f"Speaker {1 + np.searchsorted(ends, word.start) % 2}"
        for row in rows
        for word in row.final.words
    ]
    assert np.mean(right) > 0.9
    assert {row.provenance.speaker for row in rows} == {"Speaker 1", "Speaker 2"}
    for name, label in (("a.txt", "\nSpeaker 2: "), ("a.vtt", "<v Speaker "), ("a.eaf", "written@Speaker 2")):
        rows.save(tmp_path / name)
        assert label in (tmp_path / name).read_text(encoding="utf-8")


def test_one_voice_stays_one_and_a_named_speaker_is_kept(workbench, readers, tmp_path):
    (path := tmp_path / "talk.wav").write_bytes(encode_audio(np.concatenate(readers[0])))
    rows = workbench.transcribe(path, Clip(EXAMPLE, "named", speaker="Awa"), speakers="auto")
    assert {row.provenance.speaker for row in rows} == {"Speaker 1", "Awa"}
    with pytest.raises(UserError, match="number of speakers"):
        workbench.transcribe(path, speakers=0)


@pytest.fixture(scope="module")
def two_microphones(tmp_path_factory):
    """The second phrase begins before the first ends, and each leaks into the other's channel."""
    first, second = read_audio(EXAMPLE, 0, 3), read_audio(EXAMPLE, 3, 3)
    left, right = np.pad(first, (0, 28_000)) / 2, np.pad(second, (76_000 - len(second), 0))[:76_000] / 2
    right = np.roll(right, -8000)
    return record(tmp_path_factory.mktemp("two") / "two.wav", [left + right / 6, right + left / 6])


def test_each_channel_is_a_speaker_and_what_leaks_is_not_written_twice(workbench, two_microphones):
    rows, apart = workbench.transcribe(two_microphones, channels="each"), workbench.transcribe(EXAMPLE)
    assert [(row.provenance.speaker, row.identity.channel) for row in rows] == [
        ("Speaker 1", 1),
        ("Speaker 2", 2),
    ]
    assert rows[1].identity.start < rows[0].identity.end - 0.5
    assert score([row.final.latin for row in apart], [row.final.latin for row in rows]).cer < 0.2


def test_the_same_sound_on_both_channels_is_written_once(workbench, tmp_path, caplog):
    rows = workbench.transcribe(record(tmp_path / "a.wav", [read_audio(EXAMPLE)] * 2), channels="each")
    assert [row.identity.channel for row in rows] == [1, 1]
    assert "(channel 2) is silent" in caplog.text


def test_a_track_is_chosen_by_its_number(workbench, tmp_path):
    path = record(tmp_path / "film.mka", [read_audio(EXAMPLE, 0, 3)], [read_audio(EXAMPLE, 3, 3)])
    [row] = workbench.transcribe(path, track=2)
    assert (row.identity.track, row.final.latin[-4:]) == (
        2,
        workbench.transcribe(EXAMPLE)[1].final.latin[-4:],
    )
    with pytest.raises(UserError, match="no sound track 3"):
        workbench.transcribe(path, track=3)


def test_a_corpus_plays_each_row_from_its_own_channel(workbench, two_microphones, tmp_path):
    corpus = Corpus(tmp_path / "corpus.db", create=True)
    assert ingest(corpus, [two_microphones], lambda: workbench, channels="each").added == 2
    assert ingest(corpus, [two_microphones], lambda: workbench, channels="each").skipped == 2
    rows = list(corpus.rows())
    assert [(row.identity.channel, row.provenance.episode) for row in rows] == [(1, "two"), (2, "two")]
    for row in rows:
        who = row.identity
        own = read_audio(two_microphones, who.start, who.end - who.start, channel=who.channel)
        assert np.array_equal(corpus.audio(row), own)
        assert row.provenance.speaker not in ("Speaker 1", "Speaker 2")

"""A corpus goes out as a file, is corrected there, and comes back."""

import os
import shutil
import wave
from pathlib import Path

import numpy as np
import pytest
from pympi import Elan

from nko_workbench import UserError
from nko_workbench.corpus.datasets import write_dataset
from nko_workbench.corpus.ingest import add_rows, ingest
from nko_workbench.corpus.review import edit
from nko_workbench.corpus.review.corrections import read_corrections
from nko_workbench.corpus.store import Corpus
from nko_workbench.formats.saving import save
from nko_workbench.manifests import expand_inputs
from nko_workbench.pipeline.tracks import choose_sound

SUFFIXES = [".eaf", ".TextGrid", ".vtt", ".srt"]


@pytest.fixture(scope="module")
def stored(tmp_path_factory, workbench, voiced, record):
    folder = tmp_path_factory.mktemp("radio")
    corpus = Corpus(folder / "radio.db", create=True)
    for name, spoken in (("one.wav", voiced[:4]), ("two.wav", voiced[4:7])):
        record(folder / name, spoken)
        add_rows(corpus, workbench.transcribe(folder / name))
    return corpus.path


@pytest.fixture
def corpus(stored, tmp_path):
    return Corpus(shutil.copy(stored, tmp_path / "radio.db"))


def rows_of(corpus):
    return [row for row in corpus.rows() if row.identity.source.endswith("one.wav")]


def exported(corpus, suffix, *changes):
    rows = [row.replace(provenance=row.provenance.replace(speaker=None)) for row in rows_of(corpus)]
    (path,) = save(rows, corpus.path.with_name(f"corrected{suffix}"))
    return changed(path, *changes)


def changed(path, *changes):
    text = path.read_text("utf-8")
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    path.write_text(text, "utf-8")
    return path


def time_in(suffix, seconds):
    clock = f"00:00:{seconds:06.3f}"
    forms = {".eaf": f'"{round(seconds * 1000)}"', ".TextGrid": f"xmax = {round(seconds, 3)}", ".vtt": clock}
    return forms.get(suffix, clock.replace(".", ","))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_only_what_was_changed_is_recorded_and_only_once(corpus, suffix):
    first, second, *others = rows_of(corpus)
    end = second.identity.end
    path = exported(
        corpus,
        suffix,
        (first.final.written, "An bɛ táa !"),
        (time_in(suffix, end), time_in(suffix, end + 0.25)),
    )
    assert read_corrections(corpus, path, "Awa") == {"edited": 1, "moved": 1}
    assert not read_corrections(corpus, path, "Awa")
    one, two, *rest = rows_of(corpus)
    assert (one.final.latin, one.provenance.review.reviewer) == ("An bɛ táa !", "Awa")
    assert (two.identity.end, two.final.written) == (pytest.approx(end + 0.25), second.final.written)
    assert [row.provenance.review for row in rest] == [None] * len(others)
    assert read_corrections(corpus, changed(path, ("táa", "nà")), "Awa") == {"edited": 1}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_old_file_undoes_no_newer_review(corpus, suffix, caplog):
    first, second, *_ = rows_of(corpus)
    path = exported(corpus, suffix, (first.final.written, "an bɛ taa"))
    os.utime(path, (0, 0))
    edit(corpus, first.identity.row_id, "ji suma"), edit(corpus, second.identity.row_id, "so ba")
    assert not read_corrections(corpus, path)
    assert [row.final.latin for row in rows_of(corpus)[:2]] == ["ji suma", "so ba"]
    assert caplog.text.count("is not recorded") == 1


def test_subtitles_that_are_saved_later_undo_no_move_from_another_file(corpus):
    first, second, *_ = rows_of(corpus)
    subtitles, end = exported(corpus, ".srt"), round(first.identity.end + 0.2, 3)
    read_corrections(
        corpus, exported(corpus, ".eaf", (time_in(".eaf", first.identity.end), time_in(".eaf", end)))
    )
    assert read_corrections(corpus, changed(subtitles, (second.final.written, "Ji suma"))) == {"edited": 1}
    assert rows_of(corpus)[0].identity.end == end


def test_segments_can_be_joined_and_split_in_elan(corpus):
    one, two, three, _ = (
        (round(row.identity.start * 1000), round(row.identity.end * 1000)) for row in rows_of(corpus)
    )
    document = Elan.Eaf(path := exported(corpus, ".eaf"))
    for name in ("latin", "words"):
        document.remove_tier(name)
    for start, _ in (one, two, three):
        document.remove_ref_annotation("origin", start + 1)
        document.remove_annotation("written", start + 1)
    middle = sum(three) // 2
    for each in (
        (one[0], two[1], "an bɛ taa"),
        (three[0], middle, "muso bɛ"),
        (middle, three[1], "baara la"),
    ):
        document.add_annotation("written", *each)
    document.to_file(path)
    assert read_corrections(corpus, path) == {"moved": 2, "added": 1, "excluded": 1}
    assert not read_corrections(corpus, path)
    assert [row.final.latin for row in rows_of(corpus) if row.deployment.search][:3] == [
        "an bɛ taa",
        "muso bɛ",
        "baara la",
    ]


@pytest.mark.parametrize("suffix", [".eaf", ".srt"])
def test_a_file_from_another_corpus_is_refused(corpus, suffix):
    path = exported(corpus, suffix)
    corpus.remove(each for each in corpus.recordings().values() if each.path.name == "one.wav")
    with pytest.raises(UserError, match="no recording"):
        read_corrections(corpus, path)


def test_segments_take_the_place_of_machine_rows_but_not_of_reviews(corpus, workbench, write_elan, tmp_path):
    first, *others = rows_of(corpus)
    sound = shutil.copy(first.identity.source, tmp_path / "one.wav")
    for end in (2500, 2600):
        write_elan(tmp_path / "one.eaf", "one.wav", {"Awa": [(1000, end, "An bɛ taa.")]})
        assert not ingest(corpus, [sound], lambda: workbench).failed
        (row,) = (row for row in rows_of(corpus) if row.identity.start < 2.5)
        assert (row.identity.end, row.final.latin, row.provenance.speaker) == (
            end / 1000,
            "An bɛ taa.",
            "Awa",
        )
    edit(corpus, row.identity.row_id, "An bɛ taa so.")
    write_elan(tmp_path / "one.eaf", "one.wav", {"Awa": [(1000, 2700, "An bɛ taa.")]})
    assert "--read" in ingest(corpus, [sound], lambda: workbench).failed[0]
    assert {row.final.latin for row in rows_of(corpus)} == {
        "An bɛ taa so.",
        *(row.final.latin for row in others),
    }


def test_the_rows_outside_a_files_segments_stay(corpus, workbench, write_elan, tmp_path):
    first, second, *_ = before = rows_of(corpus)
    edit(corpus, second.identity.row_id, "ji suma")
    shutil.copy(first.identity.source, tmp_path / "one.wav")
    segment = round(first.identity.start * 1000) + 50, round(first.identity.end * 1000), "An bɛ taa."
    path = write_elan(tmp_path / "one.eaf", "one.wav", {"Awa": [segment]})
    assert not ingest(corpus, [path], lambda: workbench).failed
    after = sorted(rows_of(corpus), key=lambda row: row.identity.start)
    assert [row.final.latin for row in after] == [
        "An bɛ taa.",
        "ji suma",
        *(row.final.latin for row in before[2:]),
    ]


@pytest.fixture(scope="module")
def two_at_once(tmp_path_factory, workbench, voiced):
    """A corpus with one row on each channel, spoken at the same time."""
    folder, frames = tmp_path_factory.mktemp("channels"), np.zeros((5 * 16_000, 2), np.int16)
    for channel, start in enumerate((8_000, 11_000)):
        samples = voiced[channel][1]
        frames[start : start + len(samples), channel] = samples / np.abs(samples).max() * 16_000
    with wave.open(str(folder / "both.wav"), "wb") as file:
        file.setparams((2, 2, 16_000, 0, "NONE", ""))
        file.writeframes(frames.tobytes())
    corpus = Corpus(folder / "both.db", create=True)
    ingest(corpus, [folder / "both.wav"], lambda: workbench, channels="each")
    return corpus.path


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_rows_that_overlap_are_corrected_apart_and_keep_their_channels(two_at_once, tmp_path, suffix):
    corpus = Corpus(shutil.copy(two_at_once, tmp_path))
    left, right = (row.replace(provenance=row.provenance.replace(speaker=None)) for row in corpus.rows())
    shutil.copy(left.identity.source, tmp_path)
    (path,) = save([left, right], tmp_path / f"both{suffix}")
    assert read_corrections(corpus, changed(path, (right.final.written, "Ji suma"))) == {"edited": 1}
    assert [row.final.latin for row in corpus.rows()] == [left.final.latin, "Ji suma"]
    if suffix != ".srt":
        assert [(clip.channel, clip.text) for clip in expand_inputs([path])] == [(1, None), (2, "Ji suma")]


def test_a_row_that_subtitles_lack_is_not_taken_for_part_of_one_over_it(two_at_once, tmp_path):
    corpus = Corpus(shutil.copy(two_at_once, tmp_path))
    (path,) = save([next(corpus.rows())], tmp_path / "both.srt")
    assert not read_corrections(corpus, path)


def test_a_speaker_whom_the_corpus_renamed_is_still_the_one_in_the_users_tier(corpus, write_elan, tmp_path):
    first = rows_of(corpus)[0]
    segment = round(first.identity.start * 1000), round(first.identity.end * 1000), ""
    shutil.copy(first.identity.source, tmp_path / "one.wav")
    path = write_elan(tmp_path / "one.eaf", "one.wav", {"A": [segment, (9000, 9500, "Ɔwɔ")]})
    save([first.replace(provenance=first.provenance.replace(speaker="Awa"))], path)
    changed(path, (first.final.written, "Ji suma"))
    assert [clip.text for clip in expand_inputs([path])] == ["Ji suma", "Ɔwɔ"]
    read_corrections(corpus, path)
    assert corpus.row(first.identity.row_id).final.latin == "Ji suma"


@pytest.mark.parametrize("layout", ["nemo", "huggingface"])
def test_a_data_set_brings_typed_text_into_another_corpus(corpus, workbench, tmp_path, layout):
    texts = ["«Án bɛ táa», <RIRES> Awa !", "ߘߋ߲߬ߡߌ߬ߛߍ߲ ߂߅ ߓߍ߫.", "Muso 3 bɛ baara la wa ?", "Mògò bè so kònò."]
    for row, text in zip(rows_of(corpus), texts, strict=False):
        edit(corpus, row.identity.row_id, text)
    write_dataset(corpus, layout, tmp_path / "out")
    ingest(other := Corpus(tmp_path / "other.db", create=True), [tmp_path / "out"], lambda: workbench)
    before, after = (
        {(row.final.latin, row.final.written, row.final.text) for row in each.rows() if row.final.typed}
        for each in (corpus, other)
    )
    assert before == after and len(after) == 4


def test_a_text_that_was_corrected_in_a_data_set_outranks_its_other_columns(corpus, workbench, tmp_path):
    row = edit(corpus, rows_of(corpus)[0].identity.row_id, "An bɛ taa !")
    write_dataset(corpus, "nemo", tmp_path / "out")
    path = changed(tmp_path / "out/manifest.jsonl", (f'"text": "{row.final.text}"', '"text": "Ji suma"'))
    ingest(other := Corpus(tmp_path / "other.db", create=True), [path], lambda: workbench)
    assert [row.final.latin for row in other.rows()] == ["Ji suma"]


@pytest.mark.parametrize("label", ["Speaker 1", "A", "SPEAKER_00", "Enquêteur"])
def test_the_first_speakers_of_two_interviews_are_two_people(corpus, workbench, write_elan, tmp_path, label):
    for each in corpus.recordings().values():
        sound = Path(shutil.copy(each.path, tmp_path))
        said = {label: [(1000, 2500, "An bɛ taa.")], "Awa": [(4000, 5000, "Ji suma.")]}
        write_elan(sound.with_suffix(".eaf"), sound.name, said)
    ingest(corpus, sorted(tmp_path.glob("*.eaf")), lambda: workbench)
    speakers = {row.provenance.speaker for row in corpus.rows() if row.final.typed}
    assert speakers == {f"{label} (one)", f"{label} (two)", "Awa"}


def test_a_file_beside_a_recording_says_that_it_keeps_the_channels_mixed(two_at_once, tmp_path, caplog):
    sound = shutil.copy(two_at_once.with_suffix(".wav"), tmp_path)
    cues = "1\n00:00:00,500 --> 00:00:01,000\nAn\n\n2\n00:00:01,000 --> 00:00:02,000\nbɛ taa\n"
    (tmp_path / "both.srt").write_text(cues, "utf-8")
    assert [clip.channel for clip in choose_sound(expand_inputs([sound]), channels="each")] == [None, None]
    assert caplog.text.count("--sound-only") == 1


def test_a_cue_with_no_words_is_a_row_for_subtitles_alone(corpus, workbench, tmp_path):
    sound = Path(shutil.copy(rows_of(corpus)[0].identity.source, tmp_path))
    sound.with_suffix(".srt").write_text("1\n00:00:00,100 --> 00:00:00,900\n♪ ♪\n", "utf-8")
    ingest(corpus, [sound], lambda: workbench)
    assert "00:00:00,100 --> 00:00:00,900\n\u2060♪ ♪\n" in exported(corpus, ".srt").read_text("utf-8")
    assert "♪ ♪" not in [row.final.written for row in corpus.rows("search")]


def test_long_gaps_are_named_and_short_ones_if_somebody_speaks(nko, voiced, record, tmp_path):
    record(
        tmp_path / "radio.wav",
        [(text, np.resize(sound, 32_000)) for text, sound in voiced[:3]] + [("", np.zeros(64_000))],
    )
    cues = "".join(f"00:00:{start:02},000 --> 00:00:{start + 2:02},000\nAn bɛ taa.\n\n" for start in (1, 7))
    (tmp_path / "radio.srt").write_text(cues, "utf-8")
    assert (
        "no segment at 0:03.0-0:07.0, 0:09.0-0:15.0," in nko("transcribe", "radio.wav", cwd=tmp_path).stderr
    )

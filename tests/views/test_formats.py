"""Each format is read back by a parser that had no part in writing it."""

import base64
import html
import json
import random
import unicodedata
import weakref
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import srt
import webvtt
from bs4 import BeautifulSoup
from pympi import Praat

from nko_workbench import UserError, to_nko
from nko_workbench.agp.row import Deployment
from nko_workbench.audio.reading import encode_audio, file_hash, read_audio
from nko_workbench.formats.saving import FORMATS, format_for, render, save
from nko_workbench.formats.table import guarded, unguarded
from nko_workbench.script.direction import strip_direction
from nko_workbench.transcript import Rows

GOING, GREETING = to_nko("an bɛ taa"), to_nko("i ni ce")
MARKUP = '<b>&amp; "x" --> {\\an8}</b>'


def rendered(rows, format):
    return "".join(render(rows, format))


def cues(rows, format):
    """(start, end, text) in milliseconds."""
    if format == "srt":
        return [
            (round(cue.start.total_seconds() * 1000), round(cue.end.total_seconds() * 1000), cue.content)
            for cue in srt.parse(rendered(rows, format))
        ]

    def milliseconds(time):
        hours, minutes, seconds, rest = time.to_tuple()
        return ((hours * 60 + minutes) * 60 + seconds) * 1000 + rest

    return [
        (milliseconds(cue.start_time), milliseconds(cue.end_time), html.unescape(cue.text))
        for cue in webvtt.from_string(rendered(rows, format))
    ]


def textgrid_tiers(path):
    return {
        tier.name: [
            (round(start * 1000), round(end * 1000), text)
            for start, end, text in tier.get_intervals()
            if text
        ]
        for tier in Praat.TextGrid(path).get_tiers()
    }


def eaf_tiers(path):
    root = ElementTree.parse(path).getroot()
    slots = {slot.get("TIME_SLOT_ID"): int(slot.get("TIME_VALUE")) for slot in root.iter("TIME_SLOT")}
    times = {
        each.get("ANNOTATION_ID"): (slots[each.get("TIME_SLOT_REF1")], slots[each.get("TIME_SLOT_REF2")])
        for each in root.iter("ALIGNABLE_ANNOTATION")
    }
    return {
        tier.get("TIER_ID"): [
            (
                *times[each.get("ANNOTATION_REF") or each.get("ANNOTATION_ID")],
                each.findtext("ANNOTATION_VALUE"),
            )
            for (each,) in tier
        ]
        for tier in root.iter("TIER")
    }


def tiers(rows, format, folder):
    (path,) = save(rows, folder / f"out{FORMATS[format].suffix}")
    return (textgrid_tiers if format == "textgrid" else eaf_tiers)(path)


def test_text_is_one_line_a_row(make_row):
    rows = [make_row(), make_row(""), make_row(GREETING, translation="Bonjour\nà toi")]
    assert rendered(rows, "text") == f"{GOING}\n\n{GREETING}\tBonjour à toi\n"


def test_json_lines_give_the_same_rows_back(governed, tmp_path):
    (path,) = Rows([governed, governed]).save(tmp_path / "rows.jsonl")
    lines = path.read_text(encoding="utf-8").splitlines()
    assert [json.loads(line)["final"]["written"] for line in lines] == [governed.final.written] * 2
    assert Rows.load(path) == [governed, governed]


def test_csv_keeps_text_as_text(make_row, tmp_path):
    rows = [make_row(speaker='Awa, "the elder"'), make_row("=1+1", source="@cmd.wav")]
    (path,) = save(rows, tmp_path / "rows.csv")
    table = pd.read_csv(path)
    assert path.read_bytes().startswith(b"\xef\xbb\xbfrow_id,")
    assert table.written.tolist() == [GOING, "'=1+1"]
    assert table.source.tolist() == ["radio.wav", "'@cmd.wav"]
    assert (table.speaker[0], table.end[0], table.subtitles[0]) == ('Awa, "the elder"', 3.0, True)


@pytest.mark.parametrize("text", ["=1", " +1", "-a", "@x", "\t=1", "'=1", "''=1", "'a", "k'a", ""])
def test_the_spreadsheet_guard_comes_off_again(text):
    assert unguarded(guarded(text)) == text
    assert not guarded(text).lstrip().startswith(("=", "+", "-", "@"))


@pytest.mark.parametrize("format", ["srt", "vtt"])
class TestSubtitles:
    def test_times_and_text(self, make_row, format):
        found = cues([make_row(), make_row(GREETING, 3725.5, 3727.25)], format)
        assert [(start, end, strip_direction(text)) for start, end, text in found] == [
            (1000, 3000, GOING),
            (3_725_500, 3_727_250, GREETING),
        ]

    def test_a_line_runs_right_to_left_despite_latin_and_punctuation(self, make_row, format):
        row = make_row(f"ORTM {GOING}.")
        assert cues([row], format)[0][2] == f"\u200f\u202bORTM {GOING}.\u202c\u200f"
        assert "\u200f" not in rendered([row], "jsonl")

    def test_markup_stays_text(self, make_row, format):
        ((_, _, text),) = cues([make_row(MARKUP)], format)
        assert text.replace("\u2060", "") == MARKUP
        assert not any(markup in rendered([make_row(MARKUP)], format) for markup in ("<b>", '" --> '))

    @pytest.mark.parametrize(("seconds", "most_lines"), [(15, 2), (60, 1)])
    def test_a_long_row_becomes_readable_cues(self, make_row, format, seconds, most_lines):
        written = " ".join([to_nko("an bɛ taa sugu la sini sɔgɔma")] * 10)
        found = cues([make_row(written, 10, 10 + seconds)], format)
        lines = [strip_direction(text).split("\n") for _, _, text in found]
        assert " ".join(line for cue in lines for line in cue) == written
        assert max(map(len, lines)) == most_lines
        assert all(
            sum(not unicodedata.combining(each) for each in line) <= 42 for cue in lines for line in cue
        )
        assert all(end - start <= 7000 for start, end, _ in found)

    def test_barred_rows_are_left_out_and_counted(self, make_row, format, caplog):
        music = Deployment(exclusion_reasons=("subtitles: music with no clear speech",))
        assert (
            len(cues([make_row(deployment=music), make_row(GREETING, 4, 5), make_row("", 6, 7)], format)) == 1
        )
        name = Path(make_row().identity.source).name
        assert f"{name}: Rows left out of the subtitles: 1 (music with no clear speech)" in caplog.text


@pytest.mark.parametrize("format", ["textgrid", "eaf"])
class TestTiers:
    def test_tiers(self, make_row, format, tmp_path):
        rows = [
            make_row(end=4, speaker="Awa", translation="Nous partons"),
            make_row(GREETING, 5, 8, latin="i ni ce"),
        ]
        found = tiers(rows, format, tmp_path)
        assert found["written"] == [(1000, 4000, GOING), (5000, 8000, GREETING)]
        assert found["latin"] == [(1000, 4000, "an bɛ taa"), (5000, 8000, "i ni ce")]
        assert (found["speaker"], found["translation"]) == (
            [(1000, 4000, "Awa")],
            [(1000, 4000, "Nous partons")],
        )
        assert found["words"][:2] == [(1000, 2000, GOING.split()[0]), (2000, 3000, GOING.split()[1])]

    def test_each_speaker_has_their_own_tiers(self, make_row, format, tmp_path):
        found = tiers([make_row(speaker="Awa"), make_row(GREETING, 2, 4, speaker="Musa")], format, tmp_path)
        assert (found["written@Awa"], found["written@Musa"]) == (
            [(1000, 3000, GOING)],
            [(2000, 4000, GREETING)],
        )

    def test_overlapping_rows_get_a_further_tier(self, make_row, format, tmp_path):
        found = tiers([make_row(), make_row(GREETING, 2, 4), make_row(start=3, end=5)], format, tmp_path)
        assert [start for start, _, _ in found["written"]] == [1000, 3000]
        assert found["written 2"] == [(2000, 4000, GREETING)]

    def test_markup_and_control_characters(self, make_row, format, tmp_path):
        found = tiers([make_row(MARKUP, speaker="a\x00\x0bb")], format, tmp_path)
        # pympi leaves Praat's doubled quotes as they are.
        assert found["written"][0][2].replace('""', '"') == MARKUP
        assert found["speaker"][0][2] == "a b"


@pytest.mark.parametrize(
    ("suffix", "kind"), [("WAV", "audio/x-wav"), ("ogg", "audio/*"), ("mp3", "audio/*"), ("mp4", "video/mp4")]
)
def test_elan_links_the_recording_by_its_plain_path(make_row, tmp_path, suffix, kind):
    source = tmp_path / f"{GREETING} dɛmɛ #1.{suffix}"
    media = ElementTree.fromstring(rendered([make_row(source=source)], "eaf")).find("HEADER/MEDIA_DESCRIPTOR")
    assert media.get("MEDIA_URL") == f"file://{source}"
    assert (media.get("RELATIVE_MEDIA_URL"), media.get("MIME_TYPE")) == (f"./{source.name}", kind)


@pytest.mark.parametrize("seed", range(20))
def test_any_word_times_give_positive_ordered_intervals_with_all_the_text(make_row, tmp_path, seed):
    chance = random.Random(seed)
    length, words = (
        chance.choice([0, 0.001, 0.004, 2, 29]),
        chance.choices(GOING.split(), k=chance.randint(1, 60)),
    )
    starts = sorted(5 + chance.uniform(-0.1, length + 0.1) for _ in words)
    times = [(start, start + chance.choice([0, 0.0002, 0.3, 3])) for start in starts]
    row = make_row(" ".join(words), 5, 5 + length, times=times)
    in_tiers = [tiers([row], format, tmp_path)["words"] for format in ("textgrid", "eaf")]
    for found in (cues([row], "srt"), cues([row], "vtt"), *in_tiers):
        assert all(5000 <= start < end <= 5000 + max(length * 1000, 1) for start, end, _ in found)
        assert all(one[1] <= other[0] for one, other in pairwise(found))
        assert [word for _, _, text in found for word in strip_direction(text).split()] == words


class TestReport:
    @pytest.fixture
    def recording(self, tmp_path):
        """Silent but for a tone from one second to three."""
        samples = np.zeros(64_000, np.float32)
        samples[16_000:48_000] = np.sin(np.arange(32_000) / 6) / 2
        (path := tmp_path / "<i>tone.wav").write_bytes(encode_audio(samples))
        return path

    def test_it_holds_the_rows_own_sound_and_needs_nothing_else(self, make_row, recording, tmp_path):
        row = make_row(f"{GOING} <script>x</script>", source=recording, audio_hash=file_hash(recording))
        text = rendered([row], "html")
        page = BeautifulSoup(text, "html.parser")
        assert page.select_one(".written").text == row.final.written
        assert page.select_one(".recording").text == "<i>tone.wav"
        assert json.loads(page.pre.text)["final"]["written"] == row.final.written
        assert str(tmp_path) not in text
        assert not page.select("script, i, link, [href]")
        assert text.count('url("') == text.count('url("data:') == 1
        (clip := tmp_path / "clip.ogg").write_bytes(base64.b64decode(page.audio["src"].partition(",")[2]))
        sound = read_audio(clip)
        assert len(sound) == pytest.approx(32_000, abs=400)
        assert min(sound[1000:3000].std(), sound[-3000:-1000].std()) > 0.25

    def test_a_missing_or_changed_recording_gives_no_audio(self, make_row, recording, caplog):
        page = BeautifulSoup(
            rendered([make_row(), make_row(source=recording, audio_hash="0")], "html"), "html.parser"
        )
        assert (len(page.select(".written")), page.audio) == (2, None)
        assert "has changed since" in caplog.text


@pytest.mark.parametrize("format", ["text", "jsonl", "csv", "srt", "vtt"])
def test_a_row_is_written_before_the_next_is_asked_for(make_row, format):
    def rows():
        yield make_row()
        raise AssertionError("read ahead")

    assert next(piece for piece in render(rows(), format) if GOING in piece)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", ["", "one.file"], ids=["folder", "file"])
def test_a_long_recording_is_saved_without_holding_its_evidence(
    make_row, tmp_path, monkeypatch, format, name
):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    evidence, held = [], []

    def rows():
        for second in range(200):
            evidence.append(weakref.ref((row := make_row(start=second, end=second + 1)).asr))
            held.append(sum(each() is not None for each in evidence))
            yield row

    save(rows(), tmp_path / name, format)
    assert len(held) == 200
    assert max(held) < 70


def test_no_rows_give_valid_empty_files(tmp_path):
    assert [rendered([], format) for format in ("text", "jsonl", "srt")] == ["", "", ""]
    assert cues([], "vtt") == []
    assert tiers([], "eaf", tmp_path) == tiers([], "textgrid", tmp_path) == {"written": [], "words": []}
    assert "No speech" in rendered([], "html")


class TestSaving:
    def test_the_suffix_names_the_format(self):
        names = ["a.SRT", "a.TextGrid", "a", None]
        assert [format_for(name) for name in names] == ["srt", "textgrid", "text", "text"]
        assert format_for("a.txt", "EAF") == "eaf"
        with pytest.raises(UserError, match=r"suffix \.docx"):
            format_for("a.docx")
        with pytest.raises(UserError, match="no format 'pdf'"):
            format_for(None, "pdf")

    @pytest.mark.parametrize("format", ["srt", "vtt", "textgrid", "eaf"])
    def test_several_recordings_do_not_share_a_timed_file(self, make_row, tmp_path, format):
        rows = [make_row(), make_row(source="other.wav")]
        with pytest.raises(UserError, match="one recording"):
            rendered(rows, format)
        with pytest.raises(UserError, match="folder"):
            save(rows, tmp_path / f"all{FORMATS[format].suffix}")
        assert not list(tmp_path.iterdir())

    def test_a_folder_gets_a_file_for_each_recording(self, make_row, tmp_path):
        sources = [("a/one.wav", 5), ("b/one.mp3", 1), ("a/one.wav", 1)]
        paths = save(
            [make_row(start=at, end=at + 1, source=name) for name, at in sources], tmp_path / "new", "srt"
        )
        assert [path.name for path in paths] == ["one.srt", "one-2.srt"]
        starts = [
            [cue.start.seconds for cue in srt.parse(path.read_text(encoding="utf-8"))] for path in paths
        ]
        assert starts == [[1, 5], [1]]

    def test_nothing_in_a_folder_is_replaced(self, make_row, tmp_path, caplog):
        (manifest := tmp_path / "radio.jsonl").write_text("mine")
        assert save([make_row()], tmp_path, "jsonl") == [tmp_path / "radio-2.jsonl"]
        assert manifest.read_text() == "mine"
        assert "radio.jsonl exists" in caplog.text

    @pytest.mark.parametrize("format", FORMATS)
    def test_the_recording_is_never_overwritten(self, make_row, tmp_path, format):
        (source := tmp_path / "radio.wav").write_bytes(b"sound")
        (link := tmp_path / "link.wav").symlink_to(source)
        with pytest.raises(UserError, match="also an input"):
            save([make_row(source=source)], link, format)
        assert source.read_bytes() == b"sound"

    def test_an_interruption_leaves_earlier_work_whole(self, make_row, tmp_path):
        def rows():
            yield from (make_row(source="one.wav"), make_row(source="two.wav"))
            raise KeyboardInterrupt

        (earlier := tmp_path / "all.txt").write_text("earlier")
        for path in (earlier, tmp_path):
            with pytest.raises(KeyboardInterrupt):
                save(rows(), path)
        kept = {path.name: path.read_text(encoding="utf-8") for path in tmp_path.iterdir()}
        assert kept == {"all.txt": "earlier"}

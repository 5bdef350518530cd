import json
import random
from dataclasses import replace

import docx
import numpy as np
import pytest
import srt

from nko_workbench import UserError, to_nko
from nko_workbench.agp.row import Row
from nko_workbench.documents.scripts import parsed, read_script
from nko_workbench.evidence.alignment import letters_of
from nko_workbench.evidence.lines import Phrase, moments_of, place_lines
from nko_workbench.evidence.simulation import simulate
from nko_workbench.formats.saving import render
from nko_workbench.manifests import Clip
from nko_workbench.script.normal import phonemic
from nko_workbench.training.long_clips import pieces_of
from nko_workbench.training.teaching.speech import gather

UNSPOKEN = "Faama ye sanu bɛɛ tila jamanadenw cɛ."


@pytest.fixture(scope="module")
def radio(tmp_path_factory, voiced, record):
    """Six sentences, with a jingle after the second."""
    notes = np.repeat(np.tile([440, 554, 659, 880], 3), 4000)
    jingle = ("", (np.sin(np.cumsum(notes) * 2 * np.pi / 16_000) / 4).astype(np.float32))
    path = tmp_path_factory.mktemp("align") / "radio.wav"
    return path, [each for each in record(path, [*voiced[:2], jingle, *voiced[2:6]]) if each.text]


def test_a_script_that_differs_from_the_sound(radio, nko, tmp_path):
    path, said = radio
    lines = [
        f"AWA : {said[0].text}",
        f"Musa: {said[1].text} (il sort)",
        "[musique]",
        UNSPOKEN,
        said[2].text,
        "",
        to_nko(said[4].text),
        said[5].text,
    ]
    (script := tmp_path / "script.txt").write_text("\r\n".join(lines), "utf-8-sig")
    result = nko("align", path, script, "--fill", "--format", "jsonl")
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [row["identity"]["start"] for row in rows] == pytest.approx(
        [each.start / 1000 for each in said], abs=0.25
    )
    assert [row["provenance"]["metadata"].get("line") for row in rows] == [1, 2, 5, None, 7, 8]
    assert [row["provenance"]["speaker"] for row in rows[:3]] == ["AWA", "Musa", None]
    assert [row["final"]["latin"] for row in rows[:2]] == lines[:2] and rows[4]["final"]["written"] == lines[
        6
    ]
    shown = "".join(render(map(Row.model_validate, rows), "text")).splitlines()
    assert [line.rpartition(": ")[0] for line in shown[:3]] == ["AWA", "Musa", ""]
    assert [row["final"]["text"] for row in rows[:2]] == [phonemic(each.text) for each in said[:2]]
    assert [row["deployment"]["training_basis"] for row in rows] == [
        *["alignment"] * 3,
        None,
        *["alignment"] * 2,
    ]
    assert f"line 4: {UNSPOKEN}" in result.stderr and result.stderr.count("Not spoken") == 2


def test_subtitles_that_are_out_of_step_are_timed_again(radio, workbench, tmp_path, caplog):
    path, said = radio
    cues = (f"00:01:{10 + n},000 --> 00:01:{11 + n},000\n{each.text}\n\n" for n, each in enumerate(said[1:]))
    (late := tmp_path / "late.srt").write_text("".join(cues), "utf-8")
    starts = [
        cue.start.total_seconds() for cue in srt.parse("".join(render(workbench.align(path, late), "srt")))
    ]
    assert starts == pytest.approx([each.start / 1000 for each in said[1:]], abs=0.25)
    assert "--fill would transcribe: 0:00." in caplog.text


def test_a_number_that_is_said_otherwise_loses_no_line(radio, workbench, tmp_path):
    path, said = radio
    lines = [each.text for each in said]
    lines[1], lines[4] = "Dénmisɛnw 1999 kɛ.", f"{lines[4]} 1960"
    (script := tmp_path / "script.txt").write_text("\n".join(lines), "utf-8")
    rows = list(workbench.align(path, script))
    assert [row.identity.start for row in rows] == pytest.approx(
        [each.start / 1000 for each in said], abs=0.25
    )
    assert [row.deployment.training for row in rows] == [True, False, True, True, False, True]


def test_a_silent_recording_has_no_spoken_line(workbench, record, tmp_path, caplog):
    record(path := tmp_path / "silence.wav", [])
    (script := tmp_path / "script.txt").write_text(UNSPOKEN, "utf-8")
    assert list(workbench.align(path, script, fill=True)) == [] and UNSPOKEN in caplog.text


def test_the_text_of_a_long_clip_is_learned_in_pieces(workbench, voiced, record, tmp_path, caplog):
    said = record(path := tmp_path / "long.wav", voiced[:16])
    texts, model = [each.text for each in said], (workbench.recogniser, workbench.settings)
    pieces = pieces_of(clip := Clip(path, "long", " ".join(texts), listed=True), *model)
    for piece in pieces:
        own = [each for each in said if 0 < (each.start + each.end) / 2000 - piece.offset < piece.duration]
        assert piece.text == " ".join(each.text for each in own)
    assert " ".join(piece.text for piece in pieces) == clip.text

    speech = gather([replace(clip, text=" ".join([clip.text, *[UNSPOKEN] * 3]))], *model, 3600)
    learned = " ".join(example.text for example in speech.written)
    assert "Faama" not in learned and len(learned) > 0.9 * len(clip.text) and "were not found" in caplog.text


def test_a_long_typed_segment_is_one_row_with_its_words_in_place(workbench, voiced, record, tmp_path):
    said = record(tmp_path / "long.wav", voiced[:14])
    text = " ".join(each.text for each in said)
    (tmp_path / "long.srt").write_text(
        f"00:00:00,500 --> 00:00:{said[-1].end // 1000 + 1},000\n{text}", "utf-8"
    )
    (row,) = workbench.transcribe(tmp_path / "long.wav")
    assert row.identity.end > 31 and row.final.latin == text
    starts = [word.start for word in row.final.words if word.latin[0].isupper()]
    assert starts == pytest.approx([each.start / 1000 for each in said], abs=0.35)


@pytest.mark.parametrize(
    ("text", "speaker", "spoken", "doubtful"),
    [
        ("AWA (riant) : I ni ce! [musique]", "AWA", "I ni ce!", []),
        (
            "[00:01:02] Le journaliste : ji [cs] (sini)",
            "Le journaliste",
            None,
            ["Le journaliste :", "(sini)"],
        ),
        ("A ko: an bɛ taa", "", "A ko: an bɛ taa", []),
        ("12. San 1960", "", "12. San 1960", ["12."]),
    ],
)
def test_what_a_line_holds_besides_its_speech(text, speaker, spoken, doubtful):
    line = parsed(1, text)
    assert (line.text, line.speaker) == (text, speaker) and line.spoken == (
        spoken or text.removeprefix("[00:01:02] ")
    )
    assert [part.text.strip() for part in line.parts if part.kind in ("label", "aside")] == doubtful


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [("a.txt", "\n--\n", "no typed text"), ("a.txt", "b? so", "lost"), ("a.pdf", "", "docx")],
)
def test_a_script_that_cannot_be_used(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(UserError, match=cause):
        read_script(tmp_path / name)


@pytest.mark.parametrize("seed", range(3))
def test_whole_pages_may_be_skipped_or_unscripted_at_a_third_of_the_letters_wrong(seed):
    chance = random.Random(seed)

    def sentence():
        return " ".join(
            "".join(chance.choice("bdfjklmnst") + chance.choice("aeiouɛɔ") for _ in range(2))
            for _ in range(8)
        )

    def misheard(text):
        return "".join(chance.choice(["", *"aiksn"]) if chance.random() < 0.33 else letter for letter in text)

    lines = [sentence() for _ in range(600)]
    spoken = [*range(200, 300), *[None] * 100, *range(300, 350), *range(450, 500)]
    pieces = [
        (4.0 * at, simulate(misheard(sentence() if n is None else lines[n]))) for at, n in enumerate(spoken)
    ]
    phrases = [[Phrase([letters_of(word, pieces[0][1].alphabet) for word in line.split()])] for line in lines]
    placed = {line: round(first / 4) for line, (first, _) in place_lines(moments_of(pieces), phrases).items()}
    truth = {line: at for at, line in enumerate(spoken) if line is not None}
    assert len(placed.items() ^ truth.items()) <= 4


def test_a_script_in_a_word_table_keeps_its_speakers_and_its_translations_apart(tmp_path):
    said = [("Awa", "I ni ce."), ("MUSA", "Nba, i ni ce."), ("Awa", "Hɛrɛ sira wa ?")]
    table = (document := docx.Document()).add_table(0, 4)
    for second, (name, text) in enumerate(said):
        for cell, content in zip(table.add_row().cells, (f"0:0{second}", name, text, "Merci."), strict=True):
            cell.text = content
    document.save(tmp_path / "script.docx")
    lines = read_script(tmp_path / "script.docx")
    assert [(line.speaker, line.parts[-1].text) for line in lines[::2]] == said
    assert [line.text for line in lines[1::2]] == ["Merci."] * 3

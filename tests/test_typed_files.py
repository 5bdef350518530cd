"""Every reader of typed text reads the old spelling, and names the cause when a program has spoiled the text."""

import csv
import json

import pytest
from typer.testing import CliRunner

from nko_workbench.agp.accounting import evaluate
from nko_workbench.cli.main import app
from nko_workbench.errors import UserError
from nko_workbench.formats.predictions import read_any
from nko_workbench.formats.saving import render, save
from nko_workbench.manifests import read_manifest
from nko_workbench.prior.glossary import read_glossary
from nko_workbench.prior.prior import Prior
from nko_workbench.script.normal import phonemic, plain_latin
from nko_workbench.script.tones.lexicon import read_tone_lexicon
from nko_workbench.views.example import example_row


def count_prior(path):
    CliRunner().invoke(app, ["prior", str(path), "-o", f"{path}.prior"], catch_exceptions=False)
    return Prior.load(path.with_name(f"{path.name}.prior"))


def glossary(path):
    return read_glossary(path, plain_latin)


READERS = {
    "clips.csv": (read_manifest, "audio_filepath,text\na.wav,{}\n"),
    "clips.jsonl": (read_manifest, '\n{{"audio_filepath": "a.wav", "text": "{}"}}\n'),
    "theirs.jsonl": (read_any, '\n{{"pred_text": "a", "text": "{}"}}\n'),
    "names.txt": (glossary, "# Is it b? or d?\n{}\n"),
    "names.csv": (glossary, "word;gloss\n{};a name\n"),
    "lexicon.txt": (read_tone_lexicon, "mùso\n{}\n"),
    "text.txt": (count_prior, "an ka taa\n{}\n"),
}


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("b?nb?n", "utf-8", "line 2: letters were lost"),
        ("dÉ›mÉ›", "utf-8", "line 2: letters were garbled"),
        ("#NAME?", "utf-8", "line 2: a spreadsheet took the text for a formula"),
        ("baara", "utf-16-le", "not UTF-8"),
        ("Bamakò", "cp1252", "not UTF-8"),
        ("a" + "\u0301\u0323" * 50_000, "utf-8", "line 2: .*(combining marks|20000 characters)"),
    ],
    ids=lambda value: value[:12],
)
def test_spoiled_text_is_refused_with_its_cause(tmp_path, name, text, encoding, cause):
    read, template = READERS[name]
    (tmp_path / "a.wav").touch()
    (tmp_path / name).write_bytes(template.format(text).encode(encoding))
    with pytest.raises(UserError, match=cause):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Bamakò", "bamakɔ"),
        ("Bamakò Kɔnɛ Segu", "bamakɔ kɔnɛ segu"),
        ("bòlo mùso kɔ̀nɔ", "bolo muso kɔnɔ"),
    ],
)
def test_a_glossary_tells_the_old_spelling_from_tones(tmp_path, typed, meant):
    (tmp_path / "names.txt").write_text(typed.replace(" ", "\n"), encoding="utf-8")
    assert glossary(tmp_path / "names.txt") == meant.split()


def test_a_prior_reads_the_old_spelling(tmp_path):
    (tmp_path / "text.txt").write_text("mògò bè\n" * 3, encoding="utf-8")
    assert set(count_prior(tmp_path / "text.txt").words) == {phonemic("mɔgɔ"), phonemic("bɛ")}


@pytest.mark.parametrize("count", [20_001, 2_000_000])
def test_a_huge_glossary_is_refused_before_any_entry_is_spelt(tmp_path, at_once, count):
    (tmp_path / "names.txt").write_text("\n".join(map(str, range(count))))
    with at_once(), pytest.raises(UserError, match="over 20,000 entries"):
        read_glossary(tmp_path / "names.txt", pytest.fail)


def test_words_where_nothing_was_said_are_errors(tmp_path):
    lines = [{"text": "", "pred_text": "a ko"}, {"text": "baara", "pred_text": "baara"}, {"pred_text": "so"}]
    (tmp_path / "theirs.jsonl").write_text("\n".join(map(json.dumps, lines)))
    report = evaluate(read_any(tmp_path / "theirs.jsonl"))
    assert (report.rows_with_reference, report.latin.cer_before.value) == (2, 4 / 5)


@pytest.mark.parametrize(("locale", "separator", "end"), [("fr_ML.UTF-8", ";", "1,5"), ("C", ",", "1.5")])
def test_a_saved_csv_suits_the_computers_excel_and_a_pipe_has_commas(
    tmp_path, monkeypatch, locale, separator, end
):
    monkeypatch.setenv("LC_NUMERIC", locale)
    row = example_row()
    row = row.replace(identity=row.identity.replace(end=1.5))
    with save([row], tmp_path / "rows.csv")[0].open(encoding="utf-8-sig") as file:
        [saved] = csv.DictReader(file, delimiter=separator)
    [piped] = csv.DictReader(render([row], "csv"))
    assert (saved["end"], piped["end"], saved["written"]) == (end, "1.5", row.final.written)

"""A good file, damaged at random: it is read, or refused by name, and never ends in a traceback."""

import copy
import json
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from nko_workbench import UserError, files
from nko_workbench.agp.accounting import evaluate
from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio, read_audio
from nko_workbench.corpus.review.sheets import read_sheet
from nko_workbench.corpus.store import Corpus
from nko_workbench.formats.predictions import read_any
from nko_workbench.formats.saving import FORMATS, render
from nko_workbench.manifests import expand_inputs, read_manifest, write_manifest
from nko_workbench.prior.glossary import read_glossary
from nko_workbench.script.normal import phonemic
from nko_workbench.settings import Settings

TESTS = Path(__file__).parent
seeded = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
PIECES = [*"\"',;\t|\n\r\0\ufeff[]=:#%ߊ߲²\u2028\u202b ", "", "-1", "1e999", "9" * 400]
VALUES = [None, True, -1, 0, 99, 1e308, 1e-320, float("nan"), "", "\ud800", "\0", "ߊ ߓ", [], [[]], [99], {}]
CLIP = {"audio_filepath": "a.wav", "text": "i ni ce", "duration": 1.5, "offset": 0, "id": "a", "speaker": "b"}
ROW = json.loads((TESTS / "agp/row-format-1.jsonl").read_bytes())
PREDICTION = CLIP | {
    "pred_text": "a",
    "n_best": [["a", 1]],
    "posteriors": [[0.1, 0.9]],
    "alphabet": ["", "a"],
}


@st.composite
def mistyped(draw, text):
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(st.sampled_from(PIECES)) + text[at + draw(st.integers(0, 2)) :]
    return text


@st.composite
def with_a_wrong_value(draw, record):
    inner = record = copy.deepcopy(record)
    while True:
        key = draw(st.sampled_from(list(inner) if isinstance(inner, dict) else range(len(inner))))
        if not (isinstance(inner[key], dict | list) and inner[key] and draw(st.integers(0, 3))):
            inner[key] = draw(st.sampled_from(VALUES))
            return json.dumps(record)
        inner = inner[key]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("damaged")).joinpath("a.wav").touch()
    return folder


@pytest.fixture
def read_or_refused():
    """Reads a damaged file. Each test's `example`, which comes first, is whole and must be read."""
    results = []

    def attempt(read, path, content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        try:
            results.append(read(path))
        except UserError as error:
            assert path.name in str(error) or "setting" in str(error)
            assert "\n" not in str(error)
            results.append(None)
        return results[-1]

    yield attempt
    assert results[0] is not None


@seeded
@given(with_a_wrong_value(CLIP) | mistyped(json.dumps(CLIP)))
@example(text=json.dumps(CLIP))
def test_a_manifest_that_is_read_can_be_written_and_read_again(folder, read_or_refused, text):
    if clips := read_or_refused(read_manifest, folder / "clips.jsonl", text):
        write_manifest(folder / "copy.jsonl", clips)
        (again,) = read_manifest(folder / "copy.jsonl")
        assert (again.path, again.text, again.duration) == (clips[0].path, clips[0].text, clips[0].duration)


@seeded
@given(mistyped("[audio]\npause_seconds = 0.5\nspeech_threshold = 0.4\n"))
@example(text="[audio]\npause_seconds = 0.5\n")
def test_settings_that_are_read_are_in_range(folder, read_or_refused, text):
    if found := read_or_refused(Settings.load, folder / "my.ini", text):
        assert 0 <= found.audio.pause_seconds < float("inf")
        assert 0 <= found.audio.speech_threshold <= 1


@seeded
@given(mistyped("word,gloss\nSegu,a town\nߞߊߦߌ,another\n") | mistyped("Segu\nߞߊߦߌ\n"))
@example(text="Segu\nߞߊߦߌ\n")
def test_damage_to_a_glossary_spoils_no_earlier_entry(folder, read_or_refused, text):
    entries = read_or_refused(lambda path: read_glossary(path, phonemic), folder / "names.csv", text)
    if entries is not None and text.startswith(("Segu\n", "word,gloss\nSegu,")):
        assert entries[0] == phonemic("Segu")


@seeded
@given(with_a_wrong_value(ROW) | with_a_wrong_value(PREDICTION))
@example(text=json.dumps(PREDICTION))
def test_rows_that_are_read_can_be_scored_and_saved(folder, read_or_refused, text):
    if rows := read_or_refused(read_any, folder / "rows.jsonl", text):
        assert str(evaluate(rows))
        saved = {format: "".join(render(rows, format)).encode() for format in FORMATS}
        assert json.loads(saved["jsonl"])["identity"]["row_id"] == rows[0].identity.row_id


@seeded
@given(mistyped("row_id,decision,text\nb,edit,so bɛ yen\na,exclude,\n"))
@example(text="row_id,decision,text\nb,edit,so bɛ yen\na,exclude,\n")
def test_a_sheet_is_recorded_whole_or_not_at_all(tmp_path_factory, read_or_refused, text):
    corpus = Corpus(shutil.copy(TESTS / "corpus/format-1.db", tmp_path_factory.mktemp("sheet")))
    before = len(corpus.reviews("a") + corpus.reviews("b"))
    counts = read_or_refused(lambda path: read_sheet(corpus, path), corpus.path.with_name("sheet.csv"), text)
    assert len(corpus.reviews("a") + corpus.reviews("b")) == before + (counts.total() if counts else 0)


@pytest.mark.parametrize("kind", ["wav", "flac", "opus"])
@seeded
@given(st.dictionaries(st.integers(0, 120), st.integers(0, 255), min_size=1, max_size=4))
@example(changes={})
def test_a_damaged_header_cannot_swell_a_recording(folder, read_or_refused, kind, changes):
    content = bytearray(encode_audio(read_audio(files.packaged("assets/example.opus"), 0.5, 0.3), kind))
    for place, value in changes.items():
        content[place] = value
    samples = read_or_refused(read_audio, folder / f"sound.{kind}", bytes(content))
    assert samples is None or len(samples) < 10 * SAMPLE_RATE


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("clips.xlsx", b"PK", "Save it as CSV"),
        ("clips.json", b'[\n{"audio_filepath": "a.wav"},', "starts as a JSON list"),
        ("clips.csv", "audio_filepath\na.wav".encode("utf-16"), "not UTF-8"),
        ("clips.csv", b"a" * 20_000, "limit of 10,000 characters"),
        ("clips.jsonl", b"a" * 20_000, "line 1, is over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_wrong_kind_or_size_of_file_is_named(folder, monkeypatch, name, content, cause):
    for module in ("files", "tables"):
        monkeypatch.setattr(f"nko_workbench.{module}.MAX_CHARACTERS", 10_000)
    (folder / name).write_bytes(content)
    with pytest.raises(UserError, match=cause):
        expand_inputs([folder / name])

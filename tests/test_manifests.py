import csv
import io
import json
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nko_workbench.errors import UserError
from nko_workbench.manifests import expand_inputs, read_manifest, write_manifest


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    (folder / "audio").mkdir()
    for name in ["a.wav", unicodedata.normalize("NFD", "été.MP3"), "._a.wav", "notes.txt"]:
        (folder / "audio" / name).touch()
    return folder


def read(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return read_manifest(folder / name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "m.jsonl",
            '\ufeff\r\n{"audio_filepath": "audio/a.wav", "text": "i ni ce, Awa", "duration": 1.5}\r\n\r\n',
        ),
        (
            "m.json",
            '{"Audio_Filepath": "audio\\\\a.wav", "text": "i ni ce, Awa", "duration": "1,5", "offset": null}',
        ),
        ("m.csv", 'audio_filepath,text,duration\naudio/a.wav,"i ni ce, Awa",1.5\n'),
        (
            "m.csv",
            "\ufeffClips;;\r\n\r\nAudio filepath;TEXT;Duration;\r\n;;\r\n audio/a.wav ;i ni ce, Awa;1,5;\r\n",
        ),
        ("m.tsv", "duration\taudio_filepath\ttext\r1.5\taudio/a.wav\ti ni ce, Awa\r"),
    ],
)
def test_a_manifest_as_people_save_it(folder, name, text):
    [clip] = read(folder, name, text)
    assert (clip.path, clip.text, clip.duration, clip.id) == (
        folder / "audio/a.wav",
        "i ni ce, Awa",
        1.5,
        "m-0001",
    )


def test_every_bad_line_is_named(folder):
    good = {"audio_filepath": "audio/été.MP3", "id": 7}
    lines = [good, {"audio_filepath": "gone.wav"}, good, good | {"id": 8, "duration": "long"}, {"text": "a"}]
    with pytest.raises(UserError) as error:
        read(folder, "m.jsonl", "\n".join(map(json.dumps, lines)) + "\n\n{broken")
    for part in [
        "2: no audio file",
        "3: the id '7'",
        "4: duration",
        "5: no audio_filepath",
        "7: not one whole",
    ]:
        assert f"line {part}" in str(error.value)
    assert "line 1:" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("audio_filepath,text\naudio/a.wav,i ni ce, Awa\n", "line 2: more cells"),
        ('audio_filepath,text\naudio/a.wav,"i ni ce\naudio/a.wav,nba\n', "line 2: a quoted cell"),
        ('audio_filepath,text\naudio/a.wav,"i ni ce\naudio/a.wav,nba"\n', "line 2: an opening quote"),
        ("clip,text\naudio/a.wav,nba\n", "no header line"),
        ('text,audio_filepath\n"i ni ce,audio/a.wav\nnba",audio/a.wav\n', "line 2: an opening quote"),
        ("audio_filepath;text\naudio/a.wav;taa\naudio/a.wav;b?nb?n\n", "line 3: letters were lost"),
        ("audio_filepath,text\naudio/a.wav,dÉ›mÉ›\n", "line 2: letters were garbled"),
        ("audio_filepath,text\naudio/a.wav,#NAME?\n", "line 2: a spreadsheet"),
        ("audio_filepath,text\n".encode("utf-16-le").decode(), "not UTF-8"),
        ("audio_filepath,text\n", "lists no recordings"),
    ],
)
def test_an_ambiguous_table_is_refused(folder, text, cause):
    with pytest.raises(UserError, match=cause):
        read(folder, "m.csv", text)


def test_a_folder_stands_for_its_recordings_and_survives_a_round_trip(folder):
    clips = expand_inputs([folder / "audio"])
    assert [clip.path.suffix for clip in clips] == [".wav", ".MP3"]
    write_manifest(folder / "out.jsonl", clips)
    assert [(c.path, c.id) for c in read_manifest(folder / "out.jsonl")] == [(c.path, c.id) for c in clips]


@pytest.mark.parametrize(
    "texts",
    [['"a ko', "i ni ce", 'nba"'], ['"I ni ce," a ko.', "nba"], ['a ko: "taa', "so"], ['"', '"nba']],
)
@pytest.mark.parametrize("line", ["{text}\t{path}\n", "{path}\t{text}\n"])
def test_a_quotation_mark_in_a_tsv_is_text(folder, line, texts):
    lines = [line.format(text=text, path="audio/a.wav") for text in texts]
    clips = read(folder, "m.tsv", line.format(text="text", path="audio_filepath") + "".join(lines))
    assert [clip.text for clip in clips] == texts


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists((st.text('ab ߊ,;"|') | st.text('ab"\n')).map(lambda text: f"a{text}".strip()), min_size=1),
    st.sampled_from(",;\t"),
)
def test_any_text_that_a_spreadsheet_saves_reads_back(folder, texts, delimiter):
    saved = io.StringIO()
    rows = [("audio_filepath", "note", "synthetic"), *(("audio/a.wav", text, "VRAI") for text in texts)]
    csv.writer(saved, delimiter=delimiter).writerows(rows)
    clips = read(folder, "m.csv", saved.getvalue())
    assert [(clip.extra["note"], clip.synthetic) for clip in clips] == [(text, True) for text in texts]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("mògò bè nyè", "mɔgɔ bɛ ɲɛ"),
        ("mɔ̀gɔ bòlo dòn", "mɔ̀gɔ bòlo dòn"),
        ("très très été,fra", "très très été"),
    ],
)
def test_the_old_spelling_is_told_from_tones(folder, typed, meant):
    assert read(folder, "m.csv", f"audio_filepath,text,language\naudio/a.wav,{typed}")[0].text == meant

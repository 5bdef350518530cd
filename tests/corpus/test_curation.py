import json
import os
import shutil
from collections import Counter
from functools import partial

import pytest
import srt
from corpus_kit import Parrot, make_row, put, speech_in
from test_commands import run

from nko_workbench.corpus.ingest import ingest
from nko_workbench.corpus.review import edit
from nko_workbench.corpus.search import search
from nko_workbench.corpus.store import Corpus, Entry, Recording
from nko_workbench.errors import UserError


def texts(corpus):
    return [row.final.latin for row in corpus.rows()]


@pytest.fixture
def reviewed(corpus, episodes, tmp_path):
    """The path of a recording whose first row is corrected."""
    ingest(
        corpus,
        [path := shutil.copy(episodes / "ep0.wav", tmp_path / "part.wav")],
        partial(Parrot, "so bɛ yan"),
    )
    edit(corpus, next(corpus.rows()).identity.row_id, "ji kalaman")
    return path


def test_a_replaced_file_is_neither_exported_under_the_old_text_nor_mixed_with_it(
    corpus, reviewed, episodes, tmp_path, caplog
):
    before, status = texts(corpus), reviewed.stat()
    shutil.copy(episodes / "ep1.wav", reviewed)
    os.utime(reviewed, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert reviewed.stat().st_size == status.st_size
    with pytest.raises(UserError, match="moved or changed"):
        run("export", corpus.path, "--format", "nemo", "-o", tmp_path / "out")
    report = ingest(corpus, [reviewed], partial(Parrot, "muso nana"))
    assert "is not the file that was added" in caplog.text
    assert texts(corpus) == ["muso nana"] * report.rows
    assert len(list(srt.parse(run("export", corpus.path, "--format", "srt")))) == report.rows
    ingest(corpus, [episodes / "ep0.wav"], partial(Parrot, "so bɛ yan"))
    assert sorted(texts(corpus)) == sorted(before + ["muso nana"] * report.rows)


def test_a_file_with_new_tags_keeps_its_reviews(corpus, reviewed):
    before = texts(corpus)
    reviewed.write_bytes(reviewed.read_bytes() + b"JUNK\4\0\0\0tags")
    assert ingest(corpus, [reviewed], partial(Parrot, "so bɛ yan")).added == 1
    assert texts(corpus) == before and len(corpus.audio(next(corpus.rows())))


def test_a_removed_recording_leaves_every_use_and_its_reviews_return_with_it(corpus, reviewed, episodes):
    before = texts(corpus)
    with pytest.raises(UserError, match="no recording"):
        run("remove", corpus.path, reviewed, "typo.wav")
    run("remove", corpus.path, "part.wav")
    assert (texts(corpus), search(corpus, "kalaman"), corpus.recordings(), reviewed.exists()) == (
        [],
        [],
        {},
        True,
    )
    ingest(corpus, [reviewed], partial(Parrot, "so bɛ yan"))
    assert texts(corpus) == before and search(corpus, "kalaman")[0].reviewed


def test_an_erased_recording_leaves_no_word_in_the_file(corpus, reviewed, episodes):
    ingest(corpus, [episodes / "ep1.wav"], partial(Parrot, "muso nana"))
    run("remove", corpus.path, reviewed.parent, "--erase")
    assert set(texts(corpus)) == {"muso nana"}
    assert not any(word in corpus.path.read_bytes() for word in (b"kalaman", b"part.wav"))


def test_a_duplicate_takes_the_place_of_its_removed_original(corpus):
    put(corpus, "1.wav", [make_row()])
    copy = corpus.entry("a")
    corpus.put(Recording("copy", "copy.wav", corpus.path.with_name("copy.wav"), 0, frozenset()), [copy])
    corpus.save_decisions()
    assert len(search(corpus, "sumana")) == 1
    run("remove", corpus.path, "1.wav")
    assert search(corpus, "sumana")[0].row.identity.source == "copy.wav"


def add_voices(corpus, name, *voices):
    for at, voice in enumerate(voices):
        key, entry = (
            f"{name}{at}",
            Entry(make_row(row_id=f"{name}{at}"), bytes(160), bytes(64), speech_in(voice)),
        )
        corpus.put(Recording(key, key, corpus.path.with_name(key), 0, frozenset()), [entry])
    corpus.save_decisions()


def speakers(corpus, *options):
    found = map(json.loads, run("speakers", corpus.path, "--json", *options).splitlines())
    return {speaker["name"]: speaker["rows"] for speaker in found}


def test_names_and_merges_survive_additions_and_a_new_distance(corpus):
    add_voices(corpus, "b", 0, 1, 2, 3)
    named = speakers(
        corpus, "--name", "voice-1", "Awa", "--name", "voice-2", "ߡߊߘߎ", "--merge", "voice-3", "Awa"
    )
    assert named == {"Awa": 2, "ߡߊߘߎ": 1, "voice-4": 1}
    add_voices(corpus, "a", 7, 3, 2, 1, 0)
    assert speakers(corpus) == {"Awa": 4, "ߡߊߘߎ": 2, "voice-4": 2, "voice-5": 1}
    shown = [line.rpartition(": ")[0] for line in run("export", corpus.path, "--format", "text").splitlines()]
    assert Counter(shown) == {"Awa": 4, "ߡߊߘߎ": 2, "": 3}
    assert len(run("export", corpus.path, "--speaker", "Awa").splitlines()) == 4
    Corpus(corpus.path, corpus.settings.override({"corpus.speaker_distance": 0.2})).save_decisions()
    assert speakers(corpus, "--name", "voice-3", "Fanta").items() >= {"Awa": 2, "Fanta": 2, "ߡߊߘߎ": 2}.items()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--name", "voice-9", "Awa"], "no speaker"),
        (["--merge", "voice-1", "Awa"], "no speaker"),
        (["--name", "voice-1", "voice-2"], "--merge"),
        (["--name", "voice-1", "voice-7"], "Choose another"),
        (["--name", "voice-1", " "], "from 1 to"),
    ],
)
def test_a_mistaken_name_changes_nothing(corpus, options, cause):
    add_voices(corpus, "a", 0, 1)
    with pytest.raises(UserError, match=cause):
        speakers(corpus, *options)
    assert speakers(corpus) == {"voice-1": 1, "voice-2": 1}

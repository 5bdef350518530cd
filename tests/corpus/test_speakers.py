import sqlite3
from contextlib import closing

import numpy as np
import pytest
from corpus_kit import Parrot
from sklearn.metrics import adjusted_rand_score

from nko_workbench.audio.grouping import Speech, unit
from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio, read_audio
from nko_workbench.corpus.curation import name_speaker, remove
from nko_workbench.corpus.ingest import ingest
from nko_workbench.corpus.store.schema import upgrade
from nko_workbench.corpus.store.voices import give_voices, waiting_rows
from nko_workbench.manifests import read_manifest


@pytest.fixture(scope="module")
def talks(shared_data, tmp_path_factory):
    """Three recordings, in which three readers speak one after another: AB, CA and BB."""
    clips, folder = (
        read_manifest(shared_data / "english/librispeech_test_other/manifest.jsonl"),
        tmp_path_factory.mktemp("talks"),
    )
    own = {name: iter(clips[first : first + 10]) for name, first in zip("ABC", (0, 30, 40), strict=True)}
    for name in ("AB", "CA", "BB"):
        turns = [read_audio(next(own[who]).path, 0, 7) for who in name for _ in range(3)]
        sound = np.concatenate([np.pad(turn, (0, SAMPLE_RATE)) for turn in turns])
        (folder / f"{name}.wav").write_bytes(encode_audio(sound))
    return folder


def speakers(corpus):
    """By recording, who speaks in turn."""
    found = {}
    for row in corpus.rows():
        turns = found.setdefault(row.provenance.episode, [])
        turns += [row.provenance.speaker] * (turns[-1:] != [row.provenance.speaker])
    return found


def execute(corpus, script):
    with closing(sqlite3.connect(corpus.path)) as db:
        db.executescript(script)


@pytest.mark.parametrize("older", [False, True])
def test_a_named_voice_is_known_in_later_recordings(corpus, talks, older):
    ingest(corpus, [talks / "AB.wav"], Parrot)
    if older:  # As an upgrade from format 1 leaves it.
        execute(corpus, "DELETE FROM speech; DELETE FROM voices")
    name_speaker(corpus, "voice-1", "Awa")
    for name in ("CA", "BB"):
        ingest(corpus, [talks / f"{name}.wav"], Parrot)
    assert speakers(corpus) == {"AB": ["Awa", "voice-2"], "CA": ["voice-3", "Awa"], "BB": ["voice-2"]}


def test_erasing_leaves_nothing_of_a_voice_that_is_in_no_other_recording(corpus, talks):
    ingest(corpus, [talks / "AB.wav", talks / "BB.wav"], Parrot)
    name_speaker(corpus, "voice-1", "Awa Kulubali")
    remove(corpus, ["AB.wav"], erase=True)
    with closing(sqlite3.connect(corpus.path)) as db:
        assert db.execute("SELECT label FROM voices").fetchall() == [("voice-2",)]
    assert b"Kulubali" not in corpus.path.read_bytes()


@pytest.mark.parametrize("files", [1, 900])
def test_more_speech_than_one_block_is_still_joined(files):
    random = np.random.default_rng(0)
    truth = random.integers(12, size=4500)
    spells = unit(random.normal(size=(12, 300))[truth] + random.normal(0, 0.8, (4500, 300)))
    order = np.argsort(truth, kind="stable") if files > 1 else np.arange(4500)
    upgrade(db := sqlite3.connect(":memory:"))
    for place, at in enumerate(order.tolist()):
        row = "INSERT INTO rows (id, row_id, recording, start, end, machine, one_voice) VALUES (?1, ?1, ?2, 0, 2, 0, 1)"
        db.execute(row, (at, place * files // 4500))
        db.execute("INSERT INTO speech VALUES (?, ?)", (at, Speech(spells[at], np.ones(1)).packed()))
    for block in waiting_rows(db, 4500):
        give_voices(db, block, 0.35)
    found = [label for (label,) in db.execute("SELECT found_speaker FROM rows ORDER BY id")]
    assert len(set(found)) == 12 and adjusted_rand_score(truth, found) > 0.98

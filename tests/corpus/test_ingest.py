import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import weakref
from contextlib import closing
from functools import partial
from pathlib import Path

import av
import numpy as np
import pytest
from corpus_kit import Parrot, make_row

from nko_workbench.agp.row import Scene
from nko_workbench.audio.reading import as_frame, encode_audio, read_audio
from nko_workbench.corpus.hooks import hookimpl
from nko_workbench.corpus.ingest import add_rows, ingest
from nko_workbench.corpus.review import edit
from nko_workbench.corpus.scenes import SceneReader
from nko_workbench.corpus.search import search
from nko_workbench.corpus.store import Corpus
from nko_workbench.errors import UserError
from nko_workbench.files import packaged
from nko_workbench.manifests import Clip, read_manifest

KIT = str(Path(__file__).parent)


@pytest.fixture(scope="module")
def undisturbed(episodes, tmp_path_factory):
    from nko_workbench.settings import Settings

    settings = Settings.load().override({"corpus.overlap_model": ""})
    corpus = Corpus(tmp_path_factory.mktemp("plain") / "corpus.db", settings, create=True)
    ingest(corpus, [episodes], Parrot)
    rows = list(corpus.rows())
    assert len(rows) >= 16
    return rows


def test_bad_files_are_named_and_the_rest_go_in(corpus, episodes, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "a-broken.mp3").write_text("not sound")
    (folder / "b-silent.wav").write_bytes(encode_audio(np.zeros(48_000, np.float32)))
    for name in ("c ߞߊ.wav", "d-copy.wav"):
        shutil.copy(episodes / "ep0.wav", folder / name)
    report = ingest(corpus, [tmp_path / "missing.wav", folder], Parrot)
    assert (report.added, report.skipped) == (2, 1)
    assert "missing.wav" in report.failed[0] and "a-broken.mp3" in report.failed[1]
    assert {(row.identity.source, row.provenance.episode) for row in corpus.rows()} == {
        (str(folder / "c ߞߊ.wav"), "c ߞߊ")
    }


def test_a_moved_file_is_followed_and_only_a_new_model_transcribes_again(corpus, episodes, tmp_path):
    ingest(corpus, [old := Path(shutil.copy(episodes / "ep0.wav", tmp_path))], Parrot)
    edit(corpus, next(corpus.rows()).identity.row_id, "ji kalaman")
    new = old.rename(tmp_path / "new.wav")
    assert ingest(corpus, [new], partial(Parrot, "unused")).skipped == 1
    assert {row.identity.source for row in corpus.rows()} == {str(new)}
    ingest(corpus, [new], partial(Parrot, "so bɛ yan", "better"))
    first, *others = (row.final.latin for row in corpus.rows())
    assert (first, set(others)) == ("ji kalaman", {"so bɛ yan"})


def test_a_new_or_changed_gate_transcribes_again(corpus, episodes, tmp_path):
    ingest(corpus, [episodes / "ep0.wav"], Parrot)
    gated = Corpus(corpus.path, corpus.settings.override({"agp.calibration": tmp_path / "gate.json"}))
    for content, added in (("one", 1), ("one", 0), ("another", 1)):
        (tmp_path / "gate.json").write_text(content)
        assert ingest(gated, [episodes / "ep0.wav"], Parrot).added == added


def test_a_manifests_columns_stay_with_the_row(corpus, episodes, tmp_path):
    line = {
        "audio_filepath": str(episodes / "ep0.wav"),
        "id": "mine",
        "offset": 4,
        "speaker": "Awa",
        "episode": 7,
        "radio": "Kayes",
    }
    (manifest := tmp_path / "list.jsonl").write_text(json.dumps(line))
    ingest(corpus, [manifest], Parrot)
    row = corpus.row("mine")
    assert (row.provenance.speaker, row.provenance.episode, row.provenance.metadata["radio"]) == (
        "Awa",
        "7",
        "Kayes",
    )
    assert row.identity.start >= 4


def listing(path, *lines):
    path.write_text("".join(json.dumps(line, default=str) + "\n" for line in lines), encoding="utf-8")
    return path


def test_labels_reach_a_file_that_is_already_there_and_outlast_a_rerun(corpus, episodes, tmp_path):
    ingest(corpus, [path := episodes / "ep0.wav"], Parrot)
    first, *others = (row.identity.row_id for row in corpus.rows())
    edit(corpus, first, "ji kalaman")
    line = {"audio_filepath": path, "duration": 7, "speaker": "Awa", "episode": "market", "split": "test"}
    assert ingest(corpus, [listing(tmp_path / "list.jsonl", line)], Parrot).skipped == 1
    for _ in range(2):
        rows = list(corpus.rows())
        assert [row.identity.row_id for row in rows] == [first, *others] and rows[
            0
        ].final.latin == "ji kalaman"
        assert {(row.provenance.speaker, row.provenance.episode, row.identity.split) for row in rows} == {
            ("Awa", "market", "test")
        }
        ingest(corpus, [path], partial(Parrot, "so bɛ yan", "better"))


@pytest.mark.parametrize("key", ["script.variety", "script.lexicon"])
def test_a_changed_spelling_transcribes_again_and_so_does_changing_it_back(corpus, episodes, tmp_path, key):
    (lexicon := tmp_path / "lexicon.txt").write_text("ߖߌ߫", encoding="utf-8")
    other = Corpus(corpus.path, corpus.settings.override({key: lexicon if "lexicon" in key else "literary"}))
    assert [
        ingest(each, [episodes / "ep0.wav"], Parrot).added for each in (corpus, other, other, corpus)
    ] == [1, 1, 0, 1]


def test_a_manifests_text_is_a_persons_and_outranks_every_rerun(corpus, workbench, tmp_path):
    example = packaged("assets/example.opus")
    said, typed = read_manifest(packaged("assets/example.jsonl"))[0], "An bɛ taa Sùgu la bi sɔgɔma."
    line = {
        "audio_filepath": example,
        "id": "one",
        "offset": said.offset,
        "duration": said.duration,
        "text": typed,
    }
    ingest(corpus, [example], lambda: workbench)
    count = len(list(corpus.rows()))
    ingest(corpus, [listing(tmp_path / "list.jsonl", line)], lambda: workbench)
    assert len(list(corpus.rows())) == count  # It took the place of the machine's row.
    ingest(
        corpus,
        [example, listing(tmp_path / "bare.jsonl", line | {"text": None})],
        partial(Parrot, "so", "better"),
    )
    row = search(corpus, "sugu")[0].row
    assert (row.final.latin, row.final.typed.source, row.deployment.training_basis) == (
        typed,
        "list.jsonl",
        "alignment",
    )
    assert [
        other.identity.row_id for other in corpus.rows() if other.identity.start < row.identity.end - 0.5
    ] == ["one"]
    ingest(corpus, [listing(tmp_path / "list.jsonl", line | {"text": "Ji sumana"})], lambda: workbench)
    assert (corpus.row("one").final.latin, corpus.row("one").deployment.training) == ("Ji sumana", False)


def test_a_recordings_rows_are_not_held_in_memory(corpus, episodes):
    class Chatterbox(Parrot):
        def stream(self, clip):
            for at in range(200):
                row = make_row(row_id=str(at), start=at / 40, end=at / 40 + 0.02)
                alive.append(weakref.ref(row.final))
                most.append(sum(each() is not None for each in alive))
                yield row

    alive, most = [], []
    assert ingest(corpus, [episodes / "ep0.wav"], Chatterbox).rows == 200
    assert max(most) < 70


def test_a_reencoded_episode_is_a_duplicate_and_other_speech_is_not(corpus, episodes, tmp_path):
    quieter_and_later = np.pad(read_audio(episodes / "ep2.wav") / 3, (7001, 0))
    (copy := tmp_path / "copy.opus").write_bytes(encode_audio(quieter_and_later, "opus"))
    ingest(corpus, [episodes], Parrot)
    ingest(corpus, [copy], Parrot)
    for row in corpus.rows():
        original = row.deployment.duplicate_of and corpus.row(row.deployment.duplicate_of).identity.source
        assert original == (str(episodes / "ep2.wav") if row.identity.source == str(copy) else None)


def test_rows_transcribed_earlier_can_be_added(corpus, episodes):
    path = episodes / "ep0.wav"
    heard = Parrot().stream(Clip(path, "ep0"))
    rows = [
        row.model_copy(update={"identity": row.identity.model_copy(update={"source": str(path)})})
        for row in heard
    ]
    add_rows(corpus, rows), add_rows(corpus, rows)
    assert [row.identity.start for row in corpus.rows()] == [row.identity.start for row in rows]


class Brightness:
    @hookimpl
    def register_scene_readers(self, register):
        def read(picture):
            return Scene(
                kind="any", speaking="any", quality=5 if picture.mean() > 128 else 1, model="brightness"
            )

        register(SceneReader("brightness", lambda settings: read))


def test_each_row_of_a_video_gets_the_scene_of_its_own_time(corpus, episodes, tmp_path):
    with av.open(video := tmp_path / "film.mkv", "w") as container:
        picture, sound = (
            container.add_stream("mpeg4", 2),
            container.add_stream("pcm_s16le", 16_000, layout="mono"),
        )
        picture.width = picture.height = 64
        for half_second in range(14):
            shade = np.full((64, 64, 3), 255 * (half_second >= 7), np.uint8)
            container.mux(picture.encode(av.VideoFrame.from_ndarray(shade, "rgb24")))
        container.mux(picture.encode(None) + sound.encode(as_frame(read_audio(episodes / "ep0.wav"))))
    changes = {"corpus.scene_model": "any", "corpus.scene_reader": "brightness", "corpus.scene_seconds": 1}
    corpus = Corpus(corpus.path, corpus.settings.override(changes), plugins=[Brightness()])
    ingest(corpus, [video, episodes / "ep1.wav"], Parrot)
    seen = {
        (
            row.provenance.episode,
            row.identity.start > 3.5,
            row.deployment.scene and row.deployment.scene.quality,
        )
        for row in corpus.rows()
    }
    assert seen == {("film", False, 1), ("film", True, 5), ("ep1", False, None), ("ep1", True, None)}


KILLED_AT_A_STATEMENT = """
import os, signal, sqlite3, sys
from corpus_kit import Parrot
from nko_workbench.corpus.ingest import ingest
from nko_workbench.corpus.review import edit
from nko_workbench.corpus.store import Corpus
from nko_workbench.settings import Settings

def run(path, fatal):
    connect, seen = sqlite3.connect, []
    def trace(statement):
        seen.append(statement)
        if fatal[0] in statement and sum(fatal[0] in each for each in seen) == int(fatal[1]):
            os.kill(os.getpid(), signal.SIGKILL)
    def traced(*arguments, **options):
        db = connect(*arguments, **options)
        db.execute("PRAGMA cache_size = 1")  # so that half-done work reaches the file
        db.set_trace_callback(trace)
        return db
    sqlite3.connect = traced
    corpus = Corpus(path, Settings.load().override({"corpus.overlap_model": ""}), create=True)
    for row in list(corpus.rows())[:1]:
        edit(corpus, row.identity.row_id, "ji kalaman", note=fatal[0])
        print("reviewed", flush=True)
    ingest(corpus, [sys.argv[2]], Parrot)

for fatal in sys.argv[3:]:
    if not os.fork():
        run(sys.argv[1], fatal.split("#"))
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def test_kill_9_loses_nothing_and_doubles_nothing(corpus, episodes, undisturbed, tmp_path):
    """Each run takes up the last one's file, and is killed inside another kind of transaction."""
    moments = [
        "CREATE TABLE rows#1",
        "INTO prints#4",
        "SET review#1",
        "INTO terms#5",
        "COMMIT#3",
        "SET linked = 1#3",
    ]
    command = [
        sys.executable,
        "-c",
        KILLED_AT_A_STATEMENT,
        path := tmp_path / "killed.db",
        episodes,
        *moments,
    ]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONPATH": KIT}, capture_output=True, text=True, check=True
    )
    assert done.stdout.split().count("-9") == len(moments), done.stderr
    survivor = Corpus(path, corpus.settings)
    assert ingest(survivor, [episodes], Parrot).added == 0
    first, *others = survivor.rows()
    assert others == undisturbed[1:]
    assert len(survivor.reviews(first.identity.row_id)) == done.stdout.count("reviewed") > 0
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        assert db.execute("SELECT count(*) FROM events WHERE kind = 'machine'").fetchone() == (
            len(undisturbed),
        )


def test_a_cluster_that_loses_a_worker_gives_the_same_rows(corpus, episodes, undisturbed, tmp_path):
    from distributed import LocalCluster

    fuse, writer = tmp_path / "fuse", os.getpid()

    class Doomed(Parrot):
        def stream(self, clip):
            assert os.getpid() != writer
            for row in super().stream(clip):
                yield row
                if clip.id == "ep3" and not fuse.exists():
                    fuse.touch()
                    os.kill(os.getpid(), signal.SIGKILL)

    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        report = ingest(corpus, [episodes], Doomed, cluster.scheduler_address)
    assert fuse.exists() and not report.failed
    assert list(corpus.rows()) == undisturbed


def test_a_bad_scheduler_address_is_one_line(corpus, episodes):
    with pytest.raises(UserError, match="No Dask scheduler"):
        ingest(corpus, [episodes], Parrot, "nonsense://here")

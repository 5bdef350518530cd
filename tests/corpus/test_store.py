import json
import multiprocessing
import os
import shutil
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from corpus_kit import make_row, put, speech_in

from nko_workbench.corpus.datasets import write_dataset
from nko_workbench.corpus.funnel import funnel
from nko_workbench.corpus.hooks import hookimpl
from nko_workbench.corpus.learning import clips_of
from nko_workbench.corpus.review import (
    accept,
    confirmed_words,
    edit,
    exclude,
    progress,
    queue,
)
from nko_workbench.corpus.rules import DeploymentGate, why_queued
from nko_workbench.corpus.search import search
from nko_workbench.corpus.store import Corpus
from nko_workbench.demo.convert import converted
from nko_workbench.errors import UserError
from nko_workbench.script.normal import phonemic
from nko_workbench.settings import Settings


def connected(corpus):
    return closing(sqlite3.connect(corpus.path, isolation_level=None))


def texts(corpus):
    return {row.identity.row_id: row.final.latin for row in corpus.rows()}


def test_events_cannot_be_changed(corpus):
    put(corpus, "1.wav", [make_row()])
    for statement in ("UPDATE events SET body = ''", "DELETE FROM events"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"), connected(corpus) as db:
            db.execute(statement)


@pytest.mark.parametrize(
    ("typed", "latin"),
    [
        ("mògò bè sèbèn kè", "mɔgɔ bɛ sɛbɛn kɛ"),
        ("muso bè so", "muso bɛ so"),
        ("den kelen bɛ so kɔnɔ", "den kelen bɛ so kɔnɔ"),
        ("Den ye k' a fɔ : muso nana !", "den ye k'a fɔ muso nana"),
    ],
)
def test_a_latin_correction_is_stored_as_its_preview_shows_it(corpus, typed, latin):
    put(corpus, "1.wav", [make_row()])
    final = edit(corpus, "a", typed).final
    assert (final.latin, final.written) == (typed, converted(typed, corpus.settings)[0])
    assert final.text == phonemic(latin)
    assert all(word.written in final.written.split() for word in final.words)
    assert final.words[0].tone_source == "bambara"


def test_a_rerun_replaces_machine_text_but_no_review(corpus):
    def rows(latin):
        return [make_row(latin, name, 3 * place, 3 * place + 2) for place, name in enumerate("abcd")]

    put(corpus, "1.wav", rows("ji sumana"))
    accept(corpus, "a"), edit(corpus, "b", "ji kalaman"), exclude(corpus, "c", "a jingle")
    put(corpus, "1.wav", rows("so bɛ yan"))
    assert texts(corpus) == {"a": "ji sumana", "b": "ji kalaman", "c": "ji sumana", "d": "so bɛ yan"}
    assert corpus.row("b").asr.hypothesis == phonemic("so bɛ yan")
    assert corpus.row("c").deployment.stage == "excluded"
    assert [hit.row.identity.row_id for hit in search(corpus, "sumana")] == ["a"]


def test_a_rerun_that_cuts_elsewhere_keeps_reviewed_stretches(corpus):
    put(corpus, "1.wav", [make_row("ji sumana", "a", 0, 2), make_row("ji sumana", "b", 3, 5)])
    accept(corpus, "a")
    put(corpus, "1.wav", [make_row("so bɛ yan", "x", 0.1, 2.1), make_row("so bɛ yan", "y", 3.1, 5)])
    assert texts(corpus) == {"a": "ji sumana", "y": "so bɛ yan"}


def test_one_id_in_two_recordings_makes_two_rows(corpus):
    put(corpus, "1.wav", [make_row("ji", "a")])
    put(corpus, "2.wav", [make_row("so", "a")])
    assert sorted(texts(corpus).values()) == ["ji", "so"]


def test_a_corpus_remembers_its_thresholds(corpus):
    put(corpus, "1.wav", [make_row(consensus=0.7)])
    assert funnel(corpus).reasons["training: not reviewed, and the two recognisers disagree"] == 1
    Corpus(corpus.path, Settings.load().override({"gates.min_consensus": 0.6})).save_decisions()
    assert funnel(Corpus(corpus.path)).rows["training"] == 1
    assert funnel(Corpus(corpus.path, Settings.load())).rows["training"] == 0


class NoWater:
    @hookimpl
    def register_deployment_gates(self, register):
        register(DeploymentGate("dry", "search", lambda row, _: ["wet"] * ("ji" in row.final.latin)))


def test_other_thresholds_and_plugins_give_their_results_and_write_nothing(corpus, tmp_path):
    put(
        corpus, "1.wav", [make_row("ji sumana bi", "a"), make_row("muso sumana bi", "b", 3, 5, consensus=0.7)]
    )
    before = corpus.path.read_bytes()
    other = Corpus(corpus.path, corpus.settings.override({"gates.min_consensus": 0.6}), plugins=[NoWater()])
    assert [hit.row.identity.row_id for hit in search(other, "sumana")] == ["b"]
    assert [row.identity.row_id for row in queue(other)] == ["b"]
    assert funnel(other).rows["training"] == write_dataset(other, "nemo", tmp_path / "out") == 1
    assert (len(search(corpus, "sumana")), funnel(corpus).rows["training"]) == (2, 0)
    assert corpus.path.read_bytes() == before
    draft = other.current().path
    edit(corpus, "a", "so sumana")
    assert len(search(other, "sumana")) == 2
    assert not draft.exists()


class NoWaterToLearn:
    def __init__(self, name):
        self.name = name

    @hookimpl
    def register_deployment_gates(self, register):
        register(DeploymentGate(self.name, "training", lambda row, _: ["noise"] * ("ji" in row.final.latin)))


@pytest.mark.parametrize("gate", ["dry", "training"])
def test_a_missing_gate_stays_shut_until_it_is_back_or_forgotten(corpus, caplog, gate):
    def trained_on(**options):
        return "".join(row.identity.row_id for row in Corpus(corpus.path, **options).rows("training"))

    said = {"a": "ji sumana bi", "b": "muso sumana bi", "c": "muso sumana bi"}
    rows = [make_row(said[name], name, 3 * at, 3 * at + 2, consensus=1) for at, name in enumerate(said)]
    put(Corpus(corpus.path, plugins=[NoWaterToLearn(gate)]), "1.wav", rows)
    assert trained_on() == "bc" and f"{gate} is not installed" in caplog.text
    without = Corpus(corpus.path, corpus.settings.override({"gates.max_noise_risk": 0.7}))
    without.save_decisions()
    assert trained_on() == "bc" and "training: noise" in without.row("a").deployment.exclusion_reasons
    exclude(without, "a"), accept(without, "a"), edit(without, "b", "muso nana bi")
    assert (trained_on(), without.row("b").deployment.subtitles) == ("c", True)
    assert trained_on(plugins=[NoWaterToLearn(gate)]) == "bc"
    without.forget_gate(gate)
    assert trained_on() == "abc"


@pytest.mark.parametrize("gate", ["dry", "training"])
def test_a_gate_that_a_corpus_of_the_first_format_names_stays_shut(tmp_path, gate):
    corpus = Corpus(shutil.copy(Path(__file__).with_name("format-1.db"), tmp_path))
    with connected(corpus) as db:
        db.execute(f"""UPDATE meta SET value = replace(value, '["search"', '["{gate}", "search"')""")
        db.execute("""UPDATE rows SET reasons = '["training: wet"]', training = 0 WHERE row_id = 'a'""")
    corpus.save_decisions()
    assert corpus.row("a").deployment.reasons_against("training") == ["wet"]


def _create(path, together):
    together.wait()
    Corpus(path, create=True).remember(str(os.getpid()), "was here")


@pytest.mark.skipif(sys.platform != "linux", reason="It forks, to be quick.")
@pytest.mark.parametrize("attempt", range(3))
def test_processes_that_create_one_corpus_all_get_it(tmp_path, attempt):
    forking = multiprocessing.get_context("fork")
    arguments = (tmp_path / "new.db", forking.Barrier(4))
    processes = [forking.Process(target=_create, args=arguments) for _ in range(4)]
    for step in ("start", "join"):
        for process in processes:
            getattr(process, step)()
    assert all(Corpus(tmp_path / "new.db").remembered(str(process.pid)) for process in processes)


def test_the_first_write_stores_the_thresholds_and_no_earlier_reader_undoes_them(corpus):
    put(
        corpus,
        "1.wav",
        [make_row(row_id=name, start=3 * at, end=3 * at + 2, consensus=0.7) for at, name in enumerate("abc")],
    )
    earlier = Corpus(corpus.path)
    exclude(Corpus(corpus.path, corpus.settings.override({"gates.min_consensus": 0.6})), "a")
    exclude(earlier, "b")
    assert [row.identity.row_id for row in Corpus(corpus.path).rows("training")] == ["c"]


def test_thresholds_stored_as_text_are_the_same_thresholds(corpus):
    with connected(corpus) as db:
        thresholds, gates = json.loads(db.execute("SELECT value FROM meta").fetchone()[0])
        as_text = {key: str(value) for key, value in thresholds.items()}
        db.execute("UPDATE meta SET value = ?", (json.dumps([as_text, gates]),))
    assert corpus.current() is corpus


def test_a_new_speaker_distance_clusters_again(corpus):
    put(corpus, "1.wav", [make_row(row_id="a"), make_row(row_id="b", start=2, end=4)])
    corpus.add_speech({"b": speech_in(1)})
    assert len(funnel(corpus).speakers) == 2
    assert (
        len(funnel(Corpus(corpus.path, corpus.settings.override({"corpus.speaker_distance": 1.1}))).speakers)
        == 1
    )


def test_other_files_are_refused_and_left_alone(corpus, tmp_path):
    with closing(sqlite3.connect(other := tmp_path / "other.db")) as db:
        db.execute("CREATE TABLE accounts (name)")
    (notes := tmp_path / "notes.txt").write_text("notes " * 100)
    with connected(corpus) as db:
        db.execute("PRAGMA user_version = 99")
    for path, cause in ((other, "not a corpus"), (notes, "not a database"), (corpus.path, "newer")):
        before = path.read_bytes()
        with pytest.raises(UserError, match=cause):
            Corpus(path, create=True)
        assert path.read_bytes() == before
    with pytest.raises(UserError, match="No corpus"):
        Corpus(tmp_path / "typo.db")
    assert not (tmp_path / "typo.db").exists()


def test_a_corpus_of_the_first_format_opens(tmp_path):
    corpus = Corpus(shutil.copy(Path(__file__).with_name("format-1.db"), tmp_path))
    assert texts(corpus) == {"a": "ji kalaman", "b": "so bɛ yan"}
    assert search(corpus, "kalaman")[0].reviewed
    assert corpus.path.read_bytes() == Path(__file__).with_name("format-1.db").read_bytes()
    assert ([row.identity.row_id for row in queue(corpus)], progress(corpus)) == (["b"], (1, 1))
    before = list(corpus.rows())
    assert accept(corpus, "b").deployment.training
    assert corpus.current() is corpus and corpus.row("a") == before[0]
    assert accept(corpus, "a", "Awa").provenance.review.decision == "edit"
    Corpus(corpus.path, corpus.settings.override({"corpus.speaker_distance": 0.01})).save_decisions()
    assert {row.provenance.speaker for row in corpus.rows()} == {"voice-1"}


def test_a_replaced_recording_is_not_played_as_the_old_one(corpus):
    path = put(corpus, "1.wav", [make_row()])
    assert len(corpus.audio(corpus.row("a"))) == 32_000
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(UserError, match="moved or changed"):
        corpus.audio(corpus.row("a"))


def test_reviews_from_many_threads_are_all_kept(corpus):
    put(corpus, "1.wav", [make_row("ji", str(place), place, place + 1) for place in range(24)])
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda place: (accept(corpus, str(place)), search(corpus, "ji")), range(24)))
    assert funnel(corpus).rows["reviewed"] == 24


def test_the_queue_puts_discoveries_first_and_doubtful_sound_last(corpus):
    kinds = {
        "song": {"speech_share": 0.4},
        "agreed": {"consensus": 1},
        "plain": {},
        "new": {"novel": ["bi"]},
        "done": {},
    }
    put(
        corpus,
        "1.wav",
        [make_row(row_id=name, start=2 * at, end=2 * at + 2, **kinds[name]) for at, name in enumerate(kinds)],
    )
    accept(corpus, "done")
    assert [row.identity.row_id for row in queue(corpus)] == ["new", "plain", "agreed", "song"]
    assert phonemic("bi") in why_queued(queue(corpus, 1)[0])


def test_a_reviewers_nko_is_kept_as_typed_and_timed(corpus):
    put(corpus, "1.wav", [make_row("muso nana bi", "a", 4, 7)])
    row = edit(corpus, "a", typed := "ߡߎ߬ߛߏ ߣߊ߬ߣߊ߫ ߛߏ߫ ߓߌ߬߹", reviewer="Awa")
    assert (row.final.written, row.final.latin) == (typed, "muso nana so bi")
    assert " ".join(word.text for word in row.final.words) == row.final.text == phonemic("muso nana so bi")
    times = [time for word in row.final.words for time in (word.start, word.end)]
    assert times == sorted(times) and (times[0], times[-1]) == (4, 7)
    assert row.provenance.review.machine_text == phonemic("muso nana bi")


def test_a_reviewer_can_change_their_mind_and_the_history_stays(corpus):
    put(corpus, "1.wav", [make_row()])
    edit(corpus, "a", "ji kalaman"), exclude(corpus, "a")
    assert accept(corpus, "a").final.latin == "ji kalaman"
    assert [review.decision for review in corpus.reviews("a")] == ["edit", "exclude", "edit"]


@pytest.mark.parametrize(
    ("row_id", "text", "cause"),
    [("z", "ji", "no row"), ("a", " ?", "no words"), ("a", "ji " * 900, "at most")],
)
def test_a_bad_edit_changes_nothing(corpus, row_id, text, cause):
    put(corpus, "1.wav", [make_row()])
    with pytest.raises(UserError, match=cause):
        edit(corpus, row_id, text)
    assert corpus.reviews("a") == []


def test_only_reviewed_rows_feed_adaptation_and_the_lexicon(corpus):
    said = {"a": "muso zorobika", "b": "muso pilofuga", "c": "muso vagitopu"}
    rows = [
        make_row(latin, name, 3 * at, 3 * at + 2, latin.split()[1:], consensus=1)
        for at, (name, latin) in enumerate(said.items())
    ]
    path = put(corpus, "1.wav", rows)
    edit(corpus, "b", "muso pilofuka"), exclude(corpus, "c")
    (clip,) = (clip for clip in clips_of(corpus) if clip.text)
    assert (clip.path, clip.offset, clip.duration, clip.text) == (path, 3, 2, phonemic("muso pilofuka"))
    assert confirmed_words(corpus) == [phonemic("pilofuka")]

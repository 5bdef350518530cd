"""A corpus learns from its rows, remembers its model, and can go back."""

import shutil
from dataclasses import replace
from functools import partial

import pytest

from nko_workbench import Workbench
from nko_workbench.acoustic.hub import model_folder
from nko_workbench.corpus import learning
from nko_workbench.corpus.ingest import ingest
from nko_workbench.corpus.ingest.examination import Examiner, with_consensus
from nko_workbench.corpus.models import history, model_in_use, settings_for, use_model
from nko_workbench.corpus.review import edit, exclude
from nko_workbench.corpus.store import Corpus
from nko_workbench.errors import UserError
from nko_workbench.manifests import read_manifest
from nko_workbench.training.adaptation import Adaptation
from nko_workbench.training.teaching import teacher
from nko_workbench.views.language import language


def texts(corpus):
    return {row.identity.row_id: row.final.text for row in corpus.rows()}


@pytest.fixture
def words(corpus, shared_data, workbench, tmp_path, monkeypatch):
    """The corpus has a folder of fifty words, which learning goes through once."""
    monkeypatch.setattr(teacher, "_ROUND", replace(teacher._ROUND, epochs=2))
    monkeypatch.setattr(teacher, "ROUNDS", 1)
    monkeypatch.setattr(teacher, "_is_a_word_list", lambda read: False)
    (folder := tmp_path / "words").mkdir()
    for clip in read_manifest(shared_data / "manding/bambara_words/manifest.jsonl")[:50]:
        shutil.copy(clip.path, folder)
    ingest(corpus, [folder], lambda: workbench)
    return folder


def test_the_loop_is_resumed_remembered_and_undone(corpus, words, workbench, nko, tmp_path):
    first, second, *_ = texts(corpus)
    edit(corpus, first, "a ye [cs] kumu")
    exclude(corpus, second)
    (words / "0049.mp3").rename(tmp_path / "moved.mp3")
    before, shares = texts(corpus), []
    assert [clip.id for clip in learning.clips_of(corpus) if clip.text or clip.id == second] == [first]

    def stop(stage, share):
        shares.append(share)
        if share > 0.9:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        learning.learn(corpus, Workbench, progress=stop)
    result, after = learning.learn(corpus, Workbench), texts(corpus)
    assert shares == sorted(shares) and result.adaptation is None and "0049.mp3" in result.summary
    assert after.keys() == before.keys() and after != before and after[first] == before[first]
    taught = [row for row in corpus.rows() if row.provenance.learned_from]
    assert len(taught) >= len(before) - 4 and not any(row.deployment.training for row in taught)

    reopened = Corpus(corpus.path)
    assert model_in_use(reopened) == str(result.model)
    assert "lignes non relues" in language("fr").message(history(reopened)[-1].summary)
    (plain := tmp_path / "plain.ini").write_text("[corpus]\noverlap_model =\n")
    assert "Added 0" in nko("corpus", "add", corpus.path, words, "--settings", plain).stderr
    assert texts(corpus) == after
    with pytest.raises(UserError, match="already learned"):
        learning.learn(corpus, Workbench)
    with pytest.raises(UserError, match="agreement means nothing"):
        Examiner(workbench, corpus.settings.override({"corpus.second_model": result.model}))

    shutil.rmtree(result.model)
    with pytest.raises(UserError, match="--undo"):
        settings_for(corpus)
    assert "now uses starter" in nko("corpus", "learn", corpus.path, "--undo").stdout
    assert not any(row.provenance.learned_from for row in corpus.rows())
    assert sum(text != before[row] for row, text in texts(corpus).items()) < 3
    with pytest.raises(UserError, match="no earlier model"):
        learning.go_back(corpus, Workbench)


def test_rows_by_a_model_that_the_corpus_does_not_name_are_kept(corpus, shared_data, workbench, nko):
    sound = shared_data / "manding/griot/audio/0000.wav"
    ingest(corpus, [sound], lambda: workbench)
    (recording,) = corpus.recordings().values()
    corpus.update(replace(recording, made_with=frozenset({"first=adapted long ago"})))
    said = nko("corpus", "add", corpus.path, sound).stderr
    assert "Added 0" in said and "--model" in said and not history(corpus)
    with pytest.raises(UserError, match="--model"):
        learning.learn(corpus, Workbench)


@pytest.fixture
def griot(corpus, shared_data, workbench):
    ingest(corpus, [shared_data / "manding/griot/audio/0000.wav"], lambda: workbench)
    (recording,) = corpus.recordings().values()
    return recording


@pytest.fixture
def parents(monkeypatch):
    """Adapting only copies the starter, and this list has the model that each run started from."""

    def copy(clips, folder, settings, *options):
        started.append(settings.model.name)
        shutil.copytree(model_folder("starter"), folder)
        return Adaptation(None, None, 0)

    started = []
    monkeypatch.setattr(learning, "adapt", copy)
    return started


def test_a_surer_pupil_makes_no_row_fit_and_going_back_restores_agreement(corpus, griot):
    def sure(row, by, text=None):
        confidence = corpus.settings.gates.min_consensus_confidence + by
        asr = row.asr.replace(confidence=confidence, hypothesis=row.final.text, second_opinion=None)
        return row.replace(asr=asr, final=row.final.replace(text=text or row.final.text), corrections=())

    def fit_after(change):
        corpus.update(griot, change)
        return {row.deployment.training for row in corpus.rows()}

    def again(by, text=None):
        return partial(learning._with_new_text, {row.identity.row_id: sure(row, by, text) for row in first})

    def afresh(by):
        rows = {row.identity.row_id: with_consensus(sure(row, by), row.final.written) for row in first}
        return lambda row: rows[row.identity.row_id]

    first = list(corpus.rows())
    assert fit_after(afresh(-0.03)) == fit_after(again(0.03)) == {False}
    assert True in (fit := fit_after(afresh(0.03)))
    assert fit_after(again(0.2, "ߊ ߞߊ")) == {False}
    assert fit_after(again(0.03)) == fit


def test_learning_from_another_model_resumes_and_is_undone_in_one_step(corpus, griot, parents):
    def stop(stage, share):
        if stage.code == "adaptation.transcribing":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        learning.learn(corpus, Workbench, "accurate", progress=stop)
    result = learning.learn(corpus, Workbench, "accurate")
    assert parents == ["accurate"] and "not with starter" in result.summary
    corpus.settings = corpus.settings.override({"model.name": "accurate"})
    assert model_in_use(corpus) == str(result.model)
    assert "now uses starter" in learning.go_back(corpus, Workbench)


def test_a_prior_of_the_users_is_not_dropped_in_silence(corpus, griot, parents):
    use_model(corpus, "starter")
    corpus.update(replace(griot, made_with=griot.made_with | {"prior=3fa2"}))
    assert "Your own prior" in learning.learn(corpus, Workbench).summary


def test_a_recording_that_is_erased_meanwhile_stays_erased(corpus, griot, parents):
    class Erasing(Workbench):
        def stream(self, clip):
            corpus.remove(corpus.recordings().values(), erase=True)
            return super().stream(clip)

    def load(name, settings):
        (transcriber := Erasing(name, settings)).model_id = "another"
        return transcriber

    learning.learn(corpus, load)
    assert not corpus.recordings()

"""A corpus learns from its rows, remembers its model, and can go back."""

import shutil
from dataclasses import replace

import pytest

from nko_workbench import Workbench
from nko_workbench.corpus import learning
from nko_workbench.corpus.ingest import ingest
from nko_workbench.corpus.ingest.examination import Examiner
from nko_workbench.corpus.models import history, model_in_use, settings_for
from nko_workbench.corpus.review import edit, exclude
from nko_workbench.corpus.store import Corpus
from nko_workbench.errors import UserError
from nko_workbench.manifests import read_manifest
from nko_workbench.training.teaching import teacher
from nko_workbench.views.language import language


def texts(corpus):
    return {row.identity.row_id: row.final.text for row in corpus.rows()}


@pytest.fixture
def words(corpus, shared_data, workbench, tmp_path, monkeypatch):
    """The corpus has a folder of fifty words, which learning goes through once."""
    monkeypatch.setattr(teacher, "_ROUND", replace(teacher._ROUND, epochs=2))
    monkeypatch.setattr(teacher, "MOST_ROUNDS", 1)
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

import csv
from concurrent.futures import ThreadPoolExecutor

import pytest
from corpus_kit import make_row, put

from nko_workbench.corpus.review import (
    accept,
    add_note,
    decide,
    decided,
    edit,
    exclude,
    progress,
    queue,
    reopen,
)
from nko_workbench.corpus.review.boundaries import inserted, moved
from nko_workbench.corpus.store.decisions import StaleDecision
from nko_workbench.errors import UserError
from nko_workbench.formats.table import csv_table


def rows(latin="ji sumana bi"):
    return [make_row(latin, name, 4 * at, 4 * at + 2) for at, name in enumerate("abc")]


@pytest.fixture
def shown(corpus):
    """The version in which reviewers saw row a."""
    put(corpus, "1.wav", rows())
    return corpus.row("a").provenance.version


def ids(found):
    return [row.identity.row_id for row in found]


def test_of_simultaneous_saves_one_stands_and_the_others_are_shown_it(corpus, shown):
    def save(text):
        try:
            return "saved", edit(corpus, "a", text, text, shown).final.latin
        except StaleDecision as stale:
            return "refused", stale.row.final.latin

    with ThreadPoolExecutor(3) as pool:
        outcomes = sorted(pool.map(save, ["so", "ba", "muso"]))
    (review,) = corpus.reviews("a")
    assert outcomes == [("refused", review.text), ("refused", review.text), ("saved", review.text)]


def test_a_stale_accept_is_refused_every_time_until_it_names_the_new_version(corpus, shown):
    edit(corpus, "a", "so", "Awa")
    for _ in range(2):
        with pytest.raises(StaleDecision) as refusal:
            accept(corpus, "a", "Madu", shown)
    assert edit(corpus, "a", "ba", "Madu", refusal.value.row.provenance.version).final.latin == "ba"


def test_a_text_that_a_model_wrote_meanwhile_is_not_accepted_unseen(corpus, shown):
    put(corpus, "1.wav", rows("so bɛ yan"))
    with pytest.raises(StaleDecision, match="so bɛ yan"):
        accept(corpus, "a", version=shown)


def test_one_stale_decision_keeps_out_its_whole_batch(corpus, shown):
    batch = [decide(corpus.row(name), "accept", corpus.settings) for name in "ba"]
    exclude(corpus, "a")
    with pytest.raises(StaleDecision):
        corpus.record(batch)
    assert corpus.reviews("b") == []


def test_a_decision_sent_twice_is_stored_once_and_undoes_nothing(corpus, shown):
    for _ in range(2):
        edit(corpus, "a", "so", "Awa", shown), accept(corpus, "b"), add_note(corpus, "c", "a name")
    assert [len(corpus.reviews(name)) for name in "abc"] == [1, 1, 0]
    assert corpus.row("c").provenance.all_notes == ["a name"]
    edit(corpus, "a", "ba", "Madu")
    assert edit(corpus, "a", "so", "Awa", shown).final.latin == "ba"


def test_accepting_a_correction_keeps_it_an_edit(corpus, shown):
    corrected = edit(corpus, "a", "Ji kalaman!", "Awa")
    assert accept(corpus, "a", "Awa") == corrected
    review = accept(corpus, "a", "Madu").provenance.review
    assert (review.decision, review.text, review.machine_text) == (
        "edit",
        "Ji kalaman!",
        rows()[0].final.text,
    )


def test_decided_rows_are_listed_counted_and_reopened(corpus, shown):
    edit(corpus, "a", "so", "Awa"), exclude(corpus, "b", "a jingle", "Madu")
    assert (ids(decided(corpus)), ids(decided(corpus, reviewer="Awa"))) == (["b", "a"], ["a"])
    assert (progress(corpus), queue(corpus, skip=["c"])) == ((2, 1), [])
    exported = [(line["reviewer"], line["notes"]) for line in csv.DictReader(csv_table(corpus.rows()))]
    assert exported == [("Awa", ""), ("Madu", "a jingle"), ("", "")]
    row, _ = reopen(corpus, "a"), reopen(corpus, "b")
    assert (row.final.latin, row.provenance.review, row.deployment.training) == ("so", None, False)
    assert (progress(corpus), decided(corpus)) == ((0, 3), [])
    with pytest.raises(StaleDecision):
        accept(corpus, "a", version=shown)
    assert accept(corpus, "a").provenance.review.decision == "edit"


def test_moved_boundaries_and_a_further_row_are_stored_once_and_outlast_a_rerun(corpus, shown):
    row = corpus.row("a")
    changes = [moved(corpus, row, 0.5, 2.5, "ji suma"), inserted(corpus, row, 6.5, 7.5, "ayi", speaker="Awa")]
    assert (len(corpus.record(changes)), len(corpus.record(changes))) == (2, 0)
    put(corpus, "1.wav", rows("so bɛ yan"))
    found = [(row.identity.start, row.identity.end, row.final.latin) for row in corpus.rows()]
    assert found == [(0.5, 2.5, "ji suma"), (4, 6, "so bɛ yan"), (6.5, 7.5, "ayi"), (8, 10, "so bɛ yan")]
    row = corpus.row("a")
    assert all(0.5 <= word.start < word.end <= 2.5 for word in row.final.words)
    assert row.deployment.evidence["speech_share"] < 0.5  # The new stretch was measured, and is hiss.
    with pytest.raises(UserError, match="ends before"):
        moved(corpus, row, 9, 14)

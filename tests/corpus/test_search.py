import pytest
from corpus_kit import make_row, put

from nko_workbench.corpus.review import edit
from nko_workbench.corpus.search import search
from nko_workbench.errors import UserError

SAID = ["muso ye ɲɔ san sugu la", "n bɛ taa bamakɔ sini", "a taara ba mago", "a", "musokɔrɔba nana", "moso"]


@pytest.fixture
def filled(corpus):
    put(corpus, "1.wav", [make_row(latin, str(at), 10 * at, 10 * at + 5) for at, latin in enumerate(SAID)])
    return corpus


def found(corpus, query):
    return [int(hit.row.identity.row_id) for hit in search(corpus, query)]


@pytest.mark.parametrize("query", ["bamakɔ", "Bamako", "bàmakɔ́", "ߓߊߡߊߞߐ", "\u200fߓߊ߬ߡߊ߬ߞߐ߫", "bamako?"])
def test_any_spelling_finds_the_word_and_then_its_misrecognition(filled, query):
    assert found(filled, query) == [1, 2]


def test_whole_words_come_before_parts_and_near_misses(filled):
    assert found(filled, "mousso") == [0, 4, 5]


def test_a_hit_has_its_file_and_the_time_of_the_words(filled):
    hit = search(filled, "taa bamako")[0]
    assert (hit.row.identity.source, hit.start, hit.end) == (str(filled.path.with_name("1.wav")), 12, 14)
    assert not hit.reviewed


@pytest.mark.parametrize(
    "query", ["", " ", "%", "_", '"', "*", "x'; DROP TABLE rows; --", "text:zzz OR NEAR(", "\0", "дом"]
)
def test_a_query_is_only_text(filled, query):
    assert found(filled, query) == []


def test_an_edit_is_searchable_and_its_old_text_is_not(filled):
    edit(filled, "1", "n bɛ taa segu sini")
    assert (found(filled, "bamako"), found(filled, "segu")[0]) == ([2], 1)


def test_an_oversized_query_is_refused(filled):
    with pytest.raises(UserError, match="at most"):
        search(filled, "a" * 10_000)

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


def test_a_short_query_finds_its_word_and_what_begins_with_it_but_no_other_word(corpus, filled):
    assert found(filled, "mousso") == [0, 4]
    said = ["i ka kɛnɛ", "a ye kɛlɛ kɛ", "n dɛmɛ", "a kɛ mɛnna", "sakɛmɛ", "dɔrɔmɛ kɛmɛ", "kɛ mɛ", "kɛmɛw"]
    put(corpus, "1.wav", [make_row(latin, str(at), 3 * at, 3 * at + 2) for at, latin in enumerate(said)])
    assert found(corpus, "kɛmɛ") == [5, 6]
    assert sorted(found(corpus, "kɛ")) == [1, 3, 6]


def test_digits_and_number_words_find_each_other(corpus):
    said = ["a ye kɛmɛ sara", "a", "bi saba ni duuru", "kɛmɛw"]
    put(corpus, "1.wav", [make_row(latin, str(at), 3 * at, 3 * at + 2) for at, latin in enumerate(said)])
    edit(corpus, "1", "A ye 25 san")
    assert found(corpus, "100") == found(corpus, "߁߀߀") == [0]
    assert found(corpus, "25") == found(corpus, "mugan ni duuru") == found(corpus, "ye 25") == [1]
    assert found(corpus, "26") == []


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


def test_a_name_in_french_spelling_and_in_bambara_spelling_find_each_other(corpus):
    put(corpus, "1.wav", [make_row("umu kulibali nana", "0"), make_row("a", "1", 3, 5)])
    edit(corpus, "1", "Oumou Coulibaly taara")
    assert [hit.score for name in ("Coulibaly", "kulibali") for hit in search(corpus, name)] == [1] * 4

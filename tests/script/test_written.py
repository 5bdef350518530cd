import unicodedata

import pytest
from rapidfuzz.distance import LCSseq

from nko_workbench.errors import UserError
from nko_workbench.script.bridge import to_latin, to_nko
from nko_workbench.script.reading import NKO_WORD
from nko_workbench.script.syllables import parse, spell
from nko_workbench.script.tones.fitting import TreebankWord, learn_bambara, learn_literary, literary_text
from nko_workbench.script.tones.lexicon import read_tone_lexicon
from nko_workbench.script.tones.model import ToneModel
from nko_workbench.script.tones.sources import plain_word
from nko_workbench.script.written import Speller
from nko_workbench.settings import Settings


@pytest.fixture(scope="module")
def speller():
    return Speller()


@pytest.mark.parametrize(
    ("latin", "melody", "written"),
    [
        ("bala", "HF", "ߓߟߊ"),
        ("bala", "LL", "ߓߟߊ߬"),
        ("bala", "LF", "ߓߊ߬ߟߊ"),
        ("fafa", "HH", "ߝߊߝߊ߫"),
        ("kelen", "HF", "ߞߋߟߋ߲"),
        ("baara", "HF", "ߓߊ߯ߙߊ"),
        ("mɔɔ", "R", "ߡߐ߱"),
        ("tɔɔ", "F", "ߕߐ߮"),
        ("blo", "H", "ߓߑߟߏ߫"),
        ("bonya", "LF", "ߓߏ߲߬ߧߊ"),
        ("dɔnni", "HF", "ߘߐ߲ߠߌ"),
        ("k'", "L", "ߞߵ"),
        ("makara", "HHF", "ߡߊߞߙߊ"),
    ],
)
def test_the_rules_spell_a_melody_and_read_it_back(latin, melody, written):
    assert spell(plain_word(to_nko(latin)), melody) == written
    assert parse(written)[1] == melody


def test_a_sentence_gets_tones_woloso_letters_and_punctuation(speller):
    assert speller.write("An ye a di, k'a fɔ 2,5?").text == "ߊ߲ ߧߋ߫ ߊ߬ ߘߌ߫߸ ߞߵߊ߬ ߝߐ߫ ߂,߅؟"
    assert speller.write("a bɛ bon la").text.endswith(" ߠߊ߫")
    assert speller.write("a bɛ bon. La").text.endswith(" ߟߊ߫")
    assert speller.write("`a`").text == "`ߊ߬`"


def test_context_settles_a_final_tone():
    write = Speller("literary").write
    assert write("den ka a ye").words[0].written == "ߘߋ߲"
    assert write("den kelen ka a ye").words[0].written == "ߘߋ߲߫"


def test_lines_do_not_affect_each_other(speller):
    lines = ["a ka so", "den", "kelen na", "ka taa"]
    assert speller.write("\n".join(lines)).text.split("\n") == [speller.write(line).text for line in lines]


def test_each_word_says_where_its_tones_came_from(speller):
    written = speller.write("sèbé musow fɛlɛzokipu 12")
    assert [word.source for word in written.words[:2]] == ["input", "bambara"]
    assert written.words[-1].source == "guessed"
    assert (len(written.words), written.guessed) == (3, 1)
    assert Speller("literary").write("den").words[0].source == "literary"


def test_neither_variety_swaps_a_word_for_its_cognate():
    for variety in ("bambara", "literary"):
        assert to_latin(Speller(variety).write("mɔgɔ ye tile sɔrɔ").text) == "mɔgɔ ye tile sɔrɔ"


@pytest.mark.parametrize(
    ("marked", "written"),
    [("bálá", "ߓߟߊ߫"), ("bálá`", "ߓߟߊ"), ("bàlà", "ߓߟߊ߬"), ("bàlá`", "ߓߊ߬ߟߊ"), ("cɛ̌", "ߗߍ߭"), ("kàan", "ߞߊ߲߰")],
)
def test_marks_in_the_input_come_first(speller, marked, written):
    assert speller.write(marked).text == written


def test_a_persons_nko_is_kept_and_comes_back_from_tonal_latin(speller):
    native = "ߡߐ߱ ߟߎ߬ ߓߟߏ ߕߍ߫ ߓߊ߯ߙߊ ߟߊ߫"
    assert speller.write(native).text == native
    assert {word.source for word in speller.write(native).words} == {"input"}
    assert speller.write(to_latin(native, tones=True)).text == native


@pytest.mark.parametrize(
    "saved", ["ߡߎߛߏ߫\n", "\ufeffLatin;N'Ko\r\n\r\nmuso;\u200fߡߎߛߏ߫\r\n", 'My words\n"Músó",woman\n']
)
def test_a_lexicon_outranks_the_model_but_not_the_input(tmp_path, saved):
    path = tmp_path / "words.csv"
    path.write_text(saved, encoding="utf-8", newline="")
    speller = Speller.from_settings(Settings.load().override({"script.lexicon": path}))
    assert [word[1:] for word in speller.write("muso mùsò").words] == [("ߡߎߛߏ߫", "lexicon"), ("ߡߎ߬ߛߏ߬", "input")]


def test_a_lexicon_without_tones_and_an_unknown_variety_are_refused(tmp_path):
    (tmp_path / "words.txt").write_text("muso\n")
    with pytest.raises(UserError, match="gives no tones"):
        read_tone_lexicon(tmp_path / "words.txt")
    with pytest.raises(UserError, match="bambara or literary"):
        Speller.from_settings(Settings.load().override({"script.variety": "dyula"}))


def test_a_model_learns_from_context_and_survives_saving(tmp_path):
    literary, endings, letters = learn_literary("ߛߏ ߓߍ߫\nߛߏ߫ ߕߍ߫\n" * 200)
    bambara, homographs = learn_bambara([[TreebankWord(to_nko("ji"), "L", "VERB", True)]], "")
    ToneModel(literary, bambara, endings, letters, homographs).save(tmp_path / "tones.npz")
    speller = Speller(model=ToneModel.load(tmp_path / "tones.npz"))
    assert speller.write("so bɛ\nso tɛ\nji").text == "ߛߏ ߓߍ߫\nߛߏ߫ ߕߍ߫\nߖߌ߬"


def test_native_text_that_was_not_learned_comes_back(shared_data):
    native = (shared_data / "text/flores_seed/flores_dev.nqo_Nkoo.txt").read_text(encoding="utf-8")
    assert not set(native.splitlines()) & set(literary_text(shared_data / "text").splitlines())
    words = NKO_WORD.findall(unicodedata.normalize("NFC", native))
    again = NKO_WORD.findall(Speller("literary").write(to_latin(native)).text)
    assert LCSseq.similarity(words, again) / len(words) >= 0.83

import json
import unicodedata

import pytest

from nko_workbench import to_latin, to_nko
from nko_workbench.pipeline.spelling import in_standard, spell_typed
from nko_workbench.script.reading import NKO_WORD
from nko_workbench.script.standard.fitting import learn_cognates
from nko_workbench.script.tones.fitting import literary_text
from nko_workbench.script.written import Speller
from nko_workbench.settings import Settings
from nko_workbench.views.example import example_row

STANDARD = Settings.load().override({"script.standard": True})


@pytest.fixture(scope="module")
def speller():
    return Speller.from_settings(STANDARD)


def test_each_word_gets_its_standard_form_and_says_how(speller):
    written = speller.write("Mɔgɔw bɛ wari sɔrɔ.")
    assert written.text == "ߡߐ߱ ߟߎ߬ ߦߋ߫ ߥߊߙߌ ߛߐ߬ߘߐ߲߬." == speller.write(to_nko("Mɔgɔw bɛ wari sɔrɔ.")).text
    assert [word.changes for word in written.words] == [
        ("cognate", "plural"),
        ("grammar",),
        ("same",),
        ("cognate",),
    ]
    assert written.words[0][:2] == (to_nko("mɔgɔw"), "ߡߐ߱ ߟߎ߬")


@pytest.mark.parametrize(
    ("bambara", "standard"),
    [
        ("denw taara", "den nu taa da"),
        ("a ye muso ye", "a ye moso di"),
        ("a ye wari sɔrɔ", "a ka wari sɔdɔn"),
        ("a fɔ u ye ko", "a fɔ alu ye ko"),
        ("dugutigi ani a b'a fɛ", "duutii a ni a y'a fɛ"),
        ("sira sara fana", "sila sara fana"),
        ("a ni Sanogo ni Coulibaly, 2nan ORTM", "a ni sanogo ni kulibali, 2nan o.r.t.m."),
        ("ala bo kɔ gɛrɛ zefiruki", "ala bo kɔ gɛrɛ zefiruki"),
    ],
)
def test_grammar_changes_and_no_unrelated_word_comes_in(speller, bambara, standard):
    assert to_latin(speller.write(bambara).text) == standard


def test_a_persons_spelling_outranks_the_standard():
    speller = Speller(lexicon={to_nko("muso"): [("ߡߎ߬ߛߏ", 1)]}, standard=True)
    assert speller.write("ߡߐ߬ߜ߭ߐ muso").text == "ߡߐ߬ߜ߭ߐ ߡߎ߬ߛߏ"


def test_rows_keep_what_was_said(speller):
    row = example_row()
    row = row.replace(final=spell_typed(row, "Mɔgɔw, ߡߎ߬ߛߏ — taara 2 [cs]", Speller(), "a.txt"))
    [changed] = in_standard([row], STANDARD)
    assert to_latin(changed.final.written) == "mɔɔ lu, muso — taa da 2 [cs]"
    assert (changed.final.text, changed.final.latin) == (row.final.text, row.final.latin)
    assert [word.standard for word in changed.final.words[:2]] == ["cognate, plural", None]
    assert list(in_standard([row], Settings.load())) == [row]
    # A reviewer who corrects one word leaves the sounds of the others as they were spoken.
    edited = spell_typed(changed, changed.final.written.replace("ߡߎ߬ߛߏ", "ߗߍ߭"), speller)
    assert to_latin(edited.text, spelling="phonemic") == "mɔgɔw cɛ taara fila [cs]"


def test_cognates_need_both_likeness_and_company():
    sentences = [("mɔgɔ ni so", "ߡߐ߱ ߣߌ߫ ߓߏ߲")] * 3 + [("a nana", "ߊ߬ ߣߊ߬ ߘߊ߫")] * 20
    learned = learn_cognates(sentences)
    assert learned["mɔgɔ"] == "mɔɔ" and "so" not in learned


def test_the_commands_take_the_option_and_say_what_it_is_not(nko, tmp_path):
    result = nko("translit", "--written", "--standard", "--json", "mɔgɔw")
    assert json.loads(result.stdout)["words"][0]["changes"] == ["cognate", "plural"]
    assert "no translation" in result.stderr
    (tmp_path / "a.txt").write_text("mɔgɔw", "utf-8")
    nko("convert", tmp_path / "a.txt", "--standard", "-o", tmp_path / "b.txt")
    assert to_latin((tmp_path / "b.txt").read_text("utf-8")) == "mɔɔ lu"


def test_most_words_are_native_ones(speller, shared_data):
    bambara = (shared_data / "text/flores_seed/flores_dev.bam_Latn.txt").read_text("utf-8")
    native = set(NKO_WORD.findall(unicodedata.normalize("NFC", literary_text(shared_data / "text"))))
    words = NKO_WORD.findall(speller.write(bambara).text)
    assert sum(word in native for word in words) >= 0.75 * len(words)

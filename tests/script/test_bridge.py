import json
import unicodedata

import pytest

from nko_workbench.formats.predictions import read_any
from nko_workbench.manifests import read_manifest
from nko_workbench.script.alignment import align, steps
from nko_workbench.script.bridge import to_ipa, to_latin, to_nko
from nko_workbench.script.direction import mark_direction, strip_direction
from nko_workbench.script.normal import phonemic, plain_latin, toned
from nko_workbench.script.reading import spelling_of
from nko_workbench.script.spoken import spell_numbers


def test_the_vowels_follow_their_sounds_not_their_unicode_names():
    assert [ord(to_nko(vowel)) for vowel in "aeiɛuoɔ"] == list(range(0x07CA, 0x07D1))


@pytest.mark.parametrize(
    ("latin", "nko", "ipa"),
    [
        ("bolo", "ߓߏߟߏ", "bolo"),
        ("baara", "ߓߊ\u07efߙߊ", "baːra"),
        ("kana", "ߞߊߣߊ", "kana"),
        ("kanna", "ߞߊ\u07f2ߣߊ", "kãna"),
        ("taan", "ߕߊ\u07f2\u07ef", "tãː"),
        ("denw", "ߘߋ\u07f2ߥ", "dẽw"),
        ("n", "ߒ", "n̩"),
        ("nka", "ߒߞߊ", "n̩ka"),
        ("n'a", "ߣ\u07f4ߊ", "na"),
        ("bonya", "ߓߏ\u07f2ߦߊ", "bõja"),
        ("ɲɔ", "ߢߐ", "ɲɔ"),
        ("fanga", "ߝߊ\u07f2ߜ\u07edߊ", "fãɡa"),
        ("ŋɔmi", "ߢ\u07edߐߡߌ", "ŋɔmi"),
        ("zuva", "ߖ\u07edߎߝ\u07edߊ", "zuva"),
        ("shɛ", "ߛ\u07edߍ", "ʃɛ"),
        ("jacɛ", "ߖߊߗߍ", "d͡ʒat͡ʃɛ"),
        ("tle", "ߕߟߋ", "tle"),
        ("1960", "\u07c1\u07c9\u07c6\u07c0", "1960"),
    ],
)
def test_each_script_gives_the_others(latin, nko, ipa):
    assert (to_nko(latin), to_latin(nko), to_ipa(latin), to_ipa(nko)) == (nko, latin, ipa, ipa)


@pytest.mark.parametrize(
    "typed",
    ["Ɲɛ K'A DƆN", "nyε k’a dôn", "ɳє kʼ a dͻn", "ñɛ́ k'à dɔ́́n", "\ufeffꞃℇ\u200e k'\u00a0a d\u200fↄn"],
)
def test_text_as_people_type_it(typed):
    for form in ("NFC", "NFD"):
        assert to_nko(unicodedata.normalize(form, typed)) == to_nko("ɲɛ k'a dɔn")
        assert plain_latin(unicodedata.normalize(form, typed)) == "ɲɛ k'a dɔn"


def test_the_old_spelling_is_an_option():
    assert to_nko("dinyè fèère kònò ngòmi", old_spelling=True) == to_nko("diɲɛ fɛɛre kɔnɔ ŋɔmi")
    assert to_nko("kònò") == to_nko("kono")


@pytest.mark.parametrize(
    "kept", ["https://a.example/b?c=1,2", "www.mali.ml", "awa@example.org", "straße", "дом", "🙂"]
)
def test_what_cannot_be_converted_stays(kept):
    assert to_nko(f"a ({kept}), o") == f"ߊ ({kept}), ߏ"
    assert to_ipa(f"ya {kept}") == f"ja {kept}"


def test_quotation_marks_are_not_elisions():
    assert to_nko("'so' k'a") == "'ߛߏ' ߞߴߊ"


def test_spaces_and_line_ends_are_kept():
    assert to_nko(" a \n\n\to  a\r\n") == " ߊ \n\n\tߏ  ߊ\r\n"
    assert to_nko("so ba\n" * 20_000) == "ߛߏ ߓߊ\n" * 20_000


def test_text_in_the_target_script_is_left_alone():
    assert to_nko("ߓߟߏ߫ so") == "ߓߟߏ߫ ߛߏ"
    assert to_latin("Awa ߛߏ") == "Awa so"


@pytest.mark.parametrize(
    ("nko", "latin", "with_tones"),
    [
        ("ߓߟߏ߫", "bolo", "bóló"),
        ("ߓߟߏ", "bolo", "bóló`"),
        ("ߕߟߊ߬", "tala", "tàlà"),
        ("ߓߑߟߏ߫", "blo", "bló"),
        ("ߊ߬ ߃߲", "a 3nan", "à 3nán`"),
        ("ߡߐ߱ ߟߎ߬", "mɔɔ lu", "mɔ̌ɔ lù"),
        ("ߞߵߊ߬ ߟߐ߲߫߹", "k'a lɔn!", "k'à lɔ́n!"),
        ("ߘߋ߲ ߠߎ߬ ߓߏ߲߬ߧߊ߬", "den nu bonya", "dén` nù bònyà"),
        ("ߞߊ\u07ec\u07ec\u07f2", "kan", "kàn"),
    ],
)
def test_reading_what_a_person_wrote(nko, latin, with_tones):
    assert (to_latin(nko), to_latin(nko, tones=True)) == (latin, with_tones)


def test_a_caller_can_say_which_spelling_it_is():
    assert to_latin("ߓߟߏ", spelling="phonemic") == "blo"
    assert to_latin("ߕߟߋ", spelling="written") == "tele"
    assert to_latin(to_nko("a ye blo di ne ma")) == "a ye blo di ne ma"


@pytest.mark.parametrize(
    ("nko", "latin"),
    [
        ("ߓߡߊߞߏ", "bamako"),
        ("ߕߙߊߕߊ", "tarata"),
        ("ߖߞߍ", "jɛkɛ"),
        ("ߤߙߐ߲", "hɔrɔn"),
        ("ߊ ߓߍ ߕߊ߯ ߓߡߊߞߏ ߓߌ ߣߌ ߊ ߘߋ߲ ߦߋ", "a bɛ taa bamako bi ni a den ye"),
        ("ߡߐߜ߭ߐ ߝߟߊ ߓߍ ߛߏ ߞߐߣߐ", "mɔgɔ fla bɛ so kɔnɔ"),
    ],
)
def test_toneless_nko_is_written_unless_its_words_say_otherwise(nko, latin):
    assert to_latin(nko) == plain_latin(nko) == latin


def test_what_was_heard_settles_the_spelling():
    assert (spelling_of("ߓߟߏ"), spelling_of("ߓߟߏ", heard="ߊ ߓߟߏ")) == ("written", "phonemic")
    assert spelling_of("ߡߐߜ߭ߐ ߝߟߊ", heard="ߡߐߜ߭ߐ ߝߊߟߊ") == "written"


@pytest.mark.parametrize(
    "lines",
    [
        [{"text": "ߓߟߊ", "written": "ߓߑߟߊ߬"}],
        [{"text": "ߓߟߊ"}, {"text": "ߡߐߜ߭ߐ ߝߟߊ ߓߍ ߛߏ ߞߐߣߐ ߞߊ ߥߊߙߌ ߛߐߙߐ ߞߊ ߕߟߊ ߛߎߜ߭ߎ ߟߊ ߞߊ ߕߊߜ߭ߊ ߝߏߙߏ ߟߊ ߞߊ ߓߟߊ"}],
    ],
)
def test_a_manifest_of_phonemic_text_keeps_its_meaning(tmp_path, lines):
    (tmp_path / "a.wav").touch()
    path = tmp_path / "manifest.jsonl"
    path.write_text(
        "\n".join(json.dumps(line | {"audio_filepath": "a.wav", "pred_text": "ߓߟߊ"}) for line in lines)
    )
    assert plain_latin(read_manifest(path)[0].text) == "bla"
    assert (read_any(path)[0].asr.reference, read_any(path)[0].asr.edits) == ("ߓߟߊ", 0)


def test_a_reference_in_either_script_has_one_normal_form():
    forms = {phonemic(text) for text in ("N bólo,  k’ a dɔn!", "\u200fߒ ߓߟߏ߸ ߞߵߊ߬ ߘߐ߲߫߹", "ߒ ߓߏߟߏ ߞߴߊ ߘߐ߲")}
    assert forms == {"ߒ ߓߏߟߏ ߞߴߊ ߘߐ߲"}
    assert phonemic("taxi, garçon") == phonemic("taksi garsɔn")


def test_scoring_with_tones_sees_tones_but_not_gbarali():
    assert toned("ߓߟߏ߫.") == toned("ߓߏ߫ߟߏ߫") != toned("ߓߟߏ߬")


@pytest.mark.parametrize(
    ("digits", "words"),
    [
        ("0", "fu"),
        ("11", "tan ni kelen"),
        ("25", "mugan ni duuru"),
        ("߃߀", "bi saba"),
        ("110", "kɛmɛ ni tan"),
        ("2 400", "ba fila ni kɛmɛ naani"),
        ("20.000", "ba mugan"),
        ("3000000", "miliyɔn saba"),
        ("1nan, 3nan", "fɔlɔ, sabanan"),
        ("2,5%", "fila tomi duuru kɛmɛsarada la"),
        ("07", "fu wolonwula"),
        ("san5", "san duuru"),
    ],
)
def test_numbers_are_spelled_out(digits, words):
    assert spell_numbers(digits) == words


def test_direction_marks_go_round_nko_lines_only():
    marked = mark_direction("ߛߏ.\nso.")
    assert marked == "\u200f\u202bߛߏ.\u202c\u200f\nso." == mark_direction(marked)
    assert strip_direction(marked) == "ߛߏ.\nso."


def test_alignment_keeps_dependent_letters_together():
    assert [piece[:2] for piece in align("Shaan")] == [("Sh", "ߛ߭"), ("aan", "ߊ߲߯")]
    assert [piece.target for piece in align("ߓߟߏߞߊ߬", "latin")] == ["bolo", "k", "a"]


def test_steps_lead_from_the_input_to_the_output():
    assert [step.name for step in steps("Báara")] == [
        *("input", "letters tidied", "tones left out", "long vowels", "letters")
    ]
    assert [step.text for step in steps("ߓߟߏ߫", "latin")] == ["ߓߟߏ߫", "ߓߏߟߏ߫", "bolo"]

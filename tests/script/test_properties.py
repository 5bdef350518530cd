"""Seeded random texts: Bambara-like words, whatever a CTC head can emit, and anything that can be typed."""

import random
import re
import unicodedata

from nko_workbench.script.alignment import align, steps
from nko_workbench.script.bridge import to_ipa, to_latin, to_nko
from nko_workbench.script.direction import has_nko
from nko_workbench.script.normal import phonemic, plain_latin
from nko_workbench.script.transliteration import Transliteration
from nko_workbench.script.written import Speller

ONSETS = [*"bcdfghjklmnprstvwyzɲŋ", "sh", "tr", "bl"]
NKO_BLOCK = [*map(chr, range(0x07C0, 0x07FB)), *map(chr, range(0x07FD, 0x0800))]
TYPED = [*"aɛonNyk'’ `  \n\t.,@qçéÔε3ߊߓߟߒ߲߫߯ߴ\u0300\u0301\u0302\u200f🙂İß", "www.", "sh"]


def sentences(count):
    choose = random.Random(1).choice

    def word():
        syllables = (
            choose(ONSETS) + choose("aeiouɛɔ") * choose([1, 1, 1, 2]) + choose(["", "", "n"])
            for _ in range(choose([1, 2, 2, 3, 4]))
        )
        return choose(["", "", "", "a", "k'a"]) + "".join(syllables) + choose(["", "", "w"])

    return [" ".join(word() for _ in range(6)) for _ in range(count)]


def noise(alphabet, count):
    generator = random.Random(2)
    return ["".join(generator.choices(alphabet, k=generator.randrange(25))) for _ in range(count)]


def test_latin_comes_back_from_phonemic_nko():
    for latin in sentences(300):
        nko = to_nko(latin)
        assert to_latin(nko) == latin == plain_latin(nko)
        assert nko == to_nko(nko) == phonemic(latin) == phonemic(nko) == unicodedata.normalize("NFC", nko)


def test_written_spelling_never_changes_the_sounds():
    for variety in ("bambara", "literary"):
        speller = Speller(variety)
        for latin in sentences(150):
            written = speller.write(latin).text
            # After a nasal, the particles la, le and lu are said with n.
            assert re.sub("n l", "n n", to_latin(written, spelling="written")) == re.sub("n l", "n n", latin)
            assert written == unicodedata.normalize("NFC", written) == speller.write(written, "written").text


def test_anything_that_a_head_emits_can_be_read_and_written():
    speller = Speller()
    for emitted in noise([*NKO_BLOCK, *"    "], 1000):
        assert not has_nko(to_latin(emitted) + to_latin(emitted, spelling="phonemic") + to_ipa(emitted))
        assert not has_nko(to_latin(emitted, tones=True) + plain_latin(emitted))
        assert speller.write(emitted, "phonemic").text.count(" ") == emitted.count(" ")


def test_anything_typed_converts_line_for_line_and_aligns():
    speller = Speller()
    for typed in noise(TYPED, 400):
        for to, convert in {"nko": to_nko, "latin": to_latin, "ipa": to_ipa}.items():
            converted, pieces = convert(typed), align(typed, to)
            assert converted.count("\n") == typed.count("\n")
            assert converted == unicodedata.normalize("NFC", converted)
            assert "".join(typed[piece.start : piece.end] for piece in pieces) == typed
            assert "".join(piece.target for piece in pieces) == converted == steps(typed, to)[-1].text
        assert Transliteration(speller=speller).convert(typed).count("\n") == typed.count("\n")
        normal = phonemic(typed)
        assert phonemic(normal, spelling="phonemic") == normal

"""Typed text that a program has spoiled is refused with the cause, and sound text never is."""

import pytest

from nko_workbench import UserError, to_latin, to_nko
from nko_workbench.script.garbled import garbled, garbled_lines
from nko_workbench.script.normal import phonemic
from nko_workbench.script.transliteration import Transliteration

SOUND = ["bɔnbɔn", "dɛmɛ", "an bɛ taa", "ɲɔgɔn", "ߒߞߏ ߞߊ߲", "Mɔgɔ", "dɔɔnin", "sabɔ"]


@pytest.mark.parametrize("text", SOUND)
def test_text_saved_as_ansi_is_named(text):
    assert garbled(text) is None
    assert "letters were lost" in garbled(text.encode("cp1252", "replace").decode("cp1252"))


@pytest.mark.parametrize("encoding", ["cp1252", "latin-1", "mac_roman"])
@pytest.mark.parametrize("text", [*SOUND, "Bamakò", "k’a fo"])
def test_text_opened_in_another_encoding_is_named(text, encoding):
    assert "letters were" in garbled(text.encode().decode(encoding, "replace"))


@pytest.mark.parametrize("text", ["#NAME?", "#NOM?", "#VALEUR!", "#REF!", "#N/A", "Err:509"])
def test_a_spreadsheets_error_is_named(text):
    assert "formula" in garbled(text)


@pytest.mark.parametrize(
    "text",
    [
        "I ka kene wa?",
        "I ka kɛnɛ wa?awɔ",
        "mun?? a ko",
        "farati [?]",
        "a bɛ ??? fɔ",
        "Pourquoi pas ?",
        "la vitamine C?",
        "“CAFÉ” ÉTÉ",
        "https://example.org/watch?v=1",
        "ߊ߬ ߞߊ߬ ߘߌ߫؟",
    ],
)
def test_real_questions_and_french_pass(text):
    assert garbled(text) is None


def test_one_slip_in_a_long_file_passes_and_one_lost_word_does_not():
    lines = ["a ka di wa?awo", *["an be taa so"] * 50, "b?nb?n"]
    assert [number for number, _ in garbled_lines(enumerate(lines, 1))] == [52]


@pytest.mark.parametrize(
    "pile", ["a" + "\u0301\u0323" * 50_000, "ߊ" + "\u07eb\u07f2" * 50_000], ids=["Latin", "N'Ko"]
)
@pytest.mark.parametrize("convert", [to_nko, to_latin, phonemic, Transliteration().convert])
def test_a_pile_of_marks_is_refused_at_once(at_once, convert, pile):
    convert("a")  # Loading its tables is not what is timed.
    with at_once():
        assert "combining marks" in garbled(pile)
        with pytest.raises(UserError, match="combining marks"):
            convert(pile)

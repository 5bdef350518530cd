import numpy as np
import pytest

from nko_workbench.agp.hypothesis import recognised_row
from nko_workbench.agp.row import Deployment, Identity, Provenance, Review
from nko_workbench.corpus.checks import UseChecks
from nko_workbench.evidence.posteriors import NKO_ALPHABET, Posteriors
from nko_workbench.evidence.simulation import simulate
from nko_workbench.pipeline.spelling import spell, spell_typed
from nko_workbench.script.normal import phonemic
from nko_workbench.script.written import Speller
from nko_workbench.settings import Settings
from nko_workbench.training.labels import label
from nko_workbench.views.words import tokens

SPELLER = Speller()


def heard(*phrases, start=50.0):
    """A row of clean sound in which the model heard these phrases, two seconds apart."""
    pause = np.repeat(simulate("ߊ").log_probs[:1], 50, axis=0)
    frames = np.concatenate(
        [part for each in phrases for part in (simulate(phonemic(each)).log_probs, pause)]
    )
    identity = Identity(row_id="a", source="a.wav", start=start, end=start + len(frames) * 0.04)
    row = recognised_row(Posteriors(frames, NKO_ALPHABET, 0.04), identity, Provenance(), None)
    clean = Deployment(music_risk=0, overlap_risk=0, evidence={"speech_share": 1})
    return spell(row, None, SPELLER).replace(deployment=clean)


def typed(row, text, source=""):
    return row.replace(final=spell_typed(row, text, SPELLER, source))


def test_latin_keeps_its_capitals_tones_and_punctuation():
    row = typed(heard("awa ko an bɛ taa"), text := "Awa kó : « Án bɛ táa ! »")
    assert (row.final.latin, row.final.text) == (text, phonemic("awa ko an bɛ taa"))
    assert row.final.written == SPELLER.write(text).text
    assert [token for token, word in tokens(row, "latin") if word] == ["Awa", "kó", "Án", "bɛ", "táa"]
    assert row.by_person and row.final.typed.agreement == 1


def test_one_text_takes_both_scripts():
    final = typed(heard("tɛ nana so"), "ߕߍ߫ nana So").final
    assert final.written == SPELLER.write("ߕߍ߫ nana so").text and final.written.startswith("ߕߍ߫ ߣߊ")
    assert final.latin == "tɛ nana So"


@pytest.mark.parametrize("correction", ["muso nana bi", "Muso, nana bi."])
def test_hand_typed_tones_outlast_a_correction_in_latin(correction):
    row = typed(typed(heard("muso nana so"), "ߡߎ߫ߛߏ߬ ߣߊߣߊ߭ ߛߏ߫"), correction)
    assert row.final.written.replace("߸", "").startswith("ߡߎ߫ߛߏ߬ ߣߊߣߊ߭ ߓߌ")
    assert [word.tone_source for word in row.final.words] == ["input", "input", "bambara"]


def test_typed_latin_outlasts_a_correction_in_nko():
    row = typed(heard("awa nana so"), "Áwa nàna so.")
    corrected = " ".join([*row.final.written.split()[:2], "ߓߌ߬"])
    assert typed(row, corrected).final.latin == "Áwa nàna bi"


def test_tags_and_digits_mean_what_they_do_in_a_manifest():
    text = "a ye [cs] 25 san <RIRES> __tres bien__ 10 000"
    final = typed(heard("a ye sito mugan ni duuru san terebiɲɛn ba tan"), text).final
    assert label(final.text) == label(text) and "RIRES" not in final.text
    assert final.latin == text and all(tag in final.written for tag in ("[cs]", "<RIRES>", "__tres bien__"))
    assert [word.latin for word in final.words] == ["a", "ye", "[cs]", "25", "san", "__tres bien__", "10 000"]
    assert final.typed.agreement > 0.8


@pytest.mark.parametrize(
    ("text", "fit"), [("farati", True), ("farati [?]", False), ("<RIRES> farati", False)]
)
def test_a_tagged_text_is_not_fit_for_tts(text, fit):
    row = typed(heard("farati"), text).replace(provenance=Provenance(review=Review(decision="edit")))
    assert UseChecks(Settings.load()).apply(row).deployment.tts is fit


def test_a_word_after_a_pause_is_timed_where_it_is_said():
    words = typed(heard("i ni c", "ɛrɛ"), "i ni ce, hɛrɛ bɛ").final.words
    assert words[2].end < 50.8 and words[3].start == pytest.approx(52.56, abs=0.1)
    assert all(word.start < word.end for word in words)


@pytest.mark.parametrize(
    ("text", "basis"), [("An bɛ taa sugu la.", "alignment"), ("Ji di ne ma joona", None)]
)
def test_a_text_is_fit_for_training_if_it_agrees_with_the_sound(text, basis):
    checked = UseChecks(Settings.load()).apply(typed(heard("an b ta sogo la"), text, "a.eaf")).deployment
    assert checked.training_basis == basis and checked.subtitles

"""The choices for a tapped word, on simulated sound whose doubts are known."""

from nko_workbench.agp.analyser import Analyser
from nko_workbench.agp.hypothesis import alphabet_of
from nko_workbench.demo.choices import Chooser
from nko_workbench.demo.service import with_text
from nko_workbench.prior.glossary import Glossary
from nko_workbench.prior.prior import Prior
from nko_workbench.script.bridge import in_latin
from nko_workbench.script.normal import phonemic
from nko_workbench.settings import Settings
from nko_workbench.views.example import example_row


def chooser_for(row):
    prior = Prior.fit([phonemic("an bɛ taa sugu la"), phonemic("u bɛ taa sugu la")])
    analyser = Analyser(alphabet_of(row), prior, Glossary([], prior), None, Settings.load())
    return Chooser(row.final.words, analyser.analyse(row))


def shown(choices):
    return [(list(choice.words), in_latin(choice.text)) for choice in choices]


def test_the_likeliest_reading_comes_first_and_the_word_itself_never():
    row = example_row()
    assert row.final.latin == "an bɛtaa sugo la jɛnɛ"
    choices = shown(chooser_for(row).likeliest(2))
    assert choices[0] == ([2], "sugu") and len(choices) == 5 and ([2], "sugo") not in choices
    assert shown(chooser_for(row).splits(1))[0] == ([1], "bɛ taa")


def test_a_word_is_found_in_the_sound_after_a_person_has_split_another():
    row = with_text(example_row(), "an bɛ taa sugo la jɛnɛ", Settings.load())
    assert shown(chooser_for(row).likeliest(3))[0] == ([3], "sugu")


def test_a_row_with_no_posteriors_can_still_be_joined_and_split():
    chooser = Chooser(example_row().final.words, None)
    assert chooser.likeliest(2) == []
    assert shown(chooser.joins(2)) == [([1, 2], "bɛtaasugo"), ([2, 3], "sugola")]
    assert shown(chooser.splits(2)) == [([2], "su go"), ([2], "sug o")]

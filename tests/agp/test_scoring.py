import jiwer
from hypothesis import given, settings
from hypothesis import strategies as st

from nko_workbench.scoring import matched, score

texts = st.lists(st.text("ߊߓߟ߲", min_size=1, max_size=4), min_size=1, max_size=6).map(" ".join)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=5))
def test_agrees_with_jiwer(pairs):
    references, hypotheses = map(list, zip(*pairs, strict=True))
    total = score(references, hypotheses)
    assert (total.cer, total.wer) == (jiwer.cer(references, hypotheses), jiwer.wer(references, hypotheses))


def test_a_rate_is_total_edits_over_total_length():
    total = score(["a", "abcdefghi"], ["b", "abcdefghi"])
    assert (total.edits, total.reference_chars, total.cer) == (1, 10, 0.1)


def test_marks_stay_in_their_word_and_direction_marks_are_free():
    total = score(["ߊ߲߬ ߓߍ߫"], ["\u200f\u202bߊ\u07ec\u07f2  ߓߍ\u202c"])
    assert (total.edits, total.word_edits, total.reference_words) == (1, 1, 2)


def test_matched_marks_each_item_of_the_hypothesis():
    assert matched(["a", "b", "c"], ["a", "x", "y", "c"]) == [True, False, False, True]

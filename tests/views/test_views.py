import json
import re
import tomllib

import pytest
from bs4 import BeautifulSoup

from nko_workbench import UserError, to_nko
from nko_workbench.agp.policy import Policy, accept
from nko_workbench.agp.row import SCALARS, Deployment, Review
from nko_workbench.files import packaged
from nko_workbench.messages import Message, code_of
from nko_workbench.pipeline.spelling import spell_typed
from nko_workbench.script.written import Speller
from nko_workbench.views.bridge import Alignment
from nko_workbench.views.example import example_row
from nko_workbench.views.language import Language, language
from nko_workbench.views.rows import row_html
from nko_workbench.views.trace import plain_sentence, trace_text
from nko_workbench.views.words import clock


class Bold(Policy):
    name, states = "bold", ("boundary", "uncertain", "recovery")

    def decide(self, chunk, proposal):
        return accept("why not")


@pytest.fixture(scope="module")
def corrected():
    return example_row(to_nko("an bɛ") + "[| ]" + to_nko("taa sugu la"), plugins=[Bold()])


def parsed(row):
    return BeautifulSoup(row_html(row, language()), "html.parser")


def test_the_sentence_says_what_was_heard_and_what_the_row_is_for(make_row):
    assert plain_sentence(make_row(), language()) == (
        "The machine heard 3 words; it changed nothing, because nothing better was proposed; "
        "the row may be used for search and subtitles."
    )
    assert plain_sentence(make_row("", deployment=Deployment()), language("fr")) == (
        "La machine n’a entendu aucun mot\u00a0; la ligne n’est validée pour aucun usage."
    )


def sentence_with(row, **changes):
    (edit,) = (each for each in row.corrections if each.decision == "accept")
    verdict = edit.replace(**changes, reason_code=code_of(changes["reason"]))
    return plain_sentence(row.replace(corrections=(verdict,)), language())


def test_the_sentence_gives_the_real_reason_and_risk(corrected, governed):
    assert (
        "“bɛtaa” to “bɛ taa”, because the policy “bold” asked for it, with an unknown risk"
        in plain_sentence(corrected, language())
    )
    own = sentence_with(corrected, reason="under my limit", risk=0.59, thresholds={"risk": 0.6})
    assert "because the policy “bold” asked for it, with a 59% risk" in own
    gated = sentence_with(corrected, reason=Message("reason.within_budget", risk=0.59), risk=0.59)
    assert "because that fits the sound and the language better, with a 59% risk" in gated
    safe = sentence_with(corrected, decision="reject", reason="names stay", risk=0.01)
    assert "because the policy “bold” declined to change “bɛtaa” to “bɛ taa” (names stay)" in safe
    risky = sentence_with(
        corrected, decision="reject", reason=Message("reason.too_risky", risk=0.4), risk=0.4
    )
    assert "(the risk of 40% is too high for the budget)" in risky and "policy" not in risky
    assert "a suggestion only" in plain_sentence(governed, language())


def test_heard_and_final_have_their_latin(corrected):
    heard, final = (line.text for line in parsed(corrected).select(".compare .in-latin"))
    assert (heard, final) == ("an bɛtaa sugu la", "an bɛ taa sugu la")


def test_the_french_trace_has_no_code_names(governed):
    text = BeautifulSoup(row_html(governed, language("fr")).partition("<pre")[0], "html.parser").text
    assert "Proposé par les lectures probables" in text
    assert not re.search(r"_|\b(the|boundary|uncertain|recovery|novelty|lexicon)\b", text)


def test_the_terminal_trace_has_text_then_sentence_then_evidence(governed):
    text = trace_text(governed)
    assert text.splitlines()[1:3] == [governed.final.written, governed.final.latin]
    assert (
        text.index("The machine heard") < text.index("abstain") < text.index("n-best") < text.index("commit")
    )
    assert "an bɛ taa sugu la jɛnɛ (2 edits in" in text


def test_both_traces_say_where_each_words_tones_came_from(make_row):
    row = make_row().replace(final=spell_typed(make_row(), "muso zefiruki", Speller()))
    assert [(word.tone_source, word.tones_known) for word in row.final.words] == [
        ("bambara", True),
        ("guessed", False),
    ]
    assert "bambara: muso" in trace_text(row) and "guessed: zefiruki" in trace_text(row)
    assert parsed(row).select(".tones")[1].text == "Tones guessed: zefiruki"


def test_a_file_name_cannot_steer_the_terminal(make_row):
    assert "\x1b" not in trace_text(make_row(source="\x1b[2Jradio.wav", translation="\x1b]0;x"))


def test_the_page_trace_holds_all_the_evidence(governed):
    page = parsed(governed)
    assert page.select_one(".trace > p").text == plain_sentence(governed, language())
    for item, correction in zip(page.select(".proposals li"), governed.corrections, strict=True):
        assert all(part in item.text for part in (correction.after, correction.reason, correction.policy))
    assert len(page.select(".readings li")) == len(governed.asr.n_best) > 1
    assert [band["class"][1] for band in page.select(".band")] == [span.state for span in governed.spans]
    assert len(page.select(".scalar path")) == len(SCALARS)
    assert json.loads(page.pre.text)["spans"] == json.loads(governed.model_dump_json())["spans"]


def test_marks_fall_on_whole_words_in_both_scripts(corrected):
    page = parsed(corrected)
    assert page.select_one(".written").text == corrected.final.written
    assert [each.text for each in page.select(".latin .corrected")] == ["bɛ", "taa"]
    assert [each.text for each in page.select(".written .corrected")] == corrected.final.written.split()[1:3]
    assert [each.text for each in page.select(".phonemic .replaced")] == [to_nko("bɛtaa")]


def test_reviewed_words_are_not_doubtful(governed):
    assert parsed(governed).select(".written .doubtful")
    provenance = governed.provenance.model_copy(update={"review": Review(decision="accept")})
    page = parsed(governed.model_copy(update={"provenance": provenance}))
    assert not page.select(".written span")
    assert "a person has checked the text" in page.text


def test_direction_follows_the_script_and_not_the_first_word(make_row):
    rows = [make_row(f"ORTM {to_nko('bɛ')}"), make_row("plain English")]
    assert [parsed(row).select_one(".written")["dir"] for row in rows] == ["rtl", "ltr"]


def test_an_alignment_has_nko_above_whichever_way_it_went():
    expected = [[("ߓ", "b"), ("ߍ", "ɛ")], [("ߟ", "l"), ("ߊ", "a")]]
    assert Alignment("bɛ la").words() == Alignment("ߓߍ ߟߊ").words() == expected
    assert BeautifulSoup(Alignment("<b>bɛ")._repr_html_(), "html.parser").b is None


def test_clock_carries_over():
    assert [clock(each) for each in (0, 59.96, 3599.99, 3725.04)] == [
        "0:00.0",
        "1:00.0",
        "1:00:00.0",
        "1:02:05.0",
    ]


class TestLanguages:
    def test_french_is_complete(self):
        english, french = (
            tomllib.loads(packaged(f"assets/interface/{code}.toml").read_text(encoding="utf-8"))
            for code in ("en", "fr")
        )
        for name, table in english.items():
            assert isinstance(table, str) or table.keys() == french[name].keys(), name

    def test_a_partial_file_falls_back_on_english(self, tmp_path, corrected):
        (path := tmp_path / "nqo.toml").write_bytes(
            b'\xef\xbb\xbfdirection = "rtl"\r\n[tab]\r\nsearch = "x"\r\n'
        )
        own = Language.load(path)
        assert (own.code, own("name"), own("tab.search"), own("tab.review")) == ("nqo", "nqo", "x", "Review")
        assert to_nko("bɛtaa") in plain_sentence(corrected, own)

    def test_a_key_that_the_page_lacks_is_named_and_passed_over(self, tmp_path, caplog):
        (path := tmp_path / "bm.toml").write_text('[tab]\nserch = "x"\nreview = "y"\n[review]\nscript = "z"')
        assert Language.load(path)("tab.review") == "y"
        assert "tab.serch, review.script" in caplog.text

    @pytest.mark.parametrize(
        ("content", "cause"),
        [
            ("name = x", "not valid TOML.*line 1"),
            ('[sentence]\nfit = "{usages}"', "sentence.fit"),
            ('[sentence]\nfit = "{uses"', "sentence.fit"),
            ('[sentence]\nfit = "{uses:d}"', "sentence.fit"),
            ('direction = "right"', "ltr or rtl"),
        ],
    )
    def test_a_mistake_in_a_file_is_named(self, tmp_path, content, cause):
        (path := tmp_path / "bm.toml").write_text(content)
        with pytest.raises(UserError, match=cause):
            Language.load(path)

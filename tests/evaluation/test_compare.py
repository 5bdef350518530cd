"""`nko compare`, and the worst rows and confusions of `nko evaluate`."""

import json

import jiwer
import numpy as np
import pytest

from nko_workbench.agp.accounting import evaluate
from nko_workbench.errors import UserError
from nko_workbench.evaluation import charts
from nko_workbench.evaluation.comparison import Difference, compare
from nko_workbench.views.example import example_row

SAID = ["an bɛ taa sugu la", "sugu ka jan", "i ni ce", "a taara sugu la"] * 5


def lines(heard, **more):
    """Awa says the first twelve, and Musa the rest."""
    return [
        {
            "audio_filepath": f"{n}.wav",
            "text": said,
            "pred_text": text,
            "speaker": "Awa" if n < 12 else "Musa",
        }
        | more
        for n, (said, text) in enumerate(zip(SAID, heard, strict=True))
    ]


A = [text.replace("sugu", "sogo") for text in SAID]
B = [*SAID[:12], *A[12:-1], "a"]


def test_the_command_gives_jiwers_rates_whatever_the_order_of_the_lines(nko, write_lines):
    a, b = write_lines("a.jsonl", lines(A)), write_lines("elsewhere/b.jsonl", lines(B)[::-1])
    found = json.loads(nko("compare", a, b, "--json").stdout)
    for name, rate in (("cer", jiwer.cer), ("wer", jiwer.wer)):
        assert (found[name]["a"], found[name]["b"]) == pytest.approx((rate(SAID, A), rate(SAID, B)))
        assert found[name]["low"] < found[name]["difference"] < found[name]["high"]
    awa, musa = found["by_speaker"].values()
    assert awa["difference"] == pytest.approx(-jiwer.cer(SAID[:12], A[:12]))
    assert (awa["better"], musa["better"], found["improved_rows"], found["worsened_rows"]) == (
        "b",
        None,
        9,
        1,
    )
    assert (found["most_changed"][0]["b"]["text"], found["most_changed"][0]["change"]) == ("a", 12)
    assert found["confusions"]["letters"][0] == {"said": "u", "heard": "o", "a": 30, "b": 10}
    assert found["confusions"]["words"][0] == {"said": "sugu", "heard": "sogo", "a": 15, "b": 5}
    assert "sugu → sogo" in nko("compare", a, b).stdout
    assert "also an input" in nko("compare", a, b, "-o", b, check=False).stderr


def test_the_interval_is_paired_and_covers_the_truth():
    """Clips differ far more than the systems do, so two separate intervals would overlap."""
    random, covered, found = np.random.default_rng(0), 0, 0
    for _ in range(100):
        hard, length = random.integers(0, 40, 100), np.full(100, 50)
        own = Difference.of(np.column_stack([hard + random.poisson(1, 100), length, hard, length]))
        covered, found = covered + (own.low <= -0.02 <= own.high), found + (own.better == "b")
    assert 88 <= covered < 100 and found == 100


def test_a_few_rows_prove_nothing(write_lines):
    found = compare(write_lines("a", lines(A)[:2]), write_lines("b", lines(B)[:2]))
    assert found.cer.difference < 0 and (found.cer.low, found.cer.better) == (None, None)


def test_what_cannot_be_paired_is_left_out_aloud(write_lines, caplog):
    theirs = lines(B, duration=2)[1:]
    theirs[0]["text"], theirs[1]["duration"] = "another sentence", 9
    found = compare(write_lines("a", lines(A, duration=2)), write_lines("b", theirs))
    assert (found.rows, found.only_in_a, found.only_in_b, found.other_reference) == (17, 2, 1, 1)
    assert found.cer.a == pytest.approx(jiwer.cer(SAID[3:], A[3:]))
    assert "only A has them: 2" in caplog.text and "different references: 1" in caplog.text


def test_other_clips_are_not_paired_by_their_line_numbers(write_lines):
    ours = [{"audio_filepath": f"{n}.wav", "pred_text": "ji"} for n in range(3)]
    theirs = [{"audio_filepath": f"other-{n}.wav", "pred_text": "ji"} for n in range(3)]
    with pytest.raises(UserError, match="no clip in common"):
        compare(write_lines("a/out.jsonl", ours), write_lines("b/out.jsonl", theirs))


def test_lines_with_no_file_are_paired_by_reference_and_not_by_place(write_lines):
    bare = [{"text": text, "pred_text": text} for text in SAID[:4]]
    found = compare(write_lines("a/out.jsonl", bare), write_lines("b/out.jsonl", bare[1:]))
    assert (found.rows, found.changed_rows, found.only_in_a) == (3, 0, 1)


def test_without_references_only_the_texts_are_compared(write_lines):
    found = compare(write_lines("a", lines(A, text=None)), write_lines("b", lines(B, text=None)))
    assert (found.changed_rows, found.cer.difference, found.most_changed[0].distance) == (10, None, 14)
    assert "neither system can be called better" in str(found)
    borrowed = compare(write_lines("a", lines(A)), write_lines("b", lines(B, text=None)))
    assert borrowed.cer.b == pytest.approx(jiwer.cer(SAID, B))


def test_saved_rows_in_nko_meet_a_latin_system_and_agree_with_evaluate(write_lines):
    rows = [example_row(reference="An bɛ taa sogo la Jɛnɛ.")]
    perfect = [
        {
            "audio_filepath": row.identity.source,
            "offset": row.identity.start,
            "text": given,
            "pred_text": given,
        }
        for row in rows
        for given in row.provenance.normalised_forms
    ]
    found = compare(write_lines("b", perfect), rows)
    assert found.cer.rows == 1 and found.cer.b > 0
    assert (found.cer.a, found.cer.b) == (0, pytest.approx(evaluate(rows).latin.cer_after.value))
    assert set(found.by_state) == {row.trajectory.state for row in rows}


def test_the_charts_draw_the_comparison(write_lines):
    found = compare(write_lines("a", lines(A)), write_lines("b", lines(B)))
    for chart, label in (
        (charts.differences(found), "Musa (8)"),
        (charts.changes(found), "a-20"),
        (charts.confusions(found, "words"), "sugu → sogo"),
    ):
        assert label in chart._repr_mimebundle_()["image/svg+xml"]


def test_evaluate_names_the_worst_rows_and_the_confusions(nko, write_lines):
    path = write_lines("b.jsonl", lines(B))
    report = json.loads(nko("evaluate", path, "--json", "--top", 2).stdout)
    assert [(row["row_id"], row["edits"]) for row in report["worst_rows"]] == [("b-20", 14), ("b-14", 2)]
    assert report["confusions"]["words"][0] == {"said": "sugu", "heard": "sogo", "count": 5}
    assert "b-20: edits 14, CER 93.3%" in nko("evaluate", path).stdout

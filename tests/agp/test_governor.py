import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nko_workbench.agp.accounting import evaluate
from nko_workbench.agp.edits import accepted
from nko_workbench.agp.row import Identity, Provenance, read_rows, row_schema
from nko_workbench.errors import UserError
from nko_workbench.evidence.posteriors import NKO_ALPHABET, Posteriors
from nko_workbench.pipeline.decoding import Decoder

SCHEMA = Path(__file__).parents[2] / "docs" / "row.schema.json"
UNTIMED = {"lanes": {"__all__": {"milliseconds"}}}


def test_cer_falls_within_the_budget_on_rows_it_was_not_fitted_on(toy_rows):
    report = evaluate(toy_rows)
    assert report.latin.cer_reduction.low > 0.3
    assert report.regressions.value <= 0.1 and report.latin.regressed_rows.value <= 0.1
    assert report.confidence.auc > 0.9


def test_built_in_policies_leave_stable_and_novel_words_alone(toy_rows, load, say):
    touched = {row.spans[span].state for row in toy_rows for each in row.corrections for span in each.spans}
    assert touched and touched.isdisjoint({"stable", "novelty"})
    row = say(load(), "pakito bɛ m[u|a]lo san bi")
    assert (row.spans[0].state, row.final.latin) == ("novelty", "pakito bɛ malo san bi")


def test_a_row_tells_the_whole_story(load, say):
    row = say(load(), "u bɛ m[u|a]lo[| ]san bi", "U bɛ malo san bi.")
    (edit,) = accepted(row.corrections)
    assert (row.asr.edits, edit.delta, edit.regression, edit.spans) == (2, 2, False, (2,))
    assert edit.evidence["sound"] < 0 < edit.evidence["prior"] and edit.risk <= edit.thresholds["risk"]
    assert row.final.text == row.asr.reference == row.asr.n_best[0].text != row.asr.hypothesis
    assert [word.corrected for word in row.final.words] == [False, False, True, True, False]
    assert "made-up speech" in row.provenance.calibration


def test_the_reference_changes_no_decision(load, say):
    rows = [say(load(), "u bɛ m[u|a]lo san bi", reference) for reference in (None, "u bɛ mulo san bi")]
    assert rows[0].final == rows[1].final
    assert [each.regression for row in rows for each in accepted(row.corrections)] == [None, True]


def test_replay_of_saved_rows_gives_the_same_rows(rows_file, toy_rows, load):
    governor = load()
    for saved, row in zip(read_rows(rows_file), toy_rows[:30], strict=False):
        assert Decoder(governor).decode(saved).model_dump(exclude=UNTIMED) == row.model_dump(exclude=UNTIMED)


def test_another_model_or_language_gets_suggestions_only(load, say, toy_folder):
    for row, why in [
        (say(load(model_id="other"), "u bɛ m[u|a]lo san bi"), "no calibration"),
        (say(load(), "u bɛ m[u|a]lo san bi", language="fra"), "the row is in fra"),
        (say(load(), "pardo pupe pito pele u bɛ m[u|a]lo san bi"), "switch to another language"),
    ]:
        assert row.final.text == row.asr.hypothesis
        assert row.corrections[0].decision == "abstain" and why in row.corrections[0].reason
    with pytest.raises(UserError, match="fitted for another model"):
        load(model_id="other", calibration=toy_folder / "calibration.json")


@settings(derandomize=True, deadline=None, max_examples=40)
@given(frames=st.integers(0, 60), seed=st.integers(0, 1000), sharpness=st.sampled_from([0.1, 3.0, 40.0]))
def test_any_posteriors_give_a_valid_row_with_ordered_times(load, frames, seed, sharpness):
    logits = np.random.default_rng(seed).normal(scale=sharpness, size=(frames, 66)).astype(np.float32)
    logits[:, :2] += 1.5 * sharpness
    heard, identity = (
        Posteriors(logits, NKO_ALPHABET, 0.04),
        Identity(row_id="x", source="x", start=1, end=1.5),
    )
    row = Decoder(load()).decode_posteriors(heard, identity, Provenance(), "a")
    assert " ".join(span.text for span in row.spans) == row.asr.hypothesis == heard.greedy()
    assert " ".join(word.text for word in row.final.words) == row.final.text
    times = [1.0, *(time for word in row.final.words for time in (word.start, word.end)), 1.5]
    assert times == sorted(times) and all(word.start < word.end for word in row.final.words)
    assert type(row).model_validate_json(row.model_dump_json()) == row


def test_posteriors_that_are_not_numbers_are_refused(load):
    heard = Posteriors(np.full((3, 66), np.nan, np.float32), NKO_ALPHABET, 0.04)
    with pytest.raises(UserError, match="not numbers"):
        Decoder(load()).decode_posteriors(heard, Identity(row_id="x", source="x"), Provenance())


def test_rows_follow_the_published_schema(rows_file):
    assert SCHEMA.read_text(encoding="utf-8") == row_schema(), "write row_schema() to docs/row.schema.json"
    validator = jsonschema.Draft202012Validator(json.loads(row_schema()))
    records = [json.loads(line) for line in rows_file.read_text(encoding="utf-8").splitlines()[:10]]
    assert all(map(validator.is_valid, records))
    assert not validator.is_valid({**records[0], "trajectory": {"state": "calm"}})


def test_a_row_of_format_1_still_replays(load):
    (row,) = read_rows(Path(__file__).with_name("row-format-1.jsonl"))
    assert Decoder(load()).decode(row).final.latin == row.final.latin == "u bɛ malo san bi"


def test_agp_loads_without_torch():
    modules = (
        "nko_workbench.agp.replay, nko_workbench.views.accounting, nko_workbench.agp.calibration.fitting"
    )
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; assert 'torch' not in sys.modules"], check=True
    )

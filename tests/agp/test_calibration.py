import logging

import numpy as np
import pytest
from scipy.special import bdtr
from sklearn.metrics import roc_auc_score

from nko_workbench.agp.accounting import ConfidenceQuality, evaluate, is_development
from nko_workbench.agp.calibration.calibration import (
    Calibration,
    Point,
    binomial_tail,
    certified_point,
    plain_point,
)
from nko_workbench.agp.row import read_rows, write_rows
from nko_workbench.audio.reading import file_hash
from nko_workbench.errors import UserError
from nko_workbench.files import packaged
from nko_workbench.manifests import read_manifest
from nko_workbench.pipeline.decoding import Decoder
from nko_workbench.training.catalogue import data_set


def point(threshold, edits, regressions, rows=None, regressed_rows=None):
    return Point(
        threshold=threshold,
        edits=edits,
        regressions=regressions,
        expected_regressions=edits * threshold / 2,
        rows=rows or edits,
        regressed_rows=regressions if regressed_rows is None else regressed_rows,
        saved=edits - 2 * regressions,
    )


def changed(rows, **provenance):
    return [
        row.model_copy(update={"provenance": row.provenance.model_copy(update=provenance)}) for row in rows
    ]


def chosen_thresholds(choose, proposals, optimism=1.0):
    """An edit of risk r regresses with chance r * optimism, so a threshold t has a true rate of half that."""
    random, thresholds, chosen = np.random.default_rng(0), np.arange(0.02, 0.4, 0.02), []
    for _ in range(150):
        risks = random.uniform(0, 0.4, proposals)
        worse = random.random(proposals) < risks * optimism
        curve = [point(t, int((risks <= t).sum()), int(worse[risks <= t].sum())) for t in thresholds]
        chosen.append(best.threshold if (best := choose(curve, 0.1)) else 0.0)
    return np.array(chosen)


def test_the_bound_holds_even_if_the_risks_are_too_low():
    assert np.mean(chosen_thresholds(certified_point, 400) > 0) > 0.5
    for optimism in (1, 2):
        assert np.mean(chosen_thresholds(certified_point, 400, optimism) * optimism / 2 > 0.1001) <= 0.1


def test_the_plain_threshold_is_steady_on_a_few_dozen_edits():
    chosen = chosen_thresholds(plain_point, 70)
    assert np.mean((chosen > 0.07) & (chosen < 0.2001)) > 0.9


def test_counts_overrule_the_risks_in_a_plain_threshold():
    assert plain_point([point(0.05, 20, 3)], 0.1)
    assert not plain_point([point(0.05, 20, 6)], 0.1)
    assert not plain_point([point(0.05, 2000, 205)], 0.1)


def test_the_budget_must_hold_by_row_as_well():
    assert certified_point([point(0.1, 1000, 30, rows=200, regressed_rows=5)], 0.1)
    assert not certified_point([point(0.1, 1000, 30, rows=200, regressed_rows=25)], 0.1)


def test_a_margin_tightens_the_threshold():
    curve = point(0.05, 400, 8), point(0.2, 900, 63)
    assert [Calibration(curve=curve, margin=margin).point(0.1).threshold for margin in (1, 0.5)] == [
        0.2,
        0.05,
    ]


def test_too_few_rows_are_said_to_be_too_few(run, toy_rows, toy_folder, load, say, tmp_path, caplog):
    write_rows(toy_rows[:22] * 10, few := tmp_path / "few.jsonl")
    with caplog.at_level(logging.INFO):
        run("calibrate", few, "--risk", "0.1", "--model", toy_folder, "-o", output := tmp_path / "gate.json")
    assert "too few rows" in caplog.text and "of 22" in caplog.text
    row = say(load(calibration=output), "u bɛ m[u|a]lo san bi")
    assert row.final.text == row.asr.hypothesis and "too few rows" in row.corrections[0].reason


def test_own_rows_calibrate_but_never_count_for_release(run, rows_file, toy_folder, tmp_path):
    gate, again, model = tmp_path / "gate.json", tmp_path / "again.jsonl", ("--model", toy_folder)
    run("calibrate", rows_file, "--risk", "20%", *model, "-o", gate)
    run("govern", rows_file, "--calibration", gate, *model, "-o", again)
    report = evaluate(read_rows(again))
    assert report.risk_budget == 0.2 and report.states["total"].accepted > 30
    assert not report.release.go and "the gate was fitted on them" in report.release.reasons[-1]


@pytest.mark.parametrize("text", ["", "{}", '{"format": 2, "prior_id": "x"}', "[1]"])
def test_a_file_that_is_no_calibration_is_refused(load, tmp_path, text):
    (path := tmp_path / "gate.json").write_text(text)
    with pytest.raises(UserError, match="is not a calibration"):
        load(calibration=path)


@pytest.mark.parametrize("risk", ["10", "0", "some"])
def test_a_risk_must_be_a_share(load, risk):
    with pytest.raises(UserError, match="between 0 and 1"):
        load(risk=risk)


def test_the_table_adds_up(toy_rows):
    report = evaluate(toy_rows)
    total = report.states["total"]
    assert total.proposed == total.accepted + total.rejected + total.abstained
    assert (
        total.accepted == total.improvements + total.neutral + total.regressions == report.rules["AGP"].edits
    )
    assert total.edits_before == sum(row.asr.edits for row in toy_rows) == report.phonemic.cer_before.count
    assert total.reference_chars == sum(row.asr.reference_chars for row in toy_rows)
    assert total.edits_after == report.phonemic.cer_after.count
    assert report.rules["oracle"].cer <= report.rules["AGP"].cer == report.latin.cer_after.value
    assert report.rules["no correction"].cer == report.latin.cer_before.value


def test_known_counts(load, say):
    slip, governor = "u bɛ m[u|a]lo san bi", load()
    references = ["u bɛ malo san bi", "u bɛ mulo san bi", "u bɛ milo san bi", None]
    report = evaluate(say(governor, slip, reference) for reference in references)
    total = report.states["total"]
    assert (total.accepted, total.improvements, total.regressions, total.neutral) == (4, 1, 1, 1)
    assert (report.latin.cer_before.count, report.latin.cer_before.out_of) == (2, 48)
    assert report.regressions.value == report.latin.regressed_rows.value == 1 / 3


A_DEVELOPMENT_RECORDING = (
    packaged("assets/development.txt").read_text(encoding="utf-8").split()[-1] + "0" * 52
)


def test_the_development_sets_are_known_by_their_sound(shared_data):
    for name in ("bambara_words", "swahili_radio", "librispeech_test_other", "twi"):
        clips = read_manifest(data_set(name).file(shared_data))
        assert {is_development(file_hash(clip.path)) for clip in clips} == {data_set(name).tuning}


def test_the_release_gate(toy_rows):
    assert evaluate(toy_rows).release.go
    for rows, said in [
        (changed(toy_rows, synthetic=True), "synthetic speech"),
        (changed(toy_rows, audio_hash=A_DEVELOPMENT_RECORDING), "tuned on them"),
        (toy_rows[:20], "it takes 100"),
        ([row.model_copy(update={"corrections": ()}) for row in toy_rows], "no edit"),
    ]:
        release = evaluate(rows).release
        assert not release.go and said in " ".join(release.reasons)


def test_harmful_edits_are_a_no_go(toy_rows, load):
    governor = load()
    truths = [row.asr.model_copy(update={"reference": row.asr.hypothesis}) for row in toy_rows[:30]]
    harmed = [
        Decoder(governor).decode(row.model_copy(update={"asr": asr}))
        for row, asr in zip(toy_rows, truths, strict=False)
    ]
    release = evaluate(harmed + toy_rows[30:]).release
    assert not release.go and "of edits are regressions" in release.reasons[0]


def test_auc_counts_ties_as_half():
    random = np.random.default_rng(0)
    confidence = random.random(300).round(1)
    right = random.random(300) < confidence
    assert ConfidenceQuality.of(confidence, right).auc == pytest.approx(roc_auc_score(right, confidence))
    assert ConfidenceQuality.of([0.9] * 4, [True, True, False, False]).calibration_error == pytest.approx(0.4)


@pytest.mark.parametrize(
    "given", [(0, 0, 0.1), (0, 22, 0.1), (3, 3, 0.5), (7, 90, 0.05), (4900, 50_000, 0.1)]
)
def test_the_binomial_tail_is_scipys(given):
    assert binomial_tail(*given) == pytest.approx(bdtr(*given))

"""The starter's own prior and gate, on the slips of real speech."""

from dataclasses import replace

import numpy as np

from nko_workbench.agp.row import Identity, Provenance
from nko_workbench.evidence.simulation import simulate
from nko_workbench.manifests import read_manifest
from nko_workbench.script.normal import phonemic


def decoded(workbench, posteriors):
    return workbench.decoder.decode_posteriors(posteriors, Identity(row_id="x", source=""), Provenance())


def test_a_long_pause_is_a_word_break(workbench):
    first, second = (simulate(phonemic(word)) for word in ("muso", "kɔrɔba"))

    def with_pause(seconds):
        silence = np.full((round(seconds / first.frame_seconds), first.log_probs.shape[1]), -20, np.float32)
        silence[:, first.alphabet.blank] = 0
        frames = np.concatenate([first.log_probs, silence, second.log_probs])
        return decoded(workbench, replace(first, log_probs=frames)).final.latin

    assert (with_pause(0.1), with_pause(1.8)) == ("musokɔrɔba", "muso kɔrɔba")


def test_a_clear_fragment_beside_a_doubtful_break_is_no_novelty(workbench):
    def row(gap):
        return decoded(workbench, simulate(f"{phonemic('an bɛ taa karamɔ')}{gap}{phonemic('gɔ ka so')}"))

    assert "novelty" in [span.state for span in row(" ").spans]
    assert row("[ |]").final.latin == "an bɛ taa karamɔgɔ ka so"


def test_a_long_run_of_doubtful_words_is_corrected(workbench, shared_data):
    (row,) = workbench.transcribe(read_manifest(shared_data / "manding/griot/manifest.jsonl"))
    assert row.asr.other_language < 0.2
    assert max(len(each.spans) for each in row.corrections if each.decision == "accept") > 4


def test_another_language_is_flagged_and_not_edited(workbench, shared_data):
    clips = read_manifest(shared_data / "african/swahili_radio/manifest.jsonl")[:10]
    rows = workbench.transcribe([replace(clip, language=None) for clip in clips])
    flagged = [row for row in rows if row.deployment.evidence["code_switch_risk"] > 0.5]
    assert len(flagged) >= 8
    assert all(row.final.text == row.asr.hypothesis and not row.deployment.subtitles for row in flagged)

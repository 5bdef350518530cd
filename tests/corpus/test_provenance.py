"""The provenance score, and the gates that use it."""

import pytest
from corpus_kit import make_row

from nko_workbench.agp.row import Review, Typed
from nko_workbench.corpus.checks import UseChecks
from nko_workbench.corpus.hooks import hookimpl
from nko_workbench.corpus.rules import DeploymentGate
from nko_workbench.settings import Settings


def checked(least=0, plugins=(), review=None, typed=None, audio_hash="abc", reference=None, **measured):
    row = make_row(**measured)
    row = row.replace(
        asr=row.asr.replace(reference=reference),
        provenance=row.provenance.replace(audio_hash=audio_hash, review=review and Review(decision=review)),
        final=row.final.replace(typed=typed),
    )
    return UseChecks(Settings.load().override({"gates.min_provenance_score": least}), plugins).apply(row)


@pytest.mark.parametrize(
    ("evidence", "score"),
    [
        ({}, 0.8),
        ({"reference": "ߞߏ"}, 0.8),
        ({"consensus": 1}, 0.9),
        ({"consensus": 0.2}, 0.5),
        ({"music_risk": 1}, 0.4),
        ({"overlap_risk": 0.5, "speech_share": 0.5}, 0.3),
        ({"latin": "bala bala bala bala"}, 0),
        ({"audio_hash": None}, 0.4),
        ({"typed": Typed(text="ji", agreement=0.7)}, 0.7),
        ({"review": "accept"}, 1),
        ({"review": "exclude"}, 0),
    ],
)
def test_the_score_follows_the_evidence(evidence, score):
    assert checked(**evidence).provenance.score == score


def test_a_threshold_bars_weak_rows_from_training_until_they_are_reviewed():
    assert checked(0.9, consensus=1).deployment.training
    weak = checked(0.95, consensus=1).deployment
    assert weak.subtitles and not weak.tts
    assert weak.reasons_against("training") == ["not reviewed, and the provenance score is low"]
    assert checked(0.95, review="accept", speech_share=0.8).deployment.training


def test_a_plugins_gate_sees_the_score():
    class Strict:
        @hookimpl
        def register_deployment_gates(self, register):
            register(
                DeploymentGate("strict", "search", lambda row, _: ["weak"] * (row.provenance.score < 0.85))
            )

    assert [checked(plugins=[Strict()], consensus=each).deployment.search for each in (0.5, 1)] == [
        False,
        True,
    ]

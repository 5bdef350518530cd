import pytest
from corpus_kit import make_row

from nko_workbench.agp.hooks import hookimpl
from nko_workbench.agp.row import Deployment, Review, Scene
from nko_workbench.corpus.checks import UseChecks
from nko_workbench.corpus.ingest.examination import with_consensus
from nko_workbench.corpus.rules import USES, DeploymentGate
from nko_workbench.errors import UserError
from nko_workbench.settings import Settings

EVERY_USE = set(USES)


def scene(quality):
    return Scene(kind="a crowd", speaking="nobody", quality=quality, model="any")


def with_review(row):
    return row.replace(provenance=row.provenance.replace(review=Review(decision="accept")))


def decided(row, *plugins, **thresholds):
    settings = Settings.load().override({f"gates.{key}": value for key, value in thresholds.items()})
    deployment = UseChecks(settings, plugins).apply(row).deployment
    fit = {use for use in USES if getattr(deployment, use)}
    assert {reason.split(":")[0] for reason in deployment.exclusion_reasons} == EVERY_USE - fit
    return fit, "; ".join(deployment.exclusion_reasons), deployment


@pytest.mark.parametrize(
    ("changes", "uses", "reason"),
    [
        ({}, "search subtitles training tts", ""),
        ({"latin": ""}, "", "no text"),
        ({"consensus": 0.7}, "search subtitles", "disagree"),
        ({"latin": "ji"}, "search subtitles", "too short"),
        ({"music_risk": 0.9, "speech_share": 0.7}, "search", "music with no clear speech"),
        ({"speech_share": 0.4}, "search", "noise with no clear speech"),
        ({"music_risk": 0.9}, "search subtitles", "speech over music"),
        ({"noise_risk": 0.9}, "search subtitles training", "tts: noise"),
        ({"clipping_risk": 0.9}, "search subtitles training", "tts: clipping"),
        ({"overlap_risk": 0.9}, "search subtitles", "overlapping voices"),
        ({"second_voice": 0.4}, "search subtitles", "more than one speaker"),
        ({"overlap_risk": None}, "search subtitles training", "overlap was not measured"),
        ({"latin": "a ko kala kala kala kala kala"}, "search", "repetition"),
        ({"latin": "a bɛ taa dɔɔnin dɔɔnin"}, "search subtitles training tts", ""),
        ({"end": 0.2}, "search", "too many letters"),
        ({"end": 14}, "search", "too few letters"),
        (
            {"latin": "a ko ze se pa ma", "novel": ["ze", "se", "pa", "ma"]},
            "search subtitles",
            "code-switching",
        ),
        ({"latin": "a ko madu kulibali", "novel": ["madu", "kulibali"]}, "search subtitles training tts", ""),
        ({"scene": scene(2)}, "search subtitles", "dialogue quality"),
        ({"scene": scene(3)}, "search subtitles training tts", ""),
        ({"duplicate_of": "b"}, "subtitles", "duplicate"),
    ],
)
def test_each_fault_closes_its_own_gates(changes, uses, reason):
    fit, reasons, _ = decided(make_row(**{"consensus": 1.0} | changes))
    assert fit == set(uses.split())
    assert reason in reasons


def test_agreement_on_a_doubtful_row_does_not_count():
    row = make_row(consensus=1)
    fit, reasons, _ = decided(row.replace(asr=row.asr.replace(confidence=0.5)))
    assert "training" not in fit and "too doubtful" in reasons


def test_speech_in_another_language_is_held_and_gets_no_subtitles():
    row = make_row(consensus=1)
    _, reasons, deployment = decided(row.replace(asr=row.asr.replace(other_language=0.9)))
    assert (deployment.stage, deployment.subtitles, deployment.training) == ("held", False, False)
    assert deployment.evidence["code_switch_risk"] == 0.9 and "another language" in reasons


def test_training_needs_a_review_or_consensus_and_says_which():
    assert decided(make_row())[0] == {"search", "subtitles"}
    assert decided(make_row(consensus=1))[2].training_basis == "consensus"
    assert decided(with_review(make_row()))[2].training_basis == "review"


def test_unmeasured_sound_opens_only_search():
    fit, reasons, _ = decided(make_row().model_copy(update={"deployment": Deployment()}))
    assert fit == {"search"}
    assert "not measured" in reasons


def test_a_review_settles_the_text_but_not_the_sound():
    def accepted(**changes):
        return decided(with_review(make_row(**changes)))[0]

    assert accepted(latin="ayi ayi ayi ayi ayi") == EVERY_USE
    assert accepted(overlap_risk=0.9) == EVERY_USE - {"tts"}
    assert accepted(music_risk=1, speech_share=0.4) == {"search", "subtitles"}


def test_thresholds_come_from_the_settings():
    assert "training" in decided(make_row(consensus=0.7), min_consensus=0.6)[0]


def test_consensus_is_between_bridged_texts():
    assert with_consensus(make_row(), "Jí sumana, bi!").deployment.evidence["consensus"] == 1
    assert with_consensus(make_row(), "").deployment.evidence["consensus"] == 0


def test_a_second_recogniser_cannot_vouch_for_its_own_edit():
    row = make_row()
    heard = row.asr.model_copy(
        update={"hypothesis": make_row("si kumana").final.text, "second_opinion": "ji sumana bi"}
    )
    assert "training" not in decided(with_consensus(row.model_copy(update={"asr": heard}), "ji sumana bi"))[0]


def test_french_from_the_second_recogniser_holds_a_row():
    assert decided(with_consensus(make_row(), "ji sumana, mais c'est pas très froid"))[2].stage == "held"


class Plugin:
    def __init__(self, objections, use="subtitles"):
        self.gate = DeploymentGate("mine", use, objections)

    @hookimpl
    def register_deployment_gates(self, register):
        register(self.gate)


def test_a_plugin_adds_a_reason_but_sees_no_reference_and_changes_no_evidence():
    def meddle(row, settings):
        row.deployment.evidence["noise_risk"] = 1
        return [f"the reference is {row.asr.reference}"]

    row = make_row()
    row = row.model_copy(update={"asr": row.asr.model_copy(update={"reference": "ߖߌ"})})
    _, reasons, deployment = decided(row, Plugin(meddle))
    assert "subtitles: the reference is None" in reasons
    assert deployment.evidence["noise_risk"] == 0


def test_a_gate_that_raises_stays_shut():
    fit, reasons, _ = decided(make_row(), Plugin(lambda row, settings: 1 / 0))
    assert "subtitles" not in fit
    assert "mine failed (ZeroDivisionError" in reasons


def test_a_gate_for_an_unknown_use_is_refused():
    with pytest.raises(UserError, match="subtitles"):
        decided(make_row(), Plugin(list, use="captions"))

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nko_workbench.acoustic.config import read_model_config
from nko_workbench.experiments.compositional import word_errors
from nko_workbench.experiments.harness.profile import read_profile
from nko_workbench.experiments.harness.sounds import for_the_bridge, phonemes, scored
from nko_workbench.experiments.harness.speech import without_some_words
from nko_workbench.experiments.harness.statistics import Claim, Measure
from nko_workbench.experiments.harness.study import Study
from nko_workbench.files import packaged
from nko_workbench.messages import restored
from nko_workbench.splits import random_split
from nko_workbench.training.labels import label


def measure(edits, lengths=40):
    """`edits` has a line for each row and a column for each seed."""
    rows, seeds = np.indices(np.shape(edits))
    lengths = np.broadcast_to(np.reshape(lengths, (-1, 1)), rows.shape)
    columns = {"row_id": rows, "seed": seeds, "phoneme_edits": np.array(edits), "phonemes": lengths}
    return Measure.of(pd.DataFrame({name: values.ravel() for name, values in columns.items()}))


def verdict(difference):
    return Claim("", "", difference, "below").verdict


def test_a_rate_is_total_edits_over_total_length():
    assert measure([[1], [0]], lengths=[1, 99]).value == 1


def test_pairing_finds_a_small_steady_gain_among_unequal_rows():
    old = np.random.default_rng(0).integers(1, 30, (60, 1)).repeat(3, axis=1)
    before, after = measure(old), measure(old - 1)
    assert after.interval[1] > before.interval[0]
    assert (after - before).interval == pytest.approx((-2.5, -2.5))
    assert (verdict(after - before), verdict(before - after), verdict(before - before)) == (
        "supported",
        "contradicted",
        "undecided",
    )


def test_a_gain_that_one_seed_makes_is_undecided():
    old = np.full((500, 3), 10)
    assert verdict(measure(old - [3, 0, 0]) - measure(old)) == "undecided"


def test_with_no_real_difference_a_claim_is_settled_at_most_one_time_in_twenty():
    chance = np.random.default_rng(0)

    def arm(hardness):
        return measure(chance.poisson(hardness * chance.normal(1, 0.05, 3)))

    verdicts = [verdict(arm(rows) - arm(rows)) for rows in chance.uniform(1, 15, (200, 50, 1))]
    assert verdicts.count("undecided") >= 190


def test_measures_on_other_rows_cannot_be_paired_and_empty_ones_settle_nothing():
    with pytest.raises(ValueError, match="same rows"):
        measure([[1], [2]]) - measure([[1], [2], [3]])
    sparse = measure([[1], [0], [0]], lengths=[5, 0, 0])
    assert (str(sparse), verdict(sparse - 50)) == ("20.00 (too few rows)", "undecided")


@pytest.mark.parametrize(
    ("text", "language", "count"),
    [("chama cha nyumba", "swh", 12), ("shule ya ng'ombe", "swh", 12), ("mɔgɔ b'a dɔn", "bam", 10)],
)
def test_both_scripts_have_the_same_phonemes(text, language, count):
    latin, nko = label(text, language, "latin"), label(for_the_bridge(text, language))
    assert latin == text
    assert phonemes(latin, language, "latin") == phonemes(nko, language, "nko")
    assert len(phonemes(nko, language, "nko")) == count


def test_a_wrong_digraph_is_two_letters_but_one_phoneme():
    row = scored([("one", "chama", "kama")], "swh", "latin").iloc[0]
    assert (row.edits, row.characters, row.phoneme_edits, row.phonemes) == (2, 5, 1, 4)


@pytest.mark.parametrize("heard", ["ߓ߲ߊ", "߲ߓߊ", "ߓ߯ߊ", "ߓ߭ߊ"])
def test_a_stray_mark_costs_what_a_stray_latin_letter_does(heard):
    assert scored([("one", "ߓߊ", heard)], "bam", "nko").phoneme_edits[0] == 1
    assert scored([("one", "ba", "bna")], "bam", "latin").phoneme_edits[0] == 1


@pytest.mark.parametrize(("count", "total", "interval"), [(1, 45, (0.06, 11.8)), (0, 17, (0, 19.5))])
def test_rare_events_get_the_exact_interval(count, total, interval):
    assert Measure.of_events(count, total).interval == pytest.approx(interval, abs=0.1)
    assert Claim("", "", Measure.of_events(0, 0) - 10, "below").verdict == "undecided"


def test_a_share_has_a_possible_interval_and_only_errors_can_pass_a_hundred():
    rare, common = measure([[1, 0, 12]] * 9), measure([[39, 40, 28]] * 9)
    assert rare.interval[0] == 0 and (rare - 10).interval[0] == -10
    assert common.as_share().interval[1] == 100 < common.interval[1]


def test_every_edit_goes_to_one_word():
    assert word_errors("muso bɛ na", "musulu bɛna") == [("muso", 3, 5), ("bɛ", 1, 3), ("na", 0, 2)]


def test_the_full_profile_is_the_source_recipe():
    profile = read_profile("full")
    speech, training = profile.speech, profile.training
    parts = random_split(range(290_596), speech.validation_share, speech.test_share, speech.seed)
    assert [len(part) for part in parts] == [232_476, 29_060, 29_060] and len(set().union(*parts)) == 290_596
    assert (training.learning_rates, training.batch_clips, training.seeds[0]) == ([3e-4], 32, 42)
    assert (training.model.encoder.name, training.model.head.stride) == ("openai/whisper-large-v3", 4)


def test_other_training_speech_brings_its_own_language(tmp_path):
    mine = str(packaged("assets/example.jsonl"))
    for study in (
        Study("local", tmp_path, tmp_path, {"train": [mine]}),
        Study("local", Path(mine), tmp_path),
    ):
        speech = study.profile.speech
        assert (speech.train, speech.language, speech.language_name, speech.tests) == (
            [mine],
            "bam",
            "Bambara",
            {},
        )
    assert Study("local", tmp_path, tmp_path, {"tests": {"mine": mine}}).profile.domain.test == "held out"


def test_withholding_drops_whole_words_and_no_more_than_its_share():
    texts = [f"common word{number % 20}" for number in range(100)]
    kept = [text for text, keep in zip(texts, without_some_words(texts, 0.25, seed=3), strict=True) if keep]
    assert len(kept) == 75 and len(set(kept)) == 15


@pytest.mark.parametrize(("name", "title"), [("starter", "Tuned Whisper"), ("accurate", "Tuned w2v-BERT")])
def test_a_shipped_models_error_rate_is_the_papers_wherever_it_stands(name, title):
    clone, folder = packaged("paper").parent, packaged(f"assets/{name}")
    measured = pd.read_csv(clone / "paper/results/tables/encoders-errors.csv", index_col="Model").CER[title]
    config, figure = read_model_config(folder / "config.json"), f"{measured:.1f}%"
    assert config.summary.startswith(figure)
    assert restored(config.summary, config.summary_code).arguments["cer"] == round(measured / 100, 3)
    assert config.summary in (folder / "README.md").read_text("utf-8")
    for page in ("README.md", "docs/agp.md"):
        assert re.search(rf"(?m)^\| `{name}`.*?\| {figure} \|", (clone / page).read_text("utf-8"))

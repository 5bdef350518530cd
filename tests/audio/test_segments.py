from itertools import pairwise

import numpy as np
import pytest

from nko_workbench.audio.reading import SAMPLE_RATE, read_audio
from nko_workbench.audio.segments import cut_at_pauses, speech_within
from nko_workbench.files import packaged
from nko_workbench.settings import Settings

SETTINGS = Settings.load()


@pytest.fixture(scope="module")
def phrase():
    return next(cut_at_pauses([read_audio(packaged("assets/example.opus"))], SETTINGS)).samples


def times(samples, block_seconds=30):
    step = round(block_seconds * SAMPLE_RATE)
    blocks = [samples[start : start + step] for start in range(0, len(samples), step)]
    return [(segment.start, segment.end) for segment in cut_at_pauses(blocks, SETTINGS)]


@pytest.mark.parametrize("level", [0, 1e-4, 0.2])
def test_silence_and_hiss_hold_no_speech(level):
    noise = np.random.default_rng(0).normal(0, level, 40 * SAMPLE_RATE).astype(np.float32)
    assert times(noise) == []
    assert speech_within(noise[:16], SETTINGS) is None


@pytest.mark.parametrize(("gain", "block_seconds"), [(1, 30), (1, 3.3), (0.002, 30), (20, 30)])
def test_each_phrase_is_found_whole_at_any_level_and_block_size(phrase, gain, block_seconds):
    turn = np.pad(phrase, (2 * SAMPLE_RATE, 0))
    ends = np.arange(1, 10) * len(turn) / SAMPLE_RATE
    expected = np.stack([ends - len(phrase) / SAMPLE_RATE, ends], axis=1)
    assert np.array(times(np.clip(np.tile(turn, 9) * gain, -1, 1), block_seconds)) == pytest.approx(
        expected, abs=0.4
    )


def test_unbroken_speech_is_cut_short_with_nothing_lost(phrase):
    speech = np.tile(phrase[SAMPLE_RATE // 5 : -SAMPLE_RATE // 4], 40)
    found = times(speech)
    assert max(end - start for start, end in found) <= 15.01
    assert all(before[1] <= after[0] for before, after in pairwise(found))
    assert sum(end - start for start, end in found) > 0.99 * len(speech) / SAMPLE_RATE

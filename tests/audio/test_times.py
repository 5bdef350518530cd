from dataclasses import replace

import numpy as np
import pytest

from nko_workbench.agp.row import Identity, Provenance
from nko_workbench.evidence.simulation import simulate


def word_times(workbench, posteriors, seconds):
    identity = Identity(row_id="a", source="a.wav", start=10, end=10 + seconds)
    row = workbench.decoder.decode_posteriors(posteriors, identity, Provenance())
    return [time for span in row.spans for time in (span.start, span.end)]


@pytest.mark.parametrize("padding_frames", [0, 5])
def test_the_silence_that_an_encoder_adds_moves_no_word(workbench, padding_frames):
    heard = simulate("ߊ ߓߍ ߛߎߜߎ ߟߊ")
    blank = heard.log_probs[heard.log_probs[:, heard.alphabet.blank].argmax()]
    padded = replace(heard, log_probs=np.vstack([heard.log_probs, *[blank] * padding_frames]))
    best = heard.log_probs.argmax(axis=1)
    last_break = np.flatnonzero(best == heard.alphabet.symbols.index(" "))[-1]
    last_word = last_break + 1 + np.flatnonzero(best[last_break + 1 :] != heard.alphabet.blank)[0]
    times = word_times(workbench, padded, len(best) * heard.frame_seconds)
    assert times[-2] == pytest.approx(10 + last_word * heard.frame_seconds)


@pytest.mark.parametrize("seconds", [0.001, 0.5])
def test_words_written_in_that_silence_stay_inside_the_row(workbench, seconds):
    times = word_times(workbench, simulate("ߊ ߓߍ ߛߎߜߎ ߟߊ"), seconds)
    assert times[0] >= 10 and times[-1] <= 10 + seconds
    assert times == sorted(times)
    assert all(start < end for start, end in zip(times[::2], times[1::2], strict=True))

import random

import numpy as np
import pytest

from nko_workbench import to_nko
from nko_workbench.evidence.posteriors import NKO_ALPHABET, Posteriors
from nko_workbench.recipes.splicing import SplicedVoice, mark

LEVELS = {"b": 1.0, "a": 1.2, "l": 1.4, "i": 1.6}


def recording(heard, written):
    """Each sound is 100 ms at a level of its own, on a carrier so that every piece has a loudness."""
    samples = np.pad(np.repeat([LEVELS[sound] for sound in heard], 1600), 4800)
    frames = np.zeros(len(samples) // 320, int)
    frames[17 : 17 + 5 * len(heard) : 5] = [NKO_ALPHABET.symbols.index(letter) for letter in to_nko(heard)]
    posteriors = Posteriors(np.eye(66, dtype=np.float32)[frames], NKO_ALPHABET, 0.02)
    return mark((samples * (-1) ** np.arange(len(samples))).astype(np.float32), posteriors, to_nko(written))


def test_a_new_word_is_cut_from_others():
    voice = SplicedVoice([recording("bala", "bala"), recording("lali", "lali")])
    speech = np.abs(voice.say(to_nko("bali"), random.Random(0)))
    assert speech[1680 + 1600 * np.arange(4)] == pytest.approx([LEVELS[sound] for sound in "bali"], rel=0.12)
    assert voice.say(to_nko("bila"), random.Random(0)) is None


def test_a_sound_that_the_text_denies_is_not_used():
    marked = recording("bali", "bala")
    assert marked.mismatch == 0.25
    assert SplicedVoice([marked]).say(to_nko("bali"), random.Random(0)) is None

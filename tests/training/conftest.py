import random

import pytest

from nko_workbench.recipes.synthesis import Prompts, synthesise
from nko_workbench.recipes.voices import Espeak

SENTENCES = [
    "an bɛ taa so",
    "i bɛ ji min",
    "den bɛ dumuni kɛ",
    "muso bɛ baara la",
    "cɛ ma na bi",
    "u bɛ taa so",
]


@pytest.fixture(scope="session")
def spoken(tmp_path_factory):
    """A manifest of 40 short phrases in eSpeak's voices."""
    prompts = Prompts(random.Random(0).choices(SENTENCES, k=40))
    return synthesise(Espeak(held_out=False), [prompts], 40, tmp_path_factory.mktemp("speech") / "espeak", 0)

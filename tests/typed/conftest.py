import random
from typing import NamedTuple

import numpy as np
import pytest
from pympi import Elan

from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio
from nko_workbench.recipes.pronunciation import pronounce
from nko_workbench.recipes.voices import Espeak
from nko_workbench.script.normal import plain_latin

SENTENCES = [
    "An bɛ taa sugu la bi.",
    "Dénmisɛnw bɛ kalan kɛ.",
    "Muso bɛ baara la wa ?",
    "Ji di ne ma joona !",
    "Cɛkɔrɔba ma na kunun.",
    "U bɛ dumuni kɛ so kɔnɔ.",
    "Misi fila bɛ foro kɔnɔ.",
    "Sanji nana su fɛ.",
]


class Said(NamedTuple):
    start: int
    end: int
    text: str


@pytest.fixture(scope="session")
def voiced():
    """Three takes of each sentence in eSpeak's voices, with the sentences as a person would type them."""
    voice, chance = Espeak(held_out=False), random.Random(0)
    return [
        (text, voice.say(pronounce(plain_latin(text), 0, chance), 0.9, chance)[1]) for text in SENTENCES * 3
    ]


@pytest.fixture(scope="session")
def record():
    """Save these texts' sounds, a second apart, and give when each is said."""

    def save(path, spoken):
        pause, parts, said = np.zeros(SAMPLE_RATE, np.float32), [], []
        for text, samples in spoken:
            start = (sum(map(len, parts)) + len(pause)) * 1000 // SAMPLE_RATE
            parts += [pause, samples]
            said.append(Said(start, start + len(samples) * 1000 // SAMPLE_RATE, text))
        path.write_bytes(encode_audio(np.concatenate([*parts, pause])))
        return said

    return save


@pytest.fixture(scope="session")
def write_elan():
    """An ELAN file by another library, with a numbered, a spoken and a translated tier for each speaker."""

    def write(path, recording, by_speaker):
        document = Elan.Eaf(author="A linguist")
        document.add_linked_file(f"file:///C:/Terrain/{recording}", f"./{recording}", "audio/x-wav")
        document.add_linguistic_type("note", "Symbolic_Association", timealignable=False)
        for speaker, segments in by_speaker.items():
            document.add_tier(parent := f"ref@{speaker}", part=speaker)
            for name in ("tx", "ft"):
                document.add_tier(f"{name}@{speaker}", "note", parent, part=speaker)
            for number, (start, end, text) in enumerate(segments, 1):
                document.add_annotation(parent, start, end, f"{number:03}")
                for name, value in (("tx", text), ("ft", "Nous allons au marché.")) if text else ():
                    document.add_ref_annotation(f"{name}@{speaker}", parent, start + 1, value)
        path.unlink(missing_ok=True)
        document.to_file(path)
        return path

    return write

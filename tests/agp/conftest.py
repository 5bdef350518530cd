"""A made-up recogniser: real search, gate and calibration over simulated posteriors of a toy grammar."""

import random

import pytest

from nko_workbench.agp.calibration.folder import build_prior, fit_gate
from nko_workbench.agp.governor import Governor
from nko_workbench.agp.row import Identity, Provenance, write_rows
from nko_workbench.evidence.posteriors import NKO_ALPHABET
from nko_workbench.evidence.search import Weights
from nko_workbench.evidence.simulation import simulate
from nko_workbench.pipeline.decoding import Decoder
from nko_workbench.script.normal import phonemic
from nko_workbench.settings import Settings

GRAMMAR = [
    ["an", "u", "muso", "denmisɛn", "cɛ", "karamɔgɔ"],
    ["bɛ", "tɛ", "ye", "ma"],
    ["malo", "jiri", "fini", "sogo", "wari", "tiga"],
    ["san", "feere", "ɲini", "sɔrɔ"],
    ["sugu la", "so kɔnɔ", "bi", "sini", "tile fɛ"],
]
VOWELS = phonemic("aeiɛuoɔ")


def sentence(chance):
    return " ".join(chance.choice(words) for words in GRAMMAR)


def misheard(text, chance):
    """Some vowels and breaks are doubtful, and the recogniser gets half of those wrong."""
    pattern = ""
    for letter in phonemic(text):
        if letter in f"{VOWELS} " and chance.random() < 0.15:
            other = "" if letter == " " else chance.choice([*VOWELS.replace(letter, ""), ""])
            pattern += "[{}|{}]".format(*chance.sample([letter, other], 2))
        else:
            pattern += letter
    return simulate(pattern, doubt=chance.uniform(0.05, 0.45))


def speech(count, seed):
    chance = random.Random(seed)
    texts = [sentence(chance) for _ in range(count)]
    return [(misheard(text, chance), text, f"speaker {number % 6}") for number, text in enumerate(texts)]


@pytest.fixture(scope="session")
def toy_folder(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("toy"), random.Random(0)
    (folder / "config.json").write_text("{}")
    build_prior([sentence(chance) for _ in range(400)], folder, NKO_ALPHABET)
    fit_gate(speech(120, seed=1), folder, "toy", "bam", "made-up speech", Settings.load(), search=Weights())
    return folder


@pytest.fixture(scope="session")
def load(toy_folder):
    def load(*plugins, model_id="toy", **agp):
        settings = Settings.load().override({f"agp.{key}": value for key, value in agp.items()})
        return Governor.load(settings, model_id, toy_folder, NKO_ALPHABET, "bam", plugins)

    return load


@pytest.fixture(scope="session")
def say():
    """Govern a pattern for `simulate`, written in Latin letters: `an bɛ m[u|a]lo san`."""

    def say(governor, pattern, reference=None, doubt=0.3, **provenance):
        spelt = "".join(phonemic(part) or part for part in pattern)
        heard = simulate(spelt.replace("ߊߒ ", "ߊ߲ ").replace("ߛߊߒ", "ߛߊ߲").replace("ߒ", "ߣ"), doubt)
        identity = Identity(
            row_id="said", source="said.wav", start=2.0, end=2.0 + len(heard.log_probs) * 0.04, model_id="toy"
        )
        return Decoder(governor).decode_posteriors(heard, identity, Provenance(**provenance), reference)

    return say


@pytest.fixture(scope="session")
def toy_rows(load):
    """Speech that the gate was not fitted on."""
    governor = load()
    return [
        Decoder(governor).decode_posteriors(
            heard,
            Identity(row_id=str(number), source="toy.wav", end=len(heard.log_probs) * 0.04, model_id="toy"),
            Provenance(speaker=speaker),
            text,
        )
        for number, (heard, text, speaker) in enumerate(speech(120, seed=2))
    ]


@pytest.fixture(scope="session")
def rows_file(toy_rows, tmp_path_factory):
    write_rows(toy_rows, path := tmp_path_factory.mktemp("rows") / "rows.jsonl")
    return path


@pytest.fixture(scope="session")
def run():
    """A command in this process, which saves loading the search again for each."""
    from typer.testing import CliRunner

    from nko_workbench.cli.main import app

    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run

"""A tiny profile with data of its own: eSpeak's voices, made-up backgrounds, and a few lines of text."""

import random
from dataclasses import replace

import numpy as np
import pytest

from nko_workbench import to_nko
from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio, read_audio
from nko_workbench.manifests import Clip, read_manifest, write_manifest
from nko_workbench.recipes.synthesis import Prompts, synthesise
from nko_workbench.recipes.voices import Espeak
from nko_workbench.script.written import Speller

WORDS = {
    "den": "dén",
    "muso": "mùso",
    "so": "só",
    "ji": "jí",
    "sugu": "súgu",
    "wulu": "wùlu",
    "malo": "màlo",
    "tile": "tìle",
    "fali": "fàli",
    "sira": "síra",
}
SENTENCES = [f"{one} bɛ {other} la" for one in WORDS for other in WORDS if one != other]
PROFILE = """
title = "tiny"

[speech]
language = "bam"
language_name = "Bambara"
train = ['{folder}/read.toml']
tests = {{ "other voices" = '{folder}/other.toml' }}
validation_share = 0.15
test_share = 0.15
withheld_share = 0.4
one_row_a_text = false
seed = 1

[training]
preset = "tiny"
head = {{ width = 24, heads = 2, feed_forward = 24, layers = 1, graph_sample = 4 }}
epochs = 1
batch_clips = 7
masking = 0
learning_rates = [1e-5, 1e-4]
seeds = [1, 2]
processes = 1

[applied]
speaker = '{folder}/other.toml'
benchmark = '{folder}/read.toml'
language_name = "Bambara"
caveat = "Made by <eSpeak>."
utterances = [1]

[domain]
test = "other voices"
clips = 2
"""


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def write_sounds(folder, clips, sounds):
    folder.mkdir(parents=True)
    clips = [replace(clip, path=folder / f"{clip.id}.wav", duration=None) for clip in clips]
    for clip, samples in zip(clips, sounds, strict=True):
        clip.path.write_bytes(encode_audio(samples))
    write_manifest(folder / "manifest.jsonl", clips)


def write_speech(data):
    spoken = synthesise(Espeak(held_out=False), [Prompts(SENTENCES)], 26, data / "espeak", 0)
    clips = [replace(clip, extra={"synthetic": True}) for clip in read_manifest(spoken)]
    for name, own in {"read": clips[:20], "other": clips[20:]}.items():
        # The pause lets even stride 4 align some of them.
        write_sounds(data / name, own, [np.pad(read_audio(clip.path), (0, SAMPLE_RATE // 2)) for clip in own])
        facts = dict.fromkeys(("title", "origin", "revision", "licence", "credit", "split", "folder"), name)
        write(data / f"{name}.toml", [f'{key} = "{value}"' for key, value in facts.items()])
    time = np.arange(2 * SAMPLE_RATE) / SAMPLE_RATE
    chord = sum(np.sin(2 * np.pi * hertz * time) for hertz in (262, 330, 392)) / 9
    for name, samples in {
        "music": chord,
        "noise": np.random.default_rng(0).normal(0, 0.1, len(time)),
    }.items():
        write_sounds(data / "nonspeech" / name, [Clip(data, name)], [samples.astype(np.float32)])


def write_text(folder):
    lines, speller = random.Random(0).sample(SENTENCES, 20), Speller()
    write(folder / "jeli_asr/bam.txt", [*lines, "a ye Москва ye"])
    write(folder / "bayelemabaga/test.bam.txt", lines)
    write(folder / "flores_seed/flores_dev.dyu_Latn.txt", lines)
    write(
        folder / "flores_seed/flores_dev.nqo_Nkoo.txt",
        [Speller("literary").write(line).text for line in lines],
    )
    write(folder / "ud_bambara/sentences.txt", lines)
    tokens = [f"{word}\t{WORDS.get(word, word)}\tNOUN\t" for line in lines for word in line.split()]
    write(folder / "ud_bambara/tokens.tsv", ["form\tlemma\tupos\tgloss", *tokens])
    write(folder / "gatitos/en_bm-Nkoo.tsv", [f"water\t{speller.write('ji').text}"])
    header = "latin\tnko\ttier\tevidence"
    write(folder / "pairs/gatitos.tsv", [header, *(f"{word}\t{to_nko(word)}\tA\t" for word in WORDS)])
    write(folder / "pairs/ud_diane.tsv", [header, "jí\tߖߌ\tA\t", "só\tߛߎ\tA\t"])


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The profile's file. The data lies beside it."""
    data = tmp_path_factory.mktemp("data")
    write_speech(data)
    write_text(data / "text")
    write(profile := data / "tiny.toml", [PROFILE.format(folder=data)])
    return profile

"""Recordings of any length, made of speech that the starter was not trained on."""

import wave
from functools import cache
from pathlib import Path

import numpy as np

from nko_workbench.audio.reading import SAMPLE_RATE, Samples, read_audio
from nko_workbench.manifests import read_manifest

_UNITS = ((3600, "hours"), (60, "minutes"), (1, "seconds"))


@cache
def english(data: Path) -> Samples:
    """English, because faster-whisper loops on Bambara, and that would flatter us."""
    clips = read_manifest(data / "english/librispeech_test_other/manifest.jsonl")
    return np.concatenate([read_audio(clip.path) for clip in clips])


def recording(folder: Path, speech: Samples, seconds: float) -> Path:
    """The speech, cut short or repeated. It is written in pieces, since hours of it would fill the memory."""
    path, total = folder / f"{seconds:g}-seconds.wav", round(seconds * SAMPLE_RATE)
    samples = (speech[:total].clip(-1, 1) * 32767).astype("<i2")
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, total, "NONE", ""))
        for written in range(0, total, len(samples)):
            file.writeframesraw(samples[: total - written])
    return path


def length(seconds: float) -> str:
    count, unit = next((seconds / size, unit) for size, unit in _UNITS if seconds >= 2 * size)
    return f"{count:.3g} {unit}"

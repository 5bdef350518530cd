"""Fit the speech, music and noise network, and the voice prints: python scripts/fit_sound.py ../shared/data

They learn from the read African speech, the Maninka commands, folds 1 to 3 of the noise, the first half of
each piece of music, and made-up tunes. benchmarks/corpus_gates.py measures them on the rest.
"""

import sys
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from statistics import mode

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from scipy import signal
from scipy.ndimage import uniform_filter1d
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from nko_workbench.audio.reading import SAMPLE_RATE, Samples, read_audio
from nko_workbench.audio.segments import cut_at_pauses
from nko_workbench.audio.texture import texture
from nko_workbench.audio.voice import mean_cepstrum
from nko_workbench.files import packaged
from nko_workbench.manifests import read_manifest
from nko_workbench.settings import Settings

VOICES = (
    "african/yoruba",
    "african/kinyarwanda",
    "african/swahili",
    "african/twi",
    "manding/maninka_commands",
)
EXAMPLES = 30_000
Wave = NDArray[np.floating]
random = np.random.default_rng(0)


def loudness(wave: Wave) -> float:
    return float(np.sqrt(np.mean(wave**2))) + 1e-9


def excerpt(clips: Sequence[Samples], length: int, speeds: tuple[float, float]) -> Wave:
    """Up to `length` samples from a loud part of one clip. A new speed makes a new voice or key."""
    clip, speed = clips[int(random.integers(len(clips)))], np.exp(random.uniform(*np.log(speeds)))
    span = min(len(clip), round(length * speed))
    pieces = [clip[start : start + span] for start in random.integers(len(clip) - span + 1, size=6)]
    loudest = max(map(loudness, pieces))
    piece = next(piece for piece in pieces if loudness(piece) > 0.6 * loudest)
    return np.asarray(np.interp(np.arange(0, span, speed)[:length], np.arange(span), piece))


def resonance(wave: Wave, hertz: float, sharpness: float) -> Wave:
    return np.asarray(signal.lfilter(*signal.iirpeak(hertz, sharpness, fs=SAMPLE_RATE), wave))


def tune(length: int, sung: bool, vowels: bool = True) -> Wave:
    """Random notes on an instrument, or on vowels with a singer's vibrato."""
    notes, key, beat = [], random.uniform(*((110, 330) if sung else (55, 600))), random.uniform(0.1, 0.45)
    decay, table = random.choice([0, 2, 8]), np.fft.irfft(random.random(9) ** 3 * (np.arange(9) > 0), 2048)
    for seconds in (beat + 0.2 * sung) * random.integers(1, 4, size=40):
        time = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
        vibrato = 1 + sung * random.uniform(0, 0.03) * np.sin(2 * np.pi * 5.5 * time)
        phase = np.cumsum(key * 2 ** (random.integers(12) / 12) * vibrato) / SAMPLE_RATE % 1
        if sung and not vowels:
            note = np.diff(phase, prepend=0)
        elif sung:
            note = np.add(
                *(resonance(phase - 0.5, random.uniform(*band), 7) for band in ((300, 800), (900, 2400)))
            )
        else:
            note = table[(phase * 2048).astype(int)] * np.exp(-decay * time)
        notes.append(note * np.minimum(1, 40 * np.minimum(time, seconds - time)))
        if sum(map(len, notes)) > length:
            break
    return np.resize(np.concatenate(notes), length)


def song(words: Wave, length: int) -> Wave:
    """Speech slowed down and set to a tune, as a vocoder would."""
    notes = signal.stft(tune(length, sung=True, vowels=False), nperseg=512)[2]
    vowels = np.sqrt(
        uniform_filter1d(np.abs(signal.stft(np.resize(words, length), nperseg=512)[2]) ** 2, 9, 0) + 1e-9
    )
    slowed = (np.arange(notes.shape[1]) / random.uniform(1.5, 4)).astype(int)
    return np.resize(signal.istft(notes * vowels[:, slowed])[1], length)


def in_a_room(wave: Wave) -> Samples:
    """Another microphone, sometimes with an echo or too much gain."""
    wave = wave + random.uniform(-0.9, 3) * resonance(wave, np.exp(random.uniform(5, 8)), 0.8)
    if random.random() < 0.3:
        echo = random.normal(size=6000) * np.exp(-np.arange(6000) / random.uniform(200, 1500))
        wave = wave + signal.fftconvolve(wave, echo / np.linalg.norm(echo))[: len(wave)] * random.random()
    if random.random() < 0.05:
        wave = np.clip(wave / loudness(wave), -2, 2)
    return wave.astype(np.float32)


def example(
    voices: list[list[Samples]], music: list[Samples], noises: list[Samples]
) -> tuple[Samples, tuple[bool, bool, bool]]:
    """A mixture, and whether it holds speech, audible music and loud noise."""
    length = round(SAMPLE_RATE * random.uniform(0.6, 2) ** 2)
    speech, background = (
        random.random() < 0.55,
        random.choice(["music", "noise", "none"], p=[0.35, 0.3, 0.35]),
    )
    wave: Wave = np.zeros(length)
    if speech:
        for _ in range(1 + (random.random() < 0.12)):  # Two people at once are speech too.
            voice = excerpt(voices[random.integers(len(voices))], length, (0.75, 1.35))
            start = random.integers(length - len(voice) + 1)
            wave[start : start + len(voice)] += voice / loudness(voice)
    elif background == "none":
        background = random.choice(["music", "noise"])
    if background == "music":
        other = excerpt(music, length, (0.55, 1.6))
        other = np.resize(other, length) / loudness(other) * random.choice([0, 0.3, 1], p=[0.15, 0.15, 0.7])
        for _ in range(random.integers(1, 3) if loudness(other) < 0.9 else 0):
            part = tune(length, sung=random.random() < 0.3)
            other = other + part / loudness(part)
        if not speech and random.random() < 0.25:
            part = song(excerpt(voices[random.integers(len(voices))], length, (0.8, 1.2)), length)
            other = other / loudness(other) * random.uniform(0.1, 1) + part / loudness(part)
    elif random.random() < 0.2:
        other = signal.lfilter([1], [1, -random.uniform(0, 0.99)], random.normal(size=length))
    else:
        other = np.resize(excerpt(noises, length, (0.7, 1.4)), length)
    if not speech and random.random() < 0.25:
        part = np.resize(excerpt(noises, length, (0.7, 1.4)), length)
        other = other / loudness(other) + part / loudness(part) * random.uniform(0, 0.3)
    below = {"music": (-2, 20), "noise": (-2, 13), "none": (22, 60)}[background]
    wave = wave + other / loudness(other) * 10 ** (-random.uniform(*below) / 20)
    return in_a_room(wave), (speech, background == "music", background == "noise")


def fit(features: NDArray[np.float32], labels: NDArray[np.bool_]) -> dict[str, NDArray[np.float32]]:
    scaler = StandardScaler().fit(features)
    networks = [
        MLPClassifier((128, 48), alpha=0.05, batch_size=256, early_stopping=True, random_state=seed).fit(
            scaler.transform(features), labels
        )
        for seed in range(4)
    ]
    tensors = {"mean": scaler.mean_, "scale": scaler.scale_}
    for layer in range(3):
        tensors[f"weight{layer}"] = np.stack([network.coefs_[layer] for network in networks])
        tensors[f"bias{layer}"] = np.stack([network.intercepts_[layer][None] for network in networks])
    return {name: np.ascontiguousarray(tensor, np.float32) for name, tensor in tensors.items()}


def fit_voice_prints(speakers: list[list[Samples]]) -> dict[str, NDArray[np.float32]]:
    """Whiten the way one speaker's four-second pieces differ. Each speed counts as another speaker."""
    groups = []
    for clips, speed in product(speakers, (0.8, 0.9, 1, 1.12, 1.25)):
        wave = np.concatenate(clips)[: 240 * SAMPLE_RATE]
        wave = np.interp(np.arange(0, len(wave), speed), np.arange(len(wave)), wave).astype(np.float32)
        pieces = np.array_split(wave, len(wave) // (4 * SAMPLE_RATE))
        groups.append(np.array([mean_cepstrum(piece) for piece in pieces]))
    within = np.concatenate([group - group.mean(axis=0) for group in groups])
    variances, directions = np.linalg.eigh(np.corrcoef(within.T))
    projection = directions / np.sqrt(variances + 0.5) / within.std(axis=0)[:, None]
    return {
        "mean": np.concatenate(groups).mean(axis=0),
        "projection": np.ascontiguousarray(projection, np.float32),
    }


def read_voices(data: Path) -> tuple[list[list[Samples]], list[list[Samples]]]:
    """The clips of each set, and those of each set's main speaker."""
    voices, speakers = [], []
    for name in VOICES:
        clips = read_manifest(data / name / "manifest.jsonl")
        clips = clips[:: 24 if len(clips) > 400 else 1]
        voices.append([read_audio(clip.path) for clip in clips])
        commonest = mode(clip.speaker for clip in clips)
        speakers.append(
            [wave for clip, wave in zip(clips, voices[-1], strict=True) if clip.speaker == commonest]
        )
    return voices, speakers


def main(data: Path) -> None:
    pieces = [read_audio(clip.path) for clip in read_manifest(data / "nonspeech/music/manifest.jsonl")]
    music = [half for piece in pieces for half in [piece[: len(piece) // 2]] * (1 + len(piece) // 700_000)]
    every_noise = read_manifest(data / "nonspeech/noise/manifest.jsonl")
    noises = [read_audio(clip.path) for clip in every_noise if clip.extra["upstream_file"] < "4"]
    # What the voice detector takes for speech is what the network will be asked about.
    settings = Settings.load()
    music += [segment.samples for half in music[::2] for segment in cut_at_pauses([half], settings)]
    noises += 3 * [segment.samples for noise in noises for segment in cut_at_pauses([noise], settings)]
    voices, speakers = read_voices(data)
    save_file(fit_voice_prints(speakers), packaged("assets") / "voice.safetensors", {"format": "1"})
    examples = (example(voices, music, noises) for _ in range(EXAMPLES))
    features, labels = zip(*((texture(samples), label) for samples, label in examples), strict=True)
    tensors = fit(np.array(features), np.array(labels))
    save_file(tensors, packaged("assets") / "sound.safetensors", {"format": "1"})


if __name__ == "__main__":
    main(Path(sys.argv[1]))

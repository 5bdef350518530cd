"""How much real speech gets no text in bad conditions, and how much noise and music gets some.

    python benchmarks/detectors.py ../shared/data [--model starter] [--half odd]

Each sound is a file of its own. The telephone needs the ffmpeg program, with its GSM encoder.
The thresholds were set on the even words and on all the noise and music; `--half odd` leaves out those words.
"""

import argparse
import logging
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy import signal

from nko_workbench import Workbench
from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio, read_audio
from nko_workbench.manifests import read_manifest


def by_telephone(clips, folder):
    command = "ffmpeg -v error -y -i - -af highpass=300,lowpass=3400 -ar 8000 -c:a libgsm_ms"
    subprocess.run(
        [*command.split(), folder / "line.wav"], input=encode_audio(np.concatenate(clips)), check=True
    )
    return np.split(read_audio(folder / "line.wav"), np.cumsum([len(clip) for clip in clips]))[:-1]


def in_a_hall(clip, random):
    """An echo that lasts 0.8 s and is 3 dB louder than the voice."""
    time = np.arange(round(0.8 * SAMPLE_RATE)) / SAMPLE_RATE
    echo = random.normal(size=len(time)) * np.exp(-6.9 * time / 0.8)
    echo *= 1.4 / np.linalg.norm(echo)
    echo[0] = 1
    return signal.fftconvolve(clip, echo)


def under(clip, other, decibels):
    other = np.resize(other, len(clip))
    return clip + other * (clip.std() / other.std() * 10 ** (decibels / 20))


def in_noise(clip, random):
    """White to deep noise, 5 dB below the voice."""
    return under(clip, signal.lfilter([1], [1, -random.uniform(0, 0.95)], random.normal(size=len(clip))), -5)


def transcripts(workbench, clips, folder):
    for clip in clips:
        (folder / "clip.wav").write_bytes(encode_audio(clip / max(1, np.abs(clip).max())))
        yield workbench.transcribe(folder / "clip.wav")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--half", choices=["even", "odd"])
    parser.add_argument("--only", nargs="+", help="the names of the sets to measure")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    workbench, random = Workbench(arguments.model), np.random.default_rng(0)

    def sounds(name):
        return [read_audio(clip.path) for clip in read_manifest(arguments.data / name / "manifest.jsonl")]

    words, music, [griot] = map(sounds, ("manding/bambara_words", "nonspeech/music", "manding/griot"))
    words = words[arguments.half == "odd" :: 2] if arguments.half else words
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sets = {
            "clean": words,
            "telephone": by_telephone(words, folder),
            "hall": [in_a_hall(word, random) for word in words],
            "noisy": [in_noise(word, random) for word in words],
            "noise": sounds("nonspeech/noise"),
            "music": [part for piece in music for part in np.array_split(piece, 1 + len(piece) // 128_000)],
            "griot": [
                griot,
                *(under(griot, piece[len(piece) // part :], 3) for piece in music for part in (9, 2)),
            ],
        }
        for kind in arguments.only or sets:
            found = list(transcripts(workbench, sets[kind], folder))
            if kind == "griot":
                whole, *letters = (sum(len(row.final.text) for row in rows) for rows in found)
                print(f"griot: {whole} characters alone; under music 3 dB louder: {sorted(letters)}")
                continue
            subtitled = sum(any(row.deployment.subtitles for row in rows) for rows in found)
            print(
                f"{kind}: of {len(found)}, {sum(map(bool, found))} get text and {subtitled} subtitles",
                flush=True,
            )


if __name__ == "__main__":
    main()

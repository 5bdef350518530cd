"""How well the audio evidence works, on long recordings assembled from clips whose truth is known.

    python benchmarks/corpus_gates.py ../shared/data [--tuning] [--model starter]

The thresholds were set on the tuning half: even LibriSpeech clips, noise folds 1 to 3, and the first half of
each piece of music. Without --tuning the other half is measured.
Both halves have the same speakers and pieces.
Without --model, a stand-in writes confident text for all that it is given: the worst case for the gates.
"""

import argparse
import runpy
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

from nko_workbench.audio.detector import speech_probabilities
from nko_workbench.audio.loudness import FRAME
from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio, read_audio
from nko_workbench.corpus.ingest import ingest
from nko_workbench.corpus.rules import audio_faults
from nko_workbench.corpus.store import Corpus
from nko_workbench.manifests import read_manifest


@dataclass
class Stretch:
    kind: str
    samples: np.ndarray
    speaker: str | None = None
    both_speak: np.ndarray | None = None  # for each frame of the voice detector
    start: float = 0.0

    def seconds_in(self, row):
        end = self.start + len(self.samples) / SAMPLE_RATE
        return min(end, row.identity.end) - max(self.start, row.identity.start)

    def overlapped_seconds(self, row):
        times = self.start + np.arange(len(self.both_speak)) * FRAME / SAMPLE_RATE
        within = (times >= row.identity.start) & (times < row.identity.end)
        return self.both_speak[within].sum() * FRAME / SAMPLE_RATE


def at_level(samples, decibels=0.0):
    return samples * (0.05 * 10 ** (decibels / 20) / samples.std())


def overlapped(one, other, random):
    """The second voice, up to 6 dB quieter, breaks in for one to four seconds."""
    first = one.samples[: 8 * SAMPLE_RATE]
    words = other.samples[SAMPLE_RATE // 2 :][: min(len(first), round(random.uniform(1, 4) * SAMPLE_RATE))]
    second, start = np.zeros_like(first), random.integers(len(first) - len(words) + 1)
    second[start : start + len(words)] = at_level(words, -random.uniform(0, 6))
    both = (speech_probabilities(first).ravel() > 0.5) & (speech_probabilities(second).ravel() > 0.5)
    return Stretch("overlap", first + second, both_speak=both)


def stretches_of(data, tuning=False, every=1):
    """`every` thins the noise and the mixtures."""
    random = np.random.default_rng(0)

    def clips(name):
        return read_manifest(data / name / "manifest.jsonl")

    read = clips("english/librispeech_test_other")[not tuning :: 2]
    clean = [Stretch("clean", at_level(read_audio(clip.path)), clip.speaker) for clip in read]
    noises = [clip for clip in clips("nonspeech/noise") if (clip.extra["upstream_file"] < "4") == tuning]
    halves = [np.array_split(read_audio(clip.path), 2)[not tuning] for clip in clips("nonspeech/music")]
    music = [part for half in halves for part in np.array_split(half, 1 + len(half) // (8 * SAMPLE_RATE))]
    words = [read_audio(clip.path) for clip in clips("manding/bambara_words")[not tuning :: 4 * every]]
    found = [
        *clean,
        *(Stretch("noise", at_level(read_audio(clip.path), -3)) for clip in noises[::every]),
        *(Stretch("music", at_level(part)) for part in music),
        *(Stretch("word", at_level(word)) for word in words),
        *(
            overlapped(one, clean[(place + 17) % 50], random)
            for place, one in list(enumerate(clean))[::every]
        ),
    ]
    for clip in clips("african/swahili_radio")[not tuning :: 4 * every]:
        voice, bed = at_level(read_audio(clip.path)), music[random.integers(len(music))]
        found.append(
            Stretch("over music", voice + at_level(np.resize(bed, len(voice)), -random.uniform(5, 15)))
        )
    return [found[place] for place in random.permutation(len(found))]


def assemble(stretches, path):
    """One recording, with a second of faint hiss between the stretches."""
    pause, parts = np.random.default_rng(0).normal(0, 1e-4, SAMPLE_RATE), []
    for stretch in stretches:
        stretch.start = sum(map(len, parts)) / SAMPLE_RATE
        parts += [stretch.samples, pause]
    path.write_bytes(encode_audio(np.concatenate(parts).clip(-1, 1)))


def measure(stretches, make_transcriber, folder, episodes=4):
    """Each figure as (how many, of how many), and the adjusted Rand index."""
    parts = {
        str(folder.resolve() / f"{number}.wav"): stretches[number::episodes] for number in range(episodes)
    }
    for name, part in parts.items():
        assemble(part, Path(name))
    corpus = Corpus(folder / "corpus.db", create=True)
    ingest(corpus, parts, make_transcriber)
    pairs = [
        (max(parts[row.identity.source], key=lambda one: one.seconds_in(row)), row) for row in corpus.rows()
    ]

    def share(values):
        values = list(values)
        return int(sum(values)), len(values)

    def stretches_with(kind, test):
        having = {id(stretch) for stretch, row in pairs if test(row.deployment)}
        return share(id(stretch) in having for stretch in stretches if stretch.kind == kind)

    def is_clean(row):
        return not any(audio_faults(row, corpus.settings))

    figures = {}
    for kind in ("noise", "music", "word", "over music"):
        figures[f"{kind}: stretches with text"] = stretches_with(kind, lambda _: True)
        figures[f"{kind}: stretches in subtitles"] = stretches_with(kind, lambda fit: fit.subtitles)
    figures["over music: rows barred from TTS"] = share(
        not is_clean(row) for one, row in pairs if one.kind == "over music"
    )
    figures["overlap: rows barred from TTS"] = share(
        not is_clean(row)
        for one, row in pairs
        if one.kind == "overlap" and one.overlapped_seconds(row) >= 0.3
    )
    clean = [(stretch.speaker, row) for stretch, row in pairs if stretch.kind == "clean"]
    figures["clean: rows that pass the audio checks"] = share(is_clean(row) for _, row in clean)
    named = [(speaker, row.provenance.speaker) for speaker, row in clean if row.provenance.speaker]
    figures["clean: rows with a speaker"] = len(named), len(clean)
    return figures, adjusted_rand_score(*zip(*named, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    if arguments.model:
        from nko_workbench import Workbench

        transcriber = partial(Workbench, arguments.model)
    else:
        transcriber = runpy.run_path(str(Path(__file__).parents[1] / "tests/corpus/corpus_kit.py"))["Parrot"]
    with tempfile.TemporaryDirectory() as folder:
        figures, rand_index = measure(
            stretches_of(arguments.data, arguments.tuning), transcriber, Path(folder)
        )
    for name, (count, total) in figures.items():
        print(f"{name:42}{count:4} of {total:3}  {count / total:4.0%}")
    print(f"speakers: adjusted Rand index {rand_index:.2f}")


if __name__ == "__main__":
    main()

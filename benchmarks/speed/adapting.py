"""`nko adapt` on Bambara words without their text, from start-up to the saved model.

The words last under six minutes, so some come a second time, said more slowly.
"""

from collections.abc import Iterator

from bench import NKO, Bench, run, timed
from results import duration, growth, line
from speech import length
from training import use_empty_cache

from nko_workbench.audio.augmentation import retimed
from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio, read_audio
from nko_workbench.manifests import read_manifest


def measure(bench: Bench) -> Iterator[str]:
    def adapt(seconds: int) -> tuple[float, int]:
        (folder := bench.folder / f"words-{seconds}").mkdir()
        left = seconds * SAMPLE_RATE
        for number, samples in enumerate(words):
            if left > 0:
                (folder / f"{number}.wav").write_bytes(encode_audio(samples))
                left -= len(samples)
        use_empty_cache(bench.folder / f"cache-{seconds}")
        return timed(run, NKO, "adapt", folder, "-o", bench.folder / f"model-{seconds}")

    words = [
        read_audio(clip.path) for clip in read_manifest(bench.data / "manding/bambara_words/manifest.jsonl")
    ]
    words += [retimed(samples, 1, 0.85) for samples in words]
    seconds = bench.size(600, least=90)
    (short, short_peak), (long, peak) = adapt(90), adapt(seconds)
    work = f"{length(seconds)}, `nko adapt`"
    yield growth(work, long, short, round(seconds / 90, 1))
    yield line(work, duration(long), target="5 minutes or less", met=long <= 300)
    yield line("Its peak memory", f"{peak / 1e6:.0f} MB", f"90 seconds: {short_peak / 1e6:.0f} MB")

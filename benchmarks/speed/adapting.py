"""`nko adapt` on one long recording with no text, from start-up to the saved model. The speech is read Swahili."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np
from bench import NKO, Bench, run, timed
from results import duration, growth, line
from speech import length, recording
from swahili import with_swahili_prior
from training import use_empty_cache

from nko_workbench.audio.reading import read_audio
from nko_workbench.manifests import read_manifest


def measure(bench: Bench) -> Iterator[str]:
    clips = list(
        {clip.text: clip for clip in read_manifest(bench.data / "african/swahili/manifest.jsonl")}.values()
    )
    model = with_swahili_prior("starter", (clip.text for clip in clips), bench.folder / "swahili")
    sizes = [bench.size(seconds, least=90) for seconds in (360, 600, 3600)]
    ends = accumulate(clip.duration for clip in clips)
    speech = np.concatenate(
        [read_audio(clip.path) for clip, end in zip(clips, ends, strict=True) if end < sizes[-1] + 60]
    )
    paths = [recording(bench.folder, speech, seconds) for seconds in sizes]

    def adapt(number: int) -> tuple[float, int]:
        use_empty_cache(bench.folder / f"cache-{number}")
        return timed(run, NKO, "adapt", paths[number], "--model", model, "-o", bench.folder / str(number))

    (short, _), (middle, middle_peak), (long, peak) = map(adapt, range(len(sizes)))
    yield line(
        f"{length(sizes[1])}, `nko adapt`", duration(middle), target="5 minutes or less", met=middle <= 300
    )
    yield growth(f"{length(sizes[2])}, `nko adapt`", long, short, round(sizes[2] / sizes[0], 1))
    yield line("Its peak memory", f"{peak / 1e6:.0f} MB", f"{length(sizes[1])}: {middle_peak / 1e6:.0f} MB")

"""`nko align` on Swahili radio and its script, beside transcribing the same recording."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from bench import NKO, Bench, run
from results import against, growth
from speech import length, recording

from nko_workbench import Workbench
from nko_workbench.audio.reading import SAMPLE_RATE, read_audio
from nko_workbench.manifests import read_manifest


def measure(bench: Bench) -> Iterator[str]:
    def programme(count: int) -> tuple[Path, Path]:
        speech = np.concatenate([read_audio(clip.path) for clip in clips[:count]])
        path = recording(bench.folder, speech, len(speech) / SAMPLE_RATE)
        (script := path.with_suffix(".txt")).write_text(
            "\n".join(clip.text for clip in clips[:count]), "utf-8"
        )
        return path, script

    clips, workbench = read_manifest(bench.data / "african/swahili_radio/manifest.jsonl"), Workbench()
    count = bench.size(len(clips) // 10)
    large, small = programme(10 * count), programme(count)
    work = length(sum(clip.duration for clip in clips[: 10 * count]))
    list(workbench.align(*small))  # A first run may compile the alignment.
    yield growth(
        f"{work}, `nko align`", *(bench.seconds(run, NKO, "align", *each) for each in (large, small))
    )
    times = [bench.seconds(lambda given: list(workbench.align(*given)), each) for each in (large, small)]
    yield growth(f"{work}, aligned in Python", *times)
    transcribing = bench.seconds(workbench.transcribe, large[0])
    yield against(f"{work}, aligned in Python", times[0], "transcribing it", transcribing, 0.7)

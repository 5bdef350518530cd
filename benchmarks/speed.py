"""Transcription speed beside faster-whisper, on the same cores and speech. Needs a quiet machine.

python benchmarks/speed.py DATA [--minutes 10]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from faster_whisper import BatchedInferencePipeline, WhisperModel

from nko_workbench import Workbench
from nko_workbench.acoustic.hub import model_files
from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio, read_audio, read_blocks
from nko_workbench.audio.segments import cut_at_pauses
from nko_workbench.files import cache_folder
from nko_workbench.manifests import read_manifest
from nko_workbench.parallel import cores, ordered_map


def seconds(work, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def peer(name):
    from ctranslate2.converters import TransformersConverter

    folder = cache_folder("peer") / name.replace("/", "-")
    if not (folder / "model.bin").exists():
        converter = TransformersConverter(str(model_files(name)), copy_files=["tokenizer.json"])
        converter.convert(str(folder), quantization="int8", force=True)
    pipeline = BatchedInferencePipeline(
        WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=cores())
    )
    return lambda path: list(pipeline.transcribe(str(path), language="en", beam_size=1, batch_size=8)[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--minutes", type=float, default=10)
    arguments = parser.parse_args()
    # English, because faster-whisper loops on Bambara, and that would flatter us.
    clips = read_manifest(arguments.data / "english/librispeech_test_other/manifest.jsonl")
    speech = np.concatenate([read_audio(clip.path) for clip in clips])
    workbench = Workbench()
    encoder = workbench.recogniser.encoder
    theirs = peer(encoder.config.name)
    with tempfile.TemporaryDirectory() as folder:
        for length, repeats in ((5, 3), (arguments.minutes * 60, 1)):
            path = Path(folder) / f"{length}.wav"
            path.write_bytes(encode_audio(np.resize(speech, round(length * SAMPLE_RATE))))
            segments = [segment.samples for segment in cut_at_pauses(read_blocks(path), workbench.settings)]
            ours = seconds(lambda path=path: workbench.transcribe(path), repeats)
            bare = seconds(lambda segments=segments: list(ordered_map(encoder, segments)), repeats)
            other = seconds(lambda path=path: theirs(path), repeats)
            print(
                f"{length:g} s of speech: ours {ours:.2f} s, faster-whisper {other:.2f} s ({other / ours:.1f}×), "
                f"our encoder alone {bare:.2f} s ({bare / ours:.0%})",
                flush=True,
            )


if __name__ == "__main__":
    main()

"""faster-whisper in int8, batched and greedy. As a command: python peer.py FOLDER RECORDING"""

import sys
from collections.abc import Callable
from pathlib import Path

from nko_workbench.files import cache_folder, replacing
from nko_workbench.parallel import cores

from faster_whisper import BatchedInferencePipeline, WhisperModel


def converted(name: str) -> Path:
    """The same Whisper as ours, in the peer's own format."""
    from ctranslate2.converters import TransformersConverter

    from nko_workbench.acoustic.hub import model_files

    if not (folder := cache_folder("peer") / name.replace("/", "-")).exists():
        converter = TransformersConverter(str(model_files(name)), copy_files=["tokenizer.json"])
        with replacing(folder) as draft:
            converter.convert(str(draft), quantization="int8")
    return folder


def transcriber(folder: Path | str) -> Callable[[Path | str], object]:
    pipeline = BatchedInferencePipeline(
        WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=cores())
    )
    return lambda path: list(pipeline.transcribe(str(path), language="en", beam_size=1, batch_size=8)[0])


if __name__ == "__main__":
    transcriber(sys.argv[1])(sys.argv[2])

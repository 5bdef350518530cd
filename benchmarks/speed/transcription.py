"""File to governed rows, in Python, the demo and the command line, beside faster-whisper and the bare encoder."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import peer
from bench import NKO, Bench, run, timed
from demo import uploader
from results import against, duration, line
from speech import english, length, recording

from nko_workbench import Workbench
from nko_workbench.audio.reading import read_blocks
from nko_workbench.audio.segments import cut_at_pauses
from nko_workbench.parallel import ordered_map

PEER = "faster-whisper"


def encoder_seconds(bench: Bench, workbench: Workbench, path: Path) -> float:
    segments = [segment.samples for segment in cut_at_pauses(read_blocks(path), workbench.settings)]
    return bench.seconds(lambda: list(ordered_map(workbench.recogniser.encoder, segments)))


def watched_run(workbench: Workbench, path: Path) -> tuple[float, float, float]:
    """The wall time of a run, its CPU time, and the CPU time of its calls to AGP when they are made again."""
    with patch.object(workbench.decoder, "decode", wraps=workbench.decoder.decode) as govern:
        wall, (whole, _) = timed(lambda: timed(workbench.transcribe, path, clock=time.process_time))
    fresh = Workbench().decoder  # The first one remembers the words that it has spelt.
    agp, _ = timed(
        lambda: [fresh.decode(*call.args, **call.kwargs) for call in govern.mock_calls],
        clock=time.process_time,
    )
    return wall, whole, agp


def measure(bench: Bench) -> Iterator[str]:
    workbench, seconds = Workbench(), bench.size(600, least=10)
    clip, long = (recording(bench.folder, english(bench.data), each) for each in (5, seconds))
    model = peer.converted(workbench.recogniser.encoder.config.name)
    theirs, upload = peer.transcriber(model), uploader(workbench, bench.folder)
    for warm_up in (theirs, upload):
        warm_up(clip)

    other = bench.seconds(theirs, clip)
    yield against("5 seconds, Python", bench.seconds(workbench.transcribe, clip), PEER, other, 4)
    yield against("5 seconds, demo", bench.seconds(upload, clip), PEER, other, 4)
    ours, other = (
        bench.seconds(run, NKO, "transcribe", clip),
        bench.seconds(run, sys.executable, peer.__file__, model, clip),
    )
    yield against("5 seconds, `nko transcribe`, start-up included", ours, f"{PEER}, likewise", other, 3)

    work, (ours, whole, agp), other = (
        length(seconds),
        watched_run(workbench, long),
        bench.seconds(theirs, long),
    )
    yield against(f"{work}, Python", ours, PEER, other, 10)
    yield against(f"{work}, Python", ours, "our encoder alone", encoder_seconds(bench, workbench, long), 0.75)
    yield against(f"{work}, demo", bench.seconds(upload, long), PEER, other, 4)
    if bench.scale == 1:  # A trial run should not need the larger download.
        accurate = Workbench("accurate")
        accurate.transcribe(clip)
        yield against(
            f"{work}, Python, `accurate`", bench.seconds(accurate.transcribe, long), PEER, other, 2.7
        )
    beside, share = f"the whole run: {duration(whole)}", agp / whole
    yield line(f"{work}, AGP's CPU time", duration(agp), beside, f"{share:.1%}", "15% or less", share <= 0.15)

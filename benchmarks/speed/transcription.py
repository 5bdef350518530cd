"""File to governed rows, in Python, the demo and the command line, beside faster-whisper and the bare encoder."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import peer
from bench import NKO, Bench, run, timed
from demo import uploader
from results import against, duration, line
from speech import english, length, recording

from nko_workbench import Workbench
from nko_workbench.agp.row import Row
from nko_workbench.audio.reading import read_blocks
from nko_workbench.audio.segments import cut_at_pauses
from nko_workbench.parallel import ordered_map

PEER = "faster-whisper"


def encoder_seconds(bench: Bench, workbench: Workbench, path: Path) -> float:
    segments = [segment.samples for segment in cut_at_pauses(read_blocks(path), workbench.settings)]
    return bench.seconds(lambda: list(ordered_map(workbench.recogniser.encoder, segments)))


def agp_seconds(rows: list[Row]) -> float:
    """The CPU time of analysing, correcting and spelling these rows again."""
    fresh = Workbench().decoder  # The first one remembers the words that it has spelt.
    return timed(lambda: list(map(fresh.decode, rows)), clock=time.process_time)[0]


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

    ours, (whole, rows) = timed(lambda: timed(workbench.transcribe, long, clock=time.process_time))
    work, agp, other = length(seconds), agp_seconds(rows), bench.seconds(theirs, long)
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

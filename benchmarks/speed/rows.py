"""What is done with finished rows: governing them again, evaluating them, and each export format."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np
from bench import NKO, Bench, run
from results import growth
from speech import recording

from nko_workbench import Workbench
from nko_workbench.agp.row import Record, Row
from nko_workbench.audio.reading import SAMPLE_RATE, read_audio
from nko_workbench.formats.saving import FORMATS, save
from nko_workbench.manifests import read_manifest


def later(row: Row, seconds: float) -> Row:
    def moved(part: Record, **more: str) -> Record:
        return part.model_copy(update={"start": part.start + seconds, "end": part.end + seconds, **more})

    identity = moved(row.identity, row_id=f"{row.identity.row_id}-{seconds}")
    final = row.final.model_copy(update={"words": tuple(map(moved, row.final.words))})
    return row.model_copy(
        update={"identity": identity, "spans": tuple(map(moved, row.spans)), "final": final}
    )


def radio_rows(bench: Bench) -> tuple[Sequence[Row], Sequence[Row]]:
    """The rows, with references, of a recording that says the same ten times over; and the first tenth of them."""
    clips = read_manifest(bench.data / "african/swahili_radio/manifest.jsonl")[: bench.size(50, least=2)]
    sounds = [read_audio(clip.path) for clip in clips]
    *starts, seconds = accumulate((len(sound) / SAMPLE_RATE for sound in sounds), initial=0)
    path = recording(bench.folder, np.concatenate(sounds), 10 * seconds)
    # With no language named, AGP does all that it would for Bambara.
    rows = Workbench().transcribe(
        replace(clip, path=path, offset=start, language=None)
        for clip, start in zip(clips, starts, strict=True)
    )
    return [later(row, turn * seconds) for turn in range(10) for row in rows], rows


def measure(bench: Bench) -> Iterator[str]:
    sizes = radio_rows(bench)
    work, files = (
        f"{len(sizes[0]):,} rows",
        [save(rows, bench.folder / f"{len(rows)}.jsonl")[0] for rows in sizes],
    )
    for command in ("govern", "evaluate"):
        yield growth(f"{work}, `nko {command}`", *(bench.seconds(run, NKO, command, file) for file in files))
    yield growth(
        f"{work}, `nko compare`", *(bench.seconds(run, NKO, "compare", file, file) for file in files)
    )
    for name, format in FORMATS.items():
        save(sizes[1][:1], path := bench.folder / f"export{format.suffix}")  # This loads its templates.
        yield growth(f"{work}, saved as {name}", *(bench.seconds(save, rows, path) for rows in sizes))

"""Bambara subtitles into N'Ko with tones, through the command line, Python and the demo."""

from collections.abc import Iterator
from pathlib import Path

from bench import NKO, Bench, run
from demo import client_of
from results import growth

from nko_workbench import Workbench
from nko_workbench.documents.conversion import convert_file
from nko_workbench.files import read_text


def subtitles(lines: list[str], folder: Path) -> Path:
    def clock(second: int) -> str:
        return f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02},000"

    cues = (f"{at}\n{clock(at)} --> {clock(at + 1)}\n{line}\n" for at, line in enumerate(lines, 1))
    (path := folder / f"{len(lines)}.srt").write_text("\n".join(cues), "utf-8")
    return path


def measure(bench: Bench) -> Iterator[str]:
    lines, count = read_text(bench.data / "text/jeli_asr/bam.txt").splitlines(), bench.size(500)
    _, client = client_of(Workbench(), bench.folder)
    ways = {
        "`nko convert`": lambda path: run(NKO, "convert", path, "-o", path.with_suffix(".command.srt")),
        "converted in Python": lambda path: convert_file(path, path.with_suffix(".python.srt")),
        "converted in the demo": lambda path: client.post(
            "/convert/file", params={"name": path.name}, content=path.read_bytes()
        ).raise_for_status(),
    }
    convert_file(
        subtitles(["baara"], bench.folder), bench.folder / "first.srt"
    )  # This loads the tone tables.
    files = subtitles(lines[count : 11 * count], bench.folder), subtitles(lines[:count], bench.folder)
    for name, way in ways.items():
        yield growth(f"{10 * count:,} subtitles, {name}", *(bench.seconds(way, path) for path in files))

"""Times every feature, and prints the tables of docs/performance.md. It needs a quiet machine.

python benchmarks/speed DATA [PART...] [--scale 0.1]
"""

import argparse
import compileall
import os
import platform
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path

from bench import Bench
from results import HEADER

import nko_workbench
from nko_workbench.experiments.harness.record import hardware

PARTS = {
    "transcription": "Transcription",
    "aligning": "Aligning a script",
    "text": "Text",
    "documents": "Converting a document",
    "scoring": "Scoring",
    "rows": "Saved rows",
    "training": "Training",
    "adapting": "Adapting without text",
    "corpus": "Building a corpus",
    "search": "A large corpus",
    "long": "A long recording",
    "long_accurate": "A long recording with `accurate`",
}


def machine() -> str:
    return f"{hardware()}, Python {platform.python_version()}. Load at the start: {os.getloadavg()[0]:.1f}."


def succeeds(part: str, data: Path, scale: float) -> bool:
    """Each part has a process of its own, so that neither its memory nor its failure reaches the next."""
    print(f"\n### {PARTS[part]}\n\n{HEADER}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        process = get_context("spawn").Process(
            target=Bench(data, Path(folder), scale).print_part, args=[part]
        )
        process.start()
        process.join()
    return process.exitcode == 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder laid out as data_manifests/ describes")
    parser.add_argument("parts", nargs="*", metavar="part", help=f"{', '.join(PARTS)} (default: all)")
    parser.add_argument(
        "--scale", type=float, default=1, help="shrinks the inputs, to check that the parts run"
    )
    given = parser.parse_intermixed_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"There is no part {min(unknown)}. The parts are {', '.join(PARTS)}.")
    compileall.compile_dir(nko_workbench.__path__[0], quiet=1)  # As pip does, or start-up would seem slow.
    print(
        machine()
        + (given.scale != 1) * f" Inputs are scaled by {given.scale:g}, so the targets do not apply."
    )
    if failed := [
        part for part in given.parts or PARTS if not succeeds(part, given.data.resolve(), given.scale)
    ]:
        sys.exit(f"These parts failed: {', '.join(failed)}.")

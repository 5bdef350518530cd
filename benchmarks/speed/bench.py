"""What every part is given: the data, a folder for its files, and a clock."""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

NKO = Path(sys.executable).with_name("nko")
_MOST_RUNS = 5
_PATIENCE_SECONDS = 3


def run(*command: object, given: Path | str = os.devnull) -> int:
    """Run a command on that standard input, and return its peak memory in bytes."""
    with Path(given).open("rb") as source:
        process = subprocess.Popen(
            list(map(str, command)), stdin=source, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
    messages = process.stderr.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{process.args} failed:\n{messages}")
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def timed(
    work: Callable[..., object], *arguments: object, clock: Callable[[], float] = time.perf_counter
) -> tuple[float, Any]:
    start = clock()
    result = work(*arguments)
    return clock() - start, result


@dataclass(frozen=True)
class Bench:
    data: Path
    folder: Path
    scale: float

    def size(self, full: int, least: int = 1) -> int:
        return max(round(full * self.scale), least)

    def seconds(self, work: Callable[..., object], *arguments: object) -> float:
        """Wall time. Quick work is done several times, and the median counts."""
        times = [timed(work, *arguments)[0]]
        while len(times) < _MOST_RUNS and sum(times) + times[-1] < _PATIENCE_SECONDS * self.scale:
            times.append(timed(work, *arguments)[0])
        return median(times)

    def print_part(self, part: str) -> None:
        logging.getLogger("nko_workbench").setLevel(logging.ERROR)  # A warning would break up the table.
        for line in import_module(part).measure(self):
            print(line, flush=True)

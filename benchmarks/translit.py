"""`nko translit` beside its peers: python benchmarks/translit.py ../shared/data/text

Times are CPU seconds of whole processes, the best of three, on a million words of real text each way.
"""

import argparse
import resource
import subprocess
import sys
from pathlib import Path

from nko_workbench.files import read_text

WORDS = 1_000_000
NKO = str(Path(sys.executable).with_name("nko"))
ANYASCII = "import sys, anyascii; sys.stdout.write(anyascii.anyascii(sys.stdin.buffer.read().decode()))"


def first_million(paths: list[Path]) -> bytes:
    lines, words = [], 0
    for line in (line for path in paths for line in read_text(path).splitlines()):
        lines.append(line)
        if (words := words + len(line.split())) >= WORDS:
            return "\n".join(lines).encode()
    raise SystemExit(f"These files hold only {words:,} words.")


def seconds(command: list[str], text: bytes = b"", runs: int = 3) -> float:
    times = []
    for _ in range(runs):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, input=text, capture_output=True, check=True)
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return min(times)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path)
    folder = parser.parse_args().texts
    nko = first_million(sorted(folder.glob("nicolingua/*Nkoo.txt")))
    latin = first_million(
        [
            *sorted(folder.glob("*/*.bam.txt")),
            folder / "jeli_asr/bam.txt",
            folder / "flores_seed/seed.bam_Latn.txt",
        ]
    )
    for name, taken in {
        "a million words, anyascii on the N'Ko": seconds([sys.executable, "-c", ANYASCII], nko),
        "a million words, N'Ko to Latin": seconds([NKO, "translit", "--to", "latin"], nko),
        "a million words, Latin to N'Ko": seconds([NKO, "translit"], latin),
        "a million words, Latin to written N'Ko (one run)": seconds([NKO, "translit", "--written"], latin, 1),
        "import torch": seconds([sys.executable, "-c", "import torch"]),
        "one word": seconds([NKO, "translit", "baara"]),
        "one word, written": seconds([NKO, "translit", "--written", "baara"]),
    }.items():
        print(f"{taken:6.2f} s  {name}")

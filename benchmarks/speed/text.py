"""Transliteration of real text, beside anyascii, and the start-up of the text commands."""

import sys
from collections.abc import Iterator
from pathlib import Path

from anyascii import anyascii
from bench import NKO, Bench, run
from results import against, growth

from nko_workbench import to_latin, to_nko
from nko_workbench.demo.convert import MAX_CHARACTERS, converted
from nko_workbench.files import read_text
from nko_workbench.settings import Settings

ANYASCII = "import sys, anyascii; sys.stdout.write(anyascii.anyascii(sys.stdin.buffer.read().decode()))"


def first_words(paths: list[Path], count: int, target: Path) -> Path:
    lines, words = [], 0
    for line in (line for path in paths for line in read_text(path).splitlines()):
        lines.append(line)
        if (words := words + len(line.split())) >= count:
            target.write_text("\n".join(lines), encoding="utf-8")
            return target
    raise SystemExit(f"The texts hold only {words:,} words.")


def measure(bench: Bench) -> Iterator[str]:
    def translit(path: Path, *options: str) -> float:
        return bench.seconds(lambda: run(NKO, "translit", *options, given=path))

    texts, count = bench.data / "text", bench.size(1_000_000)
    bambara = [
        *sorted(texts.glob("*/*.bam.txt")),
        texts / "jeli_asr/bam.txt",
        texts / "flores_seed/seed.bam_Latn.txt",
    ]
    nko = first_words(sorted(texts.glob("nicolingua/*Nkoo.txt")), count, bench.folder / "nko.txt")
    latin, tenth = (first_words(bambara, each, bench.folder / f"{each}.txt") for each in (count, count // 10))

    work, peer = f"{count:,} words", "anyascii on the N'Ko"
    other = bench.seconds(lambda: run(sys.executable, "-c", ANYASCII, given=nko))
    yield against(f"{work}, `nko translit --to latin`", translit(nko, "--to", "latin"), peer, other, 1)
    yield against(f"{work}, `nko translit --to nko`", translit(latin), peer, other, 1)
    other = bench.seconds(anyascii, read_text(nko))
    for function, path in ((to_latin, nko), (to_nko, latin)):
        yield against(
            f"{work}, `{function.__name__}` in Python", bench.seconds(function, read_text(path)), peer, other
        )
    yield growth(
        f"{work}, `nko translit --written`", *(translit(path, "--written") for path in (latin, tenth))
    )

    page, settings = read_text(latin)[:MAX_CHARACTERS], Settings.load()
    converted("baara", settings)  # This loads the tone tables.
    times = (bench.seconds(converted, text, settings) for text in (page, page[: len(page) // 10]))
    yield growth(f"{len(page):,} characters with tones, demo", *times)

    other = bench.seconds(run, sys.executable, "-c", "import torch")
    for words in (["--help"], ["translit", "baara"], ["translit", "--written", "baara"]):
        yield against(f"`nko {' '.join(words)}`", bench.seconds(run, NKO, *words), "`import torch`", other, 4)

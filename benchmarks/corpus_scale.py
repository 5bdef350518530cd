"""Search, the review queue and the funnel in a large corpus, beside one a tenth of its size.

    python benchmarks/corpus_scale.py ../shared/data [--rows 330000]

Rows hold real Bambara phrases with one letter in ten changed, and random voice prints of 300 speakers.
Ten episodes are stored in the usual way. The rest is filler with its own text, index terms, prints and place
in the queue, but no event of its own, which would take minutes to write and is only ever fetched by its key.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from nko_workbench.agp.row import Asr, Deployment, Final, Identity, Row
from nko_workbench.audio.voice import PRINT_SIZE
from nko_workbench.corpus.funnel import funnel
from nko_workbench.corpus.grams import fold, index_terms
from nko_workbench.corpus.review import queue
from nko_workbench.corpus.rules import USES
from nko_workbench.corpus.search import search
from nko_workbench.corpus.store import Corpus, Entry, Recording
from nko_workbench.files import read_text
from nko_workbench.script.normal import phonemic, plain_latin

ROWS_AN_EPISODE = 300
COMMON_QUERIES = ("a", "ka", "muso", "ߓߊߡߊߞߐ", "i ni ce", "a ka kan ka taa so", "an ka " * 45)


def misheard(text):
    return "".join(random.choice("aeiounkbs") if random.random() < 0.1 else letter for letter in text)


def voice_prints(voices, count):
    prints = voices[np.random.randint(len(voices), size=count)] + np.random.normal(
        0, 0.6, (count, PRINT_SIZE)
    )
    return (prints / np.linalg.norm(prints, axis=1)[:, None]).astype("<f4")


def episode(number, words, voices):
    """The entries of one recording, and what was really said in each."""
    entries, said, prints = [], {}, voice_prints(voices, ROWS_AN_EPISODE)
    for place in range(ROWS_AN_EPISODE):
        first, row_id = random.randrange(len(words) - 14), f"{number}-{place}"
        said[row_id] = words[first : first + random.randint(3, 14)]
        latin = misheard(" ".join(said[row_id]))
        text = phonemic(latin)
        row = Row(
            identity=Identity(row_id=row_id, source=f"{number}.mp4", start=3 * place, end=3 * place + 3),
            asr=Asr(hypothesis=text, confidence=random.random()),
            deployment=Deployment(music_risk=0, overlap_risk=0, evidence={"speech_share": 1}),
            final=Final(text=text, written=text, latin=latin),
        )
        entries.append(Entry(row, prints[place].tobytes(), random.randbytes(360)))
    return entries, said


def fill(corpus, total, heard, voices):
    with corpus.connection(write=True) as db:
        (first,) = db.execute("SELECT max(id) + 1 FROM rows").fetchone()
        starts = {place: random.randrange(len(heard) - 14) for place in range(first, total + 1)}
        texts = {
            place: " ".join(heard[start : start + random.randint(3, 14)]) for place, start in starts.items()
        }
        copied = ", ".join(["recording, start, end, machine, one_voice, clean, stage, reasons", *USES])
        db.executemany(
            f"INSERT INTO rows (id, row_id, folded, priority, {copied}) "
            f"SELECT ?1, ?1, ?2, ?3, {copied} FROM rows WHERE id = 1",
            ((place, text, random.random()) for place, text in texts.items()),
        )
        db.executemany(
            "INSERT INTO terms (rowid, text) VALUES (?, ?)", ((at, index_terms(texts[at])) for at in texts)
        )
        prints = map(bytes, voice_prints(voices, len(texts)))
        db.executemany("INSERT INTO prints VALUES (?, ?, randomblob(360))", zip(texts, prints, strict=True))
        db.execute("UPDATE rows SET linked = id <= ?", (total - ROWS_AN_EPISODE,))


def timed(work, *arguments, **options):
    wall, cpu = time.perf_counter(), time.process_time()
    result = work(*arguments, **options)
    return result, time.perf_counter() - wall, time.process_time() - cpu


def report(corpus, said):
    phrases = {
        row_id: " ".join(said[row_id][:5])
        for row_id in random.sample(sorted(said), 60)
        if len(said[row_id]) >= 5
    }
    runs = {query: timed(search, corpus, query) for query in (*COMMON_QUERIES, *phrases.values())}
    found = sum(
        row_id in [hit.row.identity.row_id for hit in runs[query][0]] for row_id, query in phrases.items()
    )
    print(f"  five words as said find their row in the top 20: {found} of {len(phrases)}")
    slowest = max(runs.values(), key=lambda run: run[2])
    for name, (_, wall, cpu) in {
        f"slowest of {len(runs)} searches": slowest,
        "review queue": timed(queue, corpus, 50),
    }.items():
        print(f"  {name}: {wall:.3f} s ({cpu:.3f} s of CPU)")
    for name, *query in (["search", "muso"], ["review"]):
        command, before = (
            [Path(sys.executable).with_name("nko"), "corpus", name, corpus.path, *query],
            os.times(),
        )
        wall = timed(subprocess.run, command, check=True, capture_output=True)[1]
        print(
            f"  nko corpus {name}: {wall:.2f} s ({sum(os.times()[2:4]) - sum(before[2:4]):.2f} s of CPU)",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=330_000)
    parser.add_argument("--keep", type=Path, help="Build the corpus in this new file.")
    arguments = parser.parse_args()
    random.seed(0), np.random.seed(0)
    words = plain_latin(read_text(arguments.data / "text/jeli_asr/bam.txt")).split()
    voices, said, heard = (
        np.random.normal(size=(300, PRINT_SIZE)),
        {},
        fold(misheard(" ".join(words))).split(),
    )
    with tempfile.TemporaryDirectory() as folder:
        corpus = Corpus(arguments.keep or Path(folder) / "large.db", create=True)
        for number in range(10):
            entries, new = episode(number, words, voices)
            corpus.put(
                Recording(str(number), f"{number}.mp4", Path(f"{number}.mp4"), 0, frozenset()), entries
            )
            said |= new
        for total in (arguments.rows // 10, arguments.rows):
            fill(corpus, total, heard, voices)
            print(f"{total:,} rows")
            report(corpus, said)
            print(
                f"  speakers and duplicates after one more episode: {timed(funnel, corpus)[2]:.1f} s of CPU"
            )
            print(f"  status: {timed(funnel, corpus)[2]:.2f} s of CPU", flush=True)


if __name__ == "__main__":
    main()

"""Search, the review queue and the status of a large corpus, beside one a tenth of its size."""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from bench import NKO, Bench, run, timed
from filler import ROWS_AN_EPISODE, SPEECH_SIZE, episode, fill, misheard
from results import growth, line

from nko_workbench.corpus.funnel import funnel
from nko_workbench.corpus.review import queue
from nko_workbench.corpus.search import search
from nko_workbench.corpus.store import Corpus, Recording
from nko_workbench.corpus.store.search_index import fold
from nko_workbench.files import read_text
from nko_workbench.script.normal import plain_latin

COMMON_QUERIES = ("a", "ka", "muso", "ߓߊߡߊߞߐ", "i ni ce", "a ka kan ka taa so", "an ka " * 45)
SPEAKERS = 300


def times(bench: Bench, corpus: Corpus, queries: list[str]) -> dict[str, float]:
    return {
        "speakers and duplicates, at the end of each `add`": timed(corpus.save_decisions)[0],
        f"the slowest of {len(queries)} searches": max(timed(search, corpus, query)[0] for query in queries),
        "the review queue": bench.seconds(queue, corpus, 50),
        "the status": bench.seconds(funnel, corpus),
        "`nko corpus search`, start-up included": bench.seconds(
            run, NKO, "corpus", "search", corpus.path, "muso"
        ),
    }


def measure(bench: Bench) -> Iterator[str]:
    random.seed(0), np.random.seed(0)
    words = plain_latin(read_text(bench.data / "text/jeli_asr/bam.txt")).split()
    voices, heard = np.random.normal(size=(SPEAKERS, SPEECH_SIZE)), fold(misheard(" ".join(words))).split()
    corpus, said = Corpus(bench.folder / "large.db", create=True), {}
    for number in range(bench.size(10)):
        entries, new = episode(number, words, voices)
        corpus.put(Recording(str(number), f"{number}.mp4", Path(f"{number}.mp4"), 0, frozenset()), entries)
        said |= new
    corpus.save_decisions()
    long_enough = [row_id for row_id in said if len(said[row_id]) >= 5]
    phrases = {row_id: " ".join(said[row_id][:5]) for row_id in random.sample(long_enough, 50)}

    total, sizes = bench.size(330_000, least=20 * ROWS_AN_EPISODE), []
    for count in (total // 10, total):
        fill(corpus, count, heard, voices)
        sizes.append(times(bench, corpus, [*COMMON_QUERIES, *phrases.values()]))
    small, large = sizes
    for work in large:
        yield growth(f"{total:,} rows, {work}", large[work], small[work])
    found = sum(
        row_id in [hit.row.identity.row_id for hit in search(corpus, phrases[row_id])] for row_id in phrases
    )
    yield line("Five words, as they were said, find their row in the top 20", f"{found} of {len(phrases)}")

"""Made-up rows for a large corpus: real Bambara phrases with one letter in ten changed, and random voice prints.

Episodes are stored in the usual way. Filler has its own text, index terms, prints and place in the queue,
but no event of its own, which would take minutes to write and is only ever fetched by its key.
"""

import random
import sqlite3
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from nko_workbench.agp.row import Asr, Deployment, Final, Identity, Row
from nko_workbench.audio.grouping import Speech, unit
from nko_workbench.audio.voice import PRINT_SIZE
from nko_workbench.corpus.rules import USES
from nko_workbench.corpus.store import Corpus, Entry
from nko_workbench.corpus.store.search_index import index_terms
from nko_workbench.script.normal import phonemic

ROWS_AN_EPISODE = 300
SPEECH_SIZE = 808


def misheard(text: str) -> str:
    return "".join(random.choice("aeiounkbs") if random.random() < 0.1 else letter for letter in text)


def prints(count: int) -> Iterator[bytes]:
    return map(bytes, unit(np.random.normal(size=(count, PRINT_SIZE))).astype("<f4"))


def speech(voices: np.ndarray) -> bytes:
    spells = unit(random.choice(voices) + np.random.normal(size=(2, SPEECH_SIZE)))
    return Speech(spells.sum(axis=0), np.array([2])).packed()


def episode(number: int, words: list[str], voices: np.ndarray) -> tuple[list[Entry], dict[str, list[str]]]:
    """The entries of one recording, and what was really said in each."""
    entries, said, cast = [], {}, random.sample(list(voices), 10)
    for place, voice in enumerate(prints(ROWS_AN_EPISODE)):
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
        entries.append(Entry(row, voice, random.randbytes(360), speech(cast)))
    return entries, said


def fill(corpus: Corpus, total: int, heard: list[str], voices: np.ndarray) -> None:
    """Grow the corpus to `total` rows, of which the last episode's are yet to be linked to the others."""
    with closing(sqlite3.connect(corpus.path)) as db, db:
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
        made_up = zip(texts, prints(len(texts)), strict=True)
        db.executemany("INSERT INTO prints VALUES (?, ?, randomblob(360))", made_up)
        cast, last = random.sample(list(voices), 10), list(texts)[-ROWS_AN_EPISODE:]
        db.executemany("INSERT INTO speech VALUES (?, ?)", ((place, speech(cast)) for place in last))
        db.execute("UPDATE rows SET linked = id <= ?", (total - ROWS_AN_EPISODE,))

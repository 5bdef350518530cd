"""Rows and recordings for the corpus tests. Worker processes import this too."""

import numpy as np

from nko_workbench.agp.row import Asr, Deployment, Final, Identity, Provenance, Row, Span, Word
from nko_workbench.audio.fingerprint import fingerprint
from nko_workbench.audio.grouping import Speech
from nko_workbench.audio.quality import measure_sound
from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio, file_hash, read_blocks
from nko_workbench.audio.segments import cut_at_pauses
from nko_workbench.audio.voice import voice_print
from nko_workbench.corpus.checks import with_sound
from nko_workbench.corpus.store import Entry, Recording
from nko_workbench.script.normal import phonemic
from nko_workbench.settings import Settings

CLEAN = {"speech_share": 1.0, "noise_risk": 0.0, "clipping_risk": 0.0, "second_voice": 0.0}


def make_row(latin="ji sumana bi", row_id="a", start=0.0, end=2.0, novel=(), speaker=None, **measured):
    """A row with clean sound, unless `measured` says otherwise."""
    edges = np.linspace(start, end, len(latin.split()) + 1).tolist()
    words = [
        Word(
            text=phonemic(word),
            written=phonemic(word),
            latin=word,
            start=first,
            end=last,
            confidence=0.8,
            state="novelty" if word in novel else "stable",
        )
        for word, first, last in zip(latin.split(), edges, edges[1:], strict=False)
    ]
    text = " ".join(word.text for word in words)
    fields = {key: measured.pop(key) for key in list(measured) if key in Deployment.model_fields}
    return Row(
        identity=Identity(row_id=row_id, source="unknown.wav", start=start, end=end),
        asr=Asr(hypothesis=text, confidence=0.8),
        spans=[
            Span(**word.model_dump(include={"text", "start", "end", "confidence", "state"})) for word in words
        ],
        provenance=Provenance(speaker=speaker),
        deployment=Deployment(**{"music_risk": 0, "overlap_risk": 0} | fields, evidence=CLEAN | measured),
        final=Final(text=text, written=text, latin=latin, words=words),
    )


def speech_in(voice):
    """An entry's speech, in one of some made-up voices that are quite unlike."""
    return Speech(4 * np.eye(808)[[voice]], np.array([4])).packed()


def put(corpus, name, rows):
    """Store rows for a recording of hiss that is all its own."""
    path = corpus.path.with_name(name)
    seconds = max(row.identity.end for row in rows)
    hiss = (
        np.random.default_rng(list(name.encode()))
        .normal(0, 0.1, round(seconds * SAMPLE_RATE))
        .astype(np.float32)
    )
    path.write_bytes(encode_audio(hiss))
    entries = []
    for row in rows:
        samples = hiss[round(row.identity.start * SAMPLE_RATE) : round(row.identity.end * SAMPLE_RATE)]
        entries.append(Entry(row, voice_print(samples).tobytes(), fingerprint(samples), speech_in(0)))
    corpus.put(Recording(file_hash(path), str(path), path, path.stat().st_size, frozenset()), entries)
    return path


def babble(seconds):
    """Words at a plausible pace, with no loop."""
    return " ".join(f"{'bdfgjklmnstw'[at % 12]}{'aeiou'[at % 5]}ra" for at in range(1 + int(seconds)))


class Parrot:
    """Cuts and screens sound as the Workbench does, but writes made-up words for everything it hears.

    So it gives confident text for music too, and the tests do not depend on what a model has learned.
    """

    def __init__(self, words=None, model_id="parrot"):
        self.words, self.model_id = words, model_id

    def stream(self, clip):
        settings = Settings.load()
        for segment in cut_at_pauses(read_blocks(clip.path, clip.offset, clip.duration), settings):
            if (sound := measure_sound(segment.samples)).holds_speech(settings):
                start, end = (round(clip.offset + time, 3) for time in (segment.start, segment.end))
                row = make_row(self.words or babble(end - start), clip.id, start, end).model_copy(
                    update={"deployment": Deployment()}
                )
                yield with_sound(row, sound)

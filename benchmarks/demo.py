"""What the demo's server adds to a transcription, and how each export format scales. In CPU seconds.

python benchmarks/demo.py DATA [--minutes 1]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from fastapi.testclient import TestClient

from nko_workbench import Workbench
from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio, read_audio
from nko_workbench.corpus.store import Corpus
from nko_workbench.demo.access import Login
from nko_workbench.demo.app import create_app
from nko_workbench.demo.service import Service
from nko_workbench.exports.formats import FORMATS, render
from nko_workbench.manifests import read_manifest
from nko_workbench.views.language import language
from nko_workbench.views.rows import row_html


def timed(work, *arguments):
    start = time.process_time()
    result = work(*arguments)
    return time.process_time() - start, result


def through_demo(client, service, path):
    """From the upload to the HTML of the last row. The browser's own work is not counted."""
    recording = service.recordings.get(client.post("/recordings", content=path.read_bytes()).json())
    while not recording.finished:
        time.sleep(0.05)
    return [row_html(row, language()) for row in recording.rows]


def repeated(rows, count):
    """As one long recording that is not on disk, so the HTML has no audio."""
    for number in range(count):
        row, shift = rows[number % len(rows)], number // len(rows) * rows[-1].identity.end

        def later(part, shift=shift, **more):
            return part.model_copy(update={"start": part.start + shift, "end": part.end + shift, **more})

        final = row.final.model_copy(update={"words": tuple(map(later, row.final.words))})
        yield row.model_copy(update={"identity": later(row.identity, source="long.wav"), "final": final})


def export(rows, format):
    return sum(map(len, render(rows, format)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--minutes", type=float, default=1)
    arguments = parser.parse_args()
    clips = read_manifest(arguments.data / "african/swahili_radio/manifest.jsonl")[:40]
    speech, workbench = np.concatenate([read_audio(clip.path) for clip in clips]), Workbench()
    with tempfile.TemporaryDirectory() as folder:
        service = Service(workbench, Corpus(Path(folder) / "corpus.db", create=True))
        client, path = (
            TestClient(create_app(service, Login(None)), "http://localhost"),
            Path(folder) / "a.wav",
        )
        for place, length in enumerate((5, 5, arguments.minutes * 60)):
            path.write_bytes(encode_audio(np.resize(speech, round(length * SAMPLE_RATE))))
            direct, rows = timed(workbench.transcribe, path)
            demo, _ = timed(through_demo, client, service, path)
            if place:  # The first run loads tables and templates.
                print(f"{length:g} s of speech: Python {direct:.2f} s, demo {demo:.2f} s")
        print(f"html with audio, {len(rows)} rows: {timed(export, rows, 'html')[0]:.2f} s")
    few, many = list(repeated(rows, 100)), list(repeated(rows, 1000))
    for format in FORMATS:
        short, long = (timed(export, part, format)[0] for part in (few, many))
        print(f"{format}: 100 rows {short:.3f} s, 1000 rows {long:.3f} s")


if __name__ == "__main__":
    main()

"""How many rows a model takes for another language, and how many it edits, on speech in four languages.

python benchmarks/languages.py DATA [MODEL...]
"""

import sys
from dataclasses import replace
from pathlib import Path

from nko_workbench import Workbench
from nko_workbench.acoustic.hub import SHIPPED_MODELS
from nko_workbench.manifests import read_manifest

SETS = (
    "english/librispeech_test_other",
    "african/swahili_radio",
    "manding/bambara_words",
    "manding/maninka_commands",
    "manding/griot",
)


def main(data, names):
    for name in names:
        workbench = Workbench(name)
        for folder in SETS:
            # With its language stated, a row would need no noticing.
            clips = [replace(clip, language=None) for clip in read_manifest(data / folder / "manifest.jsonl")]
            rows = workbench.transcribe(clips)
            flagged = sum((row.asr.other_language or 0) > 0.5 for row in rows)
            edited = sum(row.final.text != row.asr.hypothesis for row in rows)
            print(f"{name}, {folder}: of {len(rows)} rows, {flagged} flagged and {edited} edited", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or SHIPPED_MODELS)

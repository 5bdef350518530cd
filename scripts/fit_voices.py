"""Fit assets/speakers.safetensors: the directions in which one speaker's sentences differ in Whisper's second layer.

python scripts/fit_voices.py ../shared/data
"""

import sys
from pathlib import Path
from statistics import mode

import numpy as np
from safetensors.numpy import save_file
from scipy.signal import resample_poly

from nko_workbench.acoustic.voices import early_layer, loud_features, spells_of
from nko_workbench.audio.reading import SAMPLE_RATE, read_audio
from nko_workbench.audio.segments import cut_at_pauses
from nko_workbench.files import packaged
from nko_workbench.manifests import read_manifest
from nko_workbench.settings import Settings

READERS = ("yoruba", "kinyarwanda", "swahili", "twi")
SPEEDS = (100, 85, 118)  # Each counts as another speaker.
CLIPS, DIRECTIONS, SHRINKAGE = 20, 256, 0.5


def main(data: Path) -> None:
    encoder, settings, groups = early_layer(), Settings.load(), []
    for name in READERS:
        clips = read_manifest(data / "african" / name / "manifest.jsonl")
        reader = mode(clip.speaker for clip in clips)
        clips = [clip for clip in clips if clip.speaker == reader]
        for first, speed in enumerate(SPEEDS):
            chosen = clips[first :: len(clips) // CLIPS]
            sounds = (resample_poly(read_audio(clip.path, duration=8), 100, speed) for clip in chosen)
            parts = (part.samples for sound in sounds for part in cut_at_pauses([sound], settings))
            spells = (spell for part in parts if len(part) > 1.5 * SAMPLE_RATE for spell in spells_of(part))
            found = (loud_features(encoder, spell) for spell in spells)
            groups.append(np.array([np.average(means, 0, weights[:, 0]) for means, weights in found]))
    within = np.concatenate([group - group.mean(axis=0) for group in groups])
    _, sizes, directions = np.linalg.svd(within / within.std(axis=0), full_matrices=False)
    tensors = {
        "mean": np.concatenate(groups).mean(axis=0),
        "scale": within.std(axis=0),
        "directions": directions[:DIRECTIONS],
        "damping": 1 - np.sqrt(SHRINKAGE / (sizes[:DIRECTIONS] ** 2 / len(within) + SHRINKAGE)),
    }
    halves = {name: np.ascontiguousarray(tensor, np.float16) for name, tensor in tensors.items()}
    save_file(halves, packaged("assets") / "speakers.safetensors", {"format": "1"})


if __name__ == "__main__":
    main(Path(sys.argv[1]))

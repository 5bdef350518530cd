"""How well `--speakers` counts and labels voices, in conversations put together from read clips.

    python benchmarks/speakers.py ../shared/data [--tuning]

The thresholds were set with --tuning: every second LibriSpeech speaker, the Twi speakers, and the three readers that
the voice encoder was fitted on. Without it, the other five LibriSpeech speakers and the Manding voices are measured.
Each speaker has a microphone and a room of their own, which makes them easier to tell apart than in one studio.
"""

import argparse
from collections import defaultdict
from itertools import combinations, zip_longest
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

from nko_workbench.acoustic.voices import VoiceEncoder
from nko_workbench.audio.reading import read_audio
from nko_workbench.audio.segments import cut_at_pauses
from nko_workbench.audio.turns import STEP_SECONDS, find_turns
from nko_workbench.manifests import read_manifest
from nko_workbench.settings import Settings

MOST_SECONDS, LEAST_SECONDS = 80, 12


def voices_of(data, tuning):
    """By speaker, the vectors of each segment of speech."""
    settings, clips = Settings.load(), defaultdict(list)
    others = ["african/twi", "african/yoruba", "african/kinyarwanda", "african/swahili"]
    others = others if tuning else ["manding/bambara_words", "manding/maninka_commands"]
    for name in ["english/librispeech_test_other", *others]:
        for clip in read_manifest(data / name / "manifest.jsonl"):
            clips[clip.speaker].append(clip)
    for speaker in sorted(each for each in clips if each.startswith("librispeech"))[tuning::2]:
        del clips[speaker]
    encoder, voices = VoiceEncoder(), {}
    for speaker, own in clips.items():
        found = []
        for clip in own[:: 1 + len(own) // 100]:
            if sum(map(len, found)) * STEP_SECONDS < MOST_SECONDS:
                found += [encoder(part.samples) for part in cut_at_pauses([read_audio(clip.path)], settings)]
        if sum(map(len, found)) * STEP_SECONDS >= LEAST_SECONDS:
            voices[speaker] = found
    return voices


def outcome(voices, count):
    """How many speakers are found when these take turns, and the share of the speech that gets the right one."""
    turns = [
        (who, steps) for each in zip_longest(*voices) for who, steps in enumerate(each) if steps is not None
    ]
    found = find_turns([(100.0 * place, steps) for place, (_, steps) in enumerate(turns)], count)
    table = contingency_matrix([who for who, steps in turns for _ in steps], found.speakers)
    return table.shape[1], table[linear_sum_assignment(-table)].sum() / table.sum()


def report(voices):
    for size in (1, 2, 3, 5):
        groups = list(combinations(voices.values(), size))
        groups = groups[:: 1 + len(groups) // 60]
        counts, right = np.array([outcome(group, None) for group in groups]).T
        told = np.mean([outcome(group, size)[1] for group in groups])
        print(
            f"{size} voices: counted right in {(counts == size).sum()} of {len(groups)}; "
            f"speech with the right speaker {right.mean():.1%}, or {told:.1%} with the number given"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()
    report(voices_of(arguments.data, arguments.tuning))


if __name__ == "__main__":
    main()

"""How well `--speakers` and a corpus count and label voices, in conversations put together from read clips.

    python benchmarks/speakers.py ../shared/data [--tuning]

The thresholds were set with --tuning: every second LibriSpeech speaker, the Twi speakers, and the three readers that
the voice encoder was fitted on. Without it, the other five LibriSpeech speakers and the Manding voices are measured.
Each speaker has a microphone and a room of their own, which makes them easier to tell apart than in one studio.
"""

import argparse
import sqlite3
from collections import defaultdict
from itertools import chain, combinations, zip_longest
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

from nko_workbench.acoustic.voices import VoiceEncoder
from nko_workbench.audio.reading import SAMPLE_RATE, read_audio
from nko_workbench.audio.segments import cut_at_pauses
from nko_workbench.audio.turns import find_turns
from nko_workbench.corpus.store.schema import upgrade
from nko_workbench.corpus.store.voices import give_voices, waiting_rows
from nko_workbench.manifests import read_manifest
from nko_workbench.settings import Settings

MOST_SECONDS, LEAST_SECONDS = 80, 12


def voices_of(data, tuning):
    """By speaker, the sound of each segment of speech."""
    settings, clips, voices = Settings.load(), defaultdict(list), {}
    others = ["african/twi", "african/yoruba", "african/kinyarwanda", "african/swahili"]
    others = others if tuning else ["manding/bambara_words", "manding/maninka_commands"]
    for name in ["english/librispeech_test_other", *others]:
        for clip in read_manifest(data / name / "manifest.jsonl"):
            clips[clip.speaker].append(clip)
    for speaker in sorted(each for each in clips if each.startswith("librispeech"))[tuning::2]:
        del clips[speaker]
    for speaker, own in clips.items():
        found = []
        for clip in own[:: 1 + len(own) // 100]:
            if sum(map(len, found)) / SAMPLE_RATE < MOST_SECONDS:
                found += [part.samples for part in cut_at_pauses([read_audio(clip.path)], settings)]
        if sum(map(len, found)) / SAMPLE_RATE >= LEAST_SECONDS:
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


def in_corpus(files):
    """The same for a corpus, to which these lists of speakers with their speech are added one at a time."""
    upgrade(db := sqlite3.connect(":memory:"))
    distance, truth = Settings.load().corpus.speaker_distance, []
    for number, rows in enumerate(files):
        for who, speech in rows:
            truth.append(who)
            row = "INSERT INTO rows (row_id, recording, start, end, machine, one_voice) VALUES (?, ?, 0, 0, 0, 1)"
            db.execute(
                "INSERT INTO speech VALUES (?, ?)", (db.execute(row, (len(truth), number)).lastrowid, speech)
            )
        give_voices(db, *waiting_rows(db, len(truth)), distance)
    table = contingency_matrix(truth, [label for (label,) in db.execute("SELECT found_speaker FROM rows")])
    return table.shape[1], table[linear_sum_assignment(-table)].sum() / table.sum()


def report_corpus(voices):
    own = [[(who, speech) for speech in each] for who, each in voices.items()]
    whole = sum(in_corpus([rows])[0] == 1 for rows in own)
    print(f"A corpus of one recording of one voice has one speaker in {whole} of {len(own)}")
    chance = np.random.default_rng(0)
    thirds = [rows[len(rows) * part // 3 : len(rows) * (part + 1) // 3] for rows in own for part in range(3)]
    thirds = [thirds[at] for at in chance.permutation(len(thirds))]
    rows = [row for third in thirds for row in third]
    for name, files in {
        "episodes with three turns each": [
            list(chain(*thirds[at : at + 3])) for at in range(0, len(thirds), 3)
        ],
        "a file for each row": [[rows[at]] for at in chance.permutation(len(rows))],
    }.items():
        count, right = in_corpus(files)
        print(f"A corpus of {name}: {count} speakers for {len(own)}; rows with the right speaker {right:.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()
    encoder, voices = VoiceEncoder(), voices_of(arguments.data, arguments.tuning)
    report({who: [encoder(samples) for samples in own] for who, own in voices.items()})
    report_corpus({who: [encoder.speech(samples).packed() for samples in own] for who, own in voices.items()})


if __name__ == "__main__":
    main()

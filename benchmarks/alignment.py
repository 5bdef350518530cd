"""How well `nko align` places lines, on real clips joined into one recording.

python benchmarks/alignment.py DATA [MODEL]

A tenth of the lines are not spoken, a tenth of the speech has no line, and a jingle comes every 40 clips.
A line's true start is where its clip first reaches a tenth of its loudest level.
"""

import logging
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from nko_workbench import Workbench
from nko_workbench.audio.augmentation import by_telephone, hiss, mixed, retimed
from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio, read_audio
from nko_workbench.manifests import read_manifest
from nko_workbench.scoring import score
from nko_workbench.script.normal import plain_latin

TOLERANCE_SECONDS = 0.25
STEP = SAMPLE_RATE // 100


def trimmed(samples):
    levels = samples[: len(samples) // STEP * STEP].reshape(-1, STEP).std(axis=1)
    loud = np.flatnonzero(levels > levels.max() / 10)
    return samples[loud[0] * STEP : (loud[-1] + 6) * STEP] / (2 * np.abs(samples).max())


def joined(clips, jingle, degraded, chance):
    """The recording, and each line with its true start, which is None for one that is not spoken."""
    clips, tenth = [clips[at] for at in chance.permutation(len(clips))], len(clips) // 11
    unscripted, parts, lines = chance.choice(len(clips) - tenth, tenth, replace=False), [], []
    for number, clip in enumerate(clips[tenth:]):
        pause = np.zeros(round(SAMPLE_RATE * chance.uniform(0.05, 1)), np.float32)
        parts += [pause, jingle, pause] if number % 40 == 20 else [pause]
        if number not in unscripted:
            lines.append((clip.text, sum(map(len, parts)) / SAMPLE_RATE))
        samples = read_audio(clip.path)
        parts.append(trimmed(retimed(samples, 1, 1.4) if degraded else samples))
    for clip in clips[:tenth]:
        lines.insert(chance.integers(len(lines) + 1), (clip.text, None))
    sound = np.concatenate(parts)
    return by_telephone(
        mixed(sound, hiss(len(sound), chance), 10, chance), chance
    ) if degraded else sound, lines


def measure(workbench, sound, lines, timed):
    with tempfile.TemporaryDirectory() as folder:
        (recording := Path(folder, "joined.wav")).write_bytes(encode_audio(sound))
        (script := Path(folder, "script.txt")).write_text("\n".join(text for text, _ in lines), "utf-8")
        began = time.process_time()
        rows = {row.provenance.metadata["line"] - 1: row for row in workbench.align(recording, script)}
        if timed:
            aligned = time.process_time()
            workbench.transcribe(recording)
            share = (time.process_time() - aligned) / (aligned - began)
            print(f"By CPU time, aligning has {share:.0%} of the speed of transcribing.", file=sys.stderr)
    spoken = {at: start for at, (_, start) in enumerate(lines) if start is not None}
    found = [at for at in spoken if at in rows]
    near = sum(abs(rows[at].identity.start - spoken[at]) <= TOLERANCE_SECONDS for at in found)
    unspoken, wrong = len(lines) - len(spoken), [row for at, row in rows.items() if at not in spoken]
    heard = [plain_latin(rows[at].asr.hypothesis, spelling="phonemic") for at in found]
    cer = score([plain_latin(lines[at][0]) for at in found], heard).cer
    return (
        f"{cer:.0%} | {near}/{len(spoken)} ({near / len(spoken):.1%}) | {unspoken - len(wrong)}/{unspoken} | "
        f"{sum(rows[at].deployment.training for at in found)}, {sum(row.deployment.training for row in wrong)}"
    )


def main(data, model=None):
    logging.getLogger("nko_workbench").setLevel(logging.ERROR)
    workbench, jingle = Workbench(model), read_audio(Path(data, "nonspeech/music/audio/0001.opus"), 10, 5)
    print(
        "| Clips | Sound | Raw CER | Starts within 0.25 s | Unspoken, named | Fit for training: right, wrong |"
    )
    for name in ("african/swahili_radio", "manding/bambara_words"):
        clips = read_manifest(Path(data, name, "manifest.jsonl"))
        for degraded in (False, True):
            sound, lines = joined(clips, jingle, degraded, np.random.default_rng(2))
            result = measure(workbench, sound, lines, timed=degraded and "radio" in name)
            print(f"| `{Path(name).name}` | {'degraded' if degraded else 'clean'} | {result} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

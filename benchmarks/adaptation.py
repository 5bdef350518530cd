"""What `nko adapt` gains on one real voice, with its text and without, and how honest its confidence stays.

python benchmarks/adaptation.py DATA [--model MODEL] [--seeds 0 1] [--cases CASE...] [--tune-encoder]
"""

import argparse
import tempfile
import time
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import fmean

from nko_workbench import UserError, Workbench
from nko_workbench.agp.accounting import evaluate
from nko_workbench.manifests import read_manifest
from nko_workbench.scoring import matched
from nko_workbench.training.adaptation import adapt

ALL, ODD, EVEN = slice(None), slice(0, None, 2), slice(1, None, 2)
# The clips learned from, whether with their text, and the clips tested on.
CASES = {
    "untranscribed": (ALL, False, ALL),
    "untranscribed-odd": (ODD, False, EVEN),
    "odd": (ODD, True, EVEN),
    "even": (EVEN, True, ODD),
    "twelve": (slice(12), True, slice(12, None)),
}


def described(rows):
    report = evaluate(rows)
    rates, edits = report.latin, report.regressions
    right = [each for row in rows for each in matched(row.asr.reference.split(), row.final.text.split())]
    return (
        f"{rates.cer_before.value:.1%} raw, {rates.cer_after.value:.1%} after AGP "
        f"({edits.count} regressions in {edits.out_of} edits); {fmean(right):.0%} of words right, "
        f"at a mean confidence of {fmean(word.confidence for row in rows for word in row.final.words):.0%}"
    )


def compare(model, clips, cases, seeds, tune_encoder):
    parent = Workbench(model)
    before = list(parent.transcribe(clips))
    for seed, case in product(seeds, cases):
        taught, with_text, tested = cases[case]
        given = [clip if with_text else replace(clip, text=None) for clip in clips[taught]]
        print(f"{case}, seed {seed}\n  before: {described(before[tested])}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            settings = parent.settings.override({"training.seed": seed})
            start = time.process_time()
            try:
                summary = adapt(given, Path(folder) / "adapted", settings, tune_encoder=tune_encoder).summary
            except UserError as refusal:
                print(f"  {refusal}")
                continue
            print(f"  {summary} It took {time.process_time() - start:.0f} s of CPU time.")
            print(f"  after: {described(Workbench(Path(folder) / 'adapted').transcribe(clips[tested]))}")


def main(data, model, cases, **options):
    words = read_manifest(Path(data) / "manding/bambara_words/manifest.jsonl")
    compare(model, words, {case: CASES[case] for case in cases}, **options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--model", default="starter")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--cases", choices=CASES, nargs="+", default=CASES)
    parser.add_argument("--tune-encoder", action="store_true")
    main(**vars(parser.parse_args()))

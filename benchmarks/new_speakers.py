"""What `nko adapt` gains without text on the connected speech of speakers that the model has never heard.

A shipped model with a Swahili prior teaches itself half of the Swahili radio clips, and is tested on the other half.

python benchmarks/new_speakers.py DATA [--model MODEL] [--text FILE] [--cases CASE...] [--tune-encoder]
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from adaptation import EVEN, ODD, compare
from speed.swahili import with_swahili_prior

from nko_workbench.experiments.harness.sounds import for_the_bridge
from nko_workbench.files import read_text
from nko_workbench.manifests import read_manifest

CASES = {"odd": (ODD, False, EVEN), "even": (EVEN, False, ODD)}


def main(data, model, text, cases, **options):
    radio, read = (
        read_manifest(data / "african" / name / "manifest.jsonl") for name in ("swahili_radio", "swahili")
    )
    sentences = {*(clip.text for clip in read), *(read_text(text).splitlines() if text else ())}
    sentences = sorted(sentences - {clip.text for clip in radio})
    print(f"The prior has {len(' '.join(sentences).split())} words.")
    clips = [
        replace(clip, text=for_the_bridge(clip.text, "swh"), language=None, speaker=None) for clip in radio
    ]
    with tempfile.TemporaryDirectory() as folder:
        parent = with_swahili_prior(model, sentences, Path(folder) / model)
        compare(parent, clips, {case: CASES[case] for case in cases}, **options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="starter")
    parser.add_argument("--text", type=Path, help="more Swahili for the prior, a sentence on each line")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--cases", choices=CASES, nargs="+", default=CASES)
    parser.add_argument("--tune-encoder", action="store_true")
    main(**vars(parser.parse_args()))

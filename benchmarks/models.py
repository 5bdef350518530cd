"""The shipped models' errors on the two development sets, as `nko transcribe` gives them.

python benchmarks/models.py DATA [MODEL...]
"""

import sys
from pathlib import Path

from nko_workbench import Workbench
from nko_workbench.acoustic.hub import SHIPPED_MODELS
from nko_workbench.agp.accounting import evaluate
from nko_workbench.manifests import read_manifest
from nko_workbench.training.examples import clip_examples
from nko_workbench.training.validation import cer_of_texts, scorable


def main(data, names):
    words = read_manifest(data / "manding/bambara_words/manifest.jsonl")
    radio = read_manifest(data / "african/swahili_radio/manifest.jsonl")
    for name in names:
        workbench = Workbench(name)
        rates = evaluate(workbench.transcribe(words)).latin
        print(
            f"{name}, Bambara words: {rates.cer_before.value:.1%} raw, {rates.cer_after.value:.1%} after AGP"
        )
        rows = {row.identity.row_id: row for row in workbench.transcribe(radio)}
        texts = ((each, rows[each.id].asr.hypothesis) for each in scorable(clip_examples(radio)))
        cer = cer_of_texts(texts, workbench.recogniser.alphabet)
        print(f"{name}, Swahili radio: {cer:.1%} raw, without word breaks", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or SHIPPED_MODELS)

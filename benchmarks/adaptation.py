"""What `nko adapt` and test-time training gain on one real voice, and what adapting forgets.

python benchmarks/adaptation.py DATA
"""

import sys
import tempfile
import time
from pathlib import Path

from nko_workbench import Workbench
from nko_workbench.agp.accounting import evaluate
from nko_workbench.manifests import read_manifest
from nko_workbench.settings import Settings
from nko_workbench.training.adaptation import adapt
from nko_workbench.training.examples import clip_examples
from nko_workbench.training.features import FeatureCache
from nko_workbench.training.validation import as_transcribed, measure_cer


def on_words(workbench, words):
    report = evaluate(workbench.transcribe(words))
    rates, edits = report.latin, report.regressions
    return (
        f"{rates.cer_before.value:.1%} raw, {rates.cer_after.value:.1%} after AGP "
        f"({edits.count} regressions in {edits.out_of} edits)"
    )


def on_radio(workbench, radio):
    model, settings = workbench.recogniser, workbench.settings
    cache = FeatureCache(model.encoder, settings.training.cache_gigabytes)
    cache.fill(examples := [as_transcribed(example, settings) for example in clip_examples(radio)])
    return f"Swahili radio {measure_cer(model.head, examples, cache, model.alphabet):.1%}"


def main(data):
    settings, starter = Settings.load(), Workbench()
    words = read_manifest(data / "manding/bambara_words/manifest.jsonl")
    radio = read_manifest(data / "african/swahili_radio/manifest.jsonl")
    for name, taught, tested in (("odd", words[::2], words[1::2]), ("even", words[1::2], words[::2])):
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            adapt(taught, Path(folder) / "adapted", settings)
            print(f"Adapted on the {name} clips in {time.perf_counter() - start:.0f} s. On the others:")
            for title, workbench in (("starter", starter), ("adapted", Workbench(Path(folder) / "adapted"))):
                print(f"  {title}: {on_words(workbench, tested)}; {on_radio(workbench, radio)}", flush=True)
    learning = Workbench(settings=settings.override({"model.test_time_training": True}))
    print(f"Test-time training, all words: {on_words(learning, words)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""What `nko adapt` and test-time training gain on one real voice, and what adapting forgets.

python benchmarks/adaptation.py DATA
"""

import sys
import tempfile
import time
from pathlib import Path

from nko_workbench import Workbench
from nko_workbench.acoustic.recognisers import load_own_model
from nko_workbench.agp.accounting import evaluate
from nko_workbench.manifests import read_manifest
from nko_workbench.settings import Settings
from nko_workbench.training.adaptation import adapt
from nko_workbench.training.features import FeatureCache, clip_examples
from nko_workbench.training.validation import as_transcribed, measure_cer


def main(data):
    settings = Settings.load()
    words = read_manifest(data / "manding/bambara_words/manifest.jsonl")
    radio = read_manifest(data / "african/swahili_radio/manifest.jsonl")
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        print(
            adapt(words[::2], Path(folder) / "adapted", settings).summary,
            f"({time.perf_counter() - start:.0f} s)",
        )
        for name in ("starter", f"{folder}/adapted"):
            model = load_own_model(name, settings)
            cache = FeatureCache(model.encoder, settings.number("training.cache_gigabytes"))
            for title, clips in (("the other half", words[1::2]), ("Swahili radio", radio)):
                cache.fill(
                    examples := [as_transcribed(example, settings) for example in clip_examples(clips)]
                )
                print(
                    f"{Path(name).name}, {title}: {measure_cer(model.head, examples, cache, model.alphabet):.1%}"
                )
    learning = Workbench(settings=settings.override({"model.test_time_training": True}))
    print(f"test-time training, all words: {evaluate(learning.transcribe(words)).latin.cer_before.value:.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

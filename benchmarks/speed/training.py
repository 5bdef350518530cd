"""Feature extraction, an epoch of the starter's head, and a whole short `nko train`."""

import json
import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bench import NKO, Bench, run, timed
from results import duration, growth, line
from speech import length

from nko_workbench.acoustic.recognisers import load_own_model
from nko_workbench.files import cache_folder
from nko_workbench.manifests import read_manifest
from nko_workbench.settings import Settings
from nko_workbench.training.examples import Example, clip_examples, usable
from nko_workbench.training.features import FeatureCache
from nko_workbench.training.trainer import Schedule, Trainer

from huggingface_hub.constants import HF_HUB_CACHE


def use_empty_cache(folder: Path) -> None:
    """Cached features would hide the cost. The downloaded and converted Whisper is kept."""
    kept = [cache_folder(name).resolve() for name in ("downloads", "encoders")]
    os.environ.update(XDG_CACHE_HOME=str(folder), HF_HUB_CACHE=HF_HUB_CACHE)
    for each in kept:
        cache_folder("features").with_name(each.name).symlink_to(each)


def measure(bench: Bench) -> Iterator[str]:
    def extract(examples: list[Example]) -> None:
        cache.folder = Path(tempfile.mkdtemp(dir=bench.folder))
        cache.fill(examples)

    def epoch(examples: list[Example]) -> None:
        Trainer(model.head, model.alphabet, examples, cache, Schedule(epochs=1)).fit()

    model = load_own_model("starter", Settings.load())
    use_empty_cache(bench.folder / "cache")
    clips = read_manifest(bench.data / "african/twi/manifest.jsonl")
    few, cache = (
        usable(clip_examples(clips[: bench.size(9)]), model.alphabet),
        FeatureCache(model.encoder, 20),
    )
    many = [*few, *(replace(each, key=f"{each.key}{turn}") for turn in range(9) for each in few)]
    work = length(sum(each.seconds for each in many))
    small, large = (bench.seconds(extract, examples) for examples in (few, many))
    yield growth(f"{work}, feature extraction", large, small)
    epoch(few)  # The first step imports and sets up much.
    yield growth(f"{work}, one epoch", *(bench.seconds(epoch, examples) for examples in (many, few)))

    clips, manifest = clips[: bench.size(30, least=10)], bench.folder / "clips.jsonl"
    lines = (
        {"audio_filepath": str(clip.path), "text": clip.text, "language": clip.language} for clip in clips
    )
    manifest.write_text("".join(json.dumps(each) + "\n" for each in lines))
    taken, _ = timed(run, NKO, "train", manifest, "--epochs", 1, "-o", bench.folder / "model")
    work = length(sum(clip.duration for clip in clips))
    yield line(f"{work}, `nko train --epochs 1`, from start-up to the fitted gate", duration(taken))

"""`nko adapt` on Bambara words without their text, from start-up to the saved model."""

from collections.abc import Iterator

from bench import NKO, Bench, run, timed
from results import growth
from speech import length
from training import use_empty_cache

from nko_workbench.manifests import read_manifest


def measure(bench: Bench) -> Iterator[str]:
    def adapt(count: int) -> float:
        paths = (clip.path for clip in clips[-count:])
        use_empty_cache(bench.folder / f"cache-{count}")
        return timed(run, NKO, "adapt", *paths, "-o", bench.folder / f"model-{count}")[0]

    clips, count = (
        read_manifest(bench.data / "manding/bambara_words/manifest.jsonl"),
        bench.size(200, least=30),
    )
    work = f"{length(sum(clip.duration for clip in clips[-count:]))}, `nko adapt`"
    yield growth(work, adapt(count), adapt(20), count / 20)

"""Time and peak memory of `nko transcribe`. It writes ELAN, the format that holds the most in memory."""

from collections.abc import Iterator

from bench import NKO, Bench, run, timed
from results import growth, line
from speech import english, length, recording

FACTOR = 18


def measure(bench: Bench, model: str = "starter", megabytes: int = 700) -> Iterator[str]:
    def transcribe(seconds: int) -> tuple[float, int]:
        path = recording(bench.folder, english(bench.data), seconds)
        return timed(run, NKO, "transcribe", path, "--model", model, "-o", path.with_suffix(".eaf"))

    transcribe(5)  # A first run may convert the encoder and compile AGP's search.
    seconds = bench.size(600, least=10)
    (short, short_peak), (long, peak) = transcribe(seconds), transcribe(seconds * FACTOR)
    work = f"{length(seconds * FACTOR)}, `nko transcribe -o x.eaf`, `{model}`"
    yield growth(work, long, short, FACTOR)
    yield line(
        "Its peak memory",
        f"{peak / 1e6:.0f} MB",
        f"1/{FACTOR} of it: {short_peak / 1e6:.0f} MB",
        f"{peak / short_peak:.2f}× the memory",
        f"{megabytes:,} MB or less",
        peak <= megabytes * 1e6,
    )

"""Adding a recording to a new corpus, and exporting it as a data set."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench import NKO, Bench, run, timed
from results import duration, growth, line
from speech import english, length, recording

from nko_workbench import Workbench
from nko_workbench.corpus.datasets import LAYOUTS, Layout, write_dataset
from nko_workbench.corpus.ingest import ingest
from nko_workbench.corpus.review import decide
from nko_workbench.corpus.store import Corpus


def measure(bench: Bench) -> Iterator[str]:
    def add(path: Path) -> Corpus:
        corpus = Corpus(path.with_suffix(".db"), create=True)
        if failed := ingest(corpus, [path], lambda: workbench).failed:
            raise RuntimeError(failed)
        return corpus

    def export(corpus: Corpus, layout: Layout) -> None:
        write_dataset(corpus, layout, Path(tempfile.mkdtemp(dir=bench.folder)))

    workbench, seconds = Workbench(), bench.size(300, least=40)
    first, *paths = (
        recording(bench.folder, english(bench.data), each) for each in (5, seconds, seconds / 10)
    )
    add(first)  # This may download the overlap model.
    times, corpora = zip(*(timed(add, path) for path in paths), strict=True)
    yield growth(f"{length(seconds)}, `ingest` in Python", *times)
    taken, _ = timed(run, NKO, "corpus", "add", bench.folder / "command.db", paths[1])
    yield line(f"{length(seconds / 10)}, `nko corpus add`, start-up included", duration(taken))
    for corpus in corpora:
        corpus.record([decide(row, "accept", corpus.settings) for row in corpus.rows()])
    for layout in LAYOUTS:
        times = (bench.seconds(export, corpus, layout) for corpus in corpora)
        yield growth(f"{length(seconds)}, exported as {layout}", *times)

import pytest

from nko_workbench import to_nko
from nko_workbench.agp.row import Asr, Deployment, Final, Identity, Provenance, Row, Word
from nko_workbench.script.direction import has_nko


@pytest.fixture(scope="session")
def make_row():
    """A row of these written words, spread evenly over its time unless `times` says otherwise."""

    def make(written=None, start=1.0, end=3.0, source="radio.wav", times=None, latin="an bɛ taa", **more):
        written = to_nko("an bɛ taa") if written is None else written
        tokens = written.split()
        step = (end - start) / max(len(tokens), 1)
        times = times or [(start + step * place, start + step * (place + 1)) for place in range(len(tokens))]
        words = [
            Word(text=token, latin="", written=token, start=first, end=last, confidence=0.9, state="stable")
            for token, (first, last) in zip(tokens, times, strict=True)
        ]
        final = Final(
            text=written,
            written=written,
            latin=latin if has_nko(written) else written,
            words=words,
            translation=more.pop("translation", None),
        )
        return Row(
            identity=Identity(row_id=f"row-{start}", source=str(source), start=start, end=end),
            asr=Asr(hypothesis=written),
            deployment=more.pop("deployment", Deployment(search=True, subtitles=True)),
            provenance=Provenance(**more),
            final=final,
        )

    return make


@pytest.fixture(scope="session")
def governed():
    from nko_workbench.views.example import example_row

    return example_row(reference="An bɛ taa sugu la Jɛnɛ.")

"""CER and WER of made-up rows, beside jiwer."""

import random
from collections.abc import Iterator

import jiwer
from bench import Bench, timed
from results import against, growth

from nko_workbench.scoring import score


def measure(bench: Bench) -> Iterator[str]:
    chance, letters, count = random.Random(0), list(map(chr, range(0x07CA, 0x07E7))), bench.size(300_000)
    words = ["".join(chance.choices(letters, k=chance.randint(1, 7))) for _ in range(5_000)]
    said = [chance.choices(words, k=chance.randint(3, 16)) for _ in range(count)]
    references = [" ".join(line) for line in said]
    hypotheses = [
        " ".join(word if chance.random() < 0.7 else chance.choice(words) for word in line) for line in said
    ]
    own, ours = timed(score, references, hypotheses)
    other, theirs = timed(lambda: (jiwer.cer(references, hypotheses), jiwer.wer(references, hypotheses)))
    if (ours.cer, ours.wer) != theirs:
        raise RuntimeError(f"The rates differ: {ours.cer, ours.wer} and {theirs}")
    work = f"CER and WER of {count:,} rows"
    yield against(work, own, "jiwer", other, 2)
    yield growth(work, own, bench.seconds(score, references[::10], hypotheses[::10]))

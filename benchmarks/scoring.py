"""CER and WER of made-up rows, beside jiwer: python benchmarks/scoring.py [ROWS]"""

import random
import sys
import time

import jiwer

from nko_workbench.scoring import score


def main(count: int) -> None:
    chance, letters = random.Random(0), [chr(point) for point in range(0x07CA, 0x07E7)]
    words = ["".join(chance.choices(letters, k=chance.randint(1, 7))) for _ in range(5_000)]
    said = [chance.choices(words, k=chance.randint(3, 16)) for _ in range(count)]
    references = [" ".join(line) for line in said]
    hypotheses = [
        " ".join(word if chance.random() < 0.7 else chance.choice(words) for word in line) for line in said
    ]
    started = time.process_time()
    ours = score(references, hypotheses)
    between = time.process_time()
    theirs = jiwer.cer(references, hypotheses), jiwer.wer(references, hypotheses)
    own, peer = between - started, time.process_time() - between
    if (ours.cer, ours.wer) != theirs:
        sys.exit(f"The rates differ: {ours.cer, ours.wer} and {theirs}")
    print(f"{count:,} rows: {own:.1f} s, jiwer {peer:.1f} s: {peer / own:.1f} times as fast")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300_000)

"""How often the right word is among the five choices that the demo offers for a wrong one.

python benchmarks/choices.py DATA [MODEL]
"""

import sys
from pathlib import Path

from nko_workbench import Workbench
from nko_workbench.demo.choices import Chooser


def offered(workbench, row):
    """The row's text after each choice. Each clip is one word, so where several were written the longest is tapped."""
    words = [word.text for word in row.final.words]
    if not words:
        return []
    chooser = Chooser(row.final.words, workbench.governor.analyse(row))
    return [
        " ".join([*words[: choice.words.start], choice.text, *words[choice.words.stop :]])
        for choice in chooser.likeliest(words.index(max(words, key=len)))
    ]


def main(data, model=None):
    workbench = Workbench(model)
    rows = workbench.transcribe(Path(data) / "manding/bambara_words/manifest.jsonl")
    wrong = [row for row in rows if row.final.text != row.asr.reference]
    print(f"{len(wrong)} of {len(rows)} words are wrong. The right one is among")
    for name, texts in [
        ("the row's five n-best", lambda row: [reading.text for reading in row.asr.n_best]),
        ("the five choices", lambda row: offered(workbench, row)),
    ]:
        found = sum(row.asr.reference in texts(row) for row in wrong)
        print(f"  {name} for {found} ({found / len(wrong):.0%})")


if __name__ == "__main__":
    main(*sys.argv[1:])

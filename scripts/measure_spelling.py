"""Measure round trips, names and loans, and the standard spelling: python scripts/measure_spelling.py ../shared/data"""

import argparse
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from unittest.mock import patch

from nko_workbench import to_latin, to_nko
from nko_workbench.files import read_text
from nko_workbench.script.reading import NKO_WORD
from nko_workbench.script.tones.fitting import literary_text
from nko_workbench.script.words import loans
from nko_workbench.script.written import Speller


def report(name: str, results: Iterable[bool]) -> None:
    """Print how many of the results are true."""
    counts = Counter(results)
    print(f"{name}: {counts[True]} of {counts.total()}, {counts[True] / counts.total():.2%}")


def round_trips(name: str, text: str) -> None:
    """Each distinct word in today's spelling goes to N'Ko and back alone. Those read as French are counted apart."""
    words = {word for word in re.findall(r"[\w\u0300-\u036f]+", text) if word.islower()}
    words = {word for word in words if not re.search("[^a-pr-wyzɛɔɲŋ]|(?<![aeiouɛɔ])ny", word)}
    french = {word for word, _ in loans.loans_in(words)}
    report(f"{name}, read as French", (word in french for word in words))
    own = sorted(words - french)
    lines = "\n".join(own)
    for way, converted in {"written": Speller().write(lines).text, "phonemic": to_nko(lines)}.items():
        forms = converted.split("\n")  # Plain strings, which do not say how they are spelt.
        report(
            f"{name}, back from {way}",
            (to_latin(form) == word for word, form in zip(own, forms, strict=True)),
        )


def names_and_loans() -> None:
    """A word is right if it comes out as one of its listed forms."""
    lines = read_text(Path(__file__).with_name("names_and_loans.tsv")).splitlines()[1:]
    listed = {word: said.split() for word, _, said in (line.split("\t") for line in lines)}
    right = {word: to_latin(to_nko(word)) in said for word, said in listed.items()}
    report("Names and loans", right.values())
    report(
        "  those not in the table", (right[word] for word in listed if word.lower() not in loans.loan_table())
    )
    with patch.object(loans, "loan_table", dict), patch.object(loans, "_typed_without_accents", dict):
        report(
            "  all, by rule alone",
            ((loans.by_sound(word) or word.lower()) in said for word, said in listed.items()),
        )


def standard(folder: Path) -> None:
    """Words are compared whole, with their tones. A native word matches once."""

    def words(text: str) -> list[str]:
        return NKO_WORD.findall(unicodedata.normalize("NFC", text))

    corpus = set(words(literary_text(folder)))
    bambara, native = (
        read_text(folder / f"flores_seed/flores_dev.{side}.txt") for side in ("bam_Latn", "nqo_Nkoo")
    )
    report("Native translation, in the native corpus", (word in corpus for word in words(native)))
    for name, speller in {"Written": Speller(), "Standard": Speller(standard=True)}.items():
        text = speller.write(bambara).text
        report(f"{name}, in the native corpus", (word in corpus for word in words(text)))
        pairs = zip(text.splitlines(), native.splitlines(), strict=True)
        matched = sum((Counter(words(ours)) & Counter(words(theirs))).total() for ours, theirs in pairs)
        report(f"{name}, in the sentence's translation", (at < matched for at in range(len(words(text)))))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="The folder that holds text/ and manding/.")
data = parser.parse_args().data
clips = read_text(data / "manding/bambara_words/manifest.jsonl").splitlines()
round_trips("bambara_words", " ".join(json.loads(line)["text"].lower() for line in clips))
for source in ("bayelemabaga/dev.bam.txt", "bayelemabaga/test.bam.txt", "jeli_asr/bam.txt"):
    round_trips(source, read_text(data / "text" / source))
round_trips("Dyula", read_text(data / "text/flores_seed/flores_dev.dyu_Latn.txt"))
names_and_loans()
standard(data / "text")

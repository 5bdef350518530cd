"""The figures in docs/spelling.md: python benchmarks/spelling.py ../shared/data/text [NAME...]"""

import argparse
import re
import unicodedata
from collections import Counter
from dataclasses import replace
from pathlib import Path

from rapidfuzz.distance import LCSseq

from nko_workbench.files import read_text
from nko_workbench.script.bridge import to_accented_nko, to_latin, to_nko
from nko_workbench.script.learning import bambara_phrases, learn_bambara, read_treebank
from nko_workbench.script.letters import LONG, LONG_TONES, NASAL, SHORT_TONES, SYLLABIC_N, VOWELS
from nko_workbench.script.reading import NKO_WORD, tidy_nko
from nko_workbench.script.syllables import parse, pitches, spell
from nko_workbench.script.tone_model import packaged_model
from nko_workbench.script.tone_sources import from_accents, plain_word
from nko_workbench.script.written import Speller

FOLDS = 5


def show(name: str, hits: int, total: int) -> None:
    print(f"{name}: {hits / total:.2%} ({hits:,} of {total:,})")


def pairs(path: Path, tiers: str) -> dict[str, set[str]]:
    listed: dict[str, set[str]] = {}
    for line in read_text(path).splitlines()[1:]:
        latin, nko, tier, _ = line.split("\t")
        if tier in tiers:
            listed.setdefault(latin, set()).add(tidy_nko(nko))
    return listed


def literary(folder: Path) -> None:
    native = unicodedata.normalize("NFC", read_text(folder / "flores_seed/flores_dev.nqo_Nkoo.txt"))
    written = Speller("literary").write(to_latin(native))
    lines = zip(native.splitlines(), written.text.splitlines(), strict=True)
    hits = sum(LCSseq.similarity(NKO_WORD.findall(first), NKO_WORD.findall(again)) for first, again in lines)
    show("flores_dev, words that come back exactly", hits, len(NKO_WORD.findall(native)))
    show("flores_dev, words with guessed tones", written.guessed, len(written.words))


def bambara(folder: Path) -> None:
    """Folds are runs of sentences, so that most of a story stays on one side."""
    sentences, phrases = read_treebank(folder / "ud_bambara"), bambara_phrases(folder)
    hits, totals = Counter[str](), Counter[str]()
    for fold in range(FOLDS):
        start, end = (len(sentences) * edge // FOLDS for edge in (fold, fold + 1))
        words, weights = learn_bambara(sentences[:start] + sentences[end:], phrases)
        speller = Speller(model=replace(packaged_model(), bambara=words, homograph_weights=weights))
        for sentence in sentences[start:end]:
            single = [word for word in sentence if NKO_WORD.fullmatch(word.key)]
            written = speller.write(" ".join(word.key for word in single), "phonemic").words
            for word, result in zip(single, written, strict=True):
                if word.marked and word.attested:
                    marked = pitches(word.marked).replace("?", ".")
                    for name in ("all", f"tones from {result.source}"):
                        totals[name] += 1
                        hits[name] += bool(re.match(marked, pitches(parse(result.written)[1])))
                    totals["if all were high"] += 1
                    hits["if all were high"] += "L" not in marked
    for name in sorted(totals):
        show(f"ud_bambara held out, marked tones right, {name}", hits[name], totals[name])


def guessed(folder: Path) -> None:
    words = Speller().write(read_text(folder / "jeli_asr/bam.txt")).words
    for source, count in Counter(word.source for word in words).most_common():
        show(f"jeli_asr, tones from {source}", count, len(words))


def toneless(nko: str) -> str:
    nko = re.sub(f"([{VOWELS}{SYLLABIC_N}]{NASAL}?)[{SHORT_TONES}]+", r"\1", nko)
    return re.sub(f"[{LONG_TONES}]+", LONG, nko)


def rules(folder: Path) -> None:
    listed = pairs(folder / "pairs/gatitos.tsv", "ABC")
    words = {latin: plain_word(to_nko(latin)) for latin in listed}
    table, weights = learn_bambara(read_treebank(folder / "ud_bambara"), phrases="")
    unseen = Speller(model=replace(packaged_model(), bambara=table, homograph_weights=weights))
    spelled = {
        "rules alone, phonemic": {latin: to_nko(latin) for latin in listed},
        "rules alone, every word high": {
            latin: spell(word, "H" * len(word)) for latin, word in words.items()
        },
        "rules alone, every word a low noun": {
            latin: spell(word, "L" * (len(word) - 1) + "F") for latin, word in words.items()
        },
        "with tables made without GATITOS": {latin: unseen.write(latin).text for latin in listed},
    }
    for name, forms in spelled.items():
        hits = sum(toneless(forms[latin]) in map(toneless, listed[latin]) for latin in listed)
        show(f"gatitos, {name}", hits, len(listed))

    listed = pairs(folder / "pairs/ud_diane.tsv", "A")
    by_rule = sum(from_accents(to_accented_nko(latin)).spellings[0][0] in listed[latin] for latin in listed)
    show("ud_diane tier A, exact, rules alone", by_rule, len(listed))
    speller = Speller()
    show(
        "ud_diane tier A, exact, with the tables",
        sum(speller.write(w).text in listed[w] for w in listed),
        len(listed),
    )


def round_trip(folder: Path) -> None:
    """Each word goes by itself, so that no neighbour shows which spelling it is in."""
    for name in ("bayelemabaga/test.bam.txt", "jeli_asr/bam.txt"):
        text = unicodedata.normalize("NFC", read_text(folder / name).lower())
        words = Counter(re.findall(r"[\w\u0300-\u036f]+(?:'\w+)*", text))
        # Current spelling has no accents, q or x, and ny only after a vowel.
        current = [word for word in words if not re.search("[^a-pr-wyzɛɔɲŋ']|(?<![aeiouɛɔ])ny", word)]
        back = [word for word in current if to_latin(to_nko(word)) == word]
        show(f"{name}, round trip, running words", sum(map(words.get, back)), sum(map(words.get, current)))
        show(f"{name}, round trip, distinct words", len(back), len(current))


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (literary, bambara, guessed, rules, round_trip)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path)
    parser.add_argument("names", nargs="*", help=f"Any of: {', '.join(measures)}. Default: all.")
    arguments = parser.parse_args()
    for name in arguments.names or measures:
        measures[name](arguments.texts)

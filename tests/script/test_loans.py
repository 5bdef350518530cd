import json
import re

import pytest

from nko_workbench import to_latin, to_nko
from nko_workbench.evidence.posteriors import NKO_ALPHABET
from nko_workbench.evidence.spelling import as_spoken
from nko_workbench.formats.predictions import read_any
from nko_workbench.script.alignment import align
from nko_workbench.script.normal import phonemic, plain_latin, toned
from nko_workbench.script.notes import looks_old
from nko_workbench.script.spoken import spell_numbers
from nko_workbench.script.tones.lexicon import read_tone_lexicon
from nko_workbench.script.transliteration import Transliteration
from nko_workbench.script.words.loans import loans_in
from nko_workbench.script.written import Speller
from nko_workbench.training.labels import label


@pytest.fixture(scope="module")
def write():
    speller = Speller()
    return lambda text: speller.write(text).text


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("Coulibaly COULIBALY coulibaly", "kulibali kulibali kulibali"),
        ("Ségou, Se\u0301gou, Segou, Ségoukaw", "segu, segu, segu, segukaw"),
        ("Oumou Keïta", "umu keyita"),
        ("café cafe taxi taxiw", "kafe kafe taksi taksiw"),
        ("Diakaridia Tiéblé Niakaté Ouologuem", "jakarija ceble ɲakate wologɛmu"),
        ("l'école garçon", "l'ekɔli garsɔn"),
        ("N'Golo N'Diaye N'KO", "ngolo njayi nko"),
    ],
)
def test_french_spelling_is_written_by_its_sound(write, typed, said):
    assert to_latin(to_nko(typed)) == to_latin(write(typed)) == said


@pytest.mark.parametrize(
    "word", ["caman", "Cogo", "Ca", "sow", "taar'a", "kélen", "sèbé", "Bamako", "tle", "kèle"]
)
def test_bambara_words_are_not_french(word):
    assert not list(loans_in([word]))


def test_few_words_of_real_text_are_taken_for_french(shared_data):
    words = set(
        re.findall(r"\w+", (shared_data / "text/bayelemabaga/dev.bam.txt").read_text("utf-8").lower())
    )
    assert 0 < len(list(loans_in(words))) < 0.005 * len(words)


def test_a_french_accent_is_no_tone_and_no_old_spelling():
    assert Speller().write("Koné").words[0].source != "input"
    job = Transliteration()
    assert job.convert("n père ni n mère ye bonya, marché la") == to_nko(
        "n pɛri ni n mɛri ye bonya, marshe la"
    )
    [note] = [line for line in job.messages() if "French" in line or "tones" in line]
    assert note.endswith("marché (marshe) mère (mɛri) père (pɛri)")
    assert looks_old("n père bè so kònò")


def test_glossaries_references_and_labels_read_french_alike(tmp_path):
    assert as_spoken("écouteur", NKO_ALPHABET, "bam") == label("écouteur") == phonemic("ekutɛri")
    lines = [("Oumou ye taxi ta", "umu ye taksi ta"), ("the house is there", "the mouse is there")]
    path = tmp_path / "predictions.jsonl"
    path.write_text("\n".join(json.dumps({"text": text, "pred_text": heard}) for text, heard in lines))
    assert [(row.asr.reference, row.asr.edits) for row in read_any(path)] == [
        ("umu ye taksi ta", 0),
        ("the house is there", 1),
    ]


def test_other_languages_keep_their_letters():
    assert plain_latin("The house") == "the house"
    assert to_latin(label("kuondoa", "swh").replace("O", "ߏ")) == "kuondoa"
    assert to_latin(as_spoken("Oumou", NKO_ALPHABET, "swh")) == "oumou"


@pytest.mark.parametrize("gap", ["\t", ";", ","])
def test_a_lexicon_line_gives_a_replacement(tmp_path, caplog, gap):
    path = tmp_path / "names.txt"
    lines = ["Coulibaly\tߞߎ߬ߟߎ߬ߓߊ߬ߟߌ", "ORTM\tߏ߬ߙߑߕߍߡ", "Traoré\tTàrawore", "Sanogo\tsanɔgɔ"]
    path.write_text("\n".join(lines).replace("\t", gap), encoding="utf-8")
    written = Speller(lexicon=read_tone_lexicon(path)).write("COULIBALY, Coulibalyw ORTM Traoré")
    assert written.text.startswith("ߞߎ߬ߟߎ߬ߓߊ߬ߟߌ߸ ߞߎ߬ߟߎ߬ߓߊ߬ߟߌߥߵ ߏ߬ߙߑߕߍߡ ")
    assert to_latin(written.words[-1].written) == "tarawore"
    assert {word.source for word in written.words} == {"lexicon"}
    assert caplog.messages[0].endswith(": 4.")


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("n'bɛ", "ߒ ߓߍ߫"),
        ("N’ bɛ", "ߒ ߓߍ߫"),
        ("k'a", "ߞߵߊ߬"),
        ("musow", "ߡߎ߬ߛߏߥߵ"),
        ("1er 1nan 2nan 11ème XXe", "߁߭ ߁߭ ߂߲ ߁߁߲ ߂߀߲"),
        ("20h30, 20 h 30, 8h", "߂߀:߃߀߸ ߂߀:߃߀߸ ߈:߀߀"),
        ("ORTM, RFI.", "ߏ.ߙ.ߕ.ߡ.߸ ߙ.ߝ.ߌ."),
        ("www.ORTM.ml/1er", "www.ORTM.ml/1er"),
    ],
)
def test_conventions(write, typed, written):
    assert write(typed) == written


def test_conventions_read_back(write):
    assert to_latin(write("musow 2nan")) == "musow 2nan"
    assert to_latin("߂߲") == "2nan"
    assert toned("ߡߎ߬ߛߏߥߵ") == toned("ߡߎ߬ߛߏߥ")
    assert write("AN KA TAA BAMAKO") == write("an ka taa bamako")
    assert spell_numbers("1er") == "fɔlɔ"


def test_a_circumflex_is_a_tone_among_tones(write):
    assert to_latin(write("mùsô bɛ́ sô")) == to_latin(to_nko("mùsô bɛ́ sô")) == "muso bɛ so"
    assert "".join(piece.target for piece in align("mùsô bɛ́ sô")) == to_nko("muso bɛ so")
    assert to_latin(to_nko("môgô bè sô")) == "mɔgɔ be sɔ"

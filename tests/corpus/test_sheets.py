import csv

import pytest
from corpus_kit import make_row, put

from nko_workbench.audio.reading import read_audio
from nko_workbench.corpus.review import edit, exclude
from nko_workbench.corpus.review.sheets import read_sheet, write_sheet
from nko_workbench.corpus.store import Corpus
from nko_workbench.errors import UserError

IDS = ["a", "b", "c", "d", "=1+1"]


def rows(latin):
    return [make_row(latin, name, 2 * at, 2 * at + 2) for at, name in enumerate(IDS)]


@pytest.fixture
def sheet(corpus, tmp_path):
    put(corpus, "1.wav", rows("ji sumana"))
    write_sheet(corpus, list(corpus.rows()), tmp_path / "sheet.csv")
    return tmp_path / "sheet.csv"


def lines_of(sheet):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill_in(sheet, *changes, delimiter=",", encoding="utf-8-sig"):
    lines = lines_of(sheet)
    for line, change in zip(lines, changes, strict=False):
        line.update(change)
    with sheet.open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(file, list(lines[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(lines)


def decisions(corpus):
    return [
        row.provenance.review and (row.provenance.review.decision, row.final.latin) for row in corpus.rows()
    ]


def test_a_sheet_has_clips_and_no_formula(sheet):
    assert lines_of(sheet)[4]["row_id"] == "'=1+1"
    assert [len(read_audio(sheet.parent / line["clip"])) for line in lines_of(sheet)] == [32_000] * 5


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_decisions_come_back(corpus, sheet, delimiter):
    fill_in(
        sheet,
        {"decision": " OK"},
        {"text": "ߛߏ߫"},
        {"latin": "ji kalaman"},
        {},
        {"decision": "Non"},
        delimiter=delimiter,
    )
    assert read_sheet(corpus, sheet) == {"accept": 1, "edit": 2, "exclude": 1}
    assert decisions(corpus) == [
        ("accept", "ji sumana"),
        ("edit", "so"),
        ("edit", "ji kalaman"),
        None,
        ("exclude", "ji sumana"),
    ]


def test_reading_a_sheet_again_does_not_undo_a_later_edit(corpus, sheet):
    fill_in(sheet, {"decision": "accept"})
    read_sheet(corpus, sheet)
    edit(corpus, "a", "so")
    assert not read_sheet(corpus, sheet)
    assert decisions(corpus)[0] == ("edit", "so")


def test_accept_means_the_text_that_was_sent_and_not_a_later_models(corpus, sheet):
    put(corpus, "1.wav", rows("so bɛ yan"))
    fill_in(sheet, {"decision": "accept"})
    read_sheet(corpus, sheet)
    assert decisions(corpus)[:2] == [("edit", "ji sumana"), None]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"decision": "maybe"}, "must be accept"),
        ({"decision": "edit"}, "neither"),
        ({"text": ""}, "no words"),
        ({"text": "ߛߏ", "latin": "ba"}, "both changed"),
        ({"row_id": "zz"}, "no row"),
        ({"row_id": "a", "decision": "no"}, "already decided on line 2"),
    ],
)
def test_one_unclear_line_is_named_and_nothing_is_recorded(corpus, sheet, change, cause):
    fill_in(sheet, {"decision": "accept"}, change)
    with pytest.raises(UserError, match=f"line 3: .*{cause}"):
        read_sheet(corpus, sheet)
    assert not any(decisions(corpus))


def test_nko_lost_to_a_windows_code_page_is_not_taken_for_an_edit(corpus, sheet):
    fill_in(sheet, {"decision": "accept"}, encoding="cp1252")
    with pytest.raises(UserError, match="UTF-8"):
        read_sheet(corpus, sheet)


def test_a_sheet_is_never_overwritten(corpus, sheet):
    with pytest.raises(UserError, match="exists"):
        write_sheet(corpus, [], sheet)


@pytest.mark.parametrize(
    "later", [lambda corpus: edit(corpus, "a", "so"), lambda corpus: exclude(corpus, "a")]
)
@pytest.mark.parametrize("check", [True, False])
def test_an_old_sheet_undoes_no_newer_review_and_its_other_lines_count(corpus, sheet, later, check, caplog):
    fill_in(
        sheet, {"decision": "accept", "note": "clear"} | ({} if check else {"check": ""}), {"decision": "ok"}
    )
    newer = later(corpus).provenance.review
    assert read_sheet(corpus, sheet) == {"note": 1, "accept": 1}
    assert "line 2, is not recorded" in caplog.text
    assert (corpus.row("a").provenance.review, corpus.row("a").provenance.all_notes) == (newer, ["clear"])


@pytest.mark.parametrize("check", [True, False])
def test_a_sheet_of_another_corpus_is_refused(corpus, sheet, tmp_path, check):
    other = Corpus(tmp_path / "other.db", corpus.settings, create=True)
    put(other, "2.wav", rows("ji sumana"))
    fill_in(sheet, {"decision": "accept"} | ({} if check else {"check": ""}))
    with pytest.raises(UserError, match=r"line 2: .*another recording"):
        read_sheet(other, sheet)
    assert not any(decisions(other))


def test_a_note_alone_is_recorded_once_and_decides_nothing(corpus, sheet):
    fill_in(sheet, {"note": "two voices?", "reviewer": "Awa"})
    assert (read_sheet(corpus, sheet), read_sheet(corpus, sheet)) == ({"note": 1}, {})
    (note,) = corpus.row("a").provenance.notes
    assert (note.text, note.reviewer, decisions(corpus)[0]) == ("two voices?", "Awa", None)
    fill_in(sheet, {"decision": "accept"})
    assert read_sheet(corpus, sheet) == {"accept": 1}

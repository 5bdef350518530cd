import csv

import pytest
from corpus_kit import make_row, put

from nko_workbench.audio.reading import read_audio
from nko_workbench.corpus.review import edit
from nko_workbench.corpus.sheets import read_sheet, write_sheet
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

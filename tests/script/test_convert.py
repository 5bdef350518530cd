"""Word and Excel files are made and read back by python-docx and openpyxl, and ELAN files by pympi."""

import csv
import io

import docx
import openpyxl
import pytest
from docx.shared import Pt
from praatio import textgrid
from pympi import Elan

from nko_workbench import UserError, to_latin
from nko_workbench.annotations.srt import read_srt
from nko_workbench.documents.conversion import convert_file
from nko_workbench.documents.docx import read_paragraphs
from nko_workbench.script.direction import strip_direction
from nko_workbench.script.written import Speller

SRT = "\ufeff1\r\n00:00:01,000 --> 00:00:02,500 X1:10\r\n{\\an8}<i>i ni ce</i>, umu!\r\n- san 1960\r\n"
SRT += "\r\n2\r\n00:00:03,000 --> 00:00:04,000\r\n12\r\n"
VTT = """WEBVTT - radio

STYLE
::cue { color: red }

NOTE a note

intro
00:01.000 --> 00:02.500 align:start
<v Awa>a <c.loud>bolo</c> &amp; <00:02.000>a sen
"""


def written(text):
    return Speller().write(text).text


def converted(path, **options):
    output = path.with_stem(f"{path.stem}-converted")
    return output, convert_file(path, output, **options).messages()


@pytest.mark.parametrize(("name", "text"), [("a.srt", SRT), ("a.VTT", VTT), ("a.txt", SRT)])
def test_subtitles_keep_all_but_their_text_and_come_back(tmp_path, name, text):
    (path := tmp_path / name).write_bytes(text.encode())
    there, _ = converted(path)
    new = there.read_bytes().decode()
    changed = [line for line, old in zip(new.split("\n"), text.split("\n"), strict=True) if line != old]
    assert [strip_direction(line).strip() for line in changed] == (
        ["<v Awa>ߊ߬ <c.loud>ߓߟߏ߫</c> &amp; <00:02.000>ߊ߬ ߛߋ߲߬"]
        if text is VTT
        else [f"{{\\an8}}<i>{written('i ni ce, umu!').replace('߸', '</i>߸')}", written("- san 1960"), "߁߂"]
    )
    assert all("\u202b" in line and not line.startswith("\u202b{") for line in changed)
    assert converted(there)[0].read_bytes() == path.read_bytes()


def test_converted_subtitles_are_not_taken_for_the_machines(tmp_path):
    (path := tmp_path / "a.srt").write_bytes(SRT.encode())
    assert read_srt(converted(path)[0])[1] is False


def test_plain_text_has_tones_unless_asked_and_reports_its_guesses(tmp_path):
    (path := tmp_path / "a.txt").write_text("Oumou bolo\n\nwww.mali.ml kan", "utf-8")
    there, messages = converted(path)
    assert there.read_text("utf-8") == f"{written('Oumou bolo')}\n\n\u200f{written('www.mali.ml kan')}"
    assert any("Oumou (umu)" in message for message in messages)
    assert converted(there, tones=True)[0].read_text("utf-8").split()[1].startswith("bóló")
    assert converted(path, tones=False)[0].read_text("utf-8").startswith("ߎߡߎ ߓߏߟߏ")


def test_word_keeps_its_styles_and_turns_right_to_left(tmp_path):
    document = docx.Document()
    document.add_heading("Bamako", 1).alignment = 1
    paragraph = document.add_paragraph("A bo")
    paragraph.add_run("lo bɛ ")
    bold = paragraph.add_run("baara")
    bold.bold, bold.font.size = True, Pt(20)
    paragraph.add_run(" la.\tsisan")
    document.add_paragraph("www.mali.ml")
    document.add_table(1, 1).cell(0, 0).text = "muso"
    document.sections[0].header.paragraphs[0].text = "kibaru"
    document.save(path := tmp_path / "a.docx")

    there, _ = converted(path)
    result = docx.Document(there)
    heading, paragraph, address = result.paragraphs
    assert (heading.style.name, heading.alignment, heading.text) == ("Heading 1", 1, written("Bamako"))
    assert [each.tag.rpartition("}")[2] for each in heading._p.pPr] == ["pStyle", "bidi", "jc"]
    assert paragraph.text == f"{written('A bolo bɛ baara la.')}\t{written('sisan')}"
    bold = paragraph.runs[2]
    assert (to_latin(bold.text), bold.bold, bold.font.cs_bold, bold.font.rtl) == ("baara", True, True, True)
    assert (address.text, address._p.pPr) == ("www.mali.ml", None)
    assert result.sections[0].header.paragraphs[0].text == written("kibaru")

    back, _ = converted(there)
    assert read_paragraphs(back) == [text.lower() for text in read_paragraphs(path)]
    assert docx.Document(back).paragraphs[1].runs[2].font.rtl is False
    assert converted(path)[0] == there and not list(tmp_path.glob("*backup*"))


def test_excel_changes_only_the_named_column(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Texte"], [], ["id", "Texte ", "note"], [1, "muso", "muso"], [2, "=C4"], [3, 12]):
        book.active.append(row)
    book.active["B4"].font = openpyxl.styles.Font(bold=True)
    book.create_sheet("other").append(["muso"])
    book.save(path := tmp_path / "a.xlsx")
    there, _ = converted(path, columns=["texte"])
    sheet, other = openpyxl.load_workbook(there)
    assert [*sheet.values][2:] == [
        ("id", "Texte ", "note"),
        (1, written("muso"), "muso"),
        (2, "=C4", None),
        (3, 12, None),
    ]
    assert (sheet["B4"].font.bold, sheet["B4"].alignment.readingOrder, other["A1"].value) == (True, 2, "muso")
    assert openpyxl.load_workbook(converted(there, columns=["texte"])[0]).active["B4"].value == "muso"
    with pytest.raises(UserError, match=r"no column named text\. .*id, texte, note"):
        converted(path, columns=["text"])


def test_a_csv_keeps_every_other_byte(tmp_path):
    text = '\ufeffMy list\r\nid;"Text";note\r\n1;"a ko ""so""\nsisan";so\r\n;;\r\n2;so [noise];"x;y"'
    (path := tmp_path / "a.csv").write_bytes(text.encode())
    there, _ = converted(path, columns=["text"])
    assert there.read_bytes().decode().endswith(f'\r\n2;{written("so")} [noise];"x;y"')
    assert converted(there, columns=["text"])[0].read_bytes() == path.read_bytes()


def test_html_in_a_text_stays_and_parts_its_words(tmp_path):
    (path := tmp_path / "a.txt").write_text("bon&nbsp;a<br>k&#39;a <B>so</B>", "utf-8")
    assert converted(path, tones=False)[0].read_text("utf-8") == "ߓߏ߲&nbsp;ߊ<br>ߞߴߊ <B>ߛߏ</B>"


def test_a_comma_that_comes_back_is_quoted(tmp_path):
    (path := tmp_path / "a.csv").write_text("text,n\nߊ߬ ߞߏ߫߸ ߣߊ߬,1\n", "utf-8")
    rows = csv.reader(io.StringIO(converted(path, columns=["text"])[0].read_text("utf-8")))
    assert list(rows) == [["text", "n"], ["a ko, na", "1"]]


def test_elan_converts_speech_and_leaves_translations(tmp_path):
    document = Elan.Eaf()
    for tier, text in (("tx@Awa", "I ni ce"), ("ft@Awa", "Merci")):
        document.add_tier(tier)
        document.add_annotation(tier, 100, 900, text)
    document.to_file(str(path := tmp_path / "a.eaf"))
    there, messages = converted(path)
    result = Elan.Eaf(str(there))
    assert result.get_annotation_data_for_tier("tx@Awa") == [(100, 900, written("I ni ce"))]
    assert result.get_annotation_data_for_tier("ft@Awa") == [(100, 900, "Merci")]
    assert messages[0].endswith(": ft@Awa")
    named = Elan.Eaf(str(converted(path, tiers=["ft@Awa"])[0]))
    assert named.get_annotation_data_for_tier("tx@Awa") == [(100, 900, "I ni ce")]


def test_a_textgrid_as_praat_saves_it(tmp_path):
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.IntervalTier("Awa", [(0, 0.123456, "sil"), (0.5, 1, 'a ko "kɛ"')], 0, 2))
    grid.save(str(path := tmp_path / "a.TextGrid"), "long_textgrid", True)
    path.write_bytes(("\ufeff" + path.read_text("utf-8")).encode("utf-16-be"))
    there, _ = converted(path)
    entries = textgrid.openTextgrid(str(there), False).getTier("Awa").entries
    assert [*map(tuple, entries)] == [(0, 0.123456, "sil"), (0.5, 1, written('a ko "kɛ"'))]
    assert converted(there)[0].read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("name", "content", "output", "cause"),
    [
        ("a.docx", "no zip", "b.docx", "is no .docx file"),
        ("a.doc", "so", "b.doc", "Save it as one of"),
        ("a.csv", "text\nso", "b.csv", "--column"),
        ("a.srt", "so", "b.srt", "no subtitles"),
        ("a.srt", SRT, "b.vtt", "must end in .srt"),
        ("a.txt", "so", "a.txt", "also an input"),
        ("a.txt", "a b? so k?n?", "b.txt", "letters were lost"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(tmp_path, name, content, output, cause):
    (tmp_path / name).write_text(content, "utf-8")
    with pytest.raises(UserError, match=cause):
        convert_file(tmp_path / name, tmp_path / output)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_the_command_converts_and_translit_points_to_it(nko, tmp_path):
    (path := tmp_path / "ep.srt").write_bytes(SRT.encode())
    result = nko("convert", path, "-o", tmp_path / "out.srt")
    assert "00:00:01,000" in (tmp_path / "out.srt").read_text("utf-8") and not result.stdout
    for refused in (nko("translit", path, check=False), nko("translit", stdin=SRT, check=False)):
        assert (refused.returncode, refused.stdout) == (1, "") and "nko convert" in refused.stderr

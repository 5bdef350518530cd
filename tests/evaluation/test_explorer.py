"""The pages of `nko evaluate` and `nko compare`, opened from a file in Chromium at the size of a phone."""

import runpy
from pathlib import Path

import pytest
from selenium.webdriver.support.select import Select

from nko_workbench.files import packaged

browsers = runpy.run_path(str(Path(__file__).parents[1] / "demo" / "phone.py"))
until = browsers["until"]
MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!--"


@pytest.fixture(scope="module")
def phone():
    with browsers["chromium"]("", None) as started:
        started.resize(390, 700)
        yield started


@pytest.fixture
def lines():
    sound = str(packaged("assets/example.opus"))
    usual = {"speaker": "Awa", "text": "i ni ce", "pred_text": "i ni ce"}
    return [
        {"id": "long", "audio_filepath": sound, "text": "an bɛ taa sugu la", "pred_text": "an bɛ sogo"},
        {
            "id": "short",
            "audio_filepath": sound,
            "offset": 1,
            "duration": 1.5,
            "text": "ji",
            "pred_text": "ko",
        },
        usual | {"id": MARKUP, "speaker": MARKUP, "audio_filepath": "<b>gone.wav", "pred_text": "i ni ca"},
        *(usual | {"id": f"right-{n}"} for n in range(40)),
    ]


def choose(phone, control, text):
    Select(phone.find(control)).select_by_visible_text(text)


def test_rows_can_be_sorted_filtered_and_heard(phone, nko, write_lines, lines, tmp_path):
    done = nko("evaluate", write_lines("rows.jsonl", lines), "-o", page := tmp_path / "report.html")
    assert "the sound of 2 of its 43 rows" in done.stderr
    phone.driver.get(page.as_uri())
    assert phone.texts("#rows h3")[:3] == ["long", "short", MARKUP]
    assert phone.texts("#rows li:nth-child(3) mark") == ["e", "a"]
    assert phone.run("return [document.title, document.querySelectorAll('img, b').length]") == [
        "Evaluation",
        0,
    ]
    phone.tap("summary")
    assert phone.run("return document.documentElement.scrollWidth") <= 390
    phone.tap("#more")
    assert len(phone.all("#rows li")) == 43 and not phone.all("#more")

    choose(phone, "#sort", "CER, %")
    assert phone.texts("#rows h3")[:2] == ["short", "long"]
    phone.run("document.querySelector('audio').play()")
    until(lambda: phone.run("return document.querySelector('audio').currentTime") > 0)
    lengths = until(
        lambda: phone.run(
            "const all = [...arguments[0]].map((a) => a.duration); return all.every(Boolean) && all",
            phone.all("audio"),
        )
    )
    assert lengths[0] == pytest.approx(1.5, abs=0.2) and lengths[1] > 3

    phone.find("#least").send_keys("10")
    choose(phone, "#order", "lowest first")
    assert phone.texts("#rows h3") == [MARKUP, "long", "short"]
    phone.find("#find").send_keys("SUGU")
    assert phone.texts("#rows h3, #count") == ["1 of 43 rows", "long"]
    phone.driver.get(page.as_uri())
    choose(phone, "#speaker", MARKUP)
    assert phone.texts("#rows h3") == [MARKUP]


def test_a_comparison_shows_both_systems_and_can_leave_the_sound_out(
    phone, nko, write_lines, lines, tmp_path
):
    a = write_lines("a.jsonl", lines)
    b = write_lines("b.jsonl", [lines[0], lines[1] | {"pred_text": "ji"}, *lines[2:]])
    nko("compare", a, b, "-o", page := tmp_path / "report.html", "--audio-minutes", 0)
    phone.driver.get(page.as_uri())
    assert phone.texts("#rows li:first-child :is(dt, dd)") == ["said", "ji", "A", "ko", "B", "ji"]
    phone.tap("summary")
    assert MARKUP in phone.texts("tbody th") and not phone.all("audio, img")
    assert phone.run("return document.documentElement.scrollWidth") <= 390

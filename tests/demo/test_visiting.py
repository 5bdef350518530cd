"""What a visitor does on the Transcribe and Convert tabs, in each browser."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from phone import until
from PIL import Image
from selenium.webdriver import Keys

from nko_workbench.corpus.review import queue
from nko_workbench.formats.saving import FORMATS, save
from nko_workbench.views.example import example_row

FAULTS = Path(__file__).with_name("faults.js").read_text()
PICKER = ".recorder [type=file]"


def seconds_of(phone, selector):
    """The length of a player's sound, which the browser knows only if it can read it."""
    audio = phone.find(selector)
    phone.run("arguments[0].preload = 'auto'; arguments[0].load()", audio)
    return until(lambda: phone.run("return arguments[0].readyState > 1 && arguments[0].duration", audio))


def pieces_kept(phone):
    """How many pieces of the running recording, a second each, the browser has stored.

    The clock on the button does not tell, since the microphone starts late on a busy machine.
    """
    script = """const [done] = arguments;
        const [name] = Object.keys(JSON.parse(localStorage["nko:unsent"] ?? "{}"));
        if (!name) return done(0);
        indexedDB.databases().then((found) => {
            if (!found.length) return done(0);
            indexedDB.open("nko").onsuccess = ({ target: { result: database } }) => {
                const own = IDBKeyRange.bound([name, 0], [name, Infinity]);
                const counting = database.transaction("pieces").objectStore("pieces").count(own);
                counting.onsuccess = () => (database.close(), done(counting.result));
            };
        });"""
    return phone.driver.execute_async_script(script)


def test_a_transcript_is_corrected_downloaded_kept_and_taken_back(phone, demo, speech, heard, tmp_path):
    (path := tmp_path / "<img src=x> {{a}}.wav").write_bytes(speech.read_bytes())
    phone.open(f"{demo.url}/en/")
    phone.sees("#about", demo.service.workbench.recogniser.summary)
    phone.choose(PICKER, path)
    phone.find(".downloads details")
    assert phone.texts("#rows .written") == [row.final.written for row in heard]
    assert phone.texts("#rows .recording") == [path.name] and not phone.all("#rows img")
    first = heard[0].identity
    assert seconds_of(phone, "#rows audio") == pytest.approx(first.end - first.start, abs=0.05)

    phone.tap('#rows .written [data-word="0"]')
    phone.ready("#word .likeliest button")
    with demo.offline():
        phone.type("#word-text", "kulubali", replace=True)
        phone.press(Keys.ENTER)
        phone.sees("#notice", "stored on this device")
    phone.sees("#rows .latin", "kulubali")
    phone.tap(".example")
    phone.sees("#question", "has not been downloaded, copied or kept")
    phone.tap('#question [value=""]')

    phone.tap(".downloads summary")
    assert len(phone.all(".downloads a")) == len(FORMATS)
    saved = phone.download('.downloads a[href*="/jsonl"]')
    finals = [json.loads(line)["final"] for line in saved["text"].splitlines()]
    assert [final["written"] for final in finals] == phone.texts("#rows .written")
    assert finals[0]["latin"].split() == ["kulubali", *heard[0].final.latin.split()[1:]]
    phone.run("Object.defineProperty(navigator, 'clipboard', {value: undefined})")  # As without HTTPS.
    phone.run("addEventListener('copy', () => (window.copied = document.activeElement.value))")
    phone.tap(".downloads [data-copy]")
    assert until(lambda: phone.run("return window.copied")).splitlines() == phone.texts("#rows .written")

    phone.tap("#keep")
    phone.sees("#fate", "is kept")
    phone.find("#kept li")
    assert any(row.final.latin.startswith("kulubali") for row in queue(demo.service.corpus))
    demo.service.recordings.drop_all()
    phone.run("arguments[0].preload = 'auto'; arguments[0].load()", phone.all("#rows audio")[-1])
    phone.sees("#notice", "has expired")
    phone.tap('.downloads a[href*="/srt"]')
    phone.sees("#expired .warning", "has expired")
    assert phone.sees("#expired .written").splitlines() == [final["written"] for final in finals]
    phone.tap("#kept button")
    phone.tap("#question [value=yes]")
    phone.sees("#notice", "taken back")
    assert not list(demo.service.corpus.rows()) and not list((tmp_path / "corpus.db.media").iterdir())


def test_an_unsent_recording_survives_the_network_and_a_reload(phone, demo, speech):
    phone.open(f"{demo.url}/en/")
    with demo.offline():
        if phone.name == "webkit":  # It has no microphone to lend.
            phone.choose(PICKER, speech)
        else:
            phone.tap(".record")
            until(lambda: pieces_kept(phone) > 3)
            phone.tap(".record")
        phone.sees(".recorder .warning", "could not be sent")
        phone.tap(".example")
        phone.sees("#question", "has not been sent yet")
        phone.tap('#question [value=""]')
        phone.driver.get("about:blank")
    phone.open(f"{demo.url}/en/")
    phone.sees("#rows .recording", ".")
    until(lambda: phone.all("#rows .progress .status:not(.busy)"))
    assert not phone.all(".unsent")
    token = phone.run("return JSON.parse(sessionStorage['nko:recording']).token")
    assert demo.service.recordings.get(token).seconds > 2.5


def test_a_reload_while_recording_keeps_what_was_said(phone, demo):
    if phone.name == "webkit":
        pytest.skip("WebKit's driver has no microphone to lend")
    phone.open(f"{demo.url}/en/")
    phone.tap(".record")
    until(lambda: pieces_kept(phone) > 3)
    phone.reload()
    phone.sees(".recorder .warning", "broken off")
    phone.tap(".again")
    phone.sees("#rows .recording", ".")
    token = phone.run("return JSON.parse(sessionStorage['nko:recording']).token")
    assert demo.service.recordings.get(token).seconds > 1


def test_convert_takes_options_and_files_and_gives_the_bridges_notes(phone, demo, tmp_path):
    phone.open(f"{demo.url}/en/")
    phone.tab("convert")
    phone.type("#convert-box", "ߊ߲ ߓߍ߫ ߕߊ߯")
    phone.sees("#converted .latin", "an bɛ taa")
    phone.tap("[name=tones]")
    phone.type("#convert-box", "Cè bè so kònò", replace=True)
    phone.sees("#converted .written", "ߗߍ ߓߍ ߛߏ ߞߐߣߐ")
    assert "--" not in phone.sees("#converted .notes", "old spelling")
    choose = (
        "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('change', {bubbles: true}))"
    )
    phone.run(choose, phone.find("[name=old_spelling]"), "false")
    phone.sees("#converted .written", "ߗߋ ߓߋ")
    phone.type("#convert-box", "a" * 300_000, replace=True)
    phone.sees("#converted .warning", "limit of 10000 characters")

    (path := tmp_path / "ep.srt").write_text("1\n00:00:01,000 --> 00:00:02,500\nAn bɛ taa\n")
    phone.choose(".document [type=file]", path)
    saved = phone.download("#converted-file .save")
    assert saved["name"] == "ep.nko.srt" and "00:00:01,000 --> 00:00:02,500" in saved["text"]
    assert "ߊ߲ ߓߍ ߕߊ߯" in saved["text"]


def test_at_320_pixels_all_is_in_reach_and_readable(phone, demo, waiting):
    def check():
        for dark in (True, False):
            phone.run("document.body.classList.toggle('dark', arguments[0])", dark)
            until(
                lambda: phone.run(
                    "return !document.getAnimations().some((each) => each instanceof CSSTransition)"
                )
            )
            assert phone.run(FAULTS) == []

    phone.resize(320, 568)
    phone.open(f"{demo.url}/fr/")
    assert phone.run("return innerWidth") == 320
    assert all(
        phone.on_screen(f"[role=tab][data-tab-id={name}]")
        for name in ("transcribe", "review", "convert", "search")
    )
    phone.tap(".example")
    phone.tap(".downloads summary")
    phone.tap("#rows .trace summary")
    phone.sees(".sentence", "La machine a entendu")
    assert not phone.all("#keep")
    check()
    phone.tap("#rows [data-word]")
    phone.find("#word .likeliest")
    check()
    phone.tap("#word .close")
    phone.tab("review")
    phone.type("#reviewer", "Awa")
    phone.tap(".naming button")
    phone.tap("#skip")
    phone.find("#back")
    phone.tap("#teaching summary")
    phone.find("#teaching button")
    phone.tap("#decided summary")
    phone.find("#decided li")
    phone.tap("#editor .toggle")
    phone.find("#editor .keys")
    check()
    phone.tab("convert")
    phone.type("#convert-box", "Amadou ye taxi ta")
    phone.find("#converted .notes li")
    check()
    phone.tab("search")
    phone.type("#search-box", demo.service.corpus.row(waiting[0]).final.latin)
    phone.tap("#search-go")
    phone.find("#hits .card")
    check()


def test_a_report_plays_and_its_highlights_keep_word_order_and_joining(phone, heard, tmp_path):
    row = example_row()
    states = ["stable", "novelty", "uncertain", "boundary", "stable"]
    words = [
        word.replace(state=state, corrected=state == "boundary")
        for word, state in zip(row.final.words, states, strict=True)
    ]
    (report,) = save(
        [row.replace(final=row.final.replace(words=tuple(words))), heard[0]], tmp_path / "a.html"
    )
    phone.resize(780, 700)
    phone.driver.get(report.as_uri())
    until(lambda: phone.run("return [...document.fonts].every((font) => font.status == 'loaded')"))
    assert seconds_of(phone, 'audio[src^="data:audio/mpeg"]') > 1
    line = phone.find(".written")
    shape = "const style = getComputedStyle(arguments[0]); return style.textDecorationStyle + style.borderTopStyle"
    assert (
        len({phone.run(shape, phone.find(f".written .{mark}")) for mark in ("doubtful", "new", "corrected")})
        == 3
    )
    places = [span.rect["x"] for span in line.find_elements("css selector", "span")]
    assert len(places) >= 3 and places == sorted(places, reverse=True)
    if phone.name == "webkit":  # Its driver never answers a request for a screenshot.
        return

    def ink(change):
        phone.run(f"const [line] = arguments; {change}", line)
        return np.asarray(Image.open(io.BytesIO(line.screenshot_as_png)).convert("L"), int)

    # With the marks made invisible, their elements must leave every letter as it is in plain text.
    marked = ink(
        "for (const span of line.children) span.style = 'text-decoration-color: transparent; border: 0; padding: 0'"
    )
    plain = ink("line.textContent = line.textContent")
    unjoined = ink(r"line.textContent = line.textContent.replace(/\p{L}\p{M}*/gu, '$&\u200c')")
    changed_by_marks, changed_by_unjoining = ((abs(each - plain) > 128).sum() for each in (marked, unjoined))
    assert changed_by_marks < 5 < 50 < changed_by_unjoining

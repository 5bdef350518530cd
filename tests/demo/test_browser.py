"""What a visitor does, in real Chromium. No test depends on which words the model hears."""

import io
import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from nko_workbench import to_nko
from nko_workbench.agp.row import read_rows
from nko_workbench.corpus.ingest import add_rows
from nko_workbench.corpus.review import accept, edit, queue
from nko_workbench.formats.saving import FORMATS, save
from nko_workbench.views.example import example_row
from nko_workbench.views.language import Language

MARKUP = "<img src=x onerror=alert(1)> ${7*7} {{label}}"


@pytest.fixture(scope="module")
def heard(workbench, speech):
    return workbench.transcribe(speech)


def upload(page, speech, name="speech.wav"):
    with page.expect_file_chooser() as choosing:
        page.locator(".choose").click()
    choosing.value.set_files({"name": name, "mimeType": "audio/wav", "buffer": speech.read_bytes()})


def open_tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()


def seconds_of(audio):
    return audio.evaluate("async (audio) => { await audio.play(); audio.pause(); return audio.duration }")


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_upload_listen_open_a_trace_download_and_delete(demo, visit, speech, heard, tmp_path):
    page = visit(f"{demo.url}/en/")
    expect(page.locator("#about")).to_contain_text(demo.service.workbench.recogniser.summary)
    expect(page.locator("#about")).to_contain_text("A machine wrote this text")
    upload(page, speech, f"{MARKUP}.wav")
    expect(page.locator(".downloads")).to_be_visible()
    expect(page.locator("#rows .written")).to_have_text([row.final.written for row in heard])
    expect(page.locator("#rows .recording")).to_have_text(f"{MARKUP}.wav")
    expect(page.locator("#rows img")).to_have_count(0)
    last = heard[-1].identity
    assert seconds_of(page.locator("#rows audio").last) == pytest.approx(last.end - last.start, abs=0.01)

    page.get_by_text("Why this text?").first.click()
    expect(page.locator(".sentence").first).to_contain_text("The machine heard")
    expect(page.locator(".timeline").first).to_be_visible()
    assert fits_the_screen(page)

    page.get_by_text("Download", exact=True).click()
    expect(page.locator(".downloads a")).to_have_count(len(FORMATS))
    with page.expect_download() as download:
        page.get_by_role("link", name="Full rows").click()
    assert [row.final for row in read_rows(Path(download.value.path()))] == [row.final for row in heard]

    page.get_by_role("link", name="Français").click()
    expect(page.locator("#rows .written")).to_have_count(len(heard))
    expect(page.locator(".sentence").first).to_contain_text("La machine a entendu")
    address = demo.url + page.locator("#rows audio").first.get_attribute("src")
    page.get_by_role("button", name="Supprimer").click()
    expect(page.locator("#rows .written")).to_have_count(0)
    assert not page.request.get(address).ok
    assert not list(demo.service.corpus.rows())


def test_rows_appear_as_they_finish_and_only_for_their_visitor(demo, visit, speech, monkeypatch):
    go_on, stream = threading.Event(), demo.service.workbench.stream

    def held_after_one(clip):
        for row in stream(clip):
            yield row
            go_on.wait(120)

    monkeypatch.setattr(demo.service.workbench, "stream", held_after_one)
    page = visit(f"{demo.url}/en/")
    upload(page, speech)
    page.get_by_text("Why this text?").click()
    expect(page.locator("#rows .busy")).to_be_visible()
    go_on.set()
    expect(page.locator(".downloads")).to_be_visible()
    assert page.locator("#rows .card").count() > 1
    assert page.locator(".sentence").first.is_visible()

    other = visit(demo.url, locale="fr-ML")
    expect(other.get_by_role("button", name="Enregistrer")).to_be_visible()
    open_tab(other, "Relire")
    expect(other.locator("#queue")).to_contain_text("Rien à relire")
    assert "speech" not in other.locator("body").inner_text()


def test_a_spoken_recording_survives_a_failed_upload(demo, visit):
    page = visit(f"{demo.url}/en/")
    page.route("**/recordings?*", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="Record").click()
    page.wait_for_function("document.querySelector('.record time').textContent >= '0:04'")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".recorder .warning")).to_contain_text("could not be sent")
    page.get_by_role("button", name="Send again").click()
    expect(page.locator("#rows .written").first).to_contain_text(re.compile("[\u07ca-\u07e7]"))

    page.locator("input[type=file]").set_input_files(
        {"name": "big.wav", "mimeType": "", "buffer": bytes(3_000_001)}
    )
    expect(page.locator(".recorder .warning")).to_contain_text("limit of 3 MB")
    page.get_by_role("button", name="Try the example").click()
    expect(page.locator("#rows .done")).to_contain_text("synthetic voice")
    expect(page.get_by_role("button", name="Keep for review")).to_be_hidden()


@contextmanager
def command(corpus, folder):
    """`nko demo` over HTTPS, in a process of its own with no ffmpeg to find."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    openssl = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=nko-demo"
    subprocess.run([*openssl.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    options = ["--port", "0", "--corpus", corpus, "--certificate", certificate, "--key", key]
    with subprocess.Popen(
        [Path(sys.executable).with_name("nko"), "demo", *options],
        env=os.environ | {"PATH": ""},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield next(found[0] for line in process.stderr if (found := re.search(r"https://127\S+", line)))
        finally:
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=120)[1]


def test_a_correction_is_found_again_after_a_restart(serving, visit, speech, tmp_path):
    with serving(corpus := tmp_path / "corpus.db") as demo:
        page = visit(f"{demo.url}/en/")
        upload(page, speech)
        page.get_by_role("button", name="Keep for review").click()
        expect(page.locator("#fate")).to_contain_text("is kept")
        open_tab(page, "Review")
        first, box = queue(demo.service.corpus)[0], page.locator("#review-text textarea")
        expect(box).to_have_value(first.final.written)
        page.get_by_label("Latin", exact=True).check()
        expect(box).to_have_value(first.final.latin)
        box.fill(f"kulubali {MARKUP} b")
        page.locator(".keyboard:visible").get_by_text("ɛ", exact=True).first.click()
        expect(page.locator("#accept")).to_have_text("Save the correction")
        box.press("Enter")
        expect(page.locator("#queue")).to_contain_text("The correction is saved")
        assert (
            demo.service.corpus.row(first.identity.row_id).provenance.review.text == f"kulubali {MARKUP} bɛ"
        )
        page.close()

    with command(corpus, tmp_path) as url:
        page = visit(f"{url}en/", ignore_https_errors=True)
        open_tab(page, "Search")
        page.locator("#search-text input").fill(to_nko("kulubali"))
        page.keyboard.press("Enter")
        hit = page.locator("#hits .card").first
        expect(hit).to_contain_text("corrected by a person")
        expect(hit.locator(".latin")).to_contain_text("kulubali")
        assert seconds_of(hit.locator("audio")) > 0.2
        page.get_by_role("button", name="Correct", exact=True).first.click()
        expect(page.locator("#queue .latin")).to_contain_text("kulubali")


def test_review_by_keyboard_and_on_screen_keys(demo, visit, heard):
    add_rows(corpus := demo.service.corpus, heard)
    first, second = (row.identity.row_id for row in queue(corpus)[:2])
    page = visit(f"{demo.url}/en/")
    open_tab(page, "Review")
    box, status = page.locator("#review-text textarea"), page.locator("#queue .status").first

    def showing(row_id):
        expect(page.locator("#queue audio")).to_have_attribute("src", re.compile(row_id))

    showing(first)
    page.keyboard.press("Alt+P")
    page.wait_for_function("document.querySelector('#queue audio').currentTime > 0")
    page.keyboard.press("Alt+X")
    showing(second)
    accept(corpus, second, reviewer="someone else")
    page.keyboard.press("Enter")
    expect(status).to_contain_text("Someone has just reviewed")
    page.keyboard.press("Enter")
    expect(status).to_contain_text("Accepted")
    for row_id in (second, first):
        page.keyboard.press("Alt+B")
        showing(row_id)

    box.fill(f"{MARKUP} ")
    page.get_by_role("button", name="N’Ko keyboard").click()
    for key in ("ߓ", "ߊ", "", "ߍ", "\u07eb"):
        page.locator(f'.keys [data-key="{key}"]:visible').click()
    assert fits_the_screen(page)
    page.get_by_role("button", name="Save the correction").click()
    expect(status).to_contain_text("The correction is saved")
    decisions = [[each.decision for each in corpus.reviews(row_id)] for row_id in (first, second)]
    assert decisions == [["exclude", "edit"], ["accept", "accept"]]
    page.keyboard.press("Alt+B")
    expect(page.locator("#queue .written")).to_have_text(f"{MARKUP} ߓߍ\u07eb")
    expect(page.locator("#queue img")).to_have_count(0)

    open_tab(page, "Convert")
    page.locator("#convert-text textarea").fill("ߊ߲ ߓߍ߫ ߕߊ߯")
    expect(page.locator("#converted .latin")).to_have_text("an bɛ taa")
    page.get_by_label("Add tones").uncheck()
    page.locator("#convert-text textarea").fill("An bɛ taa")
    expect(page.locator("#converted .written")).to_have_text("ߊ߲ ߓߍ ߕߊ߯")


def test_one_button_adapts_and_shows_cer_before_and_after(demo, visit, heard):
    def teach():
        """On a new page, since a button ignores a press until its last answer has quite ended."""
        open_tab(page := visit(f"{demo.url}/en/"), "Review")
        page.get_by_text("Teach the model").click()
        page.locator("#adapt").click()
        return page

    expect(teach().locator("#adapted")).to_contain_text("at least 10 clips")

    corpus, pieces = demo.service.corpus, []
    for row in heard[:2]:
        edges = np.linspace(row.spans[0].start, row.spans[-1].end, 6).tolist()
        for start, end in pairwise(edges):
            pieces.append(
                row.model_copy(
                    update={"identity": row.identity.model_copy(update={"start": start, "end": end})}
                )
            )
    add_rows(corpus, pieces)
    for each, letter in zip(corpus.rows(), "bdfjlmnstw", strict=True):
        edit(corpus, each.identity.row_id, f"kok{letter}")
    page = teach()
    expect(page.locator(".adapted dd")).to_have_count(2, timeout=600_000)
    before, after = (float(text.rstrip("%")) for text in page.locator(".adapted dd").all_inner_texts())
    assert after < before
    starter = demo.service.workbench
    try:
        page.get_by_role("button", name="Use the new model").click()
        expect(page.locator("#adapted")).to_contain_text("--model")
        assert demo.service.workbench.model_id != starter.model_id
    finally:
        demo.service.workbench = starter


def test_the_corpus_needs_a_login_where_there_is_a_password(serving, visit, heard, tmp_path):
    (strings := tmp_path / "xx.toml").write_text('direction = "rtl"\n[login]\ngo = "Enter here"')
    with serving(tmp_path / "corpus.db", "correct horse", [Language.load(strings)]) as demo:
        add_rows(demo.service.corpus, heard)
        audio = f"{demo.url}/corpus/audio?row={queue(demo.service.corpus)[0].identity.row_id}"
        page = visit(f"{demo.url}/xx/")
        expect(page.locator("html")).to_have_attribute("dir", "rtl")
        expect(page.locator("#about")).to_contain_text("error rate")
        # As on a slow link, the answer to opening the tab comes only after the login.
        late = []
        page.route("**/run/predict*", lambda route: late.append((route, route.fetch())), times=1)
        open_tab(page, "Review")
        page.locator("input[type=password]:visible").fill("wrong")
        page.get_by_role("button", name="Enter here").click()
        expect(page.get_by_text("That is not the password").first).to_be_visible()
        assert page.locator(".card").count() == 0 and not page.request.get(audio).ok
        page.locator("input[type=password]:visible").fill("correct horse")
        page.keyboard.press("Enter")
        expect(page.get_by_text("That is not the password").first).to_be_hidden()
        ((route, answer),) = late
        route.fulfill(response=answer)
        expect(page.locator("#queue .card")).to_be_visible()
        assert page.request.get(audio).ok

        page.context.clear_cookies()
        page.locator("#accept").click()
        expect(page.get_by_text("Log in first.")).to_be_visible()
        assert not list(demo.service.corpus.rows(reviewed=True))
        page.close()


def test_highlights_keep_word_order_and_joining(visit, tmp_path):
    row = example_row()
    states = ["stable", "novelty", "uncertain", "boundary", "stable"]
    words = [
        word.model_copy(update={"state": state, "corrected": state == "boundary"})
        for word, state in zip(row.final.words, states, strict=True)
    ]
    (report,) = save(
        [row.model_copy(update={"final": row.final.model_copy(update={"words": tuple(words)})})],
        tmp_path / "a.html",
    )
    page = visit(report.as_uri(), viewport={"width": 1280, "height": 800})
    assert page.evaluate("document.fonts.ready.then((fonts) => [...fonts].map((font) => font.status))") == [
        "loaded"
    ]
    line = page.locator(".written")
    shapes = "(span) => getComputedStyle(span).textDecorationStyle + getComputedStyle(span).borderTopStyle"
    assert (
        len({line.locator(f".{mark}").first.evaluate(shapes) for mark in ("doubtful", "new", "corrected")})
        == 3
    )

    places = [span.bounding_box()["x"] for span in line.locator("span").all()]
    assert len(places) >= 3 and places == sorted(places, reverse=True)

    def ink():
        return np.asarray(Image.open(io.BytesIO(line.screenshot())).convert("L"), int)

    # With the marks made invisible, their elements must leave every letter as it is in plain text.
    page.add_style_tag(
        content=".nko .written span { text-decoration-color: transparent; border: 0; padding: 0 }"
    )
    marked = ink()
    line.evaluate("(line) => { line.textContent = line.textContent }")
    plain = ink()
    line.evaluate(r"(line) => { line.textContent = line.textContent.replace(/\p{L}\p{M}*/gu, '$&\u200c') }")
    changed_by_marks, changed_by_unjoining = ((abs(each - plain) > 128).sum() for each in (marked, ink()))
    assert changed_by_marks < 5 < 50 < changed_by_unjoining

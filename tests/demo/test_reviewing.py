"""What a team of reviewers does, in each browser. No test depends on which words the model hears."""

import pytest
from phone import until
from selenium.webdriver import ActionChains, Keys

from nko_workbench.corpus.review import edit
from nko_workbench.script.direction import has_nko

BOX = "#review-box"
MARKUP = "<img src=x onerror=alert(1)> ${7*7} {{label}}"


def begin(phone, demo, name="Awa"):
    phone.open(f"{demo.url}/en/")
    phone.tab("review")
    phone.type("#reviewer", name)
    phone.tap(".naming button")


def showing(phone, row_id):
    phone.find(f'#queue[data-row="{row_id}"]')
    phone.ready("#accept")


def previewed(phone):
    return [phone.sees(f"#queue .lines:not([aria-busy]) .{line}") for line in ("written", "latin")]


def decisions(demo, row_id):
    return [(each.decision, each.reviewer) for each in demo.service.corpus.reviews(row_id)]


@pytest.fixture
def reviewing(phone, demo, waiting):
    begin(phone, demo)
    showing(phone, waiting[0])
    return phone


def test_what_is_stored_is_what_was_previewed(reviewing, demo, waiting):
    phone, corpus, first = reviewing, demo.service.corpus, waiting[0]
    phone.type(BOX, "ߕߍ߫ ߡߎ߬ߛߏ߭ nana so", replace=True)
    written, latin = previewed(phone)
    assert (
        written.startswith("ߕߍ߫ ߡߎ߬ߛߏ߭ ") and all(map(has_nko, written.split())) and latin == "tɛ muso nana so"
    )
    phone.press(Keys.ENTER)
    phone.sees("#notice", "The correction is saved")
    assert phone.on_screen("#notice") and phone.on_screen("#accept")
    assert (corpus.row(first).final.written, corpus.row(first).final.latin) == (written, latin)
    showing(phone, waiting[1])
    assert phone.sees("#count") == "1 done, 3 left"

    phone.press("b", holding=Keys.ALT)
    showing(phone, first)
    phone.sees("#queue .tag", "corrected by a person · Awa")
    phone.tap("#accept")
    showing(phone, waiting[1])
    assert corpus.row(first).provenance.review.decision == "edit"

    phone.tap("#back")
    showing(phone, first)
    phone.type(BOX, "tɛ muso taara so", replace=True)
    phone.tap("#accept")
    showing(phone, waiting[1])
    assert corpus.row(first).final.written.startswith("ߕߍ߫ ߡߎ߬ߛߏ߭ ")
    assert corpus.row(first).final.latin == "tɛ muso taara so"

    phone.type(BOX, f" {MARKUP}")
    assert "{{" in previewed(phone)[1] and not phone.all("#queue img")
    phone.tap("#undo")
    phone.sees("#accept", "Accept")


def test_no_row_is_decided_by_a_double_tap_or_a_held_key(reviewing, demo, waiting):
    phone = reviewing
    # The second tap comes at the worst moment: just as the next row has appeared.
    second_tap = """new MutationObserver((_, watcher) => {
        watcher.disconnect();
        setTimeout(() => document.querySelector("#accept").click(), 50);
    }).observe(document.querySelector("#queue"), { childList: true })"""
    phone.run(second_tap)
    ActionChains(phone.driver).double_click(phone.ready("#accept")).perform()
    showing(phone, waiting[1])

    hold = """const [done] = arguments, began = performance.now();
        const press = (repeat) => document.querySelector("#review-box").dispatchEvent(
            new KeyboardEvent("keydown", { key: "Enter", repeat, bubbles: true, cancelable: true }));
        press(false);
        const over = () => performance.now() - began > 1500;
        const timer = setInterval(() => (over() ? done(clearInterval(timer)) : press(true)), 30);"""
    phone.driver.execute_async_script(hold)
    showing(phone, waiting[2])

    phone.run("document.querySelector('[role=tab][data-tab-id=convert]').focus()")
    phone.press(Keys.ENTER)
    phone.find("#convert-box")
    phone.tab("review")
    showing(phone, waiting[2])
    phone.press("x", holding=Keys.ALT)
    showing(phone, waiting[3])
    expected = [[("accept", "Awa")], [("accept", "Awa")], [("exclude", "Awa")], []]
    assert [decisions(demo, row_id) for row_id in waiting] == expected

    phone.tap("#decided summary")
    phone.sees("#decided li", "excluded by a person")
    phone.tap(f'#decided [data-row="{waiting[2]}"]')
    showing(phone, waiting[2])
    phone.tap("#reopen")
    phone.sees("#count", "2 done, 2 left")


def test_a_conflict_shows_both_texts_and_lets_either_stand(reviewing, demo, waiting):
    phone, corpus = reviewing, demo.service.corpus
    for row_id, wish, standing in [
        (waiting[0], "theirs", "sekou ka kuma"),
        (waiting[1], "mine", "awa ka kuma"),
    ]:
        showing(phone, row_id)
        edit(corpus, row_id, "sekou ka kuma", "Sekou")
        phone.type(BOX, "awa ka kuma", replace=True)
        ActionChains(phone.driver).double_click(phone.ready("#accept")).perform()
        phone.sees("#question .warning", "Sekou decided this row")
        assert phone.texts("#question .latin") == ["sekou ka kuma", "awa ka kuma"]
        assert phone.on_screen("#question .warning") and phone.on_screen("#question [value=mine]")
        assert decisions(demo, row_id) == [("edit", "Sekou")]
        phone.tap(f"#question [value={wish}]")
        phone.find(f'#queue:not([data-row="{row_id}"])')
        assert corpus.row(row_id).final.latin == standing

    phone.tab("search")
    phone.type("#search-box", "kuma")
    phone.tap("#search-go")
    phone.tap(f'#hits [data-row="{waiting[0]}"]')
    showing(phone, waiting[0])
    phone.type(BOX, " diyara")
    phone.tap("#accept")
    phone.sees("#hits .latin", "sekou ka kuma diyara")
    phone.tab("review")
    showing(phone, waiting[2])


def test_a_dropped_network_loses_no_text_and_no_decision(reviewing, demo, waiting):
    phone, corpus = reviewing, demo.service.corpus
    phone.run("window.samePage = true")
    with demo.offline():
        phone.tab("convert")
        phone.type("#convert-box", "i ni ce")
        phone.tab("review")
        phone.type(BOX, "an bɛ na", replace=True)
        phone.find("#offline")
        phone.tap("nav a[lang=fr]")
        assert phone.run("return window.samePage")
    until(lambda: phone.run("return document.documentElement.lang == 'fr' && !window.samePage"))
    phone.arrive()
    showing(phone, waiting[0])
    assert phone.texts(BOX) == ["an bɛ na"] and previewed(phone)[1] == "an bɛ na"

    with demo.offline():
        phone.tap("#accept")
        phone.sees("#notice", "partira au retour de la connexion")
        phone.driver.get("about:blank")
    assert not decisions(demo, waiting[0])
    phone.open(f"{demo.url}/en/")
    showing(phone, waiting[1])
    assert corpus.row(waiting[0]).final.latin == "an bɛ na"

    demo.unanswered = "/corpus/decide"
    phone.type(BOX, " so")
    phone.tap("#accept")
    phone.sees("#notice", "when the connection is back")
    demo.unanswered = None
    showing(phone, waiting[2])
    assert [decisions(demo, row_id) for row_id in waiting[:2]] == [[("edit", "Awa")]] * 2
    phone.tab("convert")
    assert phone.texts("#convert-box") == ["i ni ce"] and phone.sees("#converted .written")


def test_a_tapped_word_is_replaced_joined_or_typed_and_the_keys_stay_put(reviewing, demo, waiting):
    phone, words = reviewing, demo.service.corpus.row(waiting[0]).final.written.split()
    phone.tap('#queue .latin [data-word="1"]')
    phone.ready("#word .likeliest button")
    assert len(phone.all("#word .likeliest button")) == 5 and phone.all("#word .joins button")
    taken = phone.texts('#word .likeliest [data-count="1"] bdi')[:2]
    phone.tap('#word .likeliest [data-count="1"]')
    phone.sees("#accept", "Save the correction")
    written, latin = previewed(phone)
    assert written.split() == [words[0], *taken[0].split(), *words[2:]] and taken[1] in latin

    phone.tap('#queue .written [data-word="0"]')
    phone.tap("#word .joins button")
    until(lambda: len(previewed(phone)[0].split()) == len(written.split()) - 1)
    phone.tap('#queue .written [data-word="0"]')
    phone.type("#word-text", "muso", replace=True)
    phone.press(Keys.ENTER)
    until(lambda: previewed(phone)[1].startswith("muso "))

    phone.tap("#editor .toggle")
    key = '#editor .keys [data-key="ߓ"]'
    phone.ready(key)
    place = phone.box(key)["top"]
    phone.find('#editor .keys [data-key="ߓ"]').click()
    previewed(phone)
    assert phone.box(key)["top"] == pytest.approx(place, abs=1)
    phone.run("arguments[0].value += ' ߡߎ߬ߛߏ'.repeat(8)", phone.find(BOX))
    phone.find(key).click()
    assert previewed(phone)[1].count("muso") >= 8
    assert phone.box(key)["top"] == pytest.approx(place, abs=1)


def test_a_password_a_moved_recording_and_logging_out(phone, demo, waiting, tmp_path):
    demo.login.password = "correct horse"
    (tmp_path / "radio.wav").unlink()
    phone.open(f"{demo.url}/xx/")
    phone.tab("review")
    assert phone.run("return document.documentElement.dir") == "rtl"
    assert phone.sees(".login button") == "Enter here" and not phone.all(".card")
    phone.type("[type=password]", "wrong")
    phone.tap(".login button")
    phone.sees("#notice", "That is not the password")
    phone.type("[type=password]", "correct horse", replace=True)
    phone.tap(".login button")
    phone.type("#reviewer", "Awa")
    phone.tap(".naming button")
    phone.sees("#queue .warning", "has moved")
    phone.tap("#accept")
    phone.sees("#notice", "has moved")

    phone.driver.delete_all_cookies()  # As after a restart of the demo.
    phone.tap("#exclude")
    phone.type("[type=password]", "correct horse")
    assert not decisions(demo, waiting[0])
    phone.tap(".login button")
    showing(phone, waiting[1])
    assert decisions(demo, waiting[0]) == [("exclude", "Awa")]

    ticket = {cookie["name"]: cookie["value"] for cookie in phone.driver.get_cookies()}
    assert demo.login.admits(ticket)
    phone.tap("#log-out")
    phone.find("[type=password]")
    assert not demo.login.admits(ticket) and not phone.all(".card")

import ast
import pickle
import tomllib
from pathlib import Path
from string import Formatter

import pytest

from nko_workbench import UserError
from nko_workbench.agp.row import Deployment, Row
from nko_workbench.corpus.checks import UseChecks
from nko_workbench.corpus.rules import why_queued
from nko_workbench.demo.recordings import read_recording
from nko_workbench.files import packaged, read_json, read_text
from nko_workbench.messages import Message, catalogue, code_of, joined, restored
from nko_workbench.settings import Settings
from nko_workbench.views.example import example_row
from nko_workbench.views.language import Language, language
from nko_workbench.views.rows import row_html

ROOT = Path(__file__).parents[1]
ENGLISH, FRENCH = catalogue("en"), catalogue("fr")
in_french = language("fr").message


def blanks(template):
    return {(name, form) for _, name, form, _ in Formatter().parse(template) if name is not None}


def strings_in(node):
    return {each.value for each in ast.walk(node) if isinstance(getattr(each, "value", None), str)}


@pytest.fixture(scope="module")
def modules():
    paths = [*(ROOT / "nko_workbench").rglob("*.py"), *(ROOT / "policies").rglob("*.py")]
    return [ast.parse(read_text(path)) for path in paths]


def test_every_message_has_its_french_with_the_same_blanks():
    assert ENGLISH.keys() == FRENCH.keys()
    assert [code for code in ENGLISH if blanks(ENGLISH[code]) != blanks(FRENCH[code])] == []


def test_every_code_in_the_source_has_a_text_whose_blanks_are_filled(modules):
    nodes = (node for module in modules for node in ast.walk(module))
    calls = [n for n in nodes if isinstance(n, ast.Call) and ast.unparse(n.func) == "Message"]
    assert calls
    for call in calls:
        given = {keyword.arg for keyword in call.keywords}
        for code in (text for text in strings_in(call.args[0]) if "." in text):
            assert code in ENGLISH
            assert {name for name, _ in blanks(ENGLISH[code])} <= given, code


def test_no_code_is_unused(modules):
    assert ENGLISH.keys() - set().union(*map(strings_in, modules)) == set()


def test_all_the_english_can_be_pasted_into_one_language_file(tmp_path):
    paths = [packaged("assets/interface/en.toml"), *packaged("assets/messages/en").glob("*.toml")]
    text = "\n".join(map(read_text, paths)).replace("{path} is empty.", "Foyi tɛ {path} kɔnɔ.")
    tomllib.loads(text)  # Fails if two files have a table of the same name.
    (path := tmp_path / "bm.toml").write_text(text, encoding="utf-8")
    assert Language.load(path).message(Message("audio.empty", path="a.wav")) == "Foyi tɛ a.wav kɔnɔ."


def test_a_file_with_a_table_of_phrases_loads_and_says_that_they_are_unused(tmp_path, caplog):
    (path := tmp_path / "bm.toml").write_text('[tab]\nsearch = "x"\n[phrases]\n"{} is empty." = "{} y"\n')
    assert Language.load(path)("tab.search") == "x"
    assert "[phrases]" in caplog.text


def test_a_code_survives_an_error_another_process_and_storage():
    message = joined(Message("audio.empty", path=Path("{a}.wav")), "Plain.")
    caught = str(pickle.loads(pickle.dumps(UserError(message))))
    assert caught == "{a}.wav is empty. Plain."
    assert in_french(caught) == in_french("", code_of(message)) == "{a}.wav est vide. Plain."


@pytest.mark.parametrize(
    "code", [None, {"code": "from.the_future"}, {"code": "audio.empty"}, {"code": [], "arguments": 3}]
)
def test_text_with_no_usable_code_is_shown_as_it_is(code):
    assert in_french("a plugin's own reason", code) == "a plugin's own reason"


def test_a_saved_row_is_shown_in_french():
    row = Row.model_validate_json(UseChecks(Settings.load()).apply(example_row()).model_dump_json())
    page = row_html(row, language("fr")).partition("<pre")[0]
    assert "simple suggestion\u00a0: ce modèle n’est pas calibré" in page
    assert "Pas de correction automatique\u00a0: ce modèle n’est pas calibré." in page
    assert in_french(why_queued(row)).startswith("en attente\u00a0: le son n’a pas été mesuré")
    assert len(row.deployment.exclusion_codes) == len(row.deployment.exclusion_reasons)


def test_a_row_stored_with_no_codes_is_shown_in_french():
    reason = "the risk of 31% is too high for the budget"
    correction = example_row().corrections[0].replace(reason=reason, reason_code=None, risk=0.3124)
    assert in_french(correction.why) == "le risque de 31% est trop élevé"
    (refusal,) = Deployment(exclusion_reasons=("tts: overlapping voices",)).reasons_against("tts")
    assert in_french(refusal) == "voix superposées"


def test_the_starters_accuracy_can_be_read_in_french():
    config = read_json(packaged("assets/starter/config.json"))
    assert restored("", config["summary_code"]) == config["summary"]
    assert "lettres fausses" in in_french(config["summary"], config["summary_code"])


def test_an_unreadable_upload_is_refused_in_french_under_its_own_name(tmp_path):
    (path := tmp_path / "upload").write_text("notes " * 100)
    with pytest.raises(UserError) as refusal:
        read_recording(path, "a.mp3", Settings.load())
    expected = "a.mp3 n’est pas un enregistrement ou une vidéo lisible (données non reconnues)."
    assert in_french(str(refusal.value)) == expected

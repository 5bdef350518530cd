import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from nko_workbench.script.transliteration import Transliteration


def test_one_line_out_for_each_line_in(nko):
    result = nko("translit", stdin="\ufeffI ni ce\r\n\r\nbaara")
    assert (result.stdout, result.stderr) == ("ߌ ߣߌ ߗߋ\n\nߓߊ߯ߙߊ\n", "")


def test_written_text_says_how_many_tones_were_guessed(nko, tmp_path):
    result = nko("translit", "--written", "--json", "a", "fɛlɛzokipu", "-o", tmp_path / "out.jsonl")
    record = json.loads((tmp_path / "out.jsonl").read_text(encoding="utf-8"))
    assert [word["source"] for word in record["words"]] == ["bambara", "guessed"]
    assert (result.stdout, result.stderr) == ("", "Tones were guessed for 1 of 2 words.\n")


def test_text_that_is_not_utf8_is_refused_and_the_output_is_kept(tmp_path):
    output = tmp_path / "out.txt"
    output.write_text("earlier")
    command = [Path(sys.executable).with_name("nko"), "translit", "-o", output]
    result = subprocess.run(command, input="kɛ".encode("utf-16"), capture_output=True)
    assert (result.returncode, output.read_text()) == (1, "earlier")
    assert b"not UTF-8" in result.stderr


def test_options_that_cannot_apply_are_refused(nko):
    assert "--tones" in nko("translit", "--to", "latin", "--written", "ߊ", check=False).stderr


def test_writing_tones_loads_no_settings_checks():
    script = "from nko_workbench.cli.main import app; import sys;"
    script += "app(['translit', '--written', 'a'], standalone_mode=False); print('pydantic' in sys.modules)"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8", check=True)
    assert result.stdout == "ߊ߬\nFalse\n"


def test_plain_conversion_loads_neither_numpy_nor_torch():
    script = (
        "from nko_workbench.cli.main import app; import sys; app(['translit', 'a'], standalone_mode=False);"
    )
    script += "print({'numpy', 'torch'} & set(sys.modules))"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8", check=True)
    assert result.stdout == "ߊ\nset()\n"


@pytest.mark.parametrize(
    ("to", "text", "output", "message"),
    [
        ("nko", "a дом", "ߊ дом", "Left as typed.*: дом$"),
        ("nko", "Amadou", "ߊߡߊߘߎ", r"as French.*: Amadou \(amadu\)$"),
        ("nko", "bá", "ߓߊ", "tones and left out.*: bá$"),
        ("nko", "sò", "ߛߏ", "--old-spelling.*: sò$"),
        ("nko", "tinye", "ߕߌ߲ߦߋ", "--old-spelling.*: tinye$"),
        ("nko", "cè bè", "ߗߍ ߓߍ", "--current-spelling.*: bè cè$"),
        ("latin", "ߓߟߏ", "bolo", "--spelling phonemic"),
        ("latin", "ߡߐߜ߭ߐ ߝߟߊ", "mɔgɔ fla", "--spelling written"),
        ("nko", "b?nb?n", "ߓ?ߒߓ?ߒ", "damaged: letters were lost.*UTF-8"),
        ("latin", "ߎ߳", "u", "mark with no equal"),
    ],
)
def test_nothing_is_dropped_or_guessed_in_silence(to, text, output, message):
    job = Transliteration(to)
    assert job.convert(text) == output
    assert any(re.search(message, line) for line in job.messages())


@pytest.mark.parametrize(("text", "old"), [("cè bè", True), ("A ye bonya kɛ, k'a fɔ.", None)])
def test_clear_text_needs_no_note(text, old):
    job = Transliteration(old_spelling=old)
    job.convert(text)
    assert job.messages() == []

import pytest

from nko_workbench.errors import UserError
from nko_workbench.files import refuse_overwrite, replacing
from nko_workbench.settings import Settings


def load(tmp_path, text):
    (tmp_path / "my.ini").write_bytes(text.encode())
    return Settings.load(tmp_path / "my.ini")


def test_settings_as_people_type_them(tmp_path):
    typed = load(
        tmp_path,
        "\ufeff[Audio]\r\nPause_Seconds = 0,8  # longer\r\n  max_row_seconds: 10\r\n[model]\nint8=No",
    )
    changes = {"audio.pause_seconds": 0.8, "audio.max_row_seconds": 10, "model.int8": False}
    assert typed == Settings.load().override(changes)
    assert typed.audio.pause_seconds == 0.8
    assert typed.digest != Settings.load().digest


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[audio]\npause_second = 1", "Did you mean audio.pause_seconds"),
        ("[audio]\npause_seconds = nan", "must be a number"),
        ("[audio]\npause_seconds = -1", "must be a number"),
        ("[training]\nepochs = 2.5", "whole number"),
        ("[audio]\nspeech_threshold = 50", "from 0 to 1"),
        ("[model]\nint8 = maybe", "true or false"),
        ("pause_seconds = 1", "no section headers"),
    ],
)
def test_a_bad_setting_names_its_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        load(tmp_path, text)


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "rows.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("rows.txt", "old")]


def test_an_input_is_known_under_another_name(tmp_path):
    (tmp_path / "a.wav").touch()
    (tmp_path / "link").symlink_to(tmp_path / "a.wav")
    with pytest.raises(UserError, match="also an input"):
        refuse_overwrite(tmp_path / "link", [tmp_path / "a.wav"])

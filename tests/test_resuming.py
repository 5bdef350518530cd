"""`nko transcribe -o` is stopped, and run again."""

import logging
import resource
import shutil
from contextlib import contextmanager

import pytest
from typer.testing import CliRunner

from nko_workbench import UserError, Workbench
from nko_workbench.cli.main import app
from nko_workbench.files import packaged
from nko_workbench.journal import Journal, journal_beside
from nko_workbench.transcript import Rows
from nko_workbench.views.example import example_row


class Counting:
    """Counts the stretches that are recognised, and presses Ctrl-C when there are too many."""

    def __init__(self, posteriors):
        self.posteriors, self.heard, self.most = posteriors, [], 99

    def __call__(self, samples):
        if len(self.heard) == self.most:
            raise KeyboardInterrupt
        self.heard.append(samples)
        return self.posteriors(samples)


@pytest.fixture
def hearing(workbench, monkeypatch):
    """The command gets the recogniser that is already loaded, on one thread so that the order is fixed."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr(
        workbench.recogniser, "posteriors", counted := Counting(workbench.recogniser.posteriors)
    )
    monkeypatch.setattr("nko_workbench.workbench.load_recogniser", lambda *_: workbench.recogniser)
    return counted


@pytest.fixture
def episodes(tmp_path):
    (folder := tmp_path / "episodes").mkdir()
    for name in ("a.opus", "b.opus"):
        shutil.copy(packaged("assets/example.opus"), folder / name)
    return folder


def transcribe(*arguments):
    return CliRunner().invoke(app, ["transcribe", *map(str, arguments)], catch_exceptions=False).exit_code


def test_ctrl_c_keeps_the_rows_and_the_same_command_goes_on(hearing, workbench, episodes, tmp_path, caplog):
    caplog.set_level(logging.INFO, "nko_workbench")
    (output := tmp_path / "rows.jsonl").write_text("earlier")
    hearing.most = 3
    assert transcribe(episodes, "-o", output) == 130
    assert output.read_text() == "earlier"
    assert "3 rows are kept" in caplog.text
    kept = Rows.load(journal_beside(output))

    hearing.most = 4
    assert transcribe(episodes, "-o", output) == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["episodes", "rows.backup.jsonl", "rows.jsonl"]
    hearing.most = 99
    resumed, unbroken = Rows.load(output), workbench.transcribe(episodes)
    assert resumed[:3] == kept
    assert [row.model_dump(exclude={"lanes"}) for row in resumed] == [
        row.model_dump(exclude={"lanes"}) for row in unbroken
    ]


def test_a_folder_gets_each_file_once(hearing, episodes, tmp_path):
    (folder := tmp_path / "subtitles").mkdir()
    hearing.most = 3
    transcribe(episodes, "--format=srt", "-o", folder)
    hearing.most = 4
    assert transcribe(episodes, "--format=srt", "-o", folder) == 0
    assert sorted(path.name for path in folder.iterdir()) == ["a.srt", "b.srt"]


def test_after_a_bad_file_only_its_replacement_is_heard(hearing, episodes, tmp_path):
    (episodes / "a.opus").write_text("not sound")
    assert transcribe(episodes, "-o", output := tmp_path / "rows.jsonl") == 1
    assert len(Rows.load(output)) == 2
    shutil.copy(episodes / "b.opus", episodes / "a.opus")
    assert transcribe(episodes, "-o", output) == 0
    assert [row.identity.row_id for row in Rows.load(output)] == ["a-0001", "a-0002", "b-0001", "b-0002"]
    assert len(hearing.heard) == 4


def test_rows_of_other_sound_or_another_glossary_are_not_taken(hearing, workbench, episodes, tmp_path):
    (glossary := tmp_path / "names.txt").write_text("Kulubali")
    settings = workbench.settings.override({"agp.glossaries": glossary})

    def newly_heard():
        hearing.heard.clear()
        with Journal(tmp_path / "journal") as journal:
            assert len(list(Workbench(settings=settings).stream(episodes / "a.opus", journal=journal))) == 2
        return len(hearing.heard)

    assert (newly_heard(), newly_heard()) == (2, 0)
    glossary.write_text("Tarawele")
    assert newly_heard() == 2
    with (episodes / "a.opus").open("ab") as file:
        file.write(b"\0")
    assert newly_heard() == 2


def test_a_glossary_that_the_settings_name_is_not_overwritten(episodes, tmp_path):
    (glossary := tmp_path / "names.txt").write_text("Kulubali")
    (settings := tmp_path / "my.ini").write_text(f"[agp]\nglossaries = {glossary}")
    with pytest.raises(UserError, match="also an input"):
        transcribe(episodes, "--settings", settings, "-o", glossary)


@contextmanager
def disk_of(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_or_a_kill_leaves_whole_rows(tmp_path):
    row, path = example_row(), tmp_path / "journal"
    with Journal(path) as journal:
        journal.add("first", row)
        with pytest.raises(OSError), disk_of(path.stat().st_size + 100):
            journal.add("second", row)
    assert Rows.load(path) == [row]
    path.write_bytes(path.read_bytes() + path.read_bytes()[:100])
    with Journal(path) as journal:
        journal.take("first")
        journal.add("second", row)
        assert list(journal.rows()) == [row, row] == Rows.load(path)


def test_a_journal_is_neither_shared_nor_written_over_another_file(tmp_path):
    with Journal(path := tmp_path / "journal"), pytest.raises(UserError, match="Another run"), Journal(path):
        pass
    path.write_text("my notes")
    with pytest.raises(UserError, match="Move that file"), Journal(path):
        pass
    assert path.read_text() == "my notes"


def test_a_stopped_alignment_goes_on_without_listening_again(hearing, episodes, tmp_path):
    (script := tmp_path / "script.txt").write_text(
        "An bɛ taa sugu la bi sɔgɔma.\nDenmisɛnw bɛ kalan kɛ so kɔnɔ.", "utf-8"
    )

    def align(name, most):
        hearing.heard, hearing.most = [], most
        return (
            CliRunner()
            .invoke(app, ["align", *map(str, (episodes / "a.opus", script, "-o", tmp_path / name))])
            .exit_code
        )

    assert (align("whole.srt", 2), align("resumed.srt", 1), align("resumed.srt", 1)) == (0, 130, 0)
    assert (tmp_path / "resumed.srt").read_text("utf-8") == (tmp_path / "whole.srt").read_text("utf-8") != ""
    assert not list(tmp_path.glob("*.unfinished.jsonl"))

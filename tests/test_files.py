"""Writing an output destroys nothing: neither what was there, nor the finished work."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from nko_workbench.acoustic.hub import model_folder
from nko_workbench.corpus.store import Corpus
from nko_workbench.errors import UserError
from nko_workbench.files import packaged, replacing, write_text
from nko_workbench.formats.saving import FORMATS, save
from nko_workbench.journal import Journal
from nko_workbench.settings import Settings
from nko_workbench.transcript import Rows
from nko_workbench.views.example import example_row

NKO = Path(sys.executable).with_name("nko")


def contents(folder):
    return {path.name: path.read_text("utf-8") for path in folder.iterdir()}


def test_every_earlier_content_is_kept_once_and_named(tmp_path, caplog):
    for text in ("by hand", "first", "first", "by hand", "second"):
        write_text(tmp_path / "a.eaf", text)
    assert contents(tmp_path) == {"a.eaf": "second", "a.backup.eaf": "by hand", "a.backup-2.eaf": "first"}
    assert [record.msg.arguments["backup"] for record in caplog.records] == [
        "a.backup.eaf",
        "a.backup-2.eaf",
        "a.backup.eaf",
    ]


def test_the_longest_name_has_room_for_its_backup(tmp_path):
    for text in ("by hand", "new"):
        write_text(tmp_path / f"{'ߊ' * 125}.txt", text)
    assert sorted(contents(tmp_path).values()) == ["by hand", "new"]


def test_a_command_says_where_the_backup_is(tmp_path):
    (tmp_path / "a.txt").write_text("by hand")
    done = subprocess.run(
        [NKO, "translit", "ji", "-o", "a.txt"], cwd=tmp_path, capture_output=True, text=True
    )
    assert contents(tmp_path) == {"a.txt": "ߖߌ\n", "a.backup.txt": "by hand"}
    assert (done.returncode, "kept as a.backup.txt" in done.stderr) == (0, True)


def test_writers_at_once_leave_each_others_drafts_alone(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: write_text(tmp_path / f"{n}.txt", str(n)), range(40)))
    assert contents(tmp_path) == {f"{n}.txt": str(n) for n in range(40)}


def train_into(output, meanwhile=lambda: None):
    with replacing(output) as draft:
        write_text(draft / "weights", "learned")
        meanwhile()


def test_an_empty_folder_is_filled_where_nothing_is_renamed_onto_a_folder(tmp_path, monkeypatch):
    def as_on_windows(source, target, rename=os.rename):
        if Path(target).is_dir():
            raise PermissionError(13, "Access is denied")
        rename(source, target)

    monkeypatch.setattr(Path, "rename", as_on_windows)
    monkeypatch.setattr(Path, "replace", as_on_windows)
    (tmp_path / "model").mkdir()
    train_into(tmp_path / "model")
    assert [path.name for path in tmp_path.rglob("*")] == ["model", "weights"]


def test_the_current_folder_is_filled_and_not_replaced(tmp_path, monkeypatch):
    (tmp_path / "model").mkdir()
    monkeypatch.chdir(tmp_path / "model")
    train_into(".")
    assert contents(Path()) == {"weights": "learned"}
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_finished_work_that_cannot_take_its_place_is_kept(tmp_path):
    with pytest.raises(UserError, match=r"finished work is kept as .*model\.new"):
        train_into(tmp_path / "model", lambda: write_text(tmp_path / "model/notes", "mine"))
    assert contents(tmp_path / "model") == {"notes": "mine"}
    assert contents(tmp_path / "model.new") == {"weights": "learned"}


def test_a_killed_runs_draft_is_cleared_and_a_living_ones_is_not(tmp_path):
    start = "import sys; from nko_workbench.files import *\n"
    waiting = start + "with writing(sys.argv[1]) as file: file.write('late'); print(flush=True); input()"
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", waiting, tmp_path / name], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        for name in ("killed.txt", "living.txt")
    ]
    for run in runs:
        run.stdout.readline()
    runs[0].kill()
    runs[0].communicate()
    write_text(tmp_path / "next.txt", "next")
    runs[1].communicate(b"\n")
    assert contents(tmp_path) == {"next.txt": "next", "living.txt": "late"}


@pytest.mark.parametrize("format", FORMATS)
def test_a_folder_export_that_is_run_again_makes_no_duplicates(tmp_path, monkeypatch, format):
    row = example_row()
    sources = (str(packaged("assets/example.opus")), "a/radio.wav", "b/radio.wav")
    rows = [row.replace(identity=row.identity.model_copy(update={"source": each})) for each in sources]
    monkeypatch.setenv("HOME", str(tmp_path))
    save(rows[:2], "~/v1.0/", format)
    for path in tmp_path.glob("*/*.eaf"):
        path.write_bytes(path.read_bytes().replace(b'DATE="2', b'DATE="1'))
    save(rows, "~/v1.0/", format)
    assert sorted(path.stem for path in (tmp_path / "v1.0").iterdir()) == ["example", "radio", "radio-2"]


def test_documented_calls_take_a_string_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    (tmp_path / "model").symlink_to(packaged("assets/starter"))
    Rows([row := example_row()]).save("~/rows.jsonl")
    Corpus("~/radio.db", create=True)
    with Journal("~/unfinished.jsonl") as journal:
        journal.add("first", row)
    assert Rows.load("~/rows.jsonl") == Rows.load("~/unfinished.jsonl") == [row]
    named = Settings.load().override({"agp.prior": "~/my.prior", "agp.glossaries": "a.txt, ~/b.txt"}).agp
    assert (named.prior, named.glossaries) == (f"{tmp_path}/my.prior", ("a.txt", f"{tmp_path}/b.txt"))
    assert model_folder("~/model") == tmp_path / "model"
    assert (tmp_path / "radio.db").exists() and not any(Path().iterdir())

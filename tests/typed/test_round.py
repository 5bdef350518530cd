"""A linguist's whole round, through the commands."""

import json

from pympi import Elan
from typer.testing import CliRunner

from nko_workbench.cli.main import app
from nko_workbench.training.teaching import teacher
from nko_workbench.training.trainer import Schedule


def annotations(path):
    document = Elan.Eaf(path)
    return {name: sorted(document.get_annotation_data_for_tier(name)) for name in document.tiers}


def test_an_interview_is_filled_corrected_read_back_and_learned_from(
    nko, voiced, record, write_elan, tmp_path, monkeypatch
):
    def run(*arguments):
        return nko(*arguments, cwd=tmp_path).stdout

    # This linguist writes i where the model has learned ɛ, so there is something to adapt to.
    said = record(tmp_path / "first.wav", [(text.replace("ɛ", "i"), sound) for text, sound in voiced])
    empty = {3, 10}
    segments = [each._replace(text="") if at in empty else each for at, each in enumerate(said)]
    path = write_elan(tmp_path / "first.eaf", "first.wav", {"Awa": segments[::2], "Musa": segments[1::2]})
    typed = annotations(path)

    run("transcribe", "first.eaf", "-o", "first.eaf")
    filled = annotations(path)
    assert {name: filled[name] for name in typed} == typed
    latin = sorted(filled["latin@Awa"] + filled["latin@Musa"])
    assert [each[:2] for each in latin] == [each[:2] for each in said] and all(each[2] for each in latin)
    assert all(each[2] == segment.text for each, segment in zip(latin, segments, strict=True) if segment.text)

    run("corpus", "add", "field.db", "first.wav")
    document = Elan.Eaf(path)
    # One gap is corrected in the machine's tier. The other is typed in the linguist's own, and its end is moved.
    document.remove_ref_annotation("latin@Musa", said[3].start + 1)
    document.add_ref_annotation("latin@Musa", "written@Musa", said[3].start + 1, said[3].text)
    document.add_ref_annotation("tx@Awa", "ref@Awa", said[10].start + 1, said[10].text)
    (slot,) = (
        end for _, end, *_ in document.tiers["ref@Awa"][0].values() if document.timeslots[end] == said[10].end
    )
    document.timeslots[slot] += 200
    document.to_file(tmp_path / "corrected.eaf")
    run("corpus", "review", "field.db", "--read", "corrected.eaf")

    rows = [json.loads(line) for line in run("corpus", "export", "field.db").splitlines()]
    assert [row["final"]["latin"] for row in rows] == [each.text for each in said]
    assert [row["provenance"]["speaker"] for row in rows] == ["Awa", "Musa"] * 12
    assert {at for at, row in enumerate(rows) if row["provenance"]["review"]} == empty
    assert rows[10]["identity"]["end"] == (said[10].end + 200) / 1000
    assert "Dénmisinw bi kalan ki." in run("corpus", "search", "field.db", "denmisinw")

    # With little augmentation and no rehearsal, adapting takes seconds.
    monkeypatch.setattr(teacher, "_MOST_VERSIONS", 1)
    monkeypatch.setattr(teacher, "REHEARSAL_FILE", "absent.opus")
    monkeypatch.setattr(teacher, "_WITH_TEXT", Schedule(5, learning_rate=5e-4, batch_seconds=4))
    monkeypatch.chdir(tmp_path)
    assert (
        CliRunner().invoke(app, ["adapt", "corrected.eaf", "-o", "mine"], catch_exceptions=False).exit_code
        == 0
    )
    record(tmp_path / "second.wav", [each for each in voiced[::-1] if " bɛ " in each[0]][:5])
    heard = [
        json.loads(line)
        for line in run("transcribe", "second.wav", "--model", "mine", "--format", "jsonl").splitlines()
    ]
    assert len(heard) == 5 and all(row["final"]["text"] and not row["final"]["typed"] for row in heard)
    assert sum("ߓߌ" in row["asr"]["hypothesis"] for row in heard) >= 3

    run("corpus", "add", "field.db", "first.wav", "--model", "mine")
    again = [json.loads(line)["final"]["latin"] for line in run("corpus", "export", "field.db").splitlines()]
    assert again == [each.text for each in said]

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from nko_workbench.agp.accounting import evaluate
from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio, read_audio
from nko_workbench.errors import UserError
from nko_workbench.files import packaged
from nko_workbench.manifests import Clip
from nko_workbench.scoring import score

EXAMPLE, MANIFEST = packaged("assets/example.opus"), packaged("assets/example.jsonl")
SENTENCES = [json.loads(line)["text"] for line in MANIFEST.read_text(encoding="utf-8").splitlines()]
SCHEMA = json.loads((Path(__file__).parents[1] / "docs/row.schema.json").read_bytes())


def saved(path, samples):
    path.write_bytes(encode_audio(samples))
    return path


def test_a_recording_is_cut_into_its_sentences(workbench):
    rows = workbench.transcribe(EXAMPLE)
    assert [row.identity.row_id for row in rows] == ["example-0001", "example-0002"]
    assert score(SENTENCES, [row.final.latin for row in rows]).cer < 0.2
    assert [row.final for row in workbench.transcribe(EXAMPLE)] == [row.final for row in rows]


@pytest.mark.parametrize(
    ("gain", "offset"), [(0.02, 0), (10, 0), (0.02, 0.2)], ids=["quiet", "clipped", "quiet with an offset"]
)
def test_a_badly_recorded_copy_gives_the_same_text(workbench, tmp_path, gain, offset):
    bad = workbench.transcribe(
        saved(tmp_path / "bad.wav", np.clip(read_audio(EXAMPLE) * gain + offset, -1, 1))
    )
    clean = workbench.transcribe(EXAMPLE)
    assert score([row.final.latin for row in clean], [row.final.latin for row in bad]).cer < 0.1


def test_a_phone_call_in_amr_keeps_its_pauses(workbench, caplog):
    rows = workbench.transcribe(Path(__file__).with_name("samples") / "example.amr")
    assert [row.identity.start for row in rows] == pytest.approx([0.06, 3.52], abs=0.15)
    assert "damaged" not in caplog.text
    assert score(SENTENCES, [row.final.latin for row in rows]).cer < 0.25


def test_a_bad_file_late_in_a_list_is_refused_before_any_work(workbench, tmp_path, monkeypatch):
    (bad := tmp_path / "bad.mp3").write_text("not sound")
    monkeypatch.delattr(workbench, "recogniser")
    with pytest.raises(UserError, match="not a recording"):
        workbench.transcribe(EXAMPLE, bad)


@pytest.mark.parametrize("seconds", [0.001, 3, 30])
def test_silence_gives_no_text(workbench, tmp_path, seconds):
    path = saved(tmp_path / "silence.wav", np.zeros(round(seconds * SAMPLE_RATE), np.float32))
    assert len(workbench.transcribe(path)) == 0
    [row] = workbench.transcribe(Clip(path, "line", "i ni ce", listed=True))
    assert (row.identity.row_id, row.final.text, row.deployment.search) == ("line", "", False)


def test_word_times_count_from_the_start_of_the_file(workbench, tmp_path):
    path = saved(tmp_path / "late.wav", np.pad(read_audio(EXAMPLE, 0, 2.2), (8 * SAMPLE_RATE, 0)))
    [row] = workbench.transcribe(Clip(path, "line", offset=4, listed=True))
    times = [time for word in row.final.words for time in (word.start, word.end)]
    assert (row.identity.start, row.identity.end) == (4, 10.2)
    assert times == sorted(times)
    assert 8 < times[0] < 8.6 < times[-1] <= 10.2


def test_files_of_one_name_get_different_ids(workbench, tmp_path):
    ids = [row.identity.row_id for row in workbench.transcribe([EXAMPLE, shutil.copy(EXAMPLE, tmp_path)])]
    assert len(set(ids)) == 4


def test_the_command_goes_on_after_a_bad_file_offline_and_without_ffmpeg(nko, workbench, tmp_path):
    (bad := tmp_path / "bad.mp3").write_text("not sound")
    bare = os.environ | {"PATH": "", "HF_HUB_OFFLINE": "1"}
    result = nko("transcribe", bad, MANIFEST, "-o", tmp_path / "rows.jsonl", check=False, env=bare)
    assert result.returncode == 1
    assert "bad.mp3 is not a recording" in result.stderr
    rows = [json.loads(line) for line in (tmp_path / "rows.jsonl").read_bytes().splitlines()]
    assert [row["identity"]["row_id"] for row in rows] == ["example-1", "example-2"]
    assert {row["identity"]["model_id"] for row in rows} == {workbench.model_id}
    for row in rows:
        jsonschema.validate(row, SCHEMA)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nothing.wav"], "no such file"),
        ([MANIFEST, "-o", MANIFEST], "also an input"),
        ([EXAMPLE, "--format=doc"], "doc"),
        ([packaged("settings.ini"), "--model=never-loaded"], "not a recording"),
    ],
)
def test_a_mistake_gets_one_line(nko, arguments, cause):
    result = nko("transcribe", *arguments, check=False)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr


def test_real_bambara_words(workbench, shared_data):
    manifest = shared_data / "manding/bambara_words/manifest.jsonl"
    rows = workbench.transcribe(manifest)
    assert len(rows) == 206
    assert evaluate(rows).latin.cer_before.value < 0.25


def test_finding_speech_leaves_no_telemetry(tmp_path):
    program = (
        "import numpy, nko_workbench.audio.detector as s; s.speech_probabilities(numpy.zeros(9999, 'f'))"
    )
    subprocess.run([sys.executable, "-c", program], env={"HOME": str(tmp_path)}, check=True)
    assert {path.parent.name for path in tmp_path.rglob("*") if path.is_file()} == {"encoders"}

import logging
import socket
import time

import httpx
import numpy as np
import pytest

from nko_workbench import UserError
from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio, file_hash, read_audio
from nko_workbench.corpus.review import queue
from nko_workbench.demo.convert import converted
from nko_workbench.demo.recordings import Recording, Recordings
from nko_workbench.demo.server import Server, choose_login
from nko_workbench.files import packaged
from nko_workbench.formats.saving import FORMATS
from nko_workbench.settings import Settings


@pytest.fixture
def client(demo):
    with httpx.Client(base_url=demo.url, timeout=120, trust_env=False) as client:
        yield client


def send(client, content, name="note.wav", language="en"):
    return client.post("/recordings", params={"name": name, "language": language}, content=content)


def transcribed(demo, response):
    recording = demo.service.recordings.get(response.raise_for_status().json())
    while not recording.finished:
        time.sleep(0.05)
    return recording


def silence(seconds, kind="wav"):
    return encode_audio(np.zeros(seconds * SAMPLE_RATE, np.float32), kind)


def test_an_upload_leaves_nothing_on_disk_until_it_is_saved(demo, client, speech, scratch, tmp_path):
    recording = transcribed(demo, send(client, speech.read_bytes(), "../ߞߎߡߊ 1.wav"))
    downloads = {
        name: client.get(f"/recordings/{recording.token}/{name}").raise_for_status() for name in FORMATS
    }
    assert recording.rows[0].final.written in downloads["text"].text
    assert "data:audio/ogg" in downloads["html"].text
    assert not any(str(scratch) in each.text for each in downloads.values())
    assert recording.rows[0].provenance.audio_hash == file_hash(speech)
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["corpus.db"]

    for _ in range(2):
        demo.service.save(recording)
    (kept,) = (tmp_path / "corpus.db.media").iterdir()
    assert kept.name.startswith("ߞߎߡߊ-1-")
    assert np.allclose(read_audio(kept), read_audio(speech), atol=1e-4)
    assert len(list(demo.service.corpus.rows())) == len(recording.rows)
    assert queue(demo.service.corpus)


def test_visitors_cannot_fill_the_disk(demo, client, speech, tmp_path, monkeypatch):
    monkeypatch.setattr(demo.service, "settings", demo.service.settings.override({"demo.kept_megabytes": 1}))
    padded = (np.pad(read_audio(speech), (0, seconds * SAMPLE_RATE)) for seconds in (12, 13))
    first, second = (transcribed(demo, send(client, encode_audio(samples))) for samples in padded)
    demo.service.save(first)
    with pytest.raises(UserError, match="no room"):
        demo.service.save(second)
    demo.service.save(first)
    assert len(list((tmp_path / "corpus.db.media").iterdir())) == 1
    assert len(list(demo.service.corpus.rows())) == len(first.rows)
    assert client.get(f"/recordings/{second.token}/text").text.strip()


def test_a_voice_note_gives_the_rows_that_python_gives(demo, client):
    note = packaged("assets/example.opus")
    rows = transcribed(demo, send(client, note.read_bytes())).rows
    assert [row.final for row in rows] == [row.final for row in demo.service.workbench.transcribe(note)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "note.wav is empty."),
        (lambda: b"%PDF-1.4 " * 50, "note.wav is not a recording or video"),
        (lambda: silence(62, "opus"), "longer than the limit of 1 minutes"),
        (lambda: bytes(3_000_001), "larger than the limit of 3 MB"),
        (lambda: (bytes(1_000_000) for _ in range(4)), "larger than the limit of 3 MB"),
    ],
)
def test_a_refusal_names_its_cause(client, scratch, content, cause):
    response = send(client, content())
    assert response.status_code == 400 and cause in response.json()
    assert not list(scratch.iterdir())


def test_a_refusal_is_in_the_pages_language(client):
    assert send(client, b"", "Ma voix. Essai.wav", "fr").json() == "Ma voix. Essai.wav est vide."


def test_silence_gives_no_text_and_cannot_be_kept(demo, client):
    recording = transcribed(demo, send(client, silence(2)))
    assert (recording.rows, recording.failed) == ([], False)
    with pytest.raises(UserError, match="can be kept"):
        demo.service.save(recording)


def test_the_visitor_is_told_of_a_file_that_was_cut_short(demo, client, speech):
    recording = transcribed(demo, send(client, speech.read_bytes()[:100_001]))
    assert recording.rows and recording.notes[0].startswith("note.wav is damaged or cut short")


def test_audio_comes_in_ranges_and_only_with_the_token(demo, client, speech):
    address = f"/recordings/{transcribed(demo, send(client, speech.read_bytes())).token}/0.wav"
    whole, part = client.get(address), client.get(address, headers={"Range": "bytes=2-5"})
    assert (part.status_code, part.content) == (206, whole.content[2:6])
    assert client.get("/recordings/guess/0.wav").status_code == 400
    assert client.get(address.replace("/0.wav", "/99.wav")).status_code == 404


def test_other_sites_and_gradios_file_routes_are_shut_out(demo, client, speech):
    assert client.get("/en/", headers={"Host": "other.invalid"}).status_code == 403
    assert client.get("/en/", headers={"X-Forwarded-For": "127.0.0.2"}).status_code == 403
    assert client.post("/recordings/example", headers={"Origin": "http://other.invalid"}).status_code == 403
    assert client.get(f"/en/gradio_api/file={speech}").status_code == 404
    assert client.post("/en/gradio_api/upload", files={"files": b"x"}).status_code == 404
    file = {"path": f"{demo.url}/manifest.json", "meta": {"_type": "gradio.FileData"}}
    for route in ("queue/join", "run/predict"):
        for value, status in [(file, 400), ("x" * 300_000, 413)]:
            event = {"data": [value], "fn_index": 0}
            assert client.post(f"/en/gradio_api/{route}", json=event).status_code == status


def test_unused_recordings_are_dropped_and_a_full_memory_pushes_nobody_out():
    recordings = Recordings(Settings.load().override({"demo.memory_minutes": 1}))
    old, fresh, late = (Recording("a", np.zeros(25 * SAMPLE_RATE, np.int16), "") for _ in range(3))
    recordings.add(old)
    recordings.add(fresh)
    with pytest.raises(UserError, match="Try again later"):
        recordings.add(late)
    old.used -= 3601
    recordings.drop_unused()
    recordings.add(late)
    assert [recordings.find(each.token) for each in (old, fresh, late)] == [None, fresh, late]


def test_any_address_but_this_machines_own_gets_a_password(monkeypatch, caplog):
    monkeypatch.delenv("NKO_DEMO_PASSWORD", raising=False)
    monkeypatch.setattr(logging.getLogger("nko_workbench"), "propagate", True)
    caplog.set_level(logging.INFO, "nko_workbench")
    assert all(choose_login(host).admits({}) for host in ("127.0.0.1", "localhost", "::1"))
    for host in ("0.0.0.0", "", "::", "my-laptop"):
        login = choose_login(host)
        assert not login.admits({}) and login.password in caplog.text
    monkeypatch.setenv("NKO_DEMO_PASSWORD", "short")
    with pytest.raises(UserError, match="8 characters"):
        choose_login("127.0.0.1")


def test_bad_options_are_named(nko, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = nko("demo", "--port", taken.getsockname()[1], check=False)
    assert result.returncode == 1 and "Cannot listen" in result.stderr
    with pytest.raises(UserError, match="Cannot use the certificate"):
        Server("127.0.0.1", 0, tmp_path / "missing.pem")


def test_conversion_goes_to_the_script_that_fewer_words_are_in():
    settings = Settings.load()
    assert converted("ߊ߲ ߓߍ ORTM", settings).to == "latin"
    assert converted("an bɛ ߕߊ߯", settings, tones=False).text == "ߊ߲ ߓߍ ߕߊ߯"
    with pytest.raises(UserError, match="limit of 10000"):
        converted("a" * 10_001, settings)

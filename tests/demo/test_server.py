import base64
import logging
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import pytest

from nko_workbench import UserError
from nko_workbench.agp.row import Deployment
from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio, file_hash, read_audio
from nko_workbench.corpus.review import queue
from nko_workbench.demo.convert import Options, converted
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
    assert "data:audio/mpeg" in downloads["html"].text
    assert not any(str(Path.cwd()) in each.text or str(scratch) in each.text for each in downloads.values())
    assert recording.rows[0].provenance.audio_hash == file_hash(speech)
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["corpus.db"]

    for _ in range(2):
        demo.service.keep(recording)
    (kept,) = (tmp_path / "corpus.db.media").iterdir()
    assert kept.name.startswith("ߞߎߡߊ-1-")
    assert np.allclose(read_audio(kept), read_audio(speech), atol=1e-4)
    assert len(list(demo.service.corpus.rows())) == len(recording.rows)
    assert queue(demo.service.corpus)


def test_visitors_cannot_fill_the_disk(demo, client, speech, tmp_path, monkeypatch):
    monkeypatch.setattr(demo.service, "settings", demo.service.settings.override({"demo.kept_megabytes": 1}))
    padded = (np.pad(read_audio(speech), (0, seconds * SAMPLE_RATE)) for seconds in (12, 13))
    first, second = (transcribed(demo, send(client, encode_audio(samples))) for samples in padded)
    demo.service.keep(first)
    with pytest.raises(UserError, match="no room"):
        demo.service.keep(second)
    demo.service.keep(first)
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
        demo.service.keep(recording)


def test_the_visitor_is_told_of_a_file_that_was_cut_short(demo, client, speech):
    recording = transcribed(demo, send(client, speech.read_bytes()[:100_001]))
    assert recording.rows and recording.notes[0].startswith("note.wav is damaged or cut short")


def test_audio_comes_in_ranges_and_only_with_the_token(demo, client, speech):
    address = f"/recordings/{transcribed(demo, send(client, speech.read_bytes())).token}/0.wav"
    whole, part = client.get(address), client.get(address, headers={"Range": "bytes=2-5"})
    assert (part.status_code, part.content) == (206, whole.content[2:6])
    assert client.get("/recordings/guess/0.wav").status_code == 410
    assert client.get(address.replace("/0.wav", "/99.wav")).status_code == 400


def test_other_sites_and_gradios_file_routes_are_shut_out(demo, client, speech):
    assert client.get("/en/", headers={"Host": "other.invalid"}).status_code == 403
    assert client.get("/en/", headers={"X-Forwarded-For": "127.0.0.2"}).status_code == 403
    assert client.post("/recordings/example", headers={"Origin": "http://other.invalid"}).status_code == 403
    assert client.get(f"/en/gradio_api/file={speech}").status_code == 404
    assert client.post("/en/gradio_api/upload", files={"files": b"x"}).status_code == 404
    for route in ("queue/join", "run/predict"):
        assert client.post(f"/en/gradio_api/{route}", json={"data": [], "fn_index": 0}).status_code == 404
    oversized = client.post("/convert?language=fr", json={"text": "x" * 300_000})
    assert (oversized.status_code, oversized.json()) == (413, "Le texte est trop long.")


def test_every_route_of_the_corpus_needs_the_password(demo, client):
    demo.login.password = "correct horse"
    paths = {
        path: methods for path, methods in demo.app.openapi()["paths"].items() if path.startswith("/corpus/")
    }
    assert len(paths) >= 10
    for path, methods in paths.items():
        assert {client.request(method, path, json={}).status_code for method in methods} == {401}, path


def test_a_reviewer_is_not_told_where_the_server_keeps_a_recording(client, waiting, tmp_path):
    (tmp_path / "radio.wav").unlink()
    answer = client.get("/corpus/audio", params={"row": waiting[0], "language": "fr"})
    assert answer.json().startswith("radio.wav a été déplacé")


def shown_to(client, reviewer, **more):
    return client.post(
        "/corpus/show?language=en", json={"page": reviewer, "reviewer": reviewer, **more}
    ).json()


def test_reviewers_get_different_rows_and_skipped_ones_come_round(client, waiting):
    with ThreadPoolExecutor(3) as pool:
        given = list(pool.map(lambda name: shown_to(client, name)["row"], ("Awa", "Sekou", "Umu")))
    assert sorted(given) == sorted(waiting[:3])
    assert shown_to(client, "Awa", skipped=[given[0]])["row"] == waiting[3]
    assert shown_to(client, "Awa", skipped=[given[0], waiting[3]])["row"] == given[0]
    assert shown_to(client, "Bala")["row"] == waiting[3]
    assert "Other reviewers have the rows" in shown_to(client, "Fanta")["card"]
    assert shown_to(client, "Bala", page="after closing the browser")["row"] == waiting[3]


def test_of_three_saves_at_once_one_stands_and_two_are_told(demo, client, waiting):
    shown = shown_to(client, "Awa")

    def save(name):
        decision = {"action": "save", "text": f"{name} ka kuma", "reviewer": name}
        return client.post("/corpus/decide", json=shown | decision).raise_for_status().json()

    with ThreadPoolExecutor(3) as pool:
        answers = dict(zip(names := ("awa", "seku", "umu"), pool.map(save, names), strict=True))
    (winner,) = (name for name, answer in answers.items() if "done" in answer)
    assert all(f">{winner}<" in answers[name]["conflict"] for name in answers.keys() - {winner})
    assert [(each.reviewer, each.text) for each in demo.service.corpus.reviews(shown["row"])] == [
        (winner, f"{winner} ka kuma")
    ]


def test_the_page_has_the_warnings_that_the_command_gives(demo, client, speech):
    recording = transcribed(demo, send(client, speech.read_bytes()[:100_001]))
    recording.rows[0] = recording.rows[0].replace(
        deployment=Deployment(exclusion_reasons=("subtitles: music",))
    )
    page = client.get(f"/recordings/{recording.token}?language=fr").json()
    assert "note.wav" in page["progress"] and "status warning" in page["progress"]
    assert "status done" not in page["progress"]
    assert re.search("status warning.*sous-titres.*musique", page["downloads"])


def test_sound_that_got_no_text_is_named_and_has_no_tick(demo, client, speech):
    hiss = np.random.default_rng(0).normal(0, 0.1, 8 * SAMPLE_RATE)
    samples = np.concatenate([read_audio(speech), np.zeros(2 * SAMPLE_RATE), hiss]).astype(np.float32)
    recording = transcribed(demo, send(client, encode_audio(samples)))
    progress = client.get(f"/recordings/{recording.token}?language=en").json()["progress"]
    assert recording.rows and "note.wav has no text at" in progress and "status done" not in progress


def test_a_file_to_convert_is_refused_in_the_pages_words(client, scratch):
    def convert(name, **options):
        query = {"name": name, "language": "en", **options}
        return client.post("/convert/file", params=query, content="id,kuma\n1,an bɛ taa\n".encode()).json()

    assert convert("list.csv") == "Type in the box above which column of list.csv holds the text."
    assert convert("list.pdf").startswith("Cannot convert list.pdf.")
    content = base64.b64decode(convert("list.csv", column="kuma", tones=False)["base64"]).decode()
    assert content.splitlines()[1].startswith("1,") and "ߊ߲ ߓߍ ߕߊ߯" in content
    assert not list(scratch.iterdir())


def test_a_visitor_takes_back_only_what_they_kept(demo, client, speech):
    first, second = (transcribed(demo, send(client, speech.read_bytes())).token for _ in range(2))
    assert [client.post(f"/recordings/{token}/keep").json() for token in (first, second, first)] == [
        True,
        False,
        True,
    ]
    client.post(f"/recordings/{second}/take-back").raise_for_status()
    assert queue(demo.service.corpus)
    client.post(f"/recordings/{first}/take-back").raise_for_status()
    assert not list(demo.service.corpus.rows())


def test_a_visitors_change_is_no_review(demo, client, speech):
    recording = transcribed(demo, send(client, speech.read_bytes()))
    text = f"{recording.rows[0].final.written} dɛ"
    client.post(f"/recordings/{recording.token}/0/text", json={"text": text}).raise_for_status()
    demo.service.keep(recording)
    (row,) = (row for row in queue(demo.service.corpus) if row.final.typed)
    assert row.final.latin.endswith(" dɛ") and not row.provenance.review and not row.deployment.training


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
    assert converted("ߊ߲ ߓߍ ORTM", settings)[1].to == "latin"
    assert converted("ߊ߲ ߓߍ taa", settings, Options("nko", tones=False))[0] == "ߊ߲ ߓߍ ߕߊ߯"
    assert converted("an bɛ ߕߊ߯", settings, Options(tones=False))[0] == "ߊ߲ ߓߍ ߕߊ߯"
    standard, job = converted("mɔgɔ", settings, Options(standard=True))
    assert standard == "ߡߐ߱" and any("no translation" in note for note in job.messages())
    with pytest.raises(UserError, match="limit of 10000"):
        converted("a" * 10_001, settings)

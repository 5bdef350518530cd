"""Teaching from the page, and what is left of it after a reload and a restart."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
from phone import until

from nko_workbench.corpus.ingest import ingest
from nko_workbench.corpus.models import history
from nko_workbench.corpus.store import Corpus
from nko_workbench.manifests import read_manifest
from nko_workbench.settings import Settings
from nko_workbench.training.teaching import teacher


@contextmanager
def command(corpus, folder):
    """`nko demo` over HTTPS, in a process of its own with no ffmpeg to find."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    openssl = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=nko-demo"
    subprocess.run([*openssl.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    options = ["--port", "0", "--corpus", corpus, "--certificate", certificate, "--key", key]
    with subprocess.Popen(
        [Path(sys.executable).with_name("nko"), "demo", *options],
        env=os.environ | {"PATH": ""},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield next(found[0] for line in process.stderr if (found := re.search(r"https://127\S+", line)))
        finally:
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=120)[1]


def teach(phone, demo):
    phone.open(f"{demo.url}/en/")
    phone.tab("review")
    phone.type("#reviewer", "Awa")
    phone.tap(".naming button")
    phone.tap("#teaching summary")
    phone.tap("#adapt")


def test_a_refusal_to_learn_outlasts_a_reload(phone, demo):
    teach(phone, demo)
    phone.sees("#teaching .warning", "Adapting needs at least")
    phone.reload()
    phone.sees("#teaching .warning", "Adapting needs at least")


def test_a_lesson_outlasts_a_reload_a_moved_file_and_a_restart(
    phone, demo, shared_data, tmp_path, monkeypatch
):
    if phone.name != "chromium":
        pytest.skip("one real lesson is enough")
    service = demo.service
    monkeypatch.setattr(service, "workbench", starter := service.workbench)
    monkeypatch.setattr(teacher, "_ROUND", replace(teacher._ROUND, epochs=2))
    monkeypatch.setattr(teacher, "ROUNDS", 1)
    monkeypatch.setattr(teacher, "_is_a_word_list", lambda read: False)
    words = read_manifest(shared_data / "manding/bambara_words/manifest.jsonl")[:50]
    plain = Settings.load().override({"corpus.overlap_model": ""})
    service.corpus = Corpus(service.corpus.path, plain)
    ingest(service.corpus, [shutil.copy(clip.path, tmp_path) for clip in words], lambda: starter)
    (tmp_path / words[0].path.name).unlink()

    teach(phone, demo)
    phone.find("#teaching progress")
    phone.reload()
    until(lambda: phone.all("#teaching progress:not([value='0.0']), #adapt"))
    until(lambda: phone.all("#adapt"), seconds=900)
    assert not phone.texts("#teaching .warning")
    assert phone.sees("#adapted", words[0].path.name) and service.workbench.model_id != starter.model_id

    with (
        command(service.corpus.path, tmp_path) as url,
        httpx.Client(
            base_url=url, verify=False, timeout=120, trust_env=False, params={"language": "en"}
        ) as client,
    ):
        assert "It learned from" in client.get("/corpus/teaching").json()["html"]
        token = client.post("/recordings/example").json()
        until(lambda: client.get(f"/recordings/{token}").json()["finished"])
        assert service.workbench.model_id in client.get(f"/recordings/{token}/jsonl").text

    phone.tap("#go-back")
    phone.sees("#adapted", "now uses starter")
    assert len(history(service.corpus)) == 1 and service.workbench.model_id == starter.model_id

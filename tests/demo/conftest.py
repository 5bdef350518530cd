"""The real demo on a free port of this machine, with the starter model, and real Chromium to visit it."""

import copy
import shutil
import socket
import tempfile
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from nko_workbench.audio.reading import encode_audio, read_audio
from nko_workbench.corpus.store import Corpus
from nko_workbench.demo.access import Login, is_loopback
from nko_workbench.demo.app import create_app
from nko_workbench.demo.service import Service
from nko_workbench.files import packaged

PATIENCE_MS = 120_000
PHONE = {"viewport": {"width": 390, "height": 844}}
expect.set_options(timeout=PATIENCE_MS)


@dataclass
class Demo:
    url: str
    service: Service


@pytest.fixture(scope="session")
def speech(tmp_path_factory):
    """The example's two sentences, as a WAV file, which is what Chromium's fake microphone plays."""
    path = tmp_path_factory.mktemp("speech") / "speech.wav"
    path.write_bytes(encode_audio(read_audio(packaged("assets/example.opus"))))
    return path


@pytest.fixture(scope="session")
def workbench(workbench):
    limited = copy.copy(workbench)
    limited.settings = workbench.settings.override({"demo.max_megabytes": 3, "demo.max_minutes": 1})
    return limited


@pytest.fixture(scope="session")
def serving(workbench):
    @contextmanager
    def serve(corpus, password=None, languages=()):
        service = Service(workbench, Corpus(corpus, create=True))
        app = create_app(service, Login(password), languages)
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1))
        with socket.create_server(("127.0.0.1", 0)) as port:
            url = f"http://127.0.0.1:{port.getsockname()[1]}"
            thread = threading.Thread(target=server.run, args=([port],), daemon=True)
            thread.start()
            while thread.is_alive() and not server.started:
                time.sleep(0.05)
            try:
                yield Demo(url, service)
            finally:
                server.should_exit = True
                thread.join()

    return serve


@pytest.fixture(scope="module")
def running(serving, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("demo") / "corpus.db") as demo:
        yield demo


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The folder that takes every temporary file of the server."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def demo(running, tmp_path, monkeypatch):
    """With an empty corpus. A test fails if the server looks up or connects to another machine."""
    outside, connect, look_up = [], socket.socket.connect, socket.getaddrinfo

    def local(host):
        if not is_loopback(host):
            outside.append(host)
            raise OSError(f"{host} is not this machine")

    monkeypatch.setattr(socket.socket, "connect", lambda self, to: local(to[0]) or connect(self, to))
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *rest, **more: local(host) or look_up(host, *rest, **more)
    )
    running.service.corpus = Corpus(tmp_path / "corpus.db", create=True)
    yield running
    running.service.recordings.drop_all()
    assert not outside


@pytest.fixture(scope="module")
def browser(speech):
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on PATH")
    flags = [
        *("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"),
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={speech}",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def visit(browser):
    """Opens a page as a new visitor. A test fails if a page has an error or asks another machine."""
    contexts, faults = [], []

    def note_request(request):
        address = urlsplit(request.url)
        if address.scheme not in ("data", "blob", "file") and address.hostname != "127.0.0.1":
            faults.append(request.url)

    def open_page(url, **options):
        contexts.append(context := browser.new_context(**PHONE | options))
        context.set_default_timeout(PATIENCE_MS)
        context.on("request", note_request)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        # A request that the content policy stops never becomes a request.
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults

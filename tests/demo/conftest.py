"""The real demo on a free port of this machine, with the starter model, and real browsers to visit it."""

import copy
import shutil
import socket
import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import uvicorn

from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio, read_audio
from nko_workbench.corpus.ingest import add_rows
from nko_workbench.corpus.review import queue
from nko_workbench.corpus.store import Corpus
from nko_workbench.demo.access import Login, is_loopback
from nko_workbench.demo.app import create_app
from nko_workbench.demo.service import Service
from nko_workbench.files import packaged
from nko_workbench.views.language import Language

sys.path.append(str(Path(__file__).parent))  # for phone


class Demo:
    """The application, behind a network that a test can break."""

    def __init__(self, service, languages):
        self.service, self.login = service, Login(None)
        self.app = create_app(service, self.login, languages)
        self.server = uvicorn.Server(
            uvicorn.Config(self.answer, log_level="critical", timeout_graceful_shutdown=1, interface="asgi3")
        )
        self.url, self.down, self.unanswered = "", False, None

    async def answer(self, scope, receive, send):
        """While `down`, nothing arrives. A request for `unanswered` is carried out, but its answer is cut off."""

        async def lose(message):
            if message["type"] == "http.response.start":
                await send(message)

        lost = scope["type"] == "http" and (self.down or scope["path"] == self.unanswered)
        if not (lost and self.down):
            await self.app(scope, receive, lose if lost else send)
        for connection in list(self.server.server_state.connections) if lost else ():
            connection.transport.abort()

    @contextmanager
    def offline(self):
        self.down = True
        try:
            yield
        finally:
            self.down = False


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
def running(workbench, tmp_path_factory):
    from phone import until

    folder = tmp_path_factory.mktemp("demo")
    (strings := folder / "xx.toml").write_text('direction = "rtl"\n[login]\ngo = "Enter here"')
    demo = Demo(Service(workbench, Corpus(folder / "corpus.db", create=True)), [Language.load(strings)])
    with socket.create_server(("127.0.0.1", 0)) as port:
        demo.url = f"http://127.0.0.1:{port.getsockname()[1]}"
        thread = threading.Thread(target=demo.server.run, args=([port],), daemon=True)
        thread.start()
        until(lambda: demo.server.started or not thread.is_alive())
        yield demo
        demo.server.should_exit = True
        thread.join()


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
    service = running.service
    service.corpus, service.assignments = (
        Corpus(tmp_path / "corpus.db", create=True),
        type(service.assignments)(),
    )
    running.login.password = running.unanswered = None
    yield running
    service.recordings.drop_all()
    assert not outside


@pytest.fixture(scope="session")
def heard(workbench, speech):
    return workbench.transcribe(speech)


@pytest.fixture(scope="session")
def radio(workbench, speech, tmp_path_factory):
    """Four rows: the example's two, and the same said more slowly."""
    samples, path = read_audio(speech), tmp_path_factory.mktemp("radio") / "radio.wav"
    slower = np.interp(np.arange(0, len(samples), 0.85), np.arange(len(samples)), samples)
    path.write_bytes(
        encode_audio(np.concatenate([samples, np.zeros(SAMPLE_RATE), slower]).astype(np.float32))
    )
    return workbench.transcribe(path)


@pytest.fixture
def waiting(demo, radio, tmp_path):
    """The ids of the four rows in the demo's queue, in its order."""
    path = shutil.copy(radio[0].identity.source, tmp_path)
    rows = [row.replace(identity=row.identity.replace(source=path)) for row in radio]
    add_rows(demo.service.corpus, rows)
    ids = [row.identity.row_id for row in queue(demo.service.corpus)]
    assert len(ids) == 4
    return ids


@pytest.fixture(scope="session", params=["chromium", "firefox", "webkit"])
def browser(request, speech, tmp_path_factory):
    import phone

    with getattr(phone, request.param)(speech, tmp_path_factory.mktemp("browser")) as started:
        yield started


@pytest.fixture
def phone(browser, demo):
    """A new visitor, 390 pixels wide. A test fails if a page has an error or asks another machine."""
    browser.resize(390, 700)
    yield browser
    assert not browser.forget(demo.url)

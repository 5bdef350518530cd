"""The demo's server, with no browser and no socket."""

import time
from collections.abc import Callable
from pathlib import Path

from fastapi.testclient import TestClient

from nko_workbench import Workbench
from nko_workbench.corpus.store import Corpus
from nko_workbench.demo.access import Login
from nko_workbench.demo.app import create_app
from nko_workbench.demo.service import Service
from nko_workbench.views.language import language
from nko_workbench.views.rows import row_html


def client_of(workbench: Workbench, folder: Path) -> tuple[Service, TestClient]:
    service = Service(workbench, Corpus(folder / "demo.db", create=True))
    return service, TestClient(create_app(service, Login(None)), "http://localhost")


def uploader(workbench: Workbench, folder: Path) -> Callable[[Path], list[str]]:
    """From a recording's upload to the HTML of its last row."""
    service, client = client_of(workbench, folder)

    def upload(path: Path) -> list[str]:
        token = client.post("/recordings", content=path.read_bytes()).raise_for_status().json()
        recording = service.recordings.get(token)
        while not recording.finished:
            time.sleep(0.01)
        if recording.failed:
            raise RuntimeError(f"The demo could not transcribe {path}.")
        return [row_html(row, language()) for row in recording.rows]

    return upload

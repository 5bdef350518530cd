import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from corpus_kit import Parrot

from nko_workbench.corpus.ingest import ingest
from nko_workbench.corpus.ingest.downloads import download


class Redirecting(SimpleHTTPRequestHandler):
    """Answers /moved/PATH with a 301 to /PATH."""

    def send_head(self):
        if not self.path.startswith("/moved/"):
            return super().send_head()
        self.send_response(301)
        self.send_header("Location", self.path.removeprefix("/moved"))
        self.end_headers()


def feed(*links):
    items = (
        f'<item><title>Part {at}</title><enclosure url="{link}" type="audio/wav"/><guid>g{at}</guid></item>'
        for at, link in enumerate(links)
    )
    return f'<?xml version="1.0"?><rss version="2.0"><channel><title>Serial</title>{"".join(items)}</channel></rss>'


@pytest.fixture
def root(episodes, tmp_path, monkeypatch):
    """The address of a site on this machine."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    site = shutil.copytree(episodes, tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Redirecting, directory=site)) as server:
        root = f"http://127.0.0.1:{server.server_port}"
        pages = {
            "page.html": '<title>Serial</title><audio src="ep1.wav"></audio><audio src="ep2.wav"></audio>',
            "feed.xml": feed(f"{root}/ep3.wav", f"{root}/gone.wav", f"{root}/moved/ep4.wav"),
            "empty.xml": feed(),
            "loop.xml": feed(f"{root}/loop.xml"),
        }
        for name, text in pages.items():
            (site / name).write_text(text)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield root
        server.shutdown()


def test_urls_and_pages_of_several_recordings(corpus, root):
    report = ingest(corpus, [f"{root}/gone.wav", f"{root}/ep0.wav", f"{root}/page.html"], Parrot)
    assert (report.added, ingest(corpus, [f"{root}/ep0.wav"], Parrot).skipped) == (3, 1)
    assert "404" in report.failed[0]
    rows = list(corpus.rows())
    assert {row.identity.source for row in rows} == {f"{root}/ep{number}.wav" for number in range(3)}
    assert "Serial" in rows[-1].provenance.metadata["title"]
    assert len(corpus.audio(rows[0])) > 16_000


@pytest.mark.parametrize("path", ["feed.xml", "moved/feed.xml", "moved/moved/feed.xml"])
def test_a_feed_gives_its_episodes_through_any_redirect(corpus, root, path, caplog):
    report = ingest(corpus, [f"{root}/{path}"], Parrot)
    assert {(row.identity.source, row.provenance.episode) for row in corpus.rows()} == {
        (f"{root}/ep3.wav", "Part 0"),
        (f"{root}/moved/ep4.wav", "Part 2"),
    }
    assert len(report.failed) == 1 and "gone.wav" in report.failed[0]
    assert "yt-dlp" not in caplog.text


@pytest.mark.parametrize("path", ["moved/empty.xml", "loop.xml"])
def test_an_address_with_no_recording_is_named(root, path, tmp_path):
    (error,) = download(f"{root}/{path}", tmp_path)
    assert "holds no recordings" in str(error)


def test_the_downloaders_warnings_are_shown(root, tmp_path, caplog):
    (tmp_path / "site/odd.html").write_text(
        '<audio src="ep1.wav"></audio><video><source src="gone.m3u8"></video>'
    )
    assert list(download(f"{root}/odd.html", tmp_path))
    assert "yt-dlp: " in caplog.text and "404" in caplog.text

"""Downloads, against a small hub on this machine that can drop connections and change its files."""

import hashlib
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
from safetensors.numpy import load_file, save

from nko_workbench.acoustic import hub as our_hub
from nko_workbench.acoustic.config import EncoderConfig
from nko_workbench.acoustic.encoders.encoder import Encoder
from nko_workbench.acoustic.recognisers import load_recogniser
from nko_workbench.errors import UserError
from nko_workbench.files import cache_folder
from nko_workbench.settings import Settings
from nko_workbench.translation import Translator

import huggingface_hub
from huggingface_hub import constants
from transformers import Wav2Vec2BertModel

NAME, COMMIT, OFFER = "someone/model", "a" * 40, "b" * 40
ENCODER = EncoderConfig(name=NAME, layers=(1,))
SOUND = np.random.default_rng(0).normal(size=16_000).astype(np.float32)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[: self.server.left] if "Content_Range" in headers else body)
            self.server.sent += len(body[: self.server.left])

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        hub.asked.append(path)
        commit = OFFER if OFFER in path or "refs/pr" in path else COMMIT
        files = hub.files | (hub.offered if commit == OFFER else {})
        if path.endswith("/discussions"):
            offer = {"title": "", "num": 1, "author": {"name": "SFconvertbot"}, "status": "open"}
            offer |= {"isPullRequest": True, "createdAt": "2024-01-01T00:00:00.000Z"}
            offer |= {"repo": {"name": NAME, "type": "model"}}
            listing = {"count": len(hub.offered), "start": 0, "discussions": [offer] * bool(hub.offered)}
            return self.answer(200, json.dumps(listing).encode())
        if "/tree/" in path:
            tree = [
                {"type": "file", "path": name, "size": len(body), "oid": hashlib.sha1(body).hexdigest()}
                for name, body in files.items()
            ]
            return self.answer(200, json.dumps(tree).encode())
        if path.startswith("/api/"):
            about = {"id": NAME, "sha": commit, "siblings": [{"rfilename": name} for name in files]}
            return self.answer(200, json.dumps(about).encode())
        if hub.gated:
            return self.answer(401, X_Error_Code="GatedRepo")
        if (body := files.get(path.rpartition("/")[2])) is None:
            return self.answer(404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)
        if hub.has_ranges and (wanted := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")):
            start, last = map(int, wanted.groups())
            return self.answer(206, body[start : last + 1], Content_Range=f"bytes {start}-{last}/{len(body)}")
        return self.answer(200, body, ETag=hashlib.sha1(body).hexdigest(), X_Repo_Commit=commit)


@pytest.fixture
def hub(small_w2v_bert, tmp_path, monkeypatch):
    """It holds `files`. With `left`, it drops each range after that many bytes."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.files = {file.name: file.read_bytes() for file in small_w2v_bert.iterdir()}
    server.offered, server.asked, server.sent, server.left = {}, [], 0, None
    server.gated, server.has_ranges = False, True
    address = f"http://127.0.0.1:{server.server_port}"
    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(huggingface_hub.hf_api.api, "endpoint", address)
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(our_hub, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def features(config=ENCODER):
    return Encoder(config, int8=False)(SOUND)


@pytest.fixture
def wanted(small_w2v_bert):
    return features(EncoderConfig(name=str(small_w2v_bert), layers=(1,)))


def test_only_the_layers_that_are_read_are_fetched_and_only_once(hub, wanted, capsys):
    np.testing.assert_array_equal(features(), wanted)
    assert hub.sent < 0.45 * len(hub.files["model.safetensors"])
    assert "100%" in capsys.readouterr().err
    assert all(COMMIT in path for path in hub.asked if "safetensors" in path)
    hub.asked.clear()
    np.testing.assert_array_equal(features(), wanted)
    assert not hub.asked


def test_fewer_layers_are_read_from_the_download_of_more(hub, wanted, tmp_path):
    features(ENCODER.model_copy(update={"layers": (2,)}))
    assert np.array_equal(features(), wanted)
    assert [path.name[-8:] for path in tmp_path.rglob("*-layers") if any(path.iterdir())] == ["2-layers"]


def test_a_dropped_download_goes_on_where_it_stopped(hub, wanted, tmp_path):
    hub.left = 30_000
    with pytest.raises(UserError, match="goes on from here"):
        features()
    (part,) = tmp_path.rglob("*.part")
    held, hub.left, hub.sent = part.stat().st_size, None, 0
    np.testing.assert_array_equal(features(), wanted)
    assert held > 80_000
    assert hub.sent < part.with_name("model.safetensors").stat().st_size - held + 20_000


def test_two_versions_of_a_file_are_never_joined(hub, wanted, small_w2v_bert, tmp_path):
    right = hub.files["model.safetensors"]
    other = {name: each + 1 for name, each in load_file(small_w2v_bert / "model.safetensors").items()}
    hub.files["model.safetensors"], hub.left = save(other, {"format": "pt"}), 30_000
    with pytest.raises(UserError):
        features()
    hub.files["model.safetensors"], hub.left = right, None
    np.testing.assert_array_equal(features(), wanted)
    assert not list(tmp_path.rglob("*.part"))


def test_of_two_first_runs_one_downloads_and_converts(hub, caplog):
    caplog.set_level("INFO")
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: Encoder(ENCODER)(SOUND), range(2))
    np.testing.assert_array_equal(first, second)
    assert caplog.text.count("Fetching") == caplog.text.count("Preparing") == 1


@pytest.mark.parametrize("harm", ["deleted", "cut short"])
def test_converted_weights_that_are_lost_are_made_again_beside_a_running_copy(hub, harm):
    running = Encoder(ENCODER)
    before = running(SOUND)
    weights = cache_folder("encoders") / f"{running.id.partition('-')[0]}.weights"
    start = weights.read_bytes()[:5000]
    weights.unlink()
    if harm == "cut short":
        weights.write_bytes(start)
    np.testing.assert_array_equal(Encoder(ENCODER)(SOUND), before)
    np.testing.assert_array_equal(running(SOUND), before)


def test_a_whole_copy_is_used_if_cached_or_if_the_hub_has_no_ranges(hub, wanted, tmp_path):
    hub.has_ranges = False
    np.testing.assert_array_equal(features(), wanted)
    hub.asked.clear()
    assert features(ENCODER.model_copy(update={"layers": (3,)})).shape == wanted.shape
    assert not hub.asked


def test_a_checkpoint_in_several_files(hub, wanted, small_w2v_bert, tmp_path):
    Wav2Vec2BertModel.from_pretrained(small_w2v_bert).save_pretrained(
        tmp_path / "shards", max_shard_size="300KB"
    )
    hub.files = {file.name: file.read_bytes() for file in (tmp_path / "shards").iterdir()}
    np.testing.assert_array_equal(features(), wanted)
    hub.asked.clear()
    features()
    assert not hub.asked


def test_other_peoples_weights_are_fetched_in_one_precision(hub):
    hub.files["model.fp32-00001-of-00002.safetensors"] = b"large"
    assert [file.name for file in our_hub.model_files(NAME).glob("*.safetensors")] == ["model.safetensors"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (None, "bare encoder.*--model accurate"),
        ({"README.md": b"", "soloni.nemo": b"large"}, "NeMo model.*nko evaluate"),
        (
            {
                "adapter_config.json": b'{"base_model_name_or_path": "a/b"}',
                "adapter_model.safetensors": b"large",
            },
            "only an adapter for a/b. Merge",
        ),
    ],
)
def test_what_cannot_recognise_is_named_before_its_weights_are_fetched(hub, files, cause):
    hub.files = files or hub.files
    with pytest.raises(UserError, match=cause):
        load_recogniser(NAME, Settings.load())
    assert not any(path.endswith((".nemo", ".safetensors")) for path in hub.asked)


def test_a_gated_model_says_how_to_get_in(hub):
    hub.gated = True
    with pytest.raises(UserError, match=r"is gated.*hf auth login"):
        load_recogniser(NAME, Settings.load())


def test_a_pickled_model_is_never_sent_for_conversion(hub):
    weights = hub.files.pop("model.safetensors")
    hub.files["pytorch_model.bin"] = b"pickle"
    with pytest.raises(UserError, match="no safetensors weights"):
        Translator(NAME)
    hub.offered = {"model.safetensors": weights}
    assert (our_hub.model_files(NAME) / "model.safetensors").read_bytes() == weights
    assert not any(path.endswith(".bin") for path in hub.asked)

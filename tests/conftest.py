import gc
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def pytest_collection_finish():
    # The tests' imports are millions of objects, and each full collection would stop a test for a second.
    gc.freeze()


@pytest.fixture
def at_once():
    """A block that must take under a second of this thread's CPU time, whatever else the process holds or does."""

    @contextmanager
    def block():
        gc.disable()
        try:
            began = time.thread_time()
            yield
            assert time.thread_time() - began < 1
        finally:
            gc.enable()

    return block


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the real speech and text in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep the tests' caches apart from the user's, but share the models that take long to fetch and prepare."""
    from nko_workbench.files import cache_folder

    from huggingface_hub.constants import HF_HOME

    own = tmp_path_factory.mktemp("cache") / "nko-workbench"
    own.mkdir()
    for name in ("downloads", "encoders"):
        (own / name).symlink_to(cache_folder(name))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", HF_HOME)
        patch.setenv("XDG_CACHE_HOME", str(own.parent))
        yield


@pytest.fixture(scope="session")
def workbench():
    from nko_workbench import Workbench

    return Workbench()


@pytest.fixture(scope="session")
def nko():
    """Run the installed command, as a user does."""

    def run(*arguments, stdin=None, check=True, **options):
        command = [Path(sys.executable).with_name("nko"), *map(str, arguments)]
        result = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", **options)
        assert "Traceback" not in result.stderr, result.stderr
        if check:
            assert result.returncode == 0, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def small_w2v_bert(tmp_path_factory):
    """A folder with w2v-BERT's structure in small, and random weights."""
    import torch

    from transformers import Wav2Vec2BertConfig, Wav2Vec2BertModel

    torch.manual_seed(0)
    config = Wav2Vec2BertConfig(
        hidden_size=64, intermediate_size=128, num_attention_heads=2, num_hidden_layers=3
    )
    Wav2Vec2BertModel(config).save_pretrained(folder := tmp_path_factory.mktemp("w2v-bert"))
    return folder

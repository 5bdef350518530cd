import sys
from pathlib import Path

import numpy as np
import pytest

from nko_workbench.audio.reading import SAMPLE_RATE, encode_audio, read_audio
from nko_workbench.corpus.store import Corpus
from nko_workbench.manifests import read_manifest
from nko_workbench.settings import Settings

sys.path.append(str(Path(__file__).parent))  # for corpus_kit


@pytest.fixture
def corpus(tmp_path):
    """Empty, and with no model to download."""
    settings = Settings.load().override({"corpus.overlap_model": ""})
    return Corpus(tmp_path / "corpus.db", settings, create=True)


@pytest.fixture(scope="session")
def episodes(shared_data, tmp_path_factory):
    """Eight short recordings, each of two stretches of real speech."""
    folder = tmp_path_factory.mktemp("episodes")
    clips = read_manifest(shared_data / "english/librispeech_test_other/manifest.jsonl")
    pause = np.zeros(SAMPLE_RATE, np.float32)
    for number in range(8):
        one, other = (read_audio(clips[10 * number + step].path, 0, 3) for step in (0, 11))
        (folder / f"ep{number}.wav").write_bytes(encode_audio(np.concatenate([one, pause, other])))
    return folder

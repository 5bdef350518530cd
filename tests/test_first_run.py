"""What a new installation lacks, and what an earlier version saved."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from nko_workbench import Workbench
from nko_workbench.files import packaged

EXAMPLE = packaged("assets/example.opus")
OPTIONAL = "altair dask datasets distributed fastapi gradio papermill peft PIL uvicorn vl_convert yt_dlp"


def test_offline_before_the_first_run_the_message_says_what_to_download(nko, tmp_path):
    empty = dict.fromkeys(("HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME"), str(tmp_path / "cache"))
    offline = os.environ | empty | {"HF_HUB_OFFLINE": "1"}
    result = nko("transcribe", EXAMPLE, "-o", tmp_path / "out.txt", env=offline, check=False)
    assert result.returncode == 1
    assert "hf download openai/whisper-small" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["cache"]


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("demo --port 0", "demo"),
        ("paper", "paper"),
        ("corpus add a.db http://127.0.0.1:{port}/a.mp3", "urls"),
        ("corpus add a.db a.wav --scheduler tcp://127.0.0.1:{port}", "dask"),
    ],
)
def test_a_missing_extra_names_its_install_command(tmp_path, command, extra):
    (tmp_path / "a.wav").touch()
    program = f"import sys; sys.modules.update(dict.fromkeys({OPTIONAL.split()})); "
    program += "from nko_workbench.cli.main import main; main()"
    with socket.create_server(("127.0.0.1", 0)) as own:
        words = command.format(port=own.getsockname()[1]).split()
        result = subprocess.run(
            [sys.executable, "-c", program, *words], cwd=tmp_path, capture_output=True, text=True, timeout=300
        )
    assert result.returncode == 1
    assert result.stderr.startswith(f'nko: This needs the extra [{extra}]. Install it with: pip install "')


def test_a_model_folder_of_format_1_keeps_its_id_its_text_and_its_gate():
    rows = Workbench(Path(__file__).with_name("samples") / "model-format-1").transcribe(EXAMPLE)
    assert [row.final.latin for row in rows] == [
        "an bɛ taa sugu la bi sɔgɔma",
        "denmisɛnw bɛ kalan kɛ so kɔnɔ",
    ]
    assert rows[0].identity.model_id == "eb8a5f02dd5ecddd"
    assert rows[0].provenance.retrieval_sources == ("prior e814eb55b1f4fee6",)
    assert "rows of a sample" in rows[0].provenance.calibration


def test_no_notebook_imports_a_library_before_its_telemetry_is_off():
    root, first = Path(__file__).parents[1], {}
    for path in (*root.glob("nbs/**/*.ipynb"), *root.glob("paper/*.ipynb")):
        libraries = "nko_workbench|onnxruntime|silero_vad|huggingface_hub|transformers"
        if found := re.search(rf'" *(?:import|from) ({libraries})', path.read_text("utf-8")):
            first[path] = found[1]
    assert first and not {path: name for path, name in first.items() if name != "nko_workbench"}
